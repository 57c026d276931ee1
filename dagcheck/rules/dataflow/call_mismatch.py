from collections.abc import Iterable, Iterator

from dagcheck.model.dag import CALLABLE, METHODS
from dagcheck.model.versions import PASSES_CONTEXT_UNASKED
from dagcheck.rules import Dag, Evidence, Finding, Task, finding, rule
from dagcheck.rules.analysis import calls, data_frames
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.context import passed_arguments
from dagcheck.rules.analysis.defects import report, search
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.places import is_decorated, written
from dagcheck.rules.analysis.unmade_tasks import mismatched_functions
from dagcheck.rules.analysis.wording import listed
from dagcheck.source.body import Body
from dagcheck.templates import context_keys, why_missing

# The argument that a provider's operator adds when it calls the function.
INJECTED = {"SnowparkOperator": "session"}


@rule("call-mismatch", "error", explains=("task-failure", "callback-failure"), explained_by=("stray-tuple",))
def call_mismatch(file: Evidence) -> Iterable[Finding]:
    """A function does not fit the arguments that it will be called with.

    A task's function gets `op_args`, `op_kwargs` and whatever the context has, and fails when it starts.
    Calls within the code are read on every path: those of the project's own functions, of the methods of
    hooks and the task instance, and of the common standard modules. Those of pandas are read for a misspelt
    keyword.

    Bad:
        def vacuum(table_name):
            print(table_name)

        PythonOperator(task_id="vacuum", python_callable=vacuum, op_kwargs={"table": "orders"})

    Good:
        def vacuum(table_name):
            print(table_name)

        PythonOperator(task_id="vacuum", python_callable=vacuum, op_kwargs={"table_name": "orders"})
    """
    found = list(failures(file, "call-mismatch", [*_mismatched_callables(file), *_mismatched_methods(file)]))
    defects = [
        *calls.to_the_project(file),
        *calls.to_airflow(file),
        *mismatched_functions(file),
        *search(file, calls.to_the_standard_library, data_frames.misspelt_keywords),
    ]
    reported = {each.location for each in found}
    return found + [each for each in report(file, defects) if each.location not in reported]


def _mismatched_callables(file: Evidence) -> Iterator[Finding]:
    for dag, task, body in file.shared(Code).callables:
        # The call of a decorated function is checked when the file loads, but not against the kind of run.
        if is_decorated(task) and file.slots[dag.dag_id].logical_date:
            continue
        given = passed_arguments(dag, task)
        if given and (mismatch := _mismatch(file, dag, task, body, *given)):
            problem, hint, name = mismatch
            message = f"task {task.task_id!r} cannot call {body.name}(): {problem}"
            at = name if not is_decorated(task) and written(dag, task, name) else CALLABLE
            yield finding(dag, task, message, hint, at=at)


def _mismatched_methods(file: Evidence) -> Iterator[Finding]:
    for use in file.shared(Code).uses:
        declared = use.body.node.args
        takes_more = declared.vararg or declared.kwarg
        if use.slot in METHODS and not use.wrapped and len(use.body.parameters) < 2 and not takes_more:
            message = f"{use.owner} fails, since its {use.slot}() does not take the context"
            yield use.finding(message, f"write def {use.slot}(self, context)", at=use.body.node)


def _mismatch(
    file: Evidence, dag: Dag, task: Task, body: Body, count: int, keywords: set[str]
) -> tuple[str, str, str] | None:
    """What is wrong, what to do, and the argument to blame."""
    declared, is_dated = body.node.args, file.slots[dag.dag_id].logical_date is not None
    is_selective = PASSES_CONTEXT_UNASKED[file.airflow]
    has_context = is_selective or bool(task.arguments.get("provide_context"))
    if count > len(body.positional) and not declared.vararg:
        problem = f"it takes {len(body.positional)} positional arguments, but op_args has {count}"
        return problem, "op_args is a list with one item for each parameter", "op_args"
    offered = context_keys(file.airflow, is_dated) if has_context else ()
    missing = [
        name
        for name, is_required in body.parameters.items()
        if is_required and name not in keywords and name not in offered
        if name not in body.positional[:count] and name not in map(INJECTED.get, task.ancestry)
        if not (has_context and name == "templates_dict")
    ]
    if is_selective and not missing:
        return None
    extra = sorted(keywords - body.parameters.keys())
    if missing:
        problem = f"nothing gives it the required argument {listed(missing)}"
        problem += f", while op_kwargs has {listed(extra)}" if extra else ""
        return problem, _advice(file, missing[0], is_dated, has_context), "op_kwargs"
    if declared.kwarg:
        return None
    if has_context:
        problem = "provide_context=True passes the whole context"
        return problem, "add **context to the function", "provide_context"
    return (f"it does not take {listed(extra)}", "remove it from op_kwargs", "op_kwargs") if extra else None


def _advice(file: Evidence, name: str, is_dated: bool, has_context: bool) -> str:
    if not has_context and name in context_keys(file.airflow):
        return "set provide_context=True, and add **context to the function"
    if name in ("context", "kwargs"):
        return f"the context arrives as keywords: write **{name}"
    return why_missing(name, file.airflow, is_dated) or "pass it in op_kwargs, under the parameter's own name"
