"""The hooks, under the real pre-commit. ci/try-hook.sh tries the one that builds an environment."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"

FILES = {
    "pyproject.toml": '[tool.dagcheck]\nairflow = "2.11"\n',
    "README.md": "About\n",
    "scripts/tidy.py": "print('tidy')\n",
    "dags/other.py": "from airflow import DAG\ndag = DAG('other', schedule=None)\n",
    "dags/shared/teams.py": "TEAM = 'data'\n",
    "dags/helper.py": "OWNER = 'data'\n",
    "dags/settings.json": '{"retries": 1}',
    "dags/load.sh": "echo {{ ds }}\n",
    "dags/orders.py": """
        import json
        from datetime import datetime
        from pathlib import Path

        from airflow import DAG
        from airflow.operators.bash import BashOperator
        from helper import OWNER
        from shared.teams import TEAM

        settings = json.loads(Path(__file__).with_name("settings.json").read_text())
        with DAG("orders", start_date=datetime(2026, 1, 1), schedule="@daily", catchup=False):
            BashOperator(task_id="load", bash_command="load.sh", owner=OWNER, **settings)
    """,
}


@pytest.fixture
def shell(tmp_path_factory, write):
    """Runs a command in a repository whose one commit is sound."""
    hooks, home, root = tmp_path_factory.mktemp("hooks"), tmp_path_factory.mktemp("home"), write(FILES)
    environment = {
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
        "PRE_COMMIT_HOME": str(home),
        "XDG_CACHE_HOME": os.environ["XDG_CACHE_HOME"],
        "GIT_CONFIG_GLOBAL": os.devnull,
        **{f"GIT_{who}_{what}": "tester" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
    }

    def run(command, cwd=root, check=False):
        options = {"env": environment, "capture_output": True, "text": True}
        return subprocess.run(command, shell=True, cwd=cwd, check=check, **options)

    first_commit = "git init -q && git add . && git commit -qm first && git rev-parse HEAD"
    shutil.copy(MANIFEST, hooks)
    revision = run(first_commit, hooks, check=True).stdout.strip()
    entry = {"repo": str(hooks), "rev": revision, "hooks": [{"id": "dagcheck-system"}]}
    write({".pre-commit-config.yaml": yaml.safe_dump({"repos": [entry]})})
    run(first_commit, check=True)
    return run


def test_the_hooks_differ_only_in_their_environment():
    own, system = yaml.safe_load(MANIFEST.read_text())
    assert {key for key in own | system if own[key] != system[key]} == {"id", "description", "language"}


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ("echo '{{ ds' > dags/load.sh", "[template-syntax]"),
        ("echo '{' > dags/settings.json", "JSONDecodeError"),
        ("echo > dags/helper.py", "OWNER"),
        ("sed s/2.11/1.10/ pyproject.toml > new && mv new pyproject.toml", "dags/orders.py"),
        ("rm dags/helper.py && echo >> scripts/tidy.py", "orders.py:7: error: the module 'helper'"),
        ("rm -r dags/shared", "dags/shared is deleted"),
        ("mv dags/load.sh scripts/load.sh", "load.sh"),
    ],
)
def test_a_change_that_breaks_a_dag_is_refused(shell, change, complaint):
    done = shell(f"{change} && git add -A && pre-commit run")
    assert (done.returncode, complaint in done.stdout) == (1, True), done.stdout


def test_a_fake_does_not_hide_that_its_module_is_deleted(shell, write):
    fakes = "from dagcheck.fakes.custom import fake\nfake('helper.OWNER')('tester')\n"
    write(
        {"tests/fakes.py": fakes, "pyproject.toml": FILES["pyproject.toml"] + 'fakes = ["tests/fakes.py"]\n'}
    )
    done = shell("git rm dags/helper.py && git add -A && pre-commit run")
    assert (done.returncode, "orders.py:7: error: the module 'helper'" in done.stdout) == (1, True), (
        done.stdout
    )


def test_a_helper_may_move_to_another_folder_of_the_import_path(shell):
    done = shell("mkdir plugins && git mv dags/helper.py plugins && pre-commit run --verbose")
    assert (done.returncode, "2 DAGs" in done.stdout) == (0, True), done.stdout


def test_a_deletion_in_a_range_of_commits_is_refused(shell):
    shell("git rm dags/load.sh && git commit -m second", check=True)
    done = shell("pre-commit run --from-ref HEAD~ --to-ref HEAD")
    assert (done.returncode, "load.sh" in done.stdout) == (1, True), done.stdout


def test_unrelated_files_pass_though_a_dag_is_broken(shell, tmp_path):
    shell("echo > dags/helper.py && git commit -am second", check=True)
    shell("git rm README.md && pre-commit run", check=True)
    assert not (tmp_path / ".dagcheck_cache").exists()  # nothing was even loaded
    done = shell("echo >> scripts/tidy.py && git add -A && pre-commit run --verbose", check=True)
    assert "these files affect no DAG" in done.stdout
    assert shell("pre-commit run --all-files").returncode == 1


def test_the_flag_needs_a_repository(cli):
    result = cli("check --pre-commit")
    assert (result.exit_code, "cannot ask git" in result.stderr) == (2, True)
