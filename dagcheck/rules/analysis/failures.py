"""The exceptions of the load, the previews and the dry runs, each given to the one rule that reports it."""

from collections.abc import Iterable, Iterator
from enum import Enum

from msgspec import Struct
from msgspec.structs import replace

from dagcheck.model.cause import Cause
from dagcheck.model.dag import Dag, Task
from dagcheck.model.finding import Finding, Severity
from dagcheck.model.location import Location
from dagcheck.model.run import Failure, State
from dagcheck.model.unknown import Unknown
from dagcheck.rules.analysis.commas import with_stray_commas
from dagcheck.rules.analysis.places import argument_place, default_entry, is_decorated, passed_at, place_of
from dagcheck.rules.analysis.wording import owner_of
from dagcheck.rules.definition import finding
from dagcheck.rules.evidence import Evidence
from dagcheck.rules.registry import ACROSS, built_in
from dagcheck.rules.selection import is_left_out

# Python's own errors that stand for a mistake with a rule of its own: part of the message -> rule, hint.
SYMPTOMS = {
    "for >>: '": (Cause.INVALID_DEPENDENCY, None),
    "for <<: '": (Cause.INVALID_DEPENDENCY, None),
    "XComArg'": (Cause.OUTPUT_USED_AT_PARSE_TIME, "a task's output has no value yet: use it inside a task"),
    "'DagParam'": (Cause.OUTPUT_USED_AT_PARSE_TIME, "a param has no value yet: use it inside a task"),
}


class Stage(Enum):
    """When an exception was raised. The value is the rule that reports it if no other rule does."""

    LOAD = "import-error"
    RENDER = "template-error"
    RUN = "task-failure"
    CALLBACK = "callback-failure"


class Incident(Struct, frozen=True):
    failure: Failure
    stage: Stage
    dag: Dag | None = None
    task: Task | None = None
    despite: tuple[Unknown, ...] = ()  # what the task had to make up, none of which the failing line used


def failures(file: Evidence, rule: str, predicted: Iterable[Finding] = ()) -> Iterable[Finding]:
    """The findings for a rule's exceptions, together with those that it `predicted` from the source.

    If a task has both, the prediction is kept, since it names the mistake better. It becomes an error.
    """
    raised = file.shared(incidents).get(rule)
    return _confirmed([_finding(file, each) for each in raised], list(predicted)) if raised else predicted


def raised(file: Evidence, rule: str) -> Iterator[tuple[Failure, Finding]]:
    """Each exception that a rule reports, with the finding that `failures` makes of it."""
    exceptions = (incident.failure for incident in file.shared(incidents).get(rule, ()))
    return zip(exceptions, failures(file, rule), strict=True)


def incidents(file: Evidence) -> dict[str, list[Incident]]:
    by_rule: dict[str, list[Incident]] = {}
    for incident in _incidents(file):
        if not incident.failure.excused_by:
            incident = replace(incident, failure=_recognised(incident.failure))
            cause = incident.failure.cause or ""
            has_rule = built_in().get(cause, ACROSS) != ACROSS
            if has_rule and incident.stage is Stage.LOAD:
                has_rule = not is_left_out(cause, file.setup.rules)
            by_rule.setdefault(cause if has_rule else incident.stage.value, []).append(incident)
    return by_rule


def load_failures(file: Evidence) -> list[Failure]:
    return [*filter(None, [file.loaded.failure]), *file.loaded.further_failures]


def _incidents(file: Evidence) -> Iterator[Incident]:
    yield from (Incident(failure, Stage.LOAD) for failure in load_failures(file))
    broken: set[tuple[str, str]] = set()  # what fails below these is a consequence
    for dag, task, preview in file.rendered:
        if preview.failure and not preview.failure.excused_by:
            broken.add((dag.dag_id, task.task_id))
            yield Incident(preview.failure, Stage.RENDER, dag, task)
    for dag, task, result in file.ran:
        yield from (Incident(failure, Stage.CALLBACK, dag, task) for failure in result.callback_failures)
        if broken and any((dag.dag_id, each) in broken for each in (task.task_id, *task.upstream)):
            broken.add((dag.dag_id, task.task_id))
        elif result.failure and result.state is State.FAILED:
            broken.add((dag.dag_id, task.task_id))
            yield Incident(result.failure, Stage.RUN, dag, task, tuple(result.unknowns))
        yield from (Incident(each, Stage.RUN, dag, task, tuple(result.unknowns)) for each in result.mistakes)
    dags = {dag.dag_id: dag for dag in file.dags}
    for run in file.dry_runs:
        yield from (Incident(failure, Stage.CALLBACK, dags[run.dag_id]) for failure in run.callback_failures)


def _recognised(failure: Failure) -> Failure:
    if failure.cause:
        return failure
    for symptom, (cause, hint) in SYMPTOMS.items():
        if symptom in failure.message:
            return replace(failure, cause=cause, hint=hint)
    return failure


def _confirmed(raised: list[Finding], predicted: list[Finding]) -> Iterator[Finding]:
    failed = {(each.dag_id, each.task_id) for each in raised if each.severity is Severity.ERROR}
    for each in predicted:
        # A note is about a failure that only the checked run has.
        is_confirmed = (each.dag_id, each.task_id) in failed and each.severity is not Severity.NOTE
        yield replace(each, severity=Severity.ERROR) if is_confirmed else each
    reported = {(each.dag_id, each.task_id) for each in predicted}
    yield from (each for each in raised if not each.dag_id or (each.dag_id, each.task_id) not in reported)


def _finding(file: Evidence, incident: Incident) -> Finding:
    failure, stage, dag, task = incident.failure, incident.stage, incident.dag, incident.task
    location = _place(incident, failure.location or Location(file.loaded.file))
    message = with_stray_commas(_message(incident), failure.location)
    if failure.condition:
        message += f", depending on {failure.condition}"
    hint = "; ".join(filter(None, (failure.hint, _why_certain(incident)))) or None
    severity = Severity.WARNING if failure.condition else Severity.ERROR
    if dag is None:
        return Finding(location, message, hint, severity=severity)
    found = finding(dag, task, message, hint, at=location, severity=severity)
    return replace(found, witness={}) if stage is Stage.RUN and _can_be_replayed(file, dag) else found


def _can_be_replayed(file: Evidence, dag: Dag) -> bool:
    """`simulate` starts a run when it is due. The check starts one earlier if its start date moves."""
    runs = (run for run in file.dry_runs if run.dag_id == dag.dag_id)
    return all(task.started >= run.slot.run_after for run in runs for task in run.tasks if task.started)


def _why_certain(incident: Incident) -> str | None:
    if not incident.despite:
        return None
    first, *rest = incident.despite
    others = f" and {len(rest)} more" if rest else ""
    return f"the task uses the made-up {first}{others}, but the failing expression does not"


def _place(incident: Incident, location: Location) -> Location:
    """An exception from outside the user's code comes with the line of the task or DAG."""
    failure, stage, dag, task = incident.failure, incident.stage, incident.dag, incident.task
    if dag and location == (task or dag).location:
        is_about_the_call = task and is_decorated(task) and stage is Stage.RENDER
        return location if is_about_the_call else place_of(dag, task, failure.subject)
    if stage is not Stage.LOAD or not failure.subject:
        return location
    is_inherited = failure.cause != Cause.MISSING_ARGUMENT and not passed_at(location, failure.subject)
    in_default_args = default_entry(location.file, failure.subject) if is_inherited else None
    return in_default_args or argument_place(location, failure.subject)


def _message(incident: Incident) -> str:
    failure, stage, dag, task = incident.failure, incident.stage, incident.dag, incident.task
    what = failure.message if failure.cause else f"{failure.type}: {failure.message}".removesuffix(": ")
    if dag is None:
        return what if failure.cause not in (None, stage.value) else f"the file does not import: {what}"
    owner = owner_of(dag, task)
    if stage is Stage.CALLBACK:
        return f"{failure.subject or 'a callback'} of {owner} fails: {what}"
    is_rendering = stage is Stage.RENDER and failure.cause != Cause.CALL_MISMATCH
    if task and (is_rendering or failure.subject in task.template_fields):
        return f"{failure.subject or 'a template'} of {owner} cannot be rendered: {what}"
    return what if task and failure.cause and repr(task.task_id) in what else f"{owner} fails: {what}"
