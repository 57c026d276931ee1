"""Every run of a DAG in a range of days."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date
from functools import cached_property
from typing import NamedTuple

from dagcheck.model.errors import UsageError
from dagcheck.model.run import How, Run, State
from dagcheck.model.schedule import Period, ScheduleKind
from dagcheck.model.world import World
from dagcheck.project.assumptions import Assumptions
from dagcheck.project.loaded_dag import DagDefinition
from dagcheck.project.names import counted, no_such
from dagcheck.project.runs.caveats import caveats_of
from dagcheck.project.runs.run import RunResult, day_of
from dagcheck.project.runs.states import Undecided, task_states

STARTED = (State.SUCCESS, State.FAILED)


def shifted(day: date, days: int) -> date:
    """The day that lies `days` later, or the calendar's first or last day if there is none."""
    return date.fromordinal(min(max(day.toordinal() + days, 1), date.max.toordinal()))


def _assumed_parts(run: Run) -> tuple[object, ...]:
    """The parts of a run that say what was made up or assumed."""
    marked = (task for task in run.tasks if task.unknowns or task.how is How.ASSUMED)
    return *run.unknowns, *((task.task_id, task.how, task.reason, *task.unknowns) for task in marked)


class RunGroup(NamedTuple):
    """Runs that ended alike."""

    state: State
    tasks: dict[str, State]
    runs: list[RunResult]


class CalendarResult:
    """A day is a run's `ds`, or its local firing day if the range was taken `by="fire-time"`."""

    def __init__(
        self,
        dag: DagDefinition,
        period: Period,
        runs: list[Run],
        holidays: dict[date, str],
        world: World | None = None,
    ) -> None:
        self._world = world
        self.dag = dag
        self.period = period
        self.runs = [RunResult(dag, run) for run in runs]
        self.holidays = holidays

    def day(self, run: RunResult) -> date:
        return day_of(run.model, self.period.by_fire_time)

    @cached_property
    def outcomes(self) -> list[RunGroup]:
        """The runs, grouped by how they ended, with the most common group first."""
        groups: dict[object, RunGroup] = {}
        for run in self.runs:
            states = task_states(run.model)
            key = (run.model.state, frozenset(states.items()))
            groups.setdefault(key, RunGroup(run.model.state, states, [])).runs.append(run)
        return sorted(groups.values(), key=lambda outcome: -len(outcome.runs))

    @property
    def task_ids(self) -> list[str]:
        """The ids of the tasks that have a state in some run, upstream before downstream."""
        return list(dict.fromkeys(task_id for outcome in self.outcomes for task_id in outcome.tasks))

    @property
    def passed(self) -> bool:
        return all(run.passed for run in self.runs)

    @property
    def caveats(self) -> list[str]:
        world = self._world or self.dag.project.world
        found = caveats_of(self.dag.model, [run.model for run in self.runs], world)
        if self.runs and self.dag.schedule.recurrence.kind is ScheduleKind.CONTINUOUS:
            found.append(
                "A @continuous DAG starts again as each run ends. `dagcheck timeline` has those runs"
            )
        return found

    @property
    def assumptions(self) -> Assumptions:
        """What the runs rest on, as a report may show it. Masking is slow, so alike runs are masked once."""
        alike: dict[object, RunResult] = {}
        keyed = ((_assumed_parts(run.model), run) for run in self.runs)
        return Assumptions(alike.setdefault(key, run).shown for key, run in keyed if key)

    @property
    def passes_as_assumed(self) -> bool:
        return all(run.passes_as_assumed for run in self.runs)

    def days(self, task_id: str, state: str = "success") -> list[str]:
        """The days on which a task ends in a state."""
        if state not in set(State):
            raise no_such("there is no state", state, [known.value for known in State])
        self._require_answer(task_id, decided=state != State.UNKNOWN)
        return sorted({self.day(run).isoformat() for run in self.runs_where(task_id, State(state))})

    def always_runs(self, task_id: str) -> bool:
        """Whether a task succeeds in every run."""
        self._require_answer(task_id)
        return len(self.runs_where(task_id, State.SUCCESS)) == len(self)

    def never_runs(self, task_id: str) -> bool:
        """Whether a task starts in no run."""
        self._require_answer(task_id)
        return not self.runs_where(task_id, *STARTED)

    def runs_where(self, task_id: str, *states: State) -> list[RunResult]:
        return [
            run for outcome in self.outcomes if outcome.tasks.get(task_id) in states for run in outcome.runs
        ]

    def __getitem__(self, day: str | date) -> RunResult:
        """The first run of a day."""
        for run in self.runs:
            if self.day(run).isoformat() == str(day):
                return run
        raise UsageError(f"DAG {self.dag.dag_id!r} has no run on {day} in this calendar")

    def __iter__(self) -> Iterator[RunResult]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def __repr__(self) -> str:
        span = f"{self.period.first} to {self.period.last}"
        return f"<calendar of {self.dag.dag_id!r}, {span}: {counted(len(self), 'run')}>"

    def _require_answer(self, task_id: str, decided: bool = True) -> None:
        if not self.runs:
            span = f"from {self.period.first} to {self.period.last}"
            raise UsageError(f"DAG {self.dag.dag_id!r} has no run {span}, so there is nothing to ask about")
        if task_id not in self.task_ids:
            self.dag.task(task_id)
        for outcome in self.outcomes:
            if decided and outcome.tasks.get(task_id) is State.UNKNOWN:
                run = outcome.runs[0]
                reason = next(t.reason for t in run.simulated(task_id) if t.state is State.UNKNOWN)
                raise Undecided(f"the state of {task_id!r} is unknown on {self.day(run)}: {reason}")
