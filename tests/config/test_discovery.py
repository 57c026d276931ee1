import os
import zipfile
from pathlib import Path

import pytest

from dagcheck.config import configure

DAG_TEST = "from airflow import DAG\ndef test_it():\n    DAG('t')\n"
VENV = {"env/pyvenv.cfg": "", "env/lib/airflow/dags/example.py": ...}


def relative(paths):
    return [os.path.relpath(path) for path in paths]


def found(*paths, airflow="2"):
    return relative(configure(paths, airflow=airflow).dag_files())


@pytest.mark.parametrize(
    ("files", "folder", "dag_files"),
    [
        (
            {"dags/a.py": ..., "dags/team/01-b.py": ..., "plugins/p.py": ...},
            "dags",
            ["dags/a.py", "dags/team/01-b.py"],
        ),
        ({"airflow/dags/a.py": ..., "tests/dags/t.py": ..., **VENV}, "airflow/dags", ["airflow/dags/a.py"]),
        ({"src/shop/dags/a.py": ...}, "src/shop/dags", ["src/shop/dags/a.py"]),
        (
            {"airflow.cfg": "[core]\ndags_folder = /opt/airflow/etl", "etl/a.py": ..., "dags/b.py": ...},
            "etl",
            ["etl/a.py"],
        ),
        (
            {"flows/x/a.py": ..., "flows/y/b.py": ..., "tests/t.py": ..., **VENV},
            "flows",
            ["flows/x/a.py", "flows/y/b.py"],
        ),
        (
            {"a.py": ..., "test_dag.py": ..., "test_a.py": DAG_TEST, ".tox/b.py": ...},
            ".",
            ["a.py", "test_dag.py"],
        ),
        (
            {"dev/dags/a.py": ..., "prod/dags/a.py": ..., "tools/t.py": ...},
            ".",
            ["dev/dags/a.py", "prod/dags/a.py"],
        ),
        ({"dags/test_a.py": DAG_TEST}, "dags", ["dags/test_a.py"]),
        (
            {"a/x.py": ..., "b/y.py": "# airflow\nbuild_dag(1)", "scripts/deploy.py": "# airflow dags"},
            ".",
            ["a/x.py", "b/y.py"],
        ),
        ({"etl/a.py": ..., "etl/b.py": ..., "docs/dags/c.py": ...}, "etl", ["etl/a.py", "etl/b.py"]),
        ({"README.md": ""}, ".", []),
    ],
)
def test_the_dag_folder_is_found_without_being_told(write, files, folder, dag_files):
    root = write(files)
    setup = configure(airflow="2").setup
    assert (setup.root, os.path.relpath(setup.dag_folder), found()) == (str(root), folder, dag_files)


@pytest.mark.parametrize(
    "target",
    [
        ".",
        "airflow",
        "airflow/dags",
        "airflow/dags/team",
        "airflow/dags/a.py",
        "tests",
        "airflow/plugins/p.py",
    ],
)
@pytest.mark.parametrize("settings", ["", "[tool.dagcheck]\ndags = 'airflow/dags'"])
def test_any_part_of_a_project_leads_to_the_same_setup(write, monkeypatch, target, settings):
    dags = {"airflow/dags/a.py": ..., "airflow/dags/team/b.py": ..., "airflow/dags/requirements.txt": ""}
    root = write(
        {**dags, "airflow/plugins/p.py": ..., "tests/test_a.py": DAG_TEST, "pyproject.toml": settings}
    )
    from_root = configure(airflow="2")
    monkeypatch.chdir(root.parent)
    from_target = configure(f"repo/{target}", airflow="2")
    assert (from_target.setup, from_target.dag_files()) == (from_root.setup, from_root.dag_files())


def test_targets_select_files_and_scenarios(write):
    scenarios = {"tests/a.dagcheck.yml": "", "dags/team/b.dagcheck.yaml": ""}
    other = {"other/pyproject.toml": "", "other/c.dagcheck.yml": ""}
    root = write({"dags/team.py": ..., "dags/team/b.py": ..., **scenarios, **other})
    team = configure("dags/team")
    assert relative(filter(team.selects, team.dag_files())) == ["dags/team/b.py"]
    assert relative(team.scenario_files()) == ["dags/team/b.dagcheck.yaml"]
    assert relative(configure("dags").scenario_files()) == sorted(scenarios)
    assert configure("tests/a.dagcheck.yml").scenario_files() == [root / "tests/a.dagcheck.yml"]


@pytest.mark.parametrize("case", ["", "cases/one/", "a/b/cases/one/"])
def test_a_named_folder_does_not_bring_its_siblings(write, monkeypatch, case):
    files = {f"{case}bad/a.py": ..., f"{case}bad/hidden.py": "x = 1", f"{case}good/a.py": ...}
    monkeypatch.chdir(write({"pyproject.toml": "[project]\nname = 'x'", **files}) / case)
    assert found("bad") == found("bad/a.py") == ["bad/a.py"]
    assert relative(configure("bad").passed_over_files()) == ["bad/hidden.py"]


def test_a_project_below_the_target_brings_its_settings_and_world(write):
    settings = "[tool.dagcheck]\nairflow = '2.4'"
    root = write({"etl/pyproject.toml": settings, "etl/dagcheck.yml": "env: {A: b}", "etl/dags/a.py": ...})
    configuration = configure()
    assert (configuration.root, str(configuration.setup.airflow)) == (root / "etl", "2.4")
    assert configuration.world.env == {"A": "b"}


def test_a_stray_file_does_not_bring_the_folders_beside_it(write):
    root = write({"../stray/a.py": ..., "../stray/below/b.py": ...})
    assert configure(root.parent / "stray/a.py").dag_files() == [str(root.parent / "stray/a.py")]


@pytest.mark.parametrize(
    ("airflow", "loaded"), [("1.10", ["upper"]), ("2", ["lower", "upper"]), ("3", ["made", "lower", "upper"])]
)
def test_safe_mode_by_version(write, airflow, loaded):
    texts = {"upper": "airflow DAG", "lower": "Airflow dag", "made": "airflow asset", "helper": "DAG"}
    write({f"dags/{name}.py": text for name, text in texts.items()})
    configuration = configure(airflow=airflow)
    assert {Path(file).stem for file in configuration.dag_files()} == set(loaded)
    assert {Path(file).stem for file in configuration.passed_over_files()} == texts.keys() - loaded


def test_safe_mode_can_be_turned_off(write):
    write({"dags/a.py": "", "dagcheck.yml": "env: {AIRFLOW__CORE__DAG_DISCOVERY_SAFE_MODE: False}"})
    assert found() == ["dags/a.py"]


@pytest.mark.parametrize(
    ("airflow", "syntax", "patterns", "ignored"),
    [
        ("2", "", "old # a comment", ["a_old", "old/b", "team/old/c"]),
        ("2", "", "^old/\n*.py", ["old/b"]),
        ("2", "", "dags/old", []),
        ("1.10", "", "dags/old\nrepo", ["old/b"]),
        ("3", "", "old", ["old/b", "team/old/c"]),
        ("3", "", "/old/\n/", ["old/b"]),
        ("3", "", "*.py\n!d.py", ["a_old", "old/b", "team/old/c"]),
        ("3", "", "team/**/c.py\r\n", ["team/old/c"]),
        ("3", "", "c.py\n!team/old/", ["team/old/c"]),
        ("2", "glob", "c.py\n!team/old/", []),
        ("3", "", "old/**\n!b.py", ["old/b"]),
        ("2", "glob", "old/**\n!b.py", []),
        ("3", "regexp", r"_old\.py$", ["a_old"]),
        ("2", "glob", "*_old.py", ["a_old"]),
    ],
)
def test_airflowignore(write, airflow, syntax, patterns, ignored):
    names = ["a_old", "old/b", "team/d", "team/old/c"]
    write({f"dags/{name}.py": ... for name in names})
    write({"dags/.airflowignore": patterns, "airflow.cfg": f"[core]\ndag_ignore_file_syntax = {syntax}"})
    assert found(airflow=airflow) == [f"dags/{name}.py" for name in names if name not in ignored]


@pytest.mark.parametrize("airflow", ["2", "3"])
def test_a_nested_airflowignore_holds_only_below_itself(write, airflow):
    write({"dags/x/.airflowignore": "a.py", "dags/x/a.py": ..., "dags/y/a.py": ...})
    assert found(airflow=airflow) == ["dags/y/a.py"]


def test_only_the_top_of_an_archive_is_loaded(write):
    write({"dags/broken.zip": "not an archive"})
    with zipfile.ZipFile("dags/pack.zip", "w") as archive:
        for name, text in {"a.py": "airflow DAG", "helper.py": "", "lib/b.py": "airflow DAG"}.items():
            archive.writestr(name, text)
    assert found() == ["dags/pack.zip/a.py"]


def test_links_are_followed_once(write):
    root = write({"dags/team/a.py": ..., "shared/b.py": ...})
    links = {
        "team/loop": "dags",
        "alias": "dags/team",
        "shared": "shared",
        "gone.py": "none",
        "self": "dags/self",
    }
    for link, target in links.items():
        (root / "dags" / link).symlink_to(root / target)
    assert found() == ["dags/shared/b.py", "dags/team/a.py"]


def test_the_import_path_and_the_mounts(write):
    folders = {f"{folder}/x.py": "" for folder in ("af/plugins", "af/config", "af/libs", "src")}
    image = "ENV PYTHONPATH=${PYTHONPATH}:/opt/airflow/libs"
    root = write(
        {"af/dags/a.py": "import airflow\nfrom repo.af import DAG\n", "Dockerfile": image, **folders}
    )
    configuration = configure()
    assert relative(configuration.setup.pythonpath) == [
        *("af/config", "af/plugins", "af/dags", "af/libs", "af", ".", "src", ".."),
    ]
    assert configuration.setup.plugins_folder == str(root / "af/plugins")
    assert configuration.world.mounts["/home/airflow/gcs"] == str(root / "af")


def test_a_dag_folder_of_another_name_is_mounted_as_dags(write):
    root = write({"flows/a.py": ...})
    assert configure().world.mounts["/opt/airflow/dags"] == str(root / "flows")


def test_a_project_that_lies_in_an_airflow_home_is_not_mounted_over(write, monkeypatch):
    root = write({"dags/a.py": ...})
    monkeypatch.setattr("dagcheck.config.layout.AIRFLOW_HOMES", (str(root.parent), "/opt/airflow"))
    assert configure().world.mounts == {"/opt/airflow": str(root)}


@pytest.mark.parametrize("target", ["tests", "tests/dags", "tests/dags/test_a.py", "tests/unit"])
def test_tests_lead_to_the_projects_dags(write, target):
    write({"dags/a.py": ..., "tests/dags/test_a.py": DAG_TEST, "tests/unit/helpers.py": "import airflow"})
    assert found(target) == ["dags/a.py"]


@pytest.mark.parametrize("folder", ["tests/dags", "tests/samples", "examples"])
def test_dags_outside_the_configured_folder_can_be_named(write, folder):
    write({"pyproject.toml": "[tool.dagcheck]\ndags = 'dags'", "dags/a.py": ..., f"{folder}/b.py": ...})
    assert found(folder) == [f"{folder}/b.py"]


def test_a_byte_order_mark_spoils_the_first_ignore_pattern_as_in_airflow(write):
    write({"dags/.airflowignore": b"\xef\xbb\xbfold\r\ngone\r\n", "dags/old.py": ..., "dags/gone.py": ...})
    assert found() == ["dags/old.py"]


def test_a_dag_is_not_dropped_for_the_name_of_its_file_or_folder(write):
    probe = "# not for pytest\nfrom airflow import DAG\ndef test_mail(): ...\nwith DAG('p'):\n    test_mail()"
    kept = {"flows/a.py": ..., "flows/build/b.py": ..., "flows/logs/c.py": ..., "flows/test_smtp.py": probe}
    write({**kept, "build/lib/flows/a.py": ..., "flows/test_a.py": DAG_TEST})
    assert found() == list(kept)


def test_a_scenario_is_not_dropped_for_the_name_of_its_folder(write):
    kept = ["dags/build/a.dagcheck.yml", "dags/logs/a.dagcheck.yml", "tests/logs/A.DAGCHECK.YML"]
    write({"dags/a.py": ..., "dags/setup.py": "", **dict.fromkeys([*kept, "build/a.dagcheck.yml"], "")})
    assert relative(configure().scenario_files()) == kept


def test_settings_in_utf_16_are_refused_not_passed_over(write, refusal):
    write({"dags/a.py": ..., "pyproject.toml": "[tool.dagcheck]\nstrict = true".encode("utf-16")})
    assert refusal(configure).startswith("pyproject.toml:1: the file is not UTF-8")


def test_an_ignore_pattern_that_python_cannot_compile_is_passed_over(write):
    root = write({"dags/a.py": ..., "dags/b.py": ..., "dags/.airflowignore": "a{99999999999}\nb.py"})
    assert configure(airflow="2.11").dag_files() == [str(root / "dags" / "a.py")]
