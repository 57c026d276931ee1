from collections.abc import Iterator

from dagcheck.model.location import Location
from dagcheck.rules import Dag, Evidence, Finding, Task, clues, finding, rule, versions
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.conf import required_by_code, required_by_template
from dagcheck.rules.analysis.paths import paths_of
from dagcheck.rules.analysis.schedules import is_periodic
from dagcheck.rules.analysis.templates import templates


@rule("conf-in-scheduled-run", needs=clues.word("conf") | clues.template(".conf"), explains=("task-failure",))
def conf_in_scheduled_run(file: Evidence) -> Iterator[Finding]:
    """A scheduled DAG requires a key of `dag_run.conf`.

    Only a triggered run has a `conf`, so the task fails in every scheduled run. On Airflow 1.10 it is
    None in the others, so even `get` fails.

    Bad:
        BashOperator(task_id="export", bash_command="export {{ dag_run.conf['table'] }}")

    Good:
        BashOperator(task_id="export", bash_command="export {{ dag_run.conf.get('table', 'orders') }}")

    False alarms: a task that only triggered runs reach.
    """
    for dag, task, key, place in _required(file):
        if is_periodic(dag) and not paths_of(file, dag).is_gated(task.task_id):
            message = f"task {task.task_id!r} requires dag_run.conf[{key!r}], but a scheduled run has no conf"
            hint = f"declare it with a default in the DAG's params, and read params.{key}"
            yield finding(dag, task, message, hint, at=place)


def _required(file: Evidence) -> Iterator[tuple[Dag, Task, str, Location]]:
    for template in file.shared(templates):
        if keys := required_by_template(template):
            yield template.dag, template.task, keys[0], template.place("dag_run.conf")
    if not file.uses("conf"):
        return
    for use in file.shared(Code).uses:
        if use.task and use.is_work:
            for key, node in required_by_code(use.body, versions.ABSENT_CONF_IS_NONE[file.airflow]):
                yield use.dag, use.task, key, use.body.source.at(node)
