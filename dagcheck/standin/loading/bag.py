"""Runs one DAG file and collects the DAGs that Airflow would register."""

from __future__ import annotations

import os
import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, takewhile
from types import ModuleType
from typing import TypeGuard
from zlib import crc32

from msgspec.structs import replace

from dagcheck.model.cause import Cause
from dagcheck.model.dag import Dag, Task
from dagcheck.model.errors import UsageError
from dagcheck.model.location import Location
from dagcheck.model.observation import Observation, Observed
from dagcheck.model.run import Failure
from dagcheck.model.schedule import ScheduleKind
from dagcheck.sandbox import Journal, current
from dagcheck.schedule import ScheduledRuns
from dagcheck.schedule.timeline import REFERENCE_TIME, TimetableError
from dagcheck.source.module import Source
from dagcheck.source.syntax import archive_of
from dagcheck.standin import importing, versions
from dagcheck.standin.definition.dag import DAG
from dagcheck.standin.definition.scope import Scope, scope
from dagcheck.standin.definition.task_settings import SETTINGS
from dagcheck.standin.exceptions import NotModelled, mistake
from dagcheck.standin.excuses import excuse
from dagcheck.standin.loading.compiling import compiled
from dagcheck.standin.loading.describe import describe
from dagcheck.standin.loading.draws import draws_while_loading
from dagcheck.standin.loading.failures import failure_of_dag, failure_of_file, missing_builder
from dagcheck.standin.loading.record import LoadRecord
from dagcheck.standin.loading.timeout import import_timeout
from dagcheck.standin.loading.validation import accept
from dagcheck.standin.supervisor import Supervisor
from dagcheck.standin.waits import MAX_USES_IN_LOAD, no_blind_waits
from dagcheck.unknowns.blame import as_traced
from dagcheck.unknowns.errors import diagnosis_of
from dagcheck.unknowns.guesses import Guesses, LoadSurvey, Recovery
from dagcheck.unknowns.influence import Influence
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT
from dagcheck.unknowns.recovery import loading_with, recovery_from
from dagcheck.unknowns.tracer import is_tracing, tracer, tracing

FEW_DAGS = 20
MOST_TASKS_LOADED = 5_000  # by all the loads of a file together


@dataclass
class LoadedDag:
    """A DAG in its three forms: as the user's objects, as a timetable and as plain data."""

    dag: DAG
    timeline: ScheduledRuns
    model: Dag
    bag: Bag


@dataclass
class Bag(LoadRecord):
    dags: dict[str, LoadedDag] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    recovery: Recovery | None = None  # where it failed, if another load may get past that
    confirmed: list[Recovery] = field(default_factory=list)  # what has come of the candidates for a recovery
    _drawn_into: dict[Location, bool] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return sum(len(loaded.model.tasks) for loaded in self.dags.values())

    def sees_a_draw(self, task: Task) -> bool:
        """Whether the task's work may use a random value of this load's. Airflow draws one for each."""
        if self._influence_of_draws and task.location not in self._drawn_into:
            self._drawn_into[task.location] = self._influence_of_draws.reaches(task.location, SETTINGS)
        return self._drawn_into.get(task.location, False)

    @cached_property
    def _influence_of_draws(self) -> Influence | None:
        models = [loaded.model for loaded in self.dags.values()]
        definitions = [dag.location for dag in models]
        definitions += [task.location for dag in models for task in dag.tasks.values()]
        lines = list(draws_while_loading(list(map(Source.of, self.sources)), definitions))
        return Influence(self.sources, lines) if lines else None

    def is_costly_after(self, tasks_loaded: int) -> bool:
        """A load for each DAG's own start takes time that grows with the square of their number."""
        return len(self.dags) > FEW_DAGS and tasks_loaded > MOST_TASKS_LOADED


def load(file: str, supervisor: Supervisor, guesses: Guesses) -> Bag:
    sandbox = current()
    bag = Bag(file, Journal(), guesses)
    sandbox.journal = bag.journal
    sandbox.inputs.files.add(archive_of(file) or file)
    if lost := supervisor.begin("loading the file", Location(file)):
        bag.failures.append(replace(lost, excused_by=bag.unknowns))
        return bag
    state = scope()
    state.reset()
    generator = random.getstate()
    sandbox.clock.read_at.clear()
    # As in Airflow, the name cannot hide another module, and importing the file runs it again.
    module = ModuleType(f"unusual_prefix_{crc32(file.encode()):08x}_{os.path.basename(file)[:-3]}")
    module.__file__ = file
    if module.__name__.endswith("___init__"):  # Python's loader makes it a package, so relative imports work
        module.__path__, module.__package__ = [os.path.dirname(file)], module.__name__
    with (
        supervisor.captured(),
        _steered(guesses),
        as_traced(guesses.survey.failures if guesses.survey else ()),
    ):
        with loading_with(guesses) as bag.confirmed:
            error = _execute(module)
        bag.modules = _project_modules(module)
        if error:
            failure = _fail(bag, error, failure_of_file(error, bag), supervisor)
            bag.recovery = _recovery(error, failure)
        else:
            _collect(bag, module, state, supervisor)
    bag.clock_reads, bag.has_drawn = set(sandbox.clock.read_at), random.getstate() != generator
    if not bag.failures:
        sandbox.note_load(file, bag.journal.effects)
    return bag


@contextmanager
def _steered(guesses: Guesses) -> Iterator[None]:
    """Only traced code can be sent to the other side of a condition."""
    with ExitStack() as stack:
        if guesses.sides and not is_tracing():
            stack.enter_context(tracing(excuse))
        if is_tracing():
            stack.enter_context(tracer().loading(dict(guesses.sides)))
        yield


def _recovery(error: BaseException, failure: Failure) -> Recovery | None:
    """A line that fails only on a condition is passed over too, so that the DAGs are still checked."""
    if failure.excused_by:
        return recovery_from(error, failure.excused_by[-1])
    diagnosis = diagnosis_of(error)
    return recovery_from(error, diagnosis.condition.unknown) if diagnosis and diagnosis.condition else None


def _execute(module: ModuleType) -> BaseException | None:
    file = str(module.__file__)
    if archive := archive_of(file):
        sys.path.insert(0, archive)
    sys.modules[module.__name__] = module
    try:
        importing.begin_job(current())
        with no_blind_waits(MAX_USES_IN_LOAD), import_timeout():
            exec(compiled(Source.read(file).content, file), vars(module))
    except UsageError:
        raise
    except BaseException as error:
        excuse(error)
        return error
    return None


_dag_modules: list[str] = []  # of the files that the job has loaded


def _project_modules(own: ModuleType) -> list[ModuleType]:
    """Give the project's modules.

    In `sys.modules` they follow the job's first DAG file, and libraries precede it.
    """
    _dag_modules[:] = [*filter(sys.modules.__contains__, _dag_modules), own.__name__]
    newer = list(takewhile(_dag_modules[0].__ne__, reversed(sys.modules)))
    found = (sys.modules.get(name) for name in sorted([_dag_modules[0], *newer]))
    return [own, *(module for module in found if module is not own and _is_the_projects(module))]


def _is_the_projects(module: object) -> TypeGuard[ModuleType]:
    file = vars(module).get("__file__") if type(module) is ModuleType else None
    return isinstance(file, str) and file in current().user_code


def _collect(bag: Bag, module: ModuleType, state: Scope, supervisor: Supervisor) -> None:
    visible = {id(value) for value in vars(module).values() if isinstance(value, DAG)}
    if versions.REGISTERS_DAGS_ON_EXIT[current().airflow]:
        visible.update(id(dag) for dag in state.exited if dag.auto_register)
    subdags = {id(vars(task)["subdag"]) for dag in state.made for task in dag.tasks if "subdag" in vars(task)}
    # Describing a placeholder uses it, which must not count against the file.
    current().journal = Journal(bag.journal.effects, dict(bag.journal.unknowns), [])
    for dag in _without_echoes(state.made, bag):
        if id(dag) in visible:
            _register(bag, dag, supervisor)
        elif id(dag) not in subdags:
            _note(bag, Observed.UNREGISTERED_DAG, dag.dag_id, dag.dagcheck_location)
    if not (state.made or state.uncalled):
        bag.failures += missing_builder(bag)
    for function, location in state.uncalled.items():
        _note(bag, Observed.UNCALLED_DAG_FUNCTION, getattr(function, "__name__", ""), location)
    for task in state.loose_tasks:
        # A task joins the DAG of any that it is wired to, and a placeholder may stand for that one.
        if not (task.has_dag() or bag.is_shaped):
            _note(bag, Observed.TASK_WITHOUT_DAG, task.task_id, task.dagcheck_origin.location)


def _without_echoes(dags: list[DAG], bag: Bag) -> Iterable[DAG]:
    """A package's `__init__.py` runs twice if it imports from its package. Airflow keeps the later DAGs."""
    if bag.sources.count(bag.file) < 2:
        return dags
    return {(dag.dag_id, dag.dagcheck_location): dag for dag in dags}.values()


def _register(bag: Bag, dag: DAG, supervisor: Supervisor) -> None:
    dag.fileloc = bag.file
    try:
        accepted = [_described(member, bag) for member in accept(dag)]
    except UsageError:
        raise
    except (Exception, NotModelled, SystemExit) as error:
        _fail(bag, error, failure_of_dag(error, dag, bag), supervisor)
        return
    for member in accepted:
        model = member.model
        if (earlier := bag.dags.get(model.dag_id)) and earlier.dag is not member.dag:
            _note(
                bag, Observed.DUPLICATE_DAG_ID, model.dag_id, model.location, str(earlier.model.location.line)
            )
        bag.dags[model.dag_id] = member


def _described(dag: DAG, bag: Bag) -> LoadedDag:
    timeline = dag.dagcheck_timeline()
    if timeline.kind is ScheduleKind.CUSTOM and not timeline.is_unmodelled():
        _try_timetable(timeline)
    has_made_up_id = bool(bag.unknowns and UNKNOWN_TEXT.search(" ".join([dag.dag_id, *dag.task_dict])))
    survey = bag.guesses.survey or LoadSurvey()
    certain = not (bag.is_shaped or has_made_up_id or survey.is_shaped or dag.dag_id in survey.varying)
    return LoadedDag(dag, timeline, describe(dag, timeline.schedule, certain), bag)


def _try_timetable(timeline: ScheduledRuns) -> None:
    """The scheduler only logs what a timetable raises, and the DAG never gets a run."""
    journal = current().journal = Journal()
    try:
        list(islice(timeline.runs_near(timeline.schedule.start_date or REFERENCE_TIME), 2))
    except TimetableError as error:
        if journal.unknowns:
            return  # it asked for something that is unknown here, and the tasks can still be checked
        failure = RuntimeError(f"{error.message}, so the DAG is never scheduled")
        traceback = (error.__cause__ or error).__traceback__
        raise mistake(failure, Cause.INVALID_SCHEDULE).with_traceback(traceback) from None


def _note(bag: Bag, kind: Observed, subject: str, location: Location, detail: str | None = None) -> None:
    bag.journal.observations.append(Observation(kind, subject, location, detail))


def _fail(bag: Bag, error: BaseException, failure: Failure, supervisor: Supervisor) -> Failure:
    if not (failure.excused_by or is_tracing()):
        supervisor.post_mortem(error)
    bag.failures.append(failure)
    return failure
