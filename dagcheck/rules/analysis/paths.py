"""Sets up the path explorer for a DAG, with what the source says about its branches and skips."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from dagcheck.engine.plan import Plan
from dagcheck.model.dag import Dag, Task
from dagcheck.model.run import State
from dagcheck.model.world import TaskStub
from dagcheck.rules.analysis.branches import branches
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.roles import DECIDERS
from dagcheck.rules.analysis.trigger_rules import NO_SKIP_ALLOWED, ORDINARY
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import raised_name

if TYPE_CHECKING:
    from dagcheck.engine.explorer.exploration import Exploration
    from dagcheck.engine.explorer.skips import Skip

EXIT_99 = re.compile(r"\bexit\s+99\b")
ASKS_FOR_SKIPS = (
    *("soft_fail", "never_fail", "skipped_states"),
    *("skip_on_exit_code", "skip_exit_code", "skip_when_already_exists"),
)


class Paths:
    def __init__(self, file: Evidence, dag: Dag) -> None:
        self._file = file
        self.dag = dag
        tasks = dag.tasks.values()
        self.strict_joins = [t for t in tasks if len(t.upstream) > 1 and t.trigger_rule in NO_SKIP_ALLOWED]
        self.unusual = [t for t in tasks if t.trigger_rule not in ORDINARY and not t.is_teardown]

    @cached_property
    def needs_exploring(self) -> bool:
        """Whether there is anything for the explorer to find. In most DAGs there is not."""
        return bool(self.unusual) or bool(self.strict_joins and self.has_skips)

    @cached_property
    def has_skips(self) -> bool:
        return any(task.role.steers for task in self.dag.tasks.values()) or bool(self.self_skipping)

    @cached_property
    def self_skipping(self) -> set[str]:
        return {task.task_id for task in self.dag.tasks.values() if self._can_skip(task)}

    def _can_skip(self, task: Task) -> bool:
        sources = (self.dag.tasks[name] for name in task.expansion.sources) if task.expansion else ()
        return _skips_itself(self._file, task) or any(
            _can_return_nothing(self._file, each) for each in sources
        )

    @cached_property
    def exploration(self) -> Exploration:
        from dagcheck.engine.explorer.exploration import explore  # Most DAGs are never explored.

        choices: dict[str, list[list[str]]] = {}
        for branch in self._file.shared(branches):
            if branch.dag is self.dag and (children := branch.task.downstream):
                spelt_out = [list(map(str, choice.names)) for choice in branch.choices]
                choices[branch.task.task_id] = (
                    spelt_out if branch.is_sound else [*([c] for c in children), children]
                )
        return explore(self.dag, choices, self.self_skipping)

    @property
    def was_cut_short(self) -> bool:
        return "exploration" in vars(self) and self.exploration.cut_short

    def above(self, task_id: str) -> set[str]:
        graph = Plan.of(self.dag).graph
        return set(graph.ids(graph.above[task_id]))

    def join_skips(self) -> Iterator[tuple[Task, Skip]]:
        """Each join that one skipped parent skips, with a path on which that happens."""
        for join in self.strict_joins:
            if skip := self.exploration.skip(join.task_id):
                yield join, skip

    def below(self, task_id: str) -> set[str]:
        graph = Plan.of(self.dag).graph
        return set(graph.ids(graph.below[task_id]))

    def leads_to(self, upstream: str, downstream: str) -> bool:
        graph = Plan.of(self.dag).graph
        return bool(graph.below[upstream] & graph.bit[downstream])

    def can_both_succeed(self, one: str, other: str) -> bool:
        return self.exploration.witness({one: State.SUCCESS, other: State.SUCCESS}) is not None

    def is_gated(self, task_id: str) -> bool:
        """Whether a task above it may be there to keep it out of some runs."""
        above = self.above(task_id)
        return any(self.dag.tasks[name].role in DECIDERS or name in self.self_skipping for name in above)


def paths_of(file: Evidence, dag: Dag) -> Paths:
    return file.shared(_paths)[dag.dag_id]


def _paths(file: Evidence) -> dict[str, Paths]:
    return {dag.dag_id: Paths(file, dag) for dag in file.dags}


def certain_paths(file: Evidence) -> list[Paths]:
    """The paths of the DAGs whose shape does not depend on anything made up."""
    return [each for each in file.shared(_paths).values() if each.dag.certain]


def paths_to_explore(file: Evidence) -> list[Paths]:
    """List the paths of the certain DAGs in which there is anything for the explorer to find."""
    return [each for each in certain_paths(file) if each.needs_exploring]


def as_world(witness: Mapping[str, TaskStub]) -> dict[str, dict[str, object]]:
    entries: dict[str, dict[str, object]] = msgspec.to_builtins(witness)
    return entries


def _can_return_nothing(file: Evidence, task: Task) -> bool:
    body = file.shared(Code).work_of(task)
    return body is not None and any(isinstance(each, ast.List) and not each.elts for each in body.results)


def _skips_itself(file: Evidence, task: Task) -> bool:
    given = task.arguments
    if any(map(given.get, ASKS_FOR_SKIPS)) or (task.expansion and task.expansion.length == 0):
        return True
    if "_guard." in str(given.get("pre_execute", "")) or EXIT_99.search(str(given.get("bash_command", ""))):
        return True
    if not (task.functions and file.uses("AirflowSkipException")):
        return False
    bodies = file.shared(Code).all_of(task)
    return any(raised_name(each) == "AirflowSkipException" for body in bodies for each in body.raises)
