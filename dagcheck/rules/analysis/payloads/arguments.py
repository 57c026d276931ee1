"""A task's arguments as its operator finds them when it runs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from msgspec import Struct

from dagcheck.catalog import Catalog
from dagcheck.catalog.contracts.evaluation import Call
from dagcheck.catalog.contracts.values import (
    UNKNOWN,
    Hidden,
    hide_made_up,
    is_template,
    left_to_settings,
    visible,
)
from dagcheck.catalog.schemas.checking import PayloadProblem, RefusedBy, spelt
from dagcheck.model.regex import regex
from dagcheck.model.run import TaskResult
from dagcheck.rules import Dag, Evidence, Finding, Severity, Task, finding
from dagcheck.rules.analysis.places import text_place
from dagcheck.rules.analysis.values import is_left_to_build

# These depend only on the run, so they are certain even if something else in the task was made up.
ABOUT_THE_RUN = regex(r"\{\{\s*(ds|ts|ds_nodash|ts_nodash|ts_nodash_with_tz|run_id|dag\.dag_id)\s*\}\}")
CHOSEN_AT_TRIGGER = regex(r"\b(conf|params)\b")
NATIVE_HINT = (
    "native rendering turns text that looks like a number into one; turn it off, or add quotes inside"
)


class ProviderOperator(Struct, dict=True):
    """A provider's operator as it is when its task runs, with `Hidden` for each uncertain value."""

    dag: Dag
    task: Task
    preview: TaskResult
    defaults: dict[str, Hidden]

    @cached_property
    def arguments(self) -> dict[str, Any]:
        shown: dict[str, Any] = visible(dict(_arguments(self.task, self.preview)), _hide)
        return shown

    def is_a(self, *operators: str) -> bool:
        return not set(operators).isdisjoint(self.task.ancestry)

    def call(self, catalog: Catalog) -> Call:
        return Call(catalog, self.arguments, self.defaults, _hide, is_plain=True)

    def report(self, problem: PayloadProblem) -> Finding:
        """The problem's path starts with the argument's name."""
        argument, hint = str(problem.path[0]), problem.hint
        if problem.wants_text and self.dag.arguments.get("render_template_as_native_obj"):
            hint = NATIVE_HINT
        message = f"{spelt(problem.path)} of task {self.task.task_id!r} {problem.complaint}"
        place = text_place(self.dag, self.task, argument, problem.field or str(problem.path[-1]))
        severity = Severity.WARNING if problem.refused_by is RefusedBy.PERHAPS_SERVICE else Severity.ERROR
        return finding(self.dag, self.task, message, hint, at=place, severity=severity)


def provider_operators(file: Evidence) -> list[ProviderOperator]:
    """List the providers' operators, except those whose arguments the user's code may still change."""
    return [
        ProviderOperator(dag, task, preview, left_to_settings(file.world.config))
        for dag, task, preview in file.rendered
        if task.provider_class and not preview.failure
        if not task.runs_user_code and not {"pre_execute", "on_execute_callback"} & task.functions.keys()
    ]


def _arguments(task: Task, preview: TaskResult) -> Iterator[tuple[str, Any]]:
    written = task.arguments if task.attributes is None else task.attributes
    for name, value in written.items():
        rendered = preview.rendered.get(name)
        if task.expansion:  # the argument may be the list to map over
            yield name, value if value == rendered else UNKNOWN
        elif value and rendered is not None:
            yield name, _certain(value, rendered, bool(preview.unknowns))
        else:
            yield name, value


def _certain(written: Any, rendered: Any, has_unknowns: bool) -> Any:
    if isinstance(written, dict) and isinstance(rendered, dict):
        return {key: _certain(written.get(key), item, has_unknowns) for key, item in rendered.items()}
    if isinstance(written, list) and isinstance(rendered, list) and len(written) == len(rendered):
        return [
            _certain(first, second, has_unknowns) for first, second in zip(written, rendered, strict=True)
        ]
    if written == rendered or (isinstance(written, str) and _is_about_the_run(written)):
        return rendered
    # Whoever triggers a run may give another value than the default, but hardly one of another type.
    may_be_chosen = CHOSEN_AT_TRIGGER.search(str(written)) and not isinstance(rendered, int | float)
    return UNKNOWN if has_unknowns or may_be_chosen else rendered


def _is_about_the_run(template: str) -> bool:
    return is_template(template) and not is_template(ABOUT_THE_RUN.sub("", template))


def _hide(value: object) -> Hidden | None:
    if isinstance(value, Hidden):
        return value
    is_open = is_template(value) or is_left_to_build(value) or hide_made_up(value) is not None
    return UNKNOWN if is_open else None
