"""`--dagcheck-cov`: the tasks and branch choices that no scenario or test reached."""

from __future__ import annotations

from typing import Any

import pytest

from dagcheck.plugin.session import ending_the_session, for_terminal, project_of, worker_input
from dagcheck.project.reach import Coverage, Goal, percent_reached
from dagcheck.reports.terminal.reach import reach_text

REACHED = "dagcheck_reached"


class ReachReport:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._least: float | None = config.option.dagcheck_cov_fail_under
        self._coverages: list[Coverage] = []
        if self._least is not None and not 0 <= self._least <= 100:
            raise pytest.UsageError("--dagcheck-cov-fail-under takes a percentage, from 0 to 100")

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        reached = getattr(node, "workeroutput", {}).get(REACHED, ())
        project_of(self._config).reach.goals.update(Goal(*goal) for goal in reached)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._config.option.collectonly:
            return
        with ending_the_session():
            project = project_of(self._config)
            if worker_input(self._config) is not None:
                self._config.workeroutput[REACHED] = list(map(tuple, project.reach.goals))  # type: ignore[attr-defined]
                return
            self._coverages = [project.reach.of(dag.model) for dag in project.dags.values()]
        if self._least and percent_reached(self._coverages) < self._least and not session.exitstatus:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._coverages:
            terminalreporter.section("dagcheck coverage")
            terminalreporter.line(for_terminal(self._config, reach_text(self._coverages, self._least)))
