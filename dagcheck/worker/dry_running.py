"""The dry runs of a check, and the task code that they reach."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Set
from datetime import datetime

from dagcheck.model.dag import WORK, Dag
from dagcheck.model.jobs import Check
from dagcheck.model.loaded import TaskCode
from dagcheck.model.run import Run
from dagcheck.model.schedule import Slot
from dagcheck.schedule import clock_start
from dagcheck.standin.loading.bag import Bag
from dagcheck.standin.runtime.executor import RunExecutor
from dagcheck.unknowns.guesses import Guesses, Line
from dagcheck.unknowns.reach import Reach, measuring
from dagcheck.worker.searching import DryRun, is_open_to_search, rests_on_unknowns, search
from dagcheck.worker.sessions import FileSession

SHARED_LOAD = "The file was loaded at another time of this day, since it has many DAGs"


def dry_run(
    job: Check, session: FileSession, slots: dict[str, Slot], guesses: Guesses
) -> tuple[dict[str, Run], list[TaskCode]]:
    """Run each DAG for its slot. The runs are given by DAG id.

    The many DAGs of one file may share a load from another time of their day. No finding may rest on that,
    so a DAG that then shows a failure is run again with a load of its own.
    """
    session.shares_a_days_load = True
    dry_runs, reach = _run_and_search(job, session, slots, guesses)
    session.shares_a_days_load = False
    runs = {each.dag.dag_id: each.run for each in dry_runs}
    sharing = [each.run for each in dry_runs if each.start in session.shared_starts]
    for run in sharing:
        for result in run.tasks[:1]:
            result.caveats = [*result.caveats, SHARED_LOAD]
    is_told = session.may_have_told_the_time()
    if in_doubt := {run.dag_id: run.slot for run in sharing if is_told or _shows_a_failure(run)}:
        runs |= {each.dag.dag_id: each.run for each in _run_and_search(job, session, in_doubt, guesses)[0]}
    return runs, list(reach.task_code())


def _shows_a_failure(run: Run) -> bool:
    failures = (
        each for task in run.tasks for each in (task.failure, *task.mistakes, *task.callback_failures)
    )
    return any(each and not each.excused_by for each in (*failures, *run.callback_failures))


def _run_and_search(
    job: Check, session: FileSession, slots: dict[str, Slot], guesses: Guesses
) -> tuple[list[DryRun], Reach]:
    with measuring() as reach:
        dry_runs = list(_dry_runs(job, session, slots))
    # A search counts its lines by itself, so it also stands in where the dry runs could not be watched.
    unsettled = [each for each in dry_runs if rests_on_unknowns(each) or not reach.is_whole]
    searched = search(session, guesses, unsettled, job.when)
    reach.functions |= {
        *searched.functions,
        *(line for each in dry_runs for line in _task_functions(each.dag)),
    }
    reach.lines |= searched.lines
    return dry_runs, reach


def run_again(
    job: Check,
    session: FileSession,
    slots: dict[str, Slot],
    guesses: Guesses,
    failing: Mapping[str, Set[str]],
) -> dict[str, Run]:
    """Like `dry_run`, but only to see whether these tasks still fail. That takes far less searching."""
    dry_runs = list(_dry_runs(job, session, slots))
    in_doubt = {
        dag.dag_id: failing[dag.dag_id] & {each.task_id for each in run.tasks if is_open_to_search(each)}
        for dag, run, _ in dry_runs
    }
    search(
        session, guesses, [each for each in dry_runs if in_doubt[each.dag.dag_id]], job.when, only=in_doubt
    )
    return {each.dag.dag_id: each.run for each in dry_runs}


def _dry_runs(job: Check, session: FileSession, slots: dict[str, Slot]) -> Iterator[DryRun]:
    starts = {dag_id: clock_start(slot, job.when) for dag_id, slot in slots.items()}
    for dag_id in sorted(starts, key=starts.__getitem__):
        slot, start = slots[dag_id], starts[dag_id]
        if slot.logical_date and _starts_after(session.load(start), dag_id, slot.logical_date):
            start = slot.logical_date
        if dag_id in session.load(start).dags:  # an id may contain the date
            with session.run(dag_id, slot, start, job.when) as state:
                run = (executor := RunExecutor(state)).simulate()
                executor.rehearse_failure(run)
            yield DryRun(state.loaded.model, run, start)


def _starts_after(bag: Bag, dag_id: str, logical_date: datetime) -> bool:
    """A start date such as `days_ago(1)` moves with the clock, and can leave a run without any task.

    A rule reports that. The tasks still deserve a check, so their run then starts at its logical date.
    """
    tasks = bag.dags[dag_id].model.tasks.values() if bag.reads_clock and dag_id in bag.dags else ()
    return bool(tasks) and all(task.start_date and task.start_date > logical_date for task in tasks)


def _task_functions(dag: Dag) -> Iterator[Line]:
    for task in dag.tasks.values():
        for function in (each for slot in WORK for each in task.functions.get(slot, ())):
            yield function.location.file, function.location.line
