"""Says how a run or a calendar ended, and why."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from dagcheck.model.dag import Dag
from dagcheck.model.finding import Severity
from dagcheck.model.grouping import grouped
from dagcheck.model.run import Run, State, TaskResult
from dagcheck.project.assumptions import Assumptions
from dagcheck.project.names import counted, listing
from dagcheck.project.runs.calendar import CalendarResult
from dagcheck.project.runs.run import RunResult
from dagcheck.project.runs.states import has_started
from dagcheck.project.runs.unfinished import unfinished_tasks, why_undecided
from dagcheck.reports.page.content import Badge, DagView
from dagcheck.reports.page.fields import prose
from dagcheck.reports.terminal.assumptions import assumed_counts

REASONS_SHOWN = 3
WORDS = {
    State.SUCCESS: "passed",
    State.FAILED: "failed",
    State.UNKNOWN: "undecided",
    State.RUNNING: "stuck",
}


def assumptions_of(runs: Iterable[Run]) -> Assumptions:
    """A task that never started is rendered only for the reader, so no result rests on its unknowns."""
    whole = (each for run in runs for each in (run, *run.triggered))
    return Assumptions(replace(run, tasks=list(filter(has_started, run.tasks))) for run in whole)


def overall_state(run: Run, refused: Sequence[TaskResult]) -> State:
    """Judge a run as the exit status does. `refused` has the tasks that strict mode does not accept."""
    if refused:
        return State.FAILED
    if run.state is State.SUCCESS and any(task.state is State.UNKNOWN for task in run.tasks):
        return State.UNKNOWN
    return run.state


def run_verdict(run: Run, refused: Sequence[TaskResult]) -> Badge:
    state, assumed = overall_state(run, refused), len(assumptions_of([run]).tasks)
    is_assumed = state is State.SUCCESS and assumed
    return Badge(state, f"passed, {assumed:,} assumed" if is_assumed else WORDS[state])


def reasons(run: Run, dag: Dag, refused: Sequence[TaskResult]) -> list[str]:
    """Explain a run's overall state. The first sentence is the main one."""
    return [prose(text[:1].upper() + text[1:]) for text in _reasons(run, dag, refused) if text]


def _reasons(run: Run, dag: Dag, refused: Sequence[TaskResult]) -> Iterator[str]:
    if refused:
        yield f"strict mode refuses what is assumed or stubbed: {_names(refused)}"
    is_undecided = overall_state(run, refused) is State.UNKNOWN
    if not is_undecided:
        yield run.reason
    for names, reason in _by_reason(task for task in run.tasks if task.state is State.FAILED):
        yield f"{names}: {reason}"
    for names, reason in _by_reason(task for task in run.tasks if task.state is State.UNKNOWN):
        yield f"the state of {names} is unknown: {reason}"
    if is_undecided:
        for names, reason in _by_reason(task for task in run.tasks if _chooses_on_unknowns(task, dag)):
            yield f"what {names} decides is open: {reason}"
        yield f"the run itself succeeds: {run.reason}" if run.state is State.SUCCESS else run.reason
    yield from map(why_undecided, list(unfinished_tasks(run, dag))[:REASONS_SHOWN])
    if faulty := [task for task in run.tasks if task.mistakes]:
        yield f"further on, the code of {_names(faulty)} would fail"


def _chooses_on_unknowns(task: TaskResult, dag: Dag) -> bool:
    model = dag.tasks.get(task.task_id)
    return bool(model and model.role.steers and has_started(task) and task.unknowns and task.followed is None)


def _by_reason(tasks: Iterable[TaskResult]) -> list[tuple[str, str]]:
    """Give the first few reasons, each after the names of the tasks that share it."""
    sharing = grouped(tasks, lambda task: task.reason.partition("\n")[0])
    return [(_names(alike), reason) for reason, alike in sharing.items()][:REASONS_SHOWN]


def _names(tasks: Sequence[TaskResult]) -> str:
    return listing((repr(str(task.instance)) for task in tasks), REASONS_SHOWN)


def simulation_headline(run: RunResult, view: DagView) -> Badge:
    [card] = view.runs
    if card.verdict.tone is State.SUCCESS:
        return _qualified("Passed", view, assumptions_of([run.shown]))
    reason = card.reasons[0].partition("\n")[0] if card.reasons else ""
    word = card.verdict.text.capitalize()
    return Badge(card.verdict.tone, f"{word}. {reason}" if reason else word)


def calendar_headline(calendar: CalendarResult, view: DagView) -> Badge:
    period = f"from {calendar.period.first} to {calendar.period.last}"
    if not view.runs:
        return Badge(State.NONE, f"No run {period}")
    tally = Counter(card.verdict.tone for card in view.runs)
    counts = ", ".join(f"{tally[state]:,} {word}" for state, word in WORDS.items() if tally[state])
    text = f"{counted(len(view.runs), 'run')} {period}: {counts}"
    if worst := next((s for s in (State.FAILED, State.RUNNING, State.UNKNOWN) if tally[s]), None):
        return Badge(worst, text)
    return _qualified(text, view, assumptions_of(run.shown for run in calendar))


def _qualified(text: str, view: DagView, assumptions: Assumptions) -> Badge:
    """Add what a pass assumes. The badge is red if the DAG has an error, although its runs pass."""
    if basis := " and ".join(assumed_counts(assumptions)):
        text += f", with {basis}"
    if errors := sum(finding.severity is Severity.ERROR for finding in view.findings):
        return Badge(Severity.ERROR, f"The DAG has {counted(errors, 'error')}. {text}")
    return Badge(State.SUCCESS, text)
