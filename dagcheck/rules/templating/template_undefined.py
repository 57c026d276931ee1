from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from dagcheck.model.schedule import ScheduleKind
from dagcheck.model.spelling import did_you_mean
from dagcheck.rules import Evidence, Finding, Severity, clues, rule
from dagcheck.rules.analysis.conf import required_by_template
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.made_up import has_known_keys, has_known_params
from dagcheck.rules.analysis.paths import paths_of
from dagcheck.rules.analysis.templates import Template, templates
from dagcheck.rules.analysis.wording import listed
from dagcheck.templates import context_keys, why_missing
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT

OWN_JINJA = ("jinja_environment_kwargs", "template_undefined")


@rule("template-undefined", "error", needs=clues.found_by(templates), explained_by=("conf-in-scheduled-run",))
def template_undefined(file: Evidence) -> Iterable[Finding]:
    """A template uses a name, or a key of `params`, that its context lacks.

    The name may be misspelt, gone from this version of Airflow, or a date that a run triggered by an asset
    does not have. The task fails when it starts. On Airflow 1.10 the name renders as nothing, which is a
    warning. Both sides of an `{% if %}` are read. In a DAG that is only ever triggered and declares no
    params, each run's `conf` may supply them, so a key of `params` is a note. So is a key of `dag_run.conf`
    in a task that a branch or a skip may keep to the runs that have it. If such a DAG declares other params,
    a key that resembles none of them is a warning.

    Bad:
        BashOperator(task_id="export", bash_command="export {{ ds_no_dash }}")

    Good:
        BashOperator(task_id="export", bash_command="export {{ ds_nodash }}")
    """
    predicted = list(_predicted(file))
    explained = {(each.dag_id, each.task_id) for each in predicted}
    for found in failures(file, "template-undefined", predicted):
        is_a_note = (found.dag_id, found.task_id) not in explained and _only_lacks_conf(file, found)
        yield replace(found, severity=Severity.NOTE) if is_a_note else found


def _only_lacks_conf(file: Evidence, found: Finding) -> bool:
    """Whether the failed field needs `dag_run.conf`, in a task that only runs with a conf may reach."""
    for dag, task, preview in file.rendered:
        if (dag.dag_id, task.task_id) == (found.dag_id, found.task_id) and preview.failure:
            field = preview.failure.subject
            own = (each for each in file.shared(templates) if each.task is task and each.field == field)
            has_failed = any(each is task and result.failure for _, each, result in file.ran)
            if any(map(required_by_template, own)) and not has_failed:
                return paths_of(file, dag).is_gated(task.task_id)
    return False


def _predicted(file: Evidence) -> Iterator[Finding]:
    failed = {(dag.dag_id, task.task_id) for dag, task, preview in file.rendered if preview.failure}
    for template in file.shared(templates):
        dag, task, text = template.dag, template.task, template.text
        is_strict = template.is_strict
        # Otherwise rendering has already read every name.
        may_hide_names = not is_strict or template.has_branches or (dag.dag_id, task.task_id) in failed
        is_standard = task.attributes is None and dag.arguments.keys().isdisjoint(OWN_JINJA)
        if may_hide_names and is_standard and has_known_keys(dag, task, "user_defined_macros"):
            yield from _undefined(file, template, Severity.ERROR if is_strict else Severity.WARNING)
        lacks_a_date = "dag_run.logical_date" in text and not file.slots[dag.dag_id].logical_date
        if lacks_a_date and not template.allows_for_absence:
            message = (
                f"{template.subject} uses dag_run.logical_date, which is None in a run that an asset triggers"
            )
            yield template.finding(
                message, "use dag_run.run_after", at="logical_date", severity=Severity.WARNING
            )


def _undefined(file: Evidence, template: Template, severity: Severity) -> Iterator[Finding]:
    from dagcheck.rules.analysis.jinja import required_names

    dag, task = template.dag, template.task
    is_dated = file.slots[dag.dag_id].logical_date is not None
    macros = dag.arguments.get("user_defined_macros") or {}
    is_set_later = any("user_defined_macros" in each.assigned_attributes for each in file.sources())
    if is_set_later or not isinstance(macros, dict):
        return
    known = context_keys(file.airflow, is_dated).union(macros)
    names, params = required_names(template.text)
    effect = "which is undefined" + ("" if severity is Severity.ERROR else " and renders as nothing")
    undefined = [name for name in names if name not in known and not UNKNOWN_TEXT.search(name)]
    for name in undefined:
        reason = why_missing(name, file.airflow, is_dated)
        lacks_a_date = reason and not why_missing(name, file.airflow)
        cause = ": its run has no logical date" if lacks_a_date else ""
        message = f"{template.subject} uses {name!r}, {effect}{cause}"
        hint = f"write params.{name}" if name in task.params else reason or did_you_mean(name, known)
        yield template.finding(message, hint, at=name, severity=severity)
    if "params" in macros or not has_known_params(dag, task):
        return
    undeclared = [name for name in params if name not in task.params]
    is_triggered = dag.schedule.recurrence.kind is ScheduleKind.NONE  # Each run's `conf` may supply them.
    for name in undeclared:
        meant = did_you_mean(name, task.params)
        given = severity if meant or not is_triggered else Severity.WARNING if task.params else Severity.NOTE
        declared = f"only {listed(task.params)}" if task.params else "no params"
        message = f"{template.subject} uses params.{name}, {effect}: the task has {declared}"
        hint = meant or f"declare it: params={{{name!r}: ...}}"
        yield template.finding(message, hint, at=name, severity=given)
