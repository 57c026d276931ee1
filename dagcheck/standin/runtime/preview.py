"""Renders a task's fields without running any task. Every XCom is then unknown."""

from dagcheck.fakes.sandbox import Journal, current
from dagcheck.model.errors import UsageError
from dagcheck.model.run import Instance, State, TaskResult
from dagcheck.standin.definition.operator import BaseOperator, template_fields_of
from dagcheck.standin.exceptions import NotModelled
from dagcheck.standin.failures import failure_of, is_certain
from dagcheck.standin.runtime import execution
from dagcheck.standin.runtime.current import set_current_context
from dagcheck.standin.runtime.provenance import inherit_marks
from dagcheck.standin.runtime.run_state import RunState
from dagcheck.standin.runtime.xcoms import Shelf


def preview(run: RunState, task_ids: list[str]) -> list[TaskResult]:
    """The XComs that `run` already has are used. A mapped task is shown for its first index."""
    run.view = None
    run.xcoms.assume_the_rest(run.dag.task_dict)
    with run.supervisor.captured():
        return [_preview(run, run.dag.task_dict[task_id]) for task_id in task_ids]


def _preview(run: RunState, task: BaseOperator) -> TaskResult:
    result = TaskResult(task.task_id, None, State.NONE, "")
    expansions = [task.expand_input, *(group.expand_input for group in task.iter_mapped_task_groups())]
    if not template_fields_of(task) or any(
        over and over.length(lambda source: 1) == 0 for over in expansions
    ):
        return result
    journal = current().journal = Journal()
    model = run.loaded.model.tasks[task.task_id]
    result.failure = run.supervisor.begin(
        f"rendering task {task.task_id!r} of DAG {task.dag_id!r}", model.location
    )
    ti = run.task_instance(Instance(task.task_id, 0 if any(expansions) else None))
    ti.task, ti.try_number, ti.start_date = task, 1, run.dag_run.start_date
    ti.dagcheck_shelf = Shelf(ti.dagcheck_instance)  # a template may push
    try:
        if result.failure is None:
            ti.dagcheck_context = run.context_for(ti)
            with set_current_context(ti.dagcheck_context):
                result.rendered = execution.render(ti, ti.dagcheck_context)
    except UsageError:
        raise
    except (Exception, NotModelled, SystemExit) as error:
        inherit_marks(model, model.arguments, run.loaded.bag)
        result.failure = failure_of(
            error, model.location, [] if is_certain(error) else journal.unknowns.values()
        )
    result.unknowns, result.observations = list(journal.unknowns.values()), journal.observations
    return result
