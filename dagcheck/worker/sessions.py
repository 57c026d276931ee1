"""One job's loads and runs of one DAG file."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from datetime import datetime
from functools import partial

from dagcheck.fakes import outside
from dagcheck.fakes.secrets import world_secrets
from dagcheck.model.errors import UsageError
from dagcheck.model.loaded import Inputs
from dagcheck.model.masking import secrets_in
from dagcheck.model.schedule import Slot, When
from dagcheck.model.spelling import did_you_mean
from dagcheck.model.world import World
from dagcheck.sandbox import Sandbox, current
from dagcheck.source.module import Source
from dagcheck.standin.definition.params import Param
from dagcheck.standin.loading.bag import Bag, LoadedDag, load
from dagcheck.standin.loading.guessing import load_past_unknowns
from dagcheck.standin.loading.start_dates import only_set_start_dates
from dagcheck.standin.runtime.other_dags import use_other_dags
from dagcheck.standin.runtime.run_state import History, RunState
from dagcheck.standin.supervisor import Supervisor
from dagcheck.unknowns.guesses import Guesses
from dagcheck.worker import debugger, project_secrets
from dagcheck.worker.isolation import capture, environment, processes
from dagcheck.worker.isolation.plugin_state import FreshMacros
from dagcheck.worker.load_writes import LoadWrites
from dagcheck.worker.patching import patches

SandboxFor = Callable[[World, datetime], AbstractContextManager[Sandbox]]

SUPERVISOR = Supervisor(
    processes.begin,
    capture.captured,
    debugger.post_mortem,
    processes.Process,
    environment.add_for_python,
    FreshMacros,
)


class FileSession(ExitStack):
    """Every run gets a fresh world. The file is loaded again only if that could give other DAGs."""

    def __init__(
        self, file: str, world: World, sandbox_for: SandboxFor, dag_files: Mapping[str, str] | None = None
    ) -> None:
        super().__init__()
        self.file = file
        self.inputs = Inputs()  # complete once the session has ended
        self.secrets = world_secrets(world)
        self.shares_a_days_load = False  # A large file may then be loaded at another time of a run's day.
        self.shared_starts: set[datetime] = set()  # The runs that start then have had such a load.
        self._world, self._sandbox_for = world, sandbox_for
        self._dag_files = dag_files
        self._bag: Bag | None = None
        self._shared_load: Bag | None = None
        self._searched: set[str] = set()  # These inputs have been searched for secrets.
        self._of_job: dict[object, object] = {}
        self._loaded_at: datetime | None = None
        self._writes: LoadWrites | None = None
        self._tasks_loaded = 0
        self._guesses = Guesses()
        self._guessed_beside: dict[str, Guesses] = {}  # by file
        self._harmless_files: set[str] = set()  # Loading one has no effect, and gives the same at any time.

    def load(self, now: datetime) -> Bag:
        if self._bag is None or not (
            now == self._loaded_at or _serves_any_time(self._bag) or self._serves_the_day(self._bag, now)
        ):
            self._bag = load_past_unknowns(partial(self._load_afresh, now), self._guesses)
            self._loaded_at, self._writes = now, LoadWrites.of(self._bag)
            self._tasks_loaded += self._bag.size
            self._note_secrets(self._bag)
        return self._bag

    def _serves_the_day(self, bag: Bag, now: datetime) -> bool:
        is_same_day = self._loaded_at is not None and self._loaded_at.toordinal() == now.toordinal()
        is_wanted = self.shares_a_days_load and is_same_day and bag.is_costly_after(self._tasks_loaded)
        if serves := is_wanted and bag.time_only_sets_start_dates and processes.is_as_new(bag):
            self.shared_starts.add(now)
            self._shared_load = bag
        return serves

    def may_have_told_the_time(self) -> bool:
        """Whether a template, or a module that only tasks import, can see the time of a shared load."""
        if (bag := self._shared_load) is None:
            return False
        files = self.inputs.files.difference(bag.sources, (self._dag_files or {}).values())
        own = list(filter(current().user_code.__contains__, files))
        texts = outside.call(lambda: {file: project_secrets.read_text(file) for file in own})
        others = [Source(file, text.encode()) for file, text in texts.items() if text]
        return not only_set_start_dates(bag.clock_reads, list(map(Source.of, bag.sources)), others)

    @property
    def _is_loaded_in_each_run(self) -> bool:
        return self._bag is not None and self._bag.changes_the_world and self._writes is None

    def start_over(self, guesses: Guesses) -> None:
        """Make the next run use a new load, which starts from these guesses."""
        if guesses != self._guesses or not self._is_loaded_in_each_run:
            self._bag, self._guesses = None, guesses

    def _load_afresh(self, now: datetime, guesses: Guesses) -> Bag:
        self.close()
        self.enter_context(self._sandbox(now))
        self._guesses = guesses
        bag = processes.parse(partial(load, self.file, SUPERVISOR, guesses))
        patches.apply_again()  # Those of a run that waits for this file's DAG are in force.
        return bag

    def load_aside(self, file: str, at: datetime | None = None) -> Bag:
        """Load any DAG file in the current sandbox, with its own copies of the project's modules."""
        return load_past_unknowns(
            lambda guesses: processes.parse_aside(partial(load, file, SUPERVISOR, guesses), at),
            self._guesses if file == self.file else self._guessed_beside.get(file, Guesses()),
        )

    def dag(self, dag_id: str, now: datetime) -> LoadedDag:
        return _pick(self.load(now), dag_id)

    @contextmanager
    def run(
        self, dag_id: str, slot: Slot, now: datetime, when: When, history: History | None = None
    ) -> Iterator[RunState]:
        from dagcheck.worker.awaited_runs import AwaitedRuns  # A static check starts sooner without these.
        from dagcheck.worker.triggered_runs import TriggeredRuns

        bag = self._bag if self._bag and self._is_loaded_in_each_run else self.load(now)
        with self._sandbox(now):
            if self._writes:  # The run must see what the file and its modules wrote.
                self._writes.repeat()
            elif bag.changes_the_world:
                self._note_secrets(bag := self.load_aside(self.file))
            loaded = _pick(bag, dag_id)
            self.secrets.update(secrets_in(when.conf))
            triggers = TriggeredRuns(
                loaded, slot, self._dag_files or {}, self.load_aside, self.secrets, SUPERVISOR
            )
            state = RunState(loaded, slot, when.conf, SUPERVISOR, history, triggers.run)
            use_other_dags(AwaitedRuns(state, when, self._dag_files, self.beside))
            yield state

    @contextmanager
    def beside(self, file: str, world: World) -> Iterator[FileSession]:
        """Open a session for another file. What it reads and its secrets count for this job."""
        other = FileSession(file, world, self._sandbox_for, self._dag_files)
        other.inputs, other.secrets = self.inputs, self.secrets
        other._searched, other._of_job = self._searched, self._of_job
        other._guessed_beside = self._guessed_beside
        other._guesses = self._guessed_beside.get(file, Guesses())
        if file == self.file and self._bag and processes.is_as_new(self._bag):
            other._bag = self._bag
        with nullcontext() if other._bag else processes.without_earlier_loads(), other:
            other._bag = other._bag or self._load_to_lend(file)
            yield other
            if other._bag and not other._bag.journal.effects and _serves_any_time(other._bag):
                self._harmless_files.add(file)
        self._guessed_beside[file] = other._guesses

    def _load_to_lend(self, file: str) -> Bag | None:
        """A run may wait for hundreds of DAGs in one file, which must not be loaded again for each.

        The load takes place in the waiting run's world, so that world must still be as it began.
        """
        loads = current().service(_loads_for_sensors)
        if file in self._harmless_files and file not in loads and not current().is_changed:
            loads[file] = self.load_aside(file)
        return loads[file] if file in loads and processes.is_as_new(loads[file]) else None

    @contextmanager
    def _sandbox(self, now: datetime) -> Iterator[None]:
        with self._sandbox_for(self._world, now) as sandbox:
            self.secrets.update(secrets_in(sandbox.setup.host_env))
            self.inputs.update(sandbox.inputs)  # The team's fakes have been loaded already.
            sandbox.inputs, sandbox.secrets, sandbox.of_job = self.inputs, self.secrets, self._of_job
            try:
                yield
            finally:
                self._search_new_inputs()

    def _note_secrets(self, bag: Bag) -> None:
        self.secrets.update(_secret_params(bag), project_secrets.in_modules(bag.modules))
        self._search_new_inputs()

    def _search_new_inputs(self) -> None:
        self.secrets.update(project_secrets.in_files(self.inputs.files - self._searched))
        self._searched |= self.inputs.files


def _loads_for_sensors(sandbox: Sandbox) -> dict[str, Bag]:
    return {}


def _serves_any_time(bag: Bag) -> bool:
    """A file whose clock is read only in tasks is not loaded again, unless they have worn out its parse."""
    if bag.has_used_time:  # Its text need not show that, as with `time.strftime` or a library's function.
        return False
    return not bag.reads_clock or (not bag.varies_with_time and processes.is_as_new(bag))


def _secret_params(bag: Bag) -> Iterator[str]:
    for loaded in bag.dags.values():
        for name, param in (loaded.dag.params or {}).items():
            yield from secrets_in({name: param.value if isinstance(param, Param) else param})


def _pick(bag: Bag, dag_id: str) -> LoadedDag:
    if dag_id in bag.dags:
        return bag.dags[dag_id]
    for failure in bag.failures:
        raise UsageError(f"the file does not load: {failure.message}", failure.location, failure.hint)
    raise UsageError(f"the file defines no DAG {dag_id!r} at that time", hint=did_you_mean(dag_id, bag.dags))
