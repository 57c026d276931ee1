import ast
from collections.abc import Iterator

from dagcheck.model.dag import Role
from dagcheck.model.regex import regex
from dagcheck.rules import Dag, Evidence, Finding, Severity, Task, clues, finding, rule, versions
from dagcheck.rules.analysis.clock import CLUES, clock_reading, may_vary, reads_the_run_date
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.paths import paths_of
from dagcheck.rules.analysis.roles import DECIDERS
from dagcheck.rules.analysis.schedules import is_periodic
from dagcheck.source.body import Body
from dagcheck.source.syntax import walk

DATE_OPERATORS = frozenset({"BranchDayOfWeekOperator", "BranchDateTimeOperator", "DayOfWeekSensor"})
FLAGS = ("use_task_logical_date", "use_task_execution_date", "use_task_execution_day")
A_DAY = regex(r"\d{4}-\d\d-\d\d")
COMPARES_DATES = (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)
CALENDAR_PARTS = frozenset(
    {"weekday", "isoweekday", "day_of_week", "day", "month", "isocalendar", "date"}
    | {"strftime", "format", "isoformat"}
)


@rule("wall-clock-branch", needs=clues.word(*CLUES, "time") | clues.operator(*DATE_OPERATORS))
def wall_clock_branch(file: Evidence) -> Iterator[Finding]:
    """A branch decides by today's date, not by the date of its run.

    In a backfill every past run takes the path for the day on which it happens to be executed, and so does a
    task that is cleared later. In a DAG that does not catch up, an operator gets only a note where the real
    clock may be meant or does no harm: a sensor, a branch by the time of day, one with `now` in its id, and
    one with only empty tasks below it.

    Bad:
        with DAG("billing", start_date=START, schedule="@daily", catchup=True):
            is_first = ShortCircuitOperator(
                task_id="is_first", python_callable=lambda: datetime.now().day == 1
            )
            is_first >> EmptyOperator(task_id="bill")

    Good:
        with DAG("billing", start_date=START, schedule="@daily", catchup=True):
            is_first = ShortCircuitOperator(task_id="is_first", python_callable=lambda ds: ds.endswith("-01"))
            is_first >> EmptyOperator(task_id="bill")

    False alarms: work that must happen at a certain real time, whichever run it belongs to.
    """
    for dag, task in file.tasks:
        if (task.role in DECIDERS or task.role is Role.SENSOR) and is_periodic(dag):
            yield from _faults(file, dag, task)


def _faults(file: Evidence, dag: Dag, task: Task) -> Iterator[Finding]:
    harm = "so in a backfill it follows the wall clock, not the run's logical date"
    if task.operator in DATE_OPERATORS and task.arguments.keys().isdisjoint(FLAGS):
        flag = versions.LOGICAL_DATE_FLAG[file.airflow]
        message = f"task {task.task_id!r} does not have {flag}, {harm}"
        hint = f"set {flag}=True, or to False if the clock is meant"
        is_harmful = dag.schedule.catchup or (_is_about_days(task) and _steers_work(file, dag, task))
        yield finding(dag, task, message, hint, severity=Severity.WARNING if is_harmful else Severity.NOTE)
    body = file.shared(Code).work_of(task) if task.role is not Role.SENSOR else None
    if body and body.calls and may_vary(body.source) and (call := _todays_date(body)):
        message = f"task {task.task_id!r} decides by {ast.unparse(call)}, {harm}"
        hint = "take logical_date or data_interval_end from the context"
        yield finding(dag, task, message, hint, at=body.source.at(call))


def _steers_work(file: Evidence, dag: Dag, task: Task) -> bool:
    below = paths_of(file, dag).below(task.task_id)
    return any(dag.tasks[name].role in (Role.PLAIN, Role.SENSOR) for name in below)


def _is_about_days(task: Task) -> bool:
    if "now" in task.task_id.split("_"):  # it says that the clock is meant
        return False
    bounds = f"{task.arguments.get('target_lower')} {task.arguments.get('target_upper')}"
    return task.operator == "BranchDayOfWeekOperator" or bool(A_DAY.search(bounds))


def _todays_date(body: Body) -> ast.Call | None:
    """The reading of the clock that a function decides by.

    Comparing the run's own date with the clock, to see how late it is, is something else.
    """
    owners = [
        node.value for node in body.nodes if isinstance(node, ast.Attribute) and node.attr in CALENDAR_PARTS
    ]
    owners += body.calls_of("today")
    if reads_the_run_date(body):
        return None
    readings = (clock_reading(body.source, each) for each in owners if _decides(body, each))
    return next(filter(None, readings), None)


def _decides(body: Body, value: ast.expr) -> bool:
    """Whether a date steers the function, and is not just logged, stored or used to test freshness."""
    for outer in body.source.ancestors(value):
        if isinstance(outer, ast.Compare) and isinstance(outer.ops[0], COMPARES_DATES):
            sides = [body.source.resolved(side) for side in (outer.left, *outer.comparators)]
            if all(isinstance(side, ast.Call | ast.Subscript) for side in sides):
                return False
        if isinstance(outer, ast.Assign):
            reads = (read for read in body.reads if outer.value in body.source.values(read))
            return any(read.lineno > outer.lineno and _decides(body, read) for read in reads)
        if isinstance(outer, ast.stmt | ast.Lambda):
            return not isinstance(outer, ast.Expr)
        if isinstance(outer, ast.JoinedStr) and not isinstance(body.source.parent(outer), ast.Return):
            return False
        if isinstance(outer, ast.Call) and "." in body.source.dotted(outer) and value not in walk(outer.func):
            return False
    return False
