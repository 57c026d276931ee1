"""One task in a search for mistakes: its code goes on past each unknown, in as many passes as it takes."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from types import FunctionType

from dagcheck.model.dag import Task
from dagcheck.model.errors import UsageError
from dagcheck.model.run import TaskResult
from dagcheck.model.unknown import Unknown, UnknownKind
from dagcheck.sandbox import current
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.exceptions import (
    NO_FAILURES,
    NotModelled,
    TaskDeferred,
)
from dagcheck.standin.failures import failure_of
from dagcheck.standin.runtime.current import set_current_context
from dagcheck.standin.runtime.provenance import has_known_params, open_defaults, open_keywords
from dagcheck.standin.runtime.task_instance import TaskInstance
from dagcheck.standin.runtime.trigger_input import AbsentConf, conf_remedy
from dagcheck.standin.waits import no_blind_waits
from dagcheck.unknowns.blame import blame
from dagcheck.unknowns.errors import Condition, diagnosis_of
from dagcheck.unknowns.heap import EVERY_KEY
from dagcheck.unknowns.placeholder import Placeholder, unknown_of
from dagcheck.unknowns.reach import MAX_REPEATS, code_of
from dagcheck.unknowns.sides import Sides
from dagcheck.unknowns.statements import Parameters
from dagcheck.unknowns.tracer import is_tracing, tracer

Attempt = Callable[[], BaseException | None]

MAX_PASSES = 8
MAX_HANDLER_PASSES = 3
MAX_CALLEES = 8
MAX_MAP_INDEXES = 2
UNDECIDED = Condition(Unknown(UnknownKind.XCOM, "of a task upstream"), "", is_of_the_run=True)


def search(
    ti: TaskInstance, task: Task, result: TaskResult, attempt: Attempt, *, is_new_try: bool
) -> BaseException | None:
    """Note the task's mistakes in `result`. What is returned ends it so that the tasks below it run too."""
    if not task.runs_user_code:
        return attempt() if task.role.steers else NotModelled("it has no code of the user's")
    if ti.map_index >= MAX_MAP_INDEXES:
        return NotModelled("the first indexes stand for the others")
    journal, trace = current().journal, tracer()
    if is_passed_over(task):
        return NotModelled("the search has nothing to learn from it")
    code = code_of(task)
    reached = len(trace.reached)
    # What was passed over, here or upstream, may have made the files and rows that seem missing.
    journal.opaque_upstream = journal.opaque_upstream or ti.task_id
    endings = []
    for error in _passes(ti, attempt):
        _note_mistake(error, task, result)
        # A plain run cannot see the test of a placeholder that has become part of an ordinary text.
        journal.has_tested_unknown |= journal.has_placeholder and trace.has_tested_placeholder
        # A task that defers again on the same lines would do so until the run's time is up.
        if isinstance(error, TaskDeferred) and (is_new_try or len(trace.reached) > reached):
            return error
        endings.append(error)
    for error in _passes_over_callees(ti):
        _note_mistake(error, task, result)
    trace.repeats[code] = trace.repeats[code] + 1 if code and len(trace.reached) == reached else 0
    trace.start_pass()  # for the callbacks
    if excuse := trace.first_excuse:
        verdict = blame(excuse.origin, journal.unknowns.values())
        result.failure = failure_of(excuse.origin, task.location, verdict)
    if unknown := trace.memory.latest:
        journal.unknowns.setdefault((unknown.kind, unknown.name), unknown)
    # Another side, or a line that was passed over, may have pushed more XComs.
    ti.dagcheck_xcoms.incomplete |= trace.memory.guessed is not None
    return None if endings[0] is None else NotModelled("it did not get to its end")


def is_passed_over(task: Task) -> bool:
    """Say whether a search leaves the task out: it is for other tasks, or has already seen this code."""
    if not (is_tracing() and task.runs_user_code):
        return False
    trace = tracer()
    is_not_searched = trace.only_tasks is not None and task.task_id not in trace.only_tasks
    return is_not_searched or trace.repeats[code_of(task)] >= MAX_REPEATS


def searched_length(length: int | None) -> int | None:
    """Shorten an expansion in a search. One further index stands for all that are not run."""
    return min(length, MAX_MAP_INDEXES + 1) if length and is_tracing() else length


def _passes(ti: TaskInstance, attempt: Attempt) -> Iterator[BaseException | None]:
    """Run the task for as long as another side of a condition may lead to new code. Yield each ending."""
    from dagcheck.unknowns.going_on import diagnose_in_lambda  # Only a search needs the tracer's modules.

    trace, original = tracer(), ti.task
    sides = trace.start_task(None if ti.dagcheck_certain else UNDECIDED, NO_FAILURES)
    # What is marked before the task starts belongs to no value, and so may affect any.
    in_the_process = next(iter(current().journal.unknowns.values()), None)

    def one_pass() -> BaseException | None:
        ti.task = original
        trace.start_pass()
        sides.start_pass()
        if in_the_process:
            trace.lose_track(in_the_process)
        if error := attempt():
            diagnose_in_lambda(error)
        return error

    for _ in range(MAX_PASSES):
        reached = len(trace.reached)
        yield (error := one_pass())
        if not trace.in_this_task and (direct := _with_made_up_arguments(ti, original)):
            attempt = direct
        elif len(trace.reached) == reached or not sides.is_another_pass_useful(error is not None):
            break
    yield from _passes_into_handlers(one_pass)


def _passes_into_handlers(one_pass: Attempt) -> Iterator[BaseException | None]:
    """Run the task again with `try` blocks that raise. A deferral after that is not the task's own."""
    trace = tracer()
    handlers, own_excuse = trace.handlers, trace.first_excuse
    for _ in range(MAX_HANDLER_PASSES):
        if not handlers.start_pass():
            break
        if not isinstance(error := one_pass(), TaskDeferred):
            yield error
        if not handlers.has_raised:
            break
    handlers.is_raising = handlers.has_raised = False
    trace.first_excuse = own_excuse


def _passes_over_callees(ti: TaskInstance) -> Iterator[BaseException | None]:
    """Call the project's functions that an unknown kept the task from calling, with unknown arguments."""
    trace = tracer()
    own_condition, own_excuse = trace.task_condition, trace.first_excuse
    for function, unknown in islice(_callees(), MAX_CALLEES):
        trace.sides = sides = Sides()
        trace.task_condition = Condition(unknown, f"the call of {function.__name__}()")
        trace.given, trace.may_lack_keywords = unknown, True
        for _ in range(MAX_PASSES):
            reached = len(trace.reached)
            trace.start_pass()
            sides.start_pass()
            trace.memory.latest = unknown
            yield (error := _ending_of(_with_placeholders(function, unknown), ti.dagcheck_context))
            if len(trace.reached) == reached or not sides.is_another_pass_useful(error is not None):
                break
    trace.task_condition, trace.first_excuse = own_condition, own_excuse


def _callees() -> Iterator[tuple[FunctionType, Unknown]]:
    """Each call may pass over further functions."""
    trace = tracer()
    while pending := trace.memory.passed_over:
        wrapper = next(iter(pending))
        unknown, code = pending.pop(wrapper), getattr(inspect.unwrap(wrapper), "__code__", None)
        is_own = code is not None and code.co_filename in current().user_code and code.co_name.isidentifier()
        if code and is_own and (code.co_filename, code.co_firstlineno) not in trace.entered:
            yield inspect.unwrap(wrapper), unknown


def _with_placeholders(function: FunctionType, unknown: Unknown) -> Callable[[], object]:
    parameters, value = Parameters(function.__code__), Placeholder(unknown)
    positional = [value] * (len(parameters.positional) + bool(parameters.other_positional))
    named = parameters.named[len(parameters.positional) :]
    return partial(function, *positional, **dict.fromkeys(named, value))


def follow_arguments(ti: TaskInstance, context: Context) -> None:
    """Tell the tracer what the rendered task starts from: the context is known, its arguments may not be."""
    trace = tracer()
    heap, bag = trace.memory.heap, ti.dagcheck_run.loaded.bag
    heap.trust_context(context, except_for=ti.task)
    _follow_settings(ti, context)
    if unknown := open_keywords(ti.task, bag):
        trace.given, trace.may_lack_keywords = unknown, True
    if trace.given:
        heap.set_part(ti.task, EVERY_KEY, trace.given)
        for name in ("templates_dict", *_mapping(vars(ti.task).get("op_kwargs"))):
            heap.set_part(context, name, trace.given)
    if isinstance(conf := ti.dagcheck_run.dag_run.conf, AbsentConf):  # It may be passed on whole, as an XCom.
        heap.set_part(conf, EVERY_KEY, Unknown(UnknownKind.CONF, "any", conf_remedy("key")))
    if bag.made_up_values and not has_known_params(context):
        heap.set_part(context["params"], EVERY_KEY, bag.made_up_values[-1])


def _follow_settings(ti: TaskInstance, context: Context) -> None:
    heap, task, dag = tracer().memory.heap, ti.task, ti.task.dag
    for name, unknown in list(heap.parts(dag.task_dict[ti.task_id]).items()):
        heap.set_part(task, name, unknown)
    for owner, given in ((task, task.dagcheck_origin.arguments), (dag, dag.dagcheck_arguments)):
        for name, value in given.items():
            if made_up := unknown_of(value):  # It has left the setting's default in force.
                heap.set_part(owner, name, made_up)
    if defaults := open_defaults(dag, ti.dagcheck_run.loaded.bag):
        for each in (task, dag, dag.default_args, context["params"]):
            heap.set_part(each, EVERY_KEY, defaults)


def _mapping(value: object) -> dict[str, object]:
    return value if type(value) is dict else {}


def _note_mistake(error: BaseException | None, task: Task, result: TaskResult) -> None:
    diagnosis = diagnosis_of(error) if error else None
    if diagnosis is None or diagnosis.consumed or isinstance(error, NO_FAILURES):
        return
    if isinstance(error, SystemExit) and not error.code:
        return
    mistake = failure_of(diagnosis.origin, task.location, blame(diagnosis.origin, ()))
    if all(mistake.location != known.location for known in result.mistakes):
        result.mistakes.append(mistake)


def _with_made_up_arguments(ti: TaskInstance, task: BaseOperator) -> Attempt | None:
    """Call a function that its operator never got to, since the operator or an argument is unknown."""
    unknown = tracer().memory.latest
    function = task.dagcheck_origin.arguments.get("python_callable")
    if unknown is None or not inspect.isfunction(function) or "dagcheck_context" not in vars(ti):
        return None
    function = inspect.unwrap(function)
    if not inspect.isfunction(function) or function.__code__.co_filename not in current().user_code:
        return None
    return partial(_call, function, ti, unknown)


def _call(function: Callable[..., object], ti: TaskInstance, unknown: Unknown) -> BaseException | None:
    context, trace = ti.dagcheck_context, tracer()
    trace.given = unknown
    follow_arguments(ti, context)
    parameters = inspect.signature(function).parameters.values()
    arguments = {
        each.name: context.get(each.name, Placeholder(unknown))
        for each in parameters
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    }
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        given = _mapping(ti.task.dagcheck_origin.arguments.get("op_kwargs"))
        arguments = {**context, **dict.fromkeys(given, Placeholder(unknown)), **arguments}
        trace.may_lack_keywords = True
    return _ending_of(partial(function, **arguments), context)


def _ending_of(call: Callable[[], object], context: Context) -> BaseException | None:
    try:
        with set_current_context(context), no_blind_waits():
            call()
    except UsageError:
        raise
    except BaseException as error:
        return error
    return None
