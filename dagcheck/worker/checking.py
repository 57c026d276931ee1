"""One file's check: its load, its templates, its dry runs, and the rules."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from dagcheck import rules
from dagcheck.model.errors import UsageError
from dagcheck.model.finding import Finding, Severity
from dagcheck.model.jobs import Check
from dagcheck.model.loaded import CheckedFile, LoadedFile
from dagcheck.model.location import Location
from dagcheck.model.run import Run, TaskResult
from dagcheck.model.schedule import RunType, Slot, When
from dagcheck.sandbox import Journal, current
from dagcheck.schedule import load_time, select_run
from dagcheck.standin.loading.bag import Bag, LoadedDag
from dagcheck.standin.runtime.preview import preview
from dagcheck.standin.runtime.run_state import RunState
from dagcheck.unknowns.errors import Condition
from dagcheck.unknowns.guesses import LoadSurvey
from dagcheck.worker import progress
from dagcheck.worker.made_up_conf import doubt_the_trigger
from dagcheck.worker.made_up_times import CheckResults, errors_in, excuse_made_up_times
from dagcheck.worker.sessions import SUPERVISOR, FileSession

MAX_OTHER_SIDES = 4  # each costs a whole check


def loaded_file(bag: Bag, session: FileSession) -> LoadedFile:
    gated = bag.guesses.survey.gated if bag.guesses.survey else ()
    models = (loaded.model for loaded in bag.dags.values())
    return LoadedFile(
        file=bag.file,
        dags=[replace(dag, certain=False) if dag.dag_id in gated else dag for dag in models],
        failure=next(iter(bag.failures), None),
        further_failures=bag.failures[1:],
        unknowns=bag.unknowns,
        effects=bag.journal.effects,
        observations=bag.journal.observations,
        inputs=session.inputs,
    )


def check(job: Check, session: FileSession) -> CheckedFile:
    survey = session.load(load_time(job.when)).guesses.survey or LoadSurvey()
    checked = _check_one_side(job, session, survey)
    for guesses, condition in survey.other_sides[:MAX_OTHER_SIDES]:
        session.start_over(guesses)
        other = _check_one_side(job, session, LoadSurvey())
        known = {(found.rule, found.location) for found in checked.findings}
        checked.findings += _conditional(other.findings, known, condition)
        checked.task_code += other.task_code
    return checked


def _conditional(
    findings: list[Finding], known: set[tuple[str, Location]], condition: Condition
) -> Iterator[Finding]:
    """An error on a side that the deployment may never take is a warning. No command can replay it."""
    for found in findings:
        if found.severity is Severity.ERROR and (found.rule, found.location) not in known:
            message = f"{found.message}, depending on {condition.seen_from(found.location)}"
            yield replace(found, message=message, severity=Severity.WARNING, witness=None)


def _check_one_side(job: Check, session: FileSession, survey: LoadSurvey) -> CheckedFile:
    bag = session.load(load_time(job.when))
    checked = CheckedFile(loaded_file(bag, session))
    modules = bag.sources or [job.file]
    checked.slots = {dag_id: _slot_to_check(loaded, job.when) for dag_id, loaded in bag.dags.items()}
    results = _render_and_run(job, session, checked.slots)
    try_again = partial(_render_and_run, job, session, earlier=results)
    excuse_made_up_times(job.when, session, checked.slots, results, try_again)
    for dag_id, run in results.runs.items():
        if checked.slots[dag_id].run_type is RunType.MANUAL and not (job.when.conf or current().is_closed):
            doubt_the_trigger(run.tasks)
    checked.dry_runs, checked.task_code = list(results.runs.values()), results.task_code
    checked.previews = results.previews if job.with_previews else {}
    sandbox = current()
    sandbox.journal = Journal()
    progress.begin_rules(job.file, None)
    # To the rules a DAG is certain if it has one shape wherever it exists.
    seen_by_rules = replace(
        checked.loaded,
        dags=[loaded.model for loaded in bag.dags.values()],
        further_failures=[*checked.loaded.further_failures, *survey.mistakes],
    )
    evidence = rules.Evidence(
        seen_by_rules, modules, checked.slots, results.previews, checked.dry_runs, sandbox.setup, job.world
    )
    checked.findings, checked.crashes = rules.check_file(evidence, partial(progress.begin_rules, job.file))
    for run in checked.dry_runs:
        _show_unstarted(run, results.previews[run.dag_id])
    return checked


def _show_unstarted(run: Run, previews: list[TaskResult]) -> None:
    """Give the tasks that did not start the fields that they would have had, for a report to show."""
    fields = {each.task_id: each.rendered for each in previews}
    for result in run.tasks:
        if result.how is None:
            result.rendered = fields.get(result.task_id, {})


def _slot_to_check(loaded: LoadedDag, when: When) -> Slot:
    """One date serves all the DAGs, and not every schedule has a run on it."""
    with suppress(UsageError):
        return select_run(loaded.timeline, when)
    return select_run(loaded.timeline, When(now=load_time(when)))


def _render_and_run(
    job: Check, session: FileSession, slots: dict[str, Slot], earlier: CheckResults | None = None
) -> CheckResults:
    """With `earlier` results, it runs the DAGs only to try again the tasks that failed there."""
    bag, results = session.load(load_time(job.when)), CheckResults()
    for dag_id, slot in slots.items():
        state = RunState(bag.dags[dag_id], slot, job.when.conf, SUPERVISOR)
        results.previews[dag_id] = preview(state, list(state.dag.task_dict))
    if job.static:
        return results
    from dagcheck.worker.dry_running import dry_run, run_again  # A static check starts sooner without it.

    if earlier is None:
        results.runs, results.task_code = dry_run(job, session, slots, bag.guesses)
    else:
        failing = {
            dag_id: {each.task_id for each in earlier.of(dag_id)[1] if errors_in(each)} for dag_id in slots
        }
        runs = {dag_id: slot for dag_id, slot in slots.items() if failing[dag_id]}
        results.runs = run_again(job, session, runs, bag.guesses, failing)
    return results
