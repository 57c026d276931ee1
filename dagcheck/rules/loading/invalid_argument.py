import ast
from collections.abc import Iterable, Iterator

from dagcheck.rules import Evidence, Finding, finding, rule
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.places import written_or_default

# Some versions accept these when the file loads. By argument: the wrong type, and what it must be.
NEEDS: dict[str, tuple[type, str]] = {
    **dict.fromkeys(("priority_weight", "task_concurrency", "max_active_tis_per_dag"), (str, "a number")),
    "owner": (list, "one string"),
}


@rule("invalid-argument", "error", explained_by=("stray-tuple",))
def invalid_argument(file: Evidence) -> Iterable[Finding]:
    """An argument has a value or a type that Airflow rejects.

    The file does not import. A few wrong types load, and then stop the scheduler or keep the DAG from being
    stored: text for `priority_weight` or `max_active_tis_per_dag`, and a list for `owner`. A `PythonSensor`
    whose `python_callable` is no function loads too, and fails when it runs.

    Bad:
        PythonOperator(task_id="purge", python_callable=print("purging"))

    Good:
        PythonOperator(task_id="purge", python_callable=lambda: print("purging"))
    """
    return failures(file, "invalid-argument", [*_unchecked(file), *_sensors_without_a_function(file)])


def _unchecked(file: Evidence) -> Iterator[Finding]:
    reported = set()  # A value in `default_args` is reported for one task only.
    for name, (wrong, needed) in NEEDS.items():
        for dag, task in file.tasks_with(name):
            value = task.arguments[name]
            if not isinstance(value, wrong) or (dag.dag_id, name) in reported:
                continue
            given = written_or_default(dag, task, name)
            if given and isinstance(given.value, ast.Constant | ast.List):
                reported.add((dag.dag_id, name))
                message = f"{name} of task {task.task_id!r} is {value!r}, but the scheduler needs {needed}"
                yield finding(dag, task, message, at=given.location)


def _sensors_without_a_function(file: Evidence) -> Iterator[Finding]:
    """A function and an unknown are both text among a task's arguments, so text is passed over."""
    for dag, task in file.tasks_with("python_callable"):
        value = task.arguments["python_callable"]
        is_plain = "PythonSensor" in task.ancestry and task.attributes is None and not task.expansion
        if is_plain and (value is None or isinstance(value, int)):
            message = f"python_callable of task {task.task_id!r} is not callable: {value}"
            hint = "pass the function itself, without parentheses"
            yield finding(dag, task, message, hint, at="python_callable")
