import re
import shutil
import sys
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[2] / "fixtures"
FEW_PLUGINS = ("-p", "dagcheck.plugin")


@pytest.fixture
def session(pytester, monkeypatch):
    """Copy an example project, and give a function that runs pytest in it."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("COLUMNS", "200")

    def of(name):
        leftovers = shutil.ignore_patterns(".*_cache", "__pycache__")
        shutil.copytree(FIXTURES / name, pytester.path, ignore=leftovers, dirs_exist_ok=True)
        return lambda *arguments, **options: pytester.run(
            sys.executable, "-m", "pytest", *FEW_PLUGINS, *arguments, **options
        )

    return of


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


@pytest.mark.parametrize(
    ("name", "files", "dags", "scenarios"), [("current", 10, 11, 23), ("legacy", 2, 2, 5)]
)
def test_the_example_projects_pass(session, name, files, dags, scenarios):
    result = session(name)("--dagcheck")
    result.assert_outcomes(passed=files + dags + scenarios)
    result.stdout.fnmatch_lines(
        ["dagcheck: Airflow * (set in pyproject.toml), guard: *", "dagcheck: Dry runs for ds *"]
    )


def test_the_manuals_examples_pass(session, pytester):
    manual = (FIXTURES.parent / "docs" / "python.md").read_text()
    pytester.makepyfile(test_manual=re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    session("current")().assert_outcomes(passed=2)


def test_a_warning_is_listed_and_fails_only_when_asked(session):
    pytest_ = session("samples")
    edit("dags/orders.py", ', trigger_rule="none_failed_min_one_success"', "")
    warning = ["dags/orders.py:*: warning: *'report'* [[]join-after-branch]", "  replay: dagcheck simulate *"]
    lenient = pytest_("--dagcheck-static", "dags/orders.py")
    lenient.assert_outcomes(passed=2)
    lenient.stdout.fnmatch_lines(["*= dagcheck =*", *warning])
    strict = pytest_("--dagcheck-static", "dags/orders.py", "--dagcheck-fail-on=warning")
    strict.assert_outcomes(passed=1, failed=1)
    strict.stdout.fnmatch_lines(["*_ orders.py: dag[[]orders] _*", *warning])


def test_extend_select_adds_to_the_selected_rules(session):
    pytest_ = session("samples")
    edit("dags/orders.py", ', trigger_rule="none_failed_min_one_success"', "")
    flags = ("--dagcheck-static", "dags/orders.py", "--dagcheck-select=implicit-catchup")
    pytest_(*flags).stdout.no_fnmatch_line("*join-after-branch*")
    pytest_(*flags, "--dagcheck-extend-select=join-after-branch").stdout.fnmatch_lines(
        ["*join-after-branch]"]
    )


def test_a_moved_holiday_fails_its_scenario_and_only_that_reruns(session):
    pytest_ = session("current")
    edit("dags/files/days_off.yml", "2027-03-01", "2027-03-02")
    result = pytest_("--dagcheck", "-k", "settlement")
    assert result.parseoutcomes()["failed"] == 1
    result.stdout.fnmatch_lines(
        [
            "tests/settlement.dagcheck.yml:7: on 2027-03-01, task 'stop' ends as skipped, not success*",
            "settlement: ds 2027-03-01, fires Tue 2027-03-02 00:00 UTC",
        ]
    )
    result.stdout.no_fnmatch_line("*Traceback*")
    again = pytest_("--dagcheck", "--lf").parseoutcomes()
    assert (again["failed"], again.get("passed")) == (1, None)


def test_a_cycle_fails_its_file_and_shows_the_path(session):
    pytest_ = session("current")
    edit("dags/settlement.py", "settle >> export", "settle >> export >> settle")
    result = pytest_("--dagcheck", "-x")
    assert result.parseoutcomes()["failed"] == 1
    result.stdout.fnmatch_lines(["dags/settlement.py:*: error: *'settle' -> 'export' -> 'settle'*"])


def test_without_the_flag_it_is_idle(session, pytester):
    pytest_ = session("samples")
    pytester.makepyfile(
        test_idle="""
        import sys

        def test_idle():
            ours = {name for name in sys.modules if name.startswith("dagcheck")}
            assert ours == {"dagcheck", "dagcheck.plugin", "dagcheck.plugin.flags"}
            assert sys.modules.keys().isdisjoint({"msgspec", "click", "networkx"})
        """
    )
    pytest_().assert_outcomes(passed=1)


def test_with_the_flag_a_python_test_can_still_be_run_alone(session, pytester):
    pytest_ = session("seoul")
    pytester.makepyfile(**{"tests/test_ids": "def test_ids(dagcheck):\n    assert len(dagcheck.dags) == 2"})
    result = pytest_("--dagcheck", "tests/test_ids.py")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["No DAG file was checked*"])


def test_pytest_imports_no_dag_file_and_its_settings_hide_none(session, pytester):
    pytest_ = session("seoul")
    source = Path("dags/by_ds.py").read_text()
    pytester.makeini("[pytest]\ntestpaths = tests\n")
    pytester.makepyfile(
        **{
            "dags/__init__": "raise RuntimeError('imported')",
            "dags/ab_test": source.replace('"settlement"', '"ab"'),
            "dags/build/nightly": source.replace('"settlement"', '"nightly"').replace(
                "with_name(", "parent.with_name("
            ),
        }
    )
    pytest_("--dagcheck").assert_outcomes(passed=9)
    pytest_("--dagcheck", ".", "--ignore", "dags/build").assert_outcomes(passed=7)
    named = ("dags/ab_test.py::dag[ab]", "dags/by_ds.py", "dags/__init__.py", "tests")
    pytest_("--dagcheck", *named).assert_outcomes(passed=4)


def test_no_dag_and_a_bad_scenario_are_misuse(session, pytester):
    pytest_ = session("seoul")
    edit("tests/settlement.dagcheck.yml", "runs_on:\n        stop", "runs_no:\n        stop")
    result = pytest_("--dagcheck")
    assert result.ret == 2
    result.stdout.fnmatch_lines(["tests/settlement.dagcheck.yml:8: error: *runs_no*", "*runs_on*"])
    for file in Path("dags").glob("*.py"):
        file.unlink()
    result = pytest_("--dagcheck")
    assert result.ret == 2
    result.stderr.fnmatch_lines(["*found no DAG*"])


def test_a_failed_assertion_prints_the_run_and_no_secret(session, pytester):
    pytest_ = session("samples")
    pytester.makepyfile(
        test_runs="""
        from freezegun import freeze_time

        @freeze_time("2027-01-06 10:30")
        def test_clock(dagcheck):
            run = dagcheck.dag("ledger").simulate("2027-01-05")
            assert run["book"].xcom["return_value"] == "2027-01-06T10:30:00"

        def test_unnamed_run(dagcheck):
            assert dagcheck.dag("fan_out").simulate("2027-01-05").failed == set()

        def test_secret(dagcheck):
            reason = dagcheck.dag("vault").simulate("2027-01-05")["sign_in"].reason
            print(reason)
            assert reason == "fine"

        def test_typo(dagcheck):
            assert dagcheck.dag("oders")
        """
    )
    result = pytest_("--junitxml=junit.xml", "-o", "junit_logging=all", "-vv", "--showlocals")
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.fnmatch_lines(
        ["*- dagcheck run -*", "  dags/fan_out.py:12: return 1 / number", "*invert[[]1]  |  inverting 0"]
    )
    result.stdout.fnmatch_lines(["E * hint: did you mean 'orders'?"])
    result.stdout.no_fnmatch_line("*finder.py*")
    assert "*** was refused" in Path("junit.xml").read_text()
    assert "hunter2-x" not in result.stdout.str() + Path("junit.xml").read_text()


@pytest.mark.parametrize("spread", [(), ("-p", "xdist.plugin", "-n", "2")], ids=["alone", "xdist"])
def test_coverage_of_task_code_and_of_branches(session, pytester, spread):
    pytest_ = session("samples")
    for name in ("vault", "fan_out", "ledger"):
        Path(f"dags/{name}.py").unlink()
    special_days = "".join(f'    if logical_date.day == {n}:\n        return "export"\n' for n in (5, 6))
    edit("dags/orders.py", '    return "rest" if', special_days + '    return "rest" if')
    Path("a.dagcheck.yml").write_text(
        "dag: orders\nscenarios:\n  a: {date: 2027-01-05, expect: {state: success}}"
    )
    coverage = ("-p", "pytest_cov.plugin", "--cov=dags", "--cov-report=term-missing")
    result = pytest_("--dagcheck", *spread, *coverage, "--dagcheck-cov-fail-under=90")
    result.assert_outcomes(passed=3)
    assert result.ret == 1
    result.stdout.fnmatch_lines(["dags/orders.py * 1 *% * 16"])
    result.stdout.fnmatch_lines(
        [
            "orders  3/4    1/2      66%",
            "dags/orders.py:*: task 'pick' never chooses 'rest'",
            "dags/orders.py:*: task 'rest' never runs",
            "Failed: tests reach 66%, and 90% is required",
        ]
    )


def test_the_summary_counts_what_was_assumed_and_strict_refuses_it(session):
    pytest_ = session("current")
    Path("dags/repos.py").write_text(
        "from airflow import DAG\n"
        "from airflow.providers.github.operators.github import GithubOperator\n"
        "with DAG('repos', schedule=None):\n"
        "    GithubOperator(task_id='user', github_method='get_user')\n"
    )
    scenarios = "{once: {expect: {state: success}}, again: {expect: {state: success}}}"
    Path("tests/repos.dagcheck.yml").write_text(f"dag: repos\nscenarios: {scenarios}\n")
    lenient = pytest_("--dagcheck", "tests/repos.dagcheck.yml")
    lenient.assert_outcomes(passed=2)
    lenient.stdout.fnmatch_lines(["2 tasks assumed to succeed in 2 scenarios"])
    pytest_("--dagcheck", "--dagcheck-strict", "tests/repos.dagcheck.yml").assert_outcomes(failed=2)


def test_pdb_and_breakpoint_reach_the_tasks_code(session, pytester):
    pytest_ = session("samples")
    edit("dags/ledger.py", "    SqliteHook(", "    breakpoint()\n    SqliteHook(")
    pytester.makepyfile(
        test_runs="""
        def test_breakpoint(dagcheck):
            assert dagcheck.dag("ledger").simulate("2027-01-05").passed

        def test_failure(dagcheck):
            run = dagcheck.dag("fan_out").simulate("2027-01-05")
            assert run.passed
        """
    )
    result = pytest_("--pdb", stdin=b"p value + 1\nc\np number + 41\nc\nc\n")
    result.stdout.fnmatch_lines(
        ["*dags/ledger.py(*)book()", "(Pdb) 101", "*dags/fan_out.py(12)invert()", "(Pdb) 41"]
    )
    result.assert_outcomes(passed=1, failed=1)


def test_the_crash_of_a_rule_that_compares_files_is_shown(session, pytester):
    pytest_ = session("seoul")
    pytester.makeconftest("""
        from dagcheck.project.check import checking
        from dagcheck.rules.runner import RuleResults

        checking.check_project = lambda *arguments: RuleResults([], ["ZeroDivisionError"])
    """)
    result = pytest_("--dagcheck-static")
    assert result.ret == 3
    result.stdout.fnmatch_lines(["The check is incomplete.*", "*ZeroDivisionError*"])


def test_a_failed_check_has_the_header_and_the_summary_too(session):
    result = session("first")("--dagcheck")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["dagcheck: Airflow 2.11 *", "*= dagcheck =*", "*[[]join-after-branch]"])


def test_a_misnamed_scenario_file_ends_the_session_without_a_traceback(session):
    pytest_ = session("samples")
    Path("orders_dagcheck.yml").write_text("dag: orders\nscenarios:\n  one: {expect: {state: success}}\n")
    result = pytest_("--dagcheck")
    assert result.ret == 2
    result.stderr.fnmatch_lines(["*orders_dagcheck.yml:1: error: the scenarios in this file are not run"])


def test_control_characters_in_a_scenarios_name_are_escaped(session):
    pytest_ = session("samples")
    Path("odd.dagcheck.yml").write_text('dag: orders\nscenarios:\n  "a\\e[2Jb": {expect: {state: success}}\n')
    listed = pytest_("--dagcheck", "--collect-only", "-q", "odd.dagcheck.yml")
    assert r"odd.dagcheck.yml::a\x1b[2Jb" in listed.outlines


@pytest.mark.parametrize("argument", ["tests", "tests/test_all.py::test_all"])
def test_the_paths_given_to_pytest_do_not_narrow_what_a_test_checks(session, pytester, argument):
    run = session("first")
    pytester.makepyfile(**{"tests/test_all": "def test_all(dagcheck):\n    assert dagcheck.check()"})

    result = run(argument)

    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*dags/*.py:*: error: *"])
