"""After any edit, a warm project gives the findings that a new process would."""

import os
import time
from functools import partial
from random import Random

import pytest

import dagcheck
from dagcheck.config import configure
from dagcheck.model.errors import UsageError
from dagcheck.project.live import LiveProject
from dagcheck.project.live.watched_paths import CLOCK_TICK_NS
from dagcheck.worker.host.pool import WorkerPool

DAG = """
from datetime import datetime
from airflow import DAG
from airflow.models import Variable
from airflow.operators.bash import BashOperator
{top}
with DAG("{dag_id}", start_date=datetime(2024, 1, 1), catchup=False):
    BashOperator(task_id="t", bash_command={command})
"""
RULE = """
from dagcheck.rules import finding, rule

@rule("own")
def own(dag):
    "A rule of the team's."
    yield finding(dag, None, "{}")
"""
SETTINGS = '[tool.dagcheck]\nairflow = "{}"\ncustom-rules = ["rules.py"]\n'


def dag(dag_id="a", command='"true"', top=""):
    return DAG.format(dag_id=dag_id, command=command, top=top)


# Each file's possible contents. The first is the one to start with, and None deletes the file.
VERSIONS = {
    "dags/a.py": [dag(command="COMMAND", top="from helper import COMMAND"), dag()[:-9], "x = 1"],
    "dags/b.py": [dag("b", '"b.sh"'), dag("a"), dag("b", 'Variable.get("command")'), None],
    "dags/team/c.py": [None, dag("c", '"{{ nope }}"')],
    "dags/helper.py": ['COMMAND = "{{ ds }}"', 'COMMAND = "{{ dz }}"', "COMMAND = (", None],
    "dags/b.sh": ["echo {{ ds }}", "echo {{ sd }}", None],
    "dags/.airflowignore": [None, "b.py"],
    "dagcheck.yml": ["include: [variables.json]", "variables: [", None],
    "variables.json": ['{"command": "true"}', '{"command": "{{ oops }}"}'],
    "rules.py": [RULE.format("one"), RULE.format("two")],
    "pyproject.toml": [SETTINGS.format("2.11"), SETTINGS.format("2.10")],
}


def save(root, name, text):
    if text is None:
        (root / name).unlink(missing_ok=True)
    else:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def findings_of(check):
    try:
        return check(static=True).findings
    except UsageError as error:
        return str(error)


def fresh_check(root, static):
    with dagcheck.load(root, no_cache=True) as project:
        return project.check(static=static)


def settle(live):
    """A file that is younger than a tick of the clock is looked at once more."""
    time.sleep(2 * CLOCK_TICK_NS / 1e9)
    while live.has_changed():
        findings_of(live.check)


@pytest.fixture
def root(tmp_path):
    for name, versions in VERSIONS.items():
        save(tmp_path, name, versions[0])
    return tmp_path


@pytest.fixture
def live(root):
    with LiveProject(partial(configure, root)) as project:
        assert [finding.message for finding in project.check(static=True).findings] == ["one", "one"]
        settle(project)
        yield project


def test_each_edit_is_noticed_and_gives_the_fresh_findings(root, live):
    edits = [(name, text) for name, versions in VERSIONS.items() for text in versions[1:]]
    Random(1).shuffle(edits)
    clean = live.check(static=True).findings
    for name, text in edits:
        save(root, name, text)
        assert live.has_changed(), name
        assert findings_of(live.check) == findings_of(partial(fresh_check, root)), (name, text)
        save(root, name, VERSIONS[name][0])
        assert live.has_changed(), name
        assert findings_of(live.check) == clean, (name, text)
        settle(live)


def test_only_the_files_that_an_edit_affects_reach_a_worker(root, live, monkeypatch):
    files, submit = [], WorkerPool.submit
    monkeypatch.setattr(
        WorkerPool, "submit", lambda pool, job, *rest: files.append(job.file) or submit(pool, job)
    )
    save(root, "dags/helper.py", 'COMMAND = "false"')
    live.check(static=True)
    assert files == [str(root / "dags/a.py")]
    assert live.edited == [str(root / "dags/helper.py")]


def test_an_edit_that_keeps_the_size_and_the_time_is_noticed(root, live):
    before = os.stat(root / "dags/b.sh")
    save(root, "dags/b.sh", "echo {{ sd }}")
    os.utime(root / "dags/b.sh", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "template-undefined" in {finding.rule for finding in live.check(static=True).findings}


@pytest.mark.parametrize("name", ["dags/c.py", "dags/team/c.py"])
def test_a_new_file_is_named_but_an_editors_backup_is_not(root, live, name):
    save(root, name, dag("c"))
    save(root, f"{name}~", dag("c"))
    live.check(static=True)
    assert live.edited == [str(root / name)]


def test_a_save_that_ends_during_the_check_gives_one_report(root, live, monkeypatch):
    steps, submit = ["echo {{ sd }}"], WorkerPool.submit

    def submit_and_save(pool, job, *rest):
        pool.wait(submission := submit(pool, job))
        if steps:
            save(root, "dags/b.sh", steps.pop())
        return submission

    monkeypatch.setattr(WorkerPool, "submit", submit_and_save)
    save(root, "dags/b.sh", "")
    report = live.check_after_save(static=True)
    assert "template-undefined" in {finding.rule for finding in report.findings}
    assert live.edited == [str(root / "dags/b.sh")]
    assert not live.has_changed()


def test_workers_are_replaced_from_time_to_time(root, live, monkeypatch):
    monkeypatch.setattr("dagcheck.project.live.live_project.WORKERS_LIFE", 2)
    save(root, "dags/b.py", dag("b", top="import os; raise ValueError(os.getpid())"))

    processes = set()
    for number in range(4):
        save(root, "dags/b.py", (root / "dags/b.py").read_text() + f"# {number}\n")
        processes |= {
            each.message for each in live.check(static=True).findings if "ValueError" in each.message
        }

    assert len(processes) > 1
