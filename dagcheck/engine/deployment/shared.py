"""What the runs of a deployment share, and one run's view of it."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from dagcheck.engine.board import Entry
from dagcheck.engine.contract import AssetUpdate, Awaited, RunKey
from dagcheck.engine.deployment.agenda import Agenda
from dagcheck.engine.deployment.runs import DagRuns, DeployedRun, Update
from dagcheck.engine.deployment.slots import HOLDERS_NAMED, Limit, Queue, Request
from dagcheck.model.dag import Task
from dagcheck.model.run import State
from dagcheck.model.timeline import Obstacle, Ref

# The states that let the next run's instance start. One that is unknown is taken to be among them.
PAST_IS_MET = frozenset({State.SUCCESS, State.SKIPPED, State.UNKNOWN})


class Shared:
    """The clock, the queue, and the work that the runs have left for the scheduler's loop."""

    def __init__(
        self, agenda: Agenda, queue: Queue, dags: Mapping[str, DagRuns], runs: Mapping[RunKey, DeployedRun]
    ) -> None:
        self.agenda, self.queue, self.dags, self.runs = agenda, queue, dags, runs
        self.changed_runs: dict[DeployedRun, None] = {}
        self.changed_dags: dict[DagRuns, None] = {}
        self.watchers: dict[RunKey, list[Callable[[], bool]]] = {}
        self.on_grant: dict[Request, Callable[[], None]] = {}
        self.resumed: list[Callable[[], None]] = []
        self.updated_assets: set[str] = set()
        self._consumers: dict[str, list[DagRuns]] = {}
        for dag in dags.values():
            for asset in () if dag.deployed.is_paused else dag.dag.schedule.assets:
                self._consumers.setdefault(asset, []).append(dag)

    def publish(self, update: Update) -> None:
        """Queue an update of an asset for each DAG that is scheduled on it."""
        self.updated_assets |= update.update.names
        named = [(name, dag) for name in sorted(update.update.names) for dag in self._consumers.get(name, ())]
        for name, dag in named:
            dag.updated.setdefault(name, update.moment)
        for dag in dict.fromkeys(dag for _, dag in named):
            dag.updates.append(update)
            self.changed_dags[dag] = None

    def tell_watchers(self, run: DeployedRun) -> None:
        for key in run.keys if self.watchers else ():
            if waiting := [watcher for watcher in self.watchers.pop(key, ()) if not watcher()]:
                self.watchers.setdefault(key, []).extend(waiting)


class DeploymentView:
    """The deployment, as one of its runs uses it."""

    def __init__(self, shared: Shared, dag: DagRuns, run: DeployedRun) -> None:
        self._shared, self._dag, self._run = shared, dag, run
        self.agenda, self.queue = shared.agenda, shared.queue
        self._limits: dict[tuple[Obstacle, str], Limit] = {}

    def request_for(self, entry: Entry) -> Request:
        ref = Ref(self._run.number, entry.node.task_id, entry.index)
        return self._dag.limits.request(ref, entry.node, self._run.record.slot.logical_date, self._limits)

    def enqueue(self, request: Request, start: Callable[[], None]) -> None:
        """Call `start` once the request has its slots."""
        self._shared.on_grant[request] = start
        self.queue.add(request)

    def resume(self, start: Callable[[], None]) -> None:
        """Call `start` together with the attempts that get a slot at this moment."""
        self._shared.resumed.append(start)

    def watch(self, keys: Sequence[RunKey], on_change: Callable[[], bool]) -> None:
        """Call `on_change` whenever one of these runs has changed, until it returns true."""
        for key in keys:
            self._shared.watchers.setdefault(key, []).append(on_change)

    def refs(self, awaited: Awaited) -> list[Ref]:
        """Return the awaited runs or tasks that exist by now, the one that ends last at the end."""
        ends: dict[Ref, datetime | None] = {}
        for run in filter(None, map(self._shared.runs.get, awaited.runs)):
            known = self._shared.dags[run.record.dag_id].dag.tasks
            ends |= {
                Ref(run.number, name): run.task_ended(name) for name in awaited.task_ids if name in known
            }
            if not awaited.task_ids:
                ends[Ref(run.number)] = run.record.ended
        by_end = sorted(ends, key=lambda ref: (ends[ref] is None, ends[ref] or self.agenda.now))
        return by_end[-HOLDERS_NAMED:]

    def unmet_past(self, task: Task) -> tuple[RunKey, Ref] | None:
        """Return what `depends_on_past` still waits for in the previous run."""
        if (previous := self._dag.previous(self._run)) is None:
            return None
        for task_id in [task.task_id, *(task.downstream if task.wait_for_downstream else ())]:
            has_not_started = previous.record.state is State.NONE
            if has_not_started or not PAST_IS_MET.issuperset(previous.task_states(task_id)):
                return previous.keys[0], Ref(previous.number, task_id)
        return None

    def publish(self, updates: Sequence[AssetUpdate], by: Ref, certain: bool) -> None:
        for update in updates:
            self._shared.publish(Update(update, self.agenda.now, self._run, by, certain))

    def changed(self) -> None:
        """Ask for a pass of the scheduler."""
        self._shared.changed_runs[self._run] = None
