"""pytest's nodes: an item for each DAG file, each DAG and each scenario."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from dagcheck.config.scenarios import read_scenarios
from dagcheck.model.errors import UsageError
from dagcheck.model.scenario import Scenario
from dagcheck.plugin.results import ItemResult
from dagcheck.plugin.session import project_of
from dagcheck.project.runs.run import RunResult
from dagcheck.project.scenarios.running import run_scenario
from dagcheck.reports.terminal.check import scenario_text
from dagcheck.reports.terminal.errors import error_text
from dagcheck.reports.terminal.ink import colourless, printable

ASSUMED = "dagcheck_assumed_tasks"  # a property of a scenario's report


class Failed(Exception):
    """An item's failure, whose text is shown in place of a traceback."""

    def __init__(self, text: str, run: RunResult | None = None) -> None:
        super().__init__(text)
        self.run = run


class DagcheckItem(pytest.Item):
    def __init__(self, *, line: int, **node: Any) -> None:
        super().__init__(**node)
        self._line = line
        self.add_marker("dagcheck")

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return str(excinfo.value) if isinstance(excinfo.value, Failed) else super().repr_failure(excinfo)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._line - 1, f"{self.path.name}: {self.name}"


class CheckedItem(DagcheckItem):
    """The project is checked once, as the session starts, and each item takes its share of the findings."""

    def __init__(self, *, result: ItemResult, **node: Any) -> None:
        super().__init__(name=result.name, line=result.line, **node)
        self._result = result

    def runtest(self) -> None:
        if self._result.failure:
            raise Failed(self._result.failure, self._run_to_debug())

    def _run_to_debug(self) -> RunResult | None:
        wanted = self.config.getoption("usepdb", False) and not self.config.option.dagcheck_static
        dag_id = self._result.dag_id
        return project_of(self.config).dag(dag_id).simulate() if wanted and dag_id else None


class ScenarioItem(DagcheckItem):
    def __init__(self, *, scenario: Scenario, **node: Any) -> None:
        super().__init__(name=printable(scenario.name), line=scenario.location.line, **node)
        self._scenario = scenario
        self.extra_keyword_matches.add(scenario.dag_id)

    def runtest(self) -> None:
        result = run_scenario(project_of(self.config), self._scenario)
        if result.assumptions.tasks:
            self.user_properties.append((ASSUMED, len(result.assumptions.tasks)))
        if not result.passed:
            raise Failed(colourless(scenario_text(result)), result.culprit)


class DagFile(pytest.File):
    def __init__(self, *, results: list[ItemResult], **node: Any) -> None:
        super().__init__(**node)
        self._results = results

    def collect(self) -> Iterator[pytest.Item]:
        return (CheckedItem.from_parent(self, result=result) for result in self._results)


class ScenarioFile(pytest.File):
    def collect(self) -> list[pytest.Item]:
        try:
            scenarios = read_scenarios(self.path, project_of(self.config).configuration)
        except UsageError as error:
            raise self.CollectError(colourless(error_text(error))) from None
        return [ScenarioItem.from_parent(self, scenario=scenario) for scenario in scenarios]
