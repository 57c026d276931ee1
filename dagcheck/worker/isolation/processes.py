"""Gives each task the memory of a new process that has just parsed the DAG file.

Tasks take turns on one parse of the file for as long as each leaves it as it was. When one does not, the file
is parsed again. So it is after a task has changed a file or a variable that the parse writes, and for
each further task that uses a random value of the parse's.
A further parse is made aside: its modules are in `sys.modules` only while one of its tasks runs.
"""

from __future__ import annotations

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property, partial
from types import ModuleType
from typing import NamedTuple

from msgspec import Struct, field

from dagcheck.fakes.files import native
from dagcheck.model.location import Location
from dagcheck.model.run import Failure
from dagcheck.model.unknown import UnknownKind
from dagcheck.sandbox import Sandbox, current
from dagcheck.sandbox.undo import UndoStack
from dagcheck.standin.definition.dag import DAG
from dagcheck.standin.definition.scope import scope
from dagcheck.standin.loading.bag import Bag, LoadedDag
from dagcheck.worker import progress
from dagcheck.worker.isolation import (
    environment,
    process_settings,
    project_modules,
    shared_objects,
    submodules,
)
from dagcheck.worker.isolation.object_graph import SCALARS, ObjectGraph
from dagcheck.worker.isolation.snapshot import Snapshot
from dagcheck.worker.patching import patches

# Parsing a file again for each of its tasks takes time that grows with the square of their number.
SMALL_FILE = 100  # A file with no more tasks than this is parsed as often as need be.
MOST_TASKS_PARSED_AGAIN = 10_000  # For a larger file, this bounds the tasks of all further parses together.
HARMLESS_SETTINGS = frozenset({"gc", "logging"})  # These change no task's result.
CHANGEABLE_ARGUMENTS = frozenset(
    {"op_args", "op_kwargs", "templates_dict", "env", "env_vars", "parameters", "arguments", "default_args"}
    | {"application_args", "configuration", "conf", "data", "headers", "to"}
)
DAG_ARGUMENTS = ("user_defined_macros", "user_defined_filters")


class _Interpreter(Struct, frozen=True):
    """What a parse, or a paused task, has made of the interpreter."""

    modules: dict[str, ModuleType] = field(default_factory=project_modules.loaded)
    path: list[str] = field(default_factory=lambda: sys.path.copy())
    variables: environment.Variables = field(default_factory=environment.saved)
    patch_libraries: Callable[[], None] = field(default_factory=shared_objects.checkpoint)


class _TaskObjects(NamedTuple):
    """What one task can get at in one parse."""

    roots: list[object]
    snapshot: Snapshot  # It has what the task holds and the file's globals do not, such as its closure.
    has_opaque_one: bool


class _Parse(Struct, dict=True):
    """The objects that one execution of a DAG file has made."""

    bag: Bag
    interpreter: _Interpreter | None = None  # This is None if the parse was not made aside.
    is_changed: bool = False  # A task has changed something that cannot be put back.
    opaque_objects_were_used: bool = False
    open_processes: int = 0
    draws_used_in: Sandbox | None = None  # A task of this run has had the parse's random values.
    harmless: set[int] = field(default_factory=set)  # These objects lead to no opaque one.
    harmful: set[int] = field(default_factory=set)  # These do.
    tasks: dict[tuple[str, str | None], _TaskObjects] = field(default_factory=dict)

    @cached_property
    def graph(self) -> ObjectGraph:
        return ObjectGraph(self.interpreter.modules if self.interpreter else project_modules.loaded())

    @cached_property
    def snapshot(self) -> Snapshot:
        if patches.are_in_force():  # The next run applies them anew, and must not get this run's back.
            current().cleanup.callback(self._drop_snapshot)
        return Snapshot(self.graph, [*self.graph.modules.values(), *self._named_arguments()])

    def _named_arguments(self) -> Iterator[object]:
        """A task may change what another operator holds, as in `later.op_kwargs["table"] = name`."""
        names = CHANGEABLE_ARGUMENTS & shared_objects.summary_of(current()).mentioned
        for loaded in self.bag.dags.values() if names else ():
            for owner in (loaded.dag, *loaded.dag.tasks):
                yield from map(vars(owner).get, names)

    def objects_of(self, dag_id: str, task_id: str | None) -> _TaskObjects:
        if (dag_id, task_id) not in self.tasks:
            roots = _handed_to(self.bag.dags[dag_id].dag, task_id)
            own = Snapshot(self.graph, roots, besides=self.snapshot)
            has_opaque_one = bool(own.opaque_objects) or (
                bool(self.snapshot.opaque_objects) and any(map(self._leads_to_opaque_global, roots))
            )
            self.tasks[dag_id, task_id] = _TaskObjects(roots, own, has_opaque_one)
        return self.tasks[dag_id, task_id]

    def _leads_to_opaque_global(self, root: object) -> bool:
        """The verdicts are kept for the file's own objects, since many tasks share a function."""
        if type(root) in SCALARS:
            return False
        passed = set()
        for value in self.graph.used_by([root], self.harmless):
            if id(value) in self.harmful or self.graph.parts(value) is None:
                self.harmful.update(filter(self.snapshot.objects.__contains__, [id(root)]))
                return True
            passed.add(id(value))
        self.harmless.update(filter(self.snapshot.objects.__contains__, passed))
        return False

    def note_what_lasts(self, earlier: _Parse) -> None:
        """An object that two parses share is no reason for a third."""
        shared = (each for each in self.snapshot.opaque_objects if id(each) in earlier.snapshot.objects)
        self.graph.lasting.update({id(each): each for each in shared})
        earlier.harmful.clear()

    def _drop_snapshot(self) -> None:
        for name in ("graph", "snapshot"):
            vars(self).pop(name, None)
        self.harmless.clear()
        self.harmful.clear()
        self.tasks.clear()


class _File:
    """A DAG file, with the parse that its next task gets."""

    def __init__(self, load: Callable[[], Bag], parse: _Parse, at: datetime | None = None) -> None:
        self.parse = parse
        self._load, self._at = load, at
        self._tasks_parsed_again = 0
        self.was_worn = False  # A task could not use a parse, for what another had done to its objects.
        _files[id(parse.bag)] = self
        current().cleanup.callback(_files.pop, id(parse.bag))
        self._first = parse

    @property
    def is_as_new(self) -> bool:
        first = self._first
        is_worn = first.is_changed or first.opaque_objects_were_used or first.open_processes
        return not (is_worn or self.was_worn)

    def parse_again(self, dag: DAG) -> bool:
        """Make a new parse for this sandbox. It fails if it costs too much, or gives the DAG other tasks."""
        size = self._first.bag.size
        self._tasks_parsed_again += size
        if size > SMALL_FILE and self._tasks_parsed_again > MOST_TASKS_PARSED_AGAIN:
            return False
        parse = _parsed_aside(self._load, self._at)
        loaded = parse.bag.dags.get(dag.dag_id)
        if loaded is None or loaded.dag.task_dict.keys() != dag.task_dict.keys():
            return False
        parse.note_what_lasts(self.parse)
        self.parse = parse
        current().cleanup.callback(setattr, self, "parse", self._first)
        return True


_files: dict[int, _File] = {}  # The key is the id of the file's first bag.
_left_by: dict[str, object] = {}  # For a library with an irreversible setting, this has the task that set it.
_running: list[Process] = []


def parse(load: Callable[[], Bag]) -> Bag:
    """Load a DAG file whose tasks may be run. `load` is called again whenever a task needs a new parse."""
    bag = load()
    _File(load, _Parse(bag))
    return bag


def parse_aside(load: Callable[[], Bag], at: datetime | None) -> Bag:
    """Like `parse`, but the file shares none of the project's modules with any other."""
    return _File(load, _parsed_aside(load, at), at).parse.bag


@contextmanager
def without_earlier_loads() -> Iterator[None]:
    """Hide the modules, patches and variables of the job's loads, as another DAG's process lacks them."""
    with UndoStack() as undo:
        _hide_earlier_loads(undo)
        environment.start_over(current().world)
        yield


def is_as_new(bag: Bag) -> bool:
    """Whether the tasks that have run so far have left no trace in this load."""
    return id(bag) in _files and _files[id(bag)].is_as_new


class Process:
    """The process of one try of a task, or of the DAG's own callback if `task_id` is None."""

    dag: DAG
    _parse: _Parse
    _interpreter: _Interpreter | None
    _objects: _TaskObjects

    def __init__(self, loaded: LoadedDag, task_id: str | None, conf: dict[str, object]) -> None:
        self.is_paused = False
        self._owner = loaded.dag.dag_id, task_id
        self._differences: list[str] = []  # from a new parse
        file = _files[id(loaded.bag)]
        self._use(file.parse)
        if self._sees_earlier_tasks():
            file.was_worn = True
            self._differences.append("what an earlier task left in the file's objects")
        if loaded.bag.file in current().loads_to_repeat:
            self._differences.append("what an earlier task left in the files and variables of the load")
        sees_a_draw = task_id is not None and loaded.bag.sees_a_draw(loaded.model.tasks[task_id])
        if sees_a_draw and file.parse.draws_used_in is current():
            self._differences.append("the random values that the file draws for each task")
            random.seed(random.random())  # The run starts from the same seed as the first parse did.
        if self._differences and file.parse_again(loaded.dag):
            self._differences.clear()
            self._use(file.parse)
        self._restore_conf = Snapshot(self._parse.graph, [conf]).restore if conf else conf.clear
        self._parse.open_processes += 1
        if sees_a_draw:
            self._parse.draws_used_in = current()
        self._parse.opaque_objects_were_used |= self._objects.has_opaque_one

    @contextmanager
    def running(self) -> Iterator[None]:
        """Run the block in this process. No other process sees what the block does to memory."""
        settings = process_settings.irreversible.copy()
        with UndoStack() as undo:
            _running.append(self)
            undo.append(_running.pop)
            _isolate(self._interpreter, undo)
            undo.append(submodules.checkpoint())
            process_settings.restore_with(undo)
            scope().restore_with(undo)
            yield
            if self.is_paused:
                self._interpreter = _Interpreter()
        for library in process_settings.irreversible - settings - HARMLESS_SETTINGS:
            _left_by[library] = self._owner
        if not self.is_paused:
            self._restore_conf()
            self._parse.open_processes -= 1
            self._parse.is_changed |= not all(
                [self._objects.snapshot.restore(), self._parse.snapshot.restore()]
            )

    def mark_what_differs_from_airflow(self) -> None:
        """Mark the attempt if it may see what an earlier task left behind, or miss what that task wrote."""
        if not (_left_by or self._differences or native.may_be_in_use()):
            return
        left_by_others = {library for library, owner in _left_by.items() if owner != self._owner}
        used = self._libraries if left_by_others or native.may_be_in_use() else set()
        in_libraries = (f"what an earlier task left in {each}" for each in sorted(left_by_others & used))
        for name in (*self._differences, *in_libraries):
            current().mark(UnknownKind.UNMODELLED, name)
        native.begin_attempt(used)

    def _use(self, parse: _Parse) -> None:
        self.dag = parse.bag.dags[self._owner[0]].dag
        self._parse, self._interpreter = parse, parse.interpreter
        self._objects = parse.objects_of(*self._owner)

    def _sees_earlier_tasks(self) -> bool:
        parse = self._parse
        shares_opaque_objects = self._objects.has_opaque_one and parse.opaque_objects_were_used
        return parse.is_changed or parse.open_processes > 0 or shares_opaque_objects

    @cached_property
    def _libraries(self) -> set[str]:
        return self._parse.graph.libraries_used_by(self._objects.roots)


def begin(label: str, location: Location | None) -> Failure | None:
    """Start a load or an attempt, as `progress.begin` does. Its journal must be the current one."""
    if _running:
        _running[-1].mark_what_differs_from_airflow()
    return progress.begin(label, location)


def _handed_to(dag: DAG, task_id: str | None) -> list[object]:
    """What a task, or the DAG's own callback, is handed without naming a global."""
    if task_id is None:
        return [dag.params, dag.on_success_callback, dag.on_failure_callback]
    task = dag.task_dict[task_id]
    given = task.dagcheck_origin.arguments | vars(task)
    own = (value for name, value in given.items() if not name.startswith(("dagcheck_", "executor_config")))
    return [type(task), dag.params, *own, *map(dag.dagcheck_arguments.get, DAG_ARGUMENTS)]


def _parsed_aside(load: Callable[[], Bag], at: datetime | None) -> _Parse:
    """Each parse sees the same time, by default that of the run's start, and so gives the same DAGs."""
    sandbox = current()
    now, journal = sandbox.clock.now, sandbox.journal
    sandbox.clock.move_to(at or sandbox.started)
    try:
        with UndoStack() as undo:
            _hide_earlier_loads(undo)
            bag = load()
            patches.apply_again()
            return _Parse(bag, _Interpreter())
    finally:
        sandbox.journal = journal
        sandbox.clock.move_to(now)


def _hide_earlier_loads(undo: UndoStack) -> None:
    _isolate(_Interpreter({}, patch_libraries=shared_objects.rewind_to_start), undo)


def _isolate(interpreter: _Interpreter | None, undo: UndoStack) -> None:
    """Bring the interpreter into the given state. The stack brings it back to the one that it has now."""
    sandbox = current()
    undo += partial(environment.return_to, sandbox.setup.root), sandbox.service(_unpatched_libraries)
    if interpreter:
        undo.enter(project_modules.replaced_by(interpreter.modules))
        interpreter.patch_libraries()
    variables = environment.saved()
    undo += project_modules.checkpoint(sandbox), partial(environment.become, variables)
    if interpreter:
        environment.become(variables | interpreter.variables)
        sys.path[:] = interpreter.path


def _unpatched_libraries(sandbox: Sandbox) -> Callable[[], None]:
    return shared_objects.checkpoint()
