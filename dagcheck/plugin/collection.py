"""`pytest --dagcheck`: checks the project once, adds its items, and sums up at the end."""

from __future__ import annotations

import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from dagcheck.plugin.flags import BUG
from dagcheck.plugin.items import ASSUMED, DagFile, ScenarioFile
from dagcheck.plugin.results import ItemResult, item_results
from dagcheck.plugin.session import (
    ending_the_session,
    for_terminal,
    is_controller,
    open_project,
    project_of,
    running_coverage,
    worker_input,
)
from dagcheck.project.check import CheckReport, check
from dagcheck.project.names import counted
from dagcheck.project.project import Project
from dagcheck.reports.replay import replay_command
from dagcheck.reports.terminal.assumptions import closing
from dagcheck.reports.terminal.check import (
    USUAL_LENGTH,
    assumed_in_scenarios,
    caveats,
    crash_lines,
    heading,
    reach_lines,
)
from dagcheck.reports.terminal.findings import finding_lines, passing_text
from dagcheck.reports.terminal.ink import bold, line, page
from dagcheck.reports.terminal.next_step import step_for_unknowns

RESULTS, SCENARIO_FILES = "dagcheck_results", "dagcheck_scenario_files"


class Collection:
    """The files are Airflow's choice, not pytest's, so `testpaths` and `norecursedirs` hide none of them."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._static: bool = config.option.dagcheck_static
        self._report: CheckReport | None = None  # Compare it with None: a report that has failed is false.
        self._results: dict[str, list[ItemResult]] = {}
        self._scenario_files: set[str] = set()
        self._assumed: list[int] = []  # how many tasks, for each scenario that has any

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        """Check before xdist starts its workers, so that they need not load a file to know their items."""
        if (sent := worker_input(self._config)) is not None:
            self._results = {file: [ItemResult(*row) for row in rows] for file, rows in sent[RESULTS].items()}
            self._scenario_files = set(sent[SCENARIO_FILES])
            return
        with ending_the_session():
            project = project_of(self._config)
            if not self._static:
                self._scenario_files = set(map(str, project.configuration.scenario_files()))
            self._report = self._check(project)
            self._results = item_results(self._report)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        """xdist's workers erase coverage data as they start, so the controller measures its check last."""
        result = yield
        if is_controller(self._config) and (coverage := running_coverage(self._config)):
            with open_project(self._config, coverage) as project:
                self._check(project)
        return result

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[RESULTS] = {file: list(map(tuple, rows)) for file, rows in self._results.items()}
        node.workerinput[SCENARIO_FILES] = list(self._scenario_files)

    def pytest_report_header(self) -> list[str]:
        rows = heading(self._report) if self._report is not None else ()
        return [for_terminal(self._config, f"dagcheck: {row}") for row in rows]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collect_directory(self, path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        """Collect the DAG folder as a plain folder, since pytest would import a package's `__init__.py`."""
        is_dag_folder = path.is_relative_to(project_of(self._config).setup.dag_folder)
        return pytest.Dir.from_parent(parent, path=path) if is_dag_folder else None

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
        """Keep pytest from importing DAG files, and collect the files that were named one by one."""
        others = yield
        if self._is_airflows(file_path):
            others = [each for each in others if not isinstance(each, pytest.Module)]
        if not parent.session.isinitpath(file_path):
            return others
        inside = os.path.join(file_path, "")  # a zip archive holds several
        ours = [self._node(parent, file) for file in self._files() if f"{file}{os.sep}".startswith(inside)]
        if file_path.suffix == ".py" and not others and not ours:  # a helper module, which has no items
            return [DagFile.from_parent(parent, path=file_path, results=[])]
        return others + ours

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            report.result[:0] = [self._node(collector, file) for file in self._unnamed_files(collector)]
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        count = dict(report.user_properties).get(ASSUMED)
        if report.when == "call" and isinstance(count, int):
            self._assumed.append(count)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._report is not None and self._report.crashes:
            session.exitstatus = BUG

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._report is not None and (text := self._summary(self._report)):
            terminalreporter.section("dagcheck")
            terminalreporter.line(for_terminal(self._config, text))

    def _check(self, project: Project) -> CheckReport:
        return check(project, static=self._static, scenarios=False, any_paths=True, keep_runs=False)

    def _summary(self, report: CheckReport) -> str:
        passing = [finding for finding in report.findings if not report.fails(finding)]
        facts = [*caveats(report), *reach_lines(report)]
        if not report.files:
            facts.append(line("No DAG file was checked, as the given paths hold none"))
        if self._assumed:
            facts.append(assumed_in_scenarios(len(self._assumed), sum(self._assumed)))
        if report.accepted:
            facts.append(line(f"{counted(report.accepted, 'finding')} in the baseline"))
        facts += closing(counted(len(report.dags), "DAG"), report.assumptions)
        if step := step_for_unknowns(report):
            facts.append(line(bold("Next"), f": {step}"))
        if self._config.option.verbose > 0:
            listed = [row for each in passing for row in finding_lines(each, replay_command(report, each))]
        else:
            listed = [passing_text(report, passing, room=USUAL_LENGTH - len(facts) - 2, list_flag="-v")]
        # A crash on one file fails that file's item. These belong to no item.
        return page(*map(crash_lines, report.project_crashes), listed, facts)

    def _files(self) -> list[str]:
        return [*self._results, *sorted(self._scenario_files)]

    def _unnamed_files(self, session: pytest.Session) -> list[str]:
        here = self._config.invocation_params.dir
        ignored = {here / path for path in self._config.getoption("ignore") or ()}
        named = {path for path in project_of(self._config).configuration.targets if path.is_file()}
        left_out = ignored | set(filter(session.isinitpath, named))
        return [file for file in self._files() if left_out.isdisjoint([Path(file), *Path(file).parents])]

    def _node(self, parent: pytest.Collector, file: str) -> pytest.Collector:
        if file in self._scenario_files:
            return ScenarioFile.from_parent(parent, path=Path(file))
        return DagFile.from_parent(parent, path=Path(file), results=self._results[file])

    def _is_airflows(self, path: Path) -> bool:
        """A test module may lie among the DAGs, and Airflow may even parse it, but it defines none."""
        results = self._results.get(str(path), [])
        if any(result.dag_id or result.failure for result in results):
            return True
        is_test = any(path.match(pattern) for pattern in self._config.getini("python_files"))
        return not is_test and path.is_relative_to(project_of(self._config).setup.dag_folder)
