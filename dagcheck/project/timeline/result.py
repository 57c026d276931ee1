"""A played timeline, as reports and tests use it."""

from __future__ import annotations

from collections.abc import Collection
from datetime import UTC, datetime, tzinfo
from functools import cached_property

from dagcheck.config.world_schema import parse_deadline
from dagcheck.model.errors import UsageError
from dagcheck.model.finding import Finding
from dagcheck.model.jobs import PlayTimeline
from dagcheck.model.loaded import LoadedFile
from dagcheck.model.run import How, State
from dagcheck.model.timeline import PoolLoad, Ref, TimedRun, TimedTask, Timing
from dagcheck.model.world import Deadline
from dagcheck.project.assumptions import Assumptions
from dagcheck.project.names import counted, listing, no_such
from dagcheck.project.runs.caveats import schedule_caveats
from dagcheck.project.runs.states import Undecided
from dagcheck.project.timeline import deadlines
from dagcheck.project.timeline.findings import Arrivals, findings_of
from dagcheck.project.timeline.played import Played
from dagcheck.project.workspace import Workspace


class TimelineResult:
    """`runs` are in order of creation. Their secrets are masked."""

    def __init__(
        self,
        project: Workspace,
        played: Played,
        job: PlayTimeline,
        shown: set[str],
        unloaded: list[LoadedFile],
    ) -> None:
        self.project, self.played, self.unloaded = project, played, unloaded
        self.first, self.last, self.now, self.backfilled = job.first, job.last, job.now, job.backfilled
        self.numbered_runs = [(number, run) for number, run in enumerate(played.runs) if run.dag_id in shown]
        self.runs = [run for _, run in self.numbered_runs]
        self.missed = [each for each in played.timeline.missed if each.dag_id in shown]
        self.left_out = {dag_id: why for dag_id, why in played.timeline.left_out.items() if dag_id in shown}
        self.dag_ids = sorted(shown)
        self.unused_durations = [
            f"{dag_id}.{task_id}"
            for dag_id, tasks in job.durations.items()
            for task_id in tasks
            if dag_id not in played.dags or task_id not in played.dags[dag_id].tasks
        ]

    @cached_property
    def findings(self) -> list[Finding]:
        """List the findings, the gravest first."""
        found = findings_of(self.played, self.backfilled, self.arrivals)
        return [each for each in found if each.dag_id in self.dag_ids]

    @property
    def pools(self) -> dict[str, PoolLoad]:
        return {pool.name: pool for pool in self.played.timeline.pools}

    @cached_property
    def zone(self) -> tzinfo:
        """The time zone of its DAGs if they all have the same, or else UTC."""
        zones = {self.played.zone(run.dag_id) for run in {run.dag_id: run for run in self.runs}.values()}
        return zones.pop() if len(zones) == 1 else UTC

    @cached_property
    def started(self) -> datetime:
        """When the first run is due. A backfill's runs are due in the past, and start at `now`."""
        earliest = min((run.due for run in self.runs), default=self.first)
        return max(earliest, self.now or earliest)

    @cached_property
    def ended(self) -> datetime | None:
        """Give the time at which the last thing happens."""
        moments = (at for run in self.runs for at in (run.ended, *(() if run.ended else _times(run))) if at)
        return max(moments, default=None)

    @cached_property
    def arrivals(self) -> Arrivals:
        """How the runs did against each of the world's deadlines. A backfill is exempt from them."""
        return [
            (target, deadlines.arrivals(self.played, target, deadline))
            for key, deadline in self.played.world.deadlines.items()
            for target in deadlines.targets(key, self.played.dags.values())
            if target[0] in self.dag_ids and target[0] not in self.backfilled
        ]

    @cached_property
    def without_duration(self) -> list[str]:
        """The tasks that take no time because nothing says how long they take, as `dag.task`."""
        untimed = ((run, task) for run in self.runs for task in run.tasks if task.timing is Timing.MISSING)
        return sorted({f"{run.dag_id}.{task.task_id}" for run, task in untimed})

    @cached_property
    def caveats(self) -> list[str]:
        """Sentences on where Airflow may do otherwise. One that holds for several DAGs is given once."""
        dags_by_caveat: dict[str, list[str]] = {}
        for dag_id in filter(self.played.dags.__contains__, self.dag_ids):  # An id may change with the date.
            runs = [run for run in self.runs_of(dag_id) if run.in_range]
            for caveat in schedule_caveats(self.played.dags[dag_id], runs, self.played.world):
                dags_by_caveat.setdefault(caveat, []).append(dag_id)
        shared = (f"{listing(dag_ids, 3)}: {caveat}" for caveat, dag_ids in dags_by_caveat.items())
        return [*shared, *self.played.timeline.caveats]

    @cached_property
    def assumptions(self) -> Assumptions:
        assumptions = Assumptions()
        assumptions.add_unknowns(self.played.timeline.unknowns)
        for run in self.runs:
            for task in run.tasks:
                if task.how is How.ASSUMED:
                    assumptions.tasks.setdefault((run.dag_id, task.task_id), task.reason)
        return assumptions

    @cached_property
    def undecided(self) -> list[TimedRun]:
        """The runs in which a state hangs on something that the world does not give, such as a duration."""
        return [run for number, run in self.numbered_runs if self._is_undecided(number, run)]

    @cached_property
    def verdict(self) -> State:
        """The timeline fails if a file does not load, a run fails or is stuck, or a finding is grave."""
        fail_on = self.project.configuration.fail_on
        is_grave = any(each.severity.rank <= fail_on.rank for each in self.findings)
        is_broken = any(not (each.failure and each.failure.excused_by) for each in self.unloaded)
        undecided = set(map(id, self.undecided))
        states = {run.state for run in self.runs if id(run) not in undecided}
        if is_grave or is_broken or states - {State.SUCCESS}:
            return State.FAILED
        return State.UNKNOWN if undecided else State.SUCCESS

    @property
    def passed(self) -> bool:
        """Whether it neither fails nor has an undecided run."""
        return self.verdict is State.SUCCESS

    @property
    def outcome(self) -> str:
        """The verdict in a word."""
        return {State.SUCCESS: "passed", State.FAILED: "failed"}.get(self.verdict, "undecided")

    def _is_undecided(self, number: int, run: TimedRun) -> bool:
        if run.state is State.FAILED:
            failed = [Ref(number, t.task_id, t.map_index) for t in run.tasks if t.state is State.FAILED]
            return bool(failed) and all(map(self.played.may_be_met_later, failed))
        has_unknown_task = any(task.state is State.UNKNOWN for task in run.tasks)
        return run.state is State.UNKNOWN or (run.state is State.SUCCESS and has_unknown_task)

    def runs_of(self, dag_id: str) -> list[TimedRun]:
        if dag_id not in self.played.dags and dag_id not in self.played.by_dag:
            raise no_such("the project has no DAG", dag_id, self.played.dags)
        return [self.played.runs[number] for number in self.played.by_dag.get(dag_id, ())]

    def instances(self, name: str) -> list[TimedTask]:
        """Return every instance of a task, which is named as `dag.task`, in the order of the runs."""
        return self.played.instances_of(*self._target(name))

    def ends_by(self, name: str, deadline: str, weekdays: Collection[int] = range(7)) -> bool:
        """Return whether a task or a DAG succeeds in time in every run that fires on these weekdays.

        `deadline` is a local time such as `06:00`, or a duration from the firing. Monday is 0.
        """
        return not self.late(name, deadline, weekdays)

    def late(self, name: str, deadline: str, weekdays: Collection[int] = range(7)) -> list[str]:
        """Return an explanation for each run in which `ends_by` does not hold."""
        target = self._target(name)
        zone = self.played.zone(target[0])
        every = deadlines.arrivals(self.played, target, Deadline(**parse_deadline(deadline)))
        chosen = [arrival for arrival in every if arrival.fired.astimezone(zone).weekday() in weekdays]
        return [
            "\n".join(deadlines.why_late(self.played, target, each))
            for each in self.late_among(target, chosen)
        ]

    def late_among(
        self, target: deadlines.Target, arrivals: list[deadlines.Arrival]
    ) -> list[deadlines.Arrival]:
        """Return the late arrivals. If there is none, that answer must rest on nothing unknown."""
        name = deadlines.name_of(target)
        if not arrivals:
            raise UsageError(f"{name} does not run on these days, so there is nothing to ask about")
        if late := [arrival for arrival in arrivals if arrival.is_late]:
            return late
        if doubt := next(filter(None, (arrival.doubt for arrival in arrivals)), None):
            raise Undecided(f"whether {name} is on time is not known, since {doubt}")
        return []

    def __bool__(self) -> bool:
        """A timeline is true only if it passed, so that `assert dagcheck.timeline(...)` can fail."""
        return self.passed

    def __repr__(self) -> str:
        lines = [f"  {each.severity}: {each.message} [{each.rule}]" for each in self.findings]
        head = f"<timeline of {counted(len(self.runs), 'run')}: {self.outcome}"
        return "\n".join([head, *lines]) + ">"

    def _target(self, name: str) -> deadlines.Target:
        dags = list(self.played.dags.values())
        deadlines.require_targets({name: Deadline(0)}, dags)
        first, *others = deadlines.targets(name, dags)
        if others:
            raise UsageError(f"{name!r} names more than one task", hint="write it as dag.task")
        return first


def _times(run: TimedRun) -> list[datetime | None]:
    return [run.due, *(at for task in run.tasks for at in (task.ready, task.started, task.ended))]
