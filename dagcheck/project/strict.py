"""Strict mode, which refuses whatever is assumed, stubbed or made up."""

from collections.abc import Iterator

from dagcheck.model.finding import Finding
from dagcheck.model.loaded import CheckedFile
from dagcheck.model.location import Location
from dagcheck.model.run import How, Run, TaskResult

RULE = "strict"


def refused_tasks(run: Run) -> list[TaskResult]:
    return [task for task in run.tasks if task.how in (How.ASSUMED, How.STUBBED)]


def refusal(task: TaskResult) -> str:
    return f"task {task.task_id!r} is {task.how}, which strict mode refuses: {task.reason}"


def strict_findings(checked: CheckedFile) -> Iterator[Finding]:
    loaded = checked.loaded
    for unknown in loaded.unknowns:
        message = f"{unknown} is made up while the file loads, which strict mode refuses"
        yield Finding(unknown.location or Location(loaded.file), message, unknown.remedy, rule=RULE)
    dags = {dag.dag_id: dag for dag in loaded.dags}
    for run in checked.dry_runs:
        for task in refused_tasks(run):
            dag = dags[run.dag_id]
            location = dag.tasks.get(task.task_id, dag).location
            yield Finding(location, refusal(task), None, dag.dag_id, task.task_id, rule=RULE)
