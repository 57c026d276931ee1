from collections.abc import Iterator

from dagcheck.model.dag import Role
from dagcheck.rules import Dag, Evidence, Finding, Task, finding, rule
from dagcheck.rules.analysis.made_up import has_known_keys, may_be_made_up
from dagcheck.rules.analysis.places import written
from dagcheck.rules.analysis.wording import duration

LONGEST_POKE = 300  # seconds
WAITS = ("timeout", "poke_interval", "delta")
LIMITS = (*WAITS, "dagrun_timeout", "execution_timeout", "max_retry_delay", "retry_delay")


@rule("timeout-conflict", explains=("task-failure",))
def timeout_conflict(file: Evidence) -> Iterator[Finding]:
    """One time limit makes another meaningless.

    A sensor's `timeout` is cut short by `execution_timeout`, which often comes from `default_args`, or by the
    DAG's `dagrun_timeout`. Or the sensor gives up before its second poke, or the run ends before a retry is
    due. Or a sensor in `reschedule` mode has only an `execution_timeout`, which starts again with each poke.
    Nothing shows until the day that something is late.

    Bad:
        PythonSensor(
            task_id="wait", python_callable=lambda: True, timeout=3600, execution_timeout=timedelta(minutes=5)
        )

    Good:
        PythonSensor(task_id="wait", python_callable=lambda: True, timeout=3600)
    """
    reported = set()  # A conflict in `default_args` is reported for one task only.
    for dag, task in file.tasks:
        has_limits = task.role is Role.SENSOR or dag.dagrun_timeout or task.retry.max_delay
        if has_limits and (conflict := next(_conflicts(dag, task), None)):
            message, hint, name = conflict
            limits = (task.execution_timeout, task.retry, *(_seconds(task, each) for each in WAITS))
            kind = dag.dag_id, name, limits
            if kind not in reported and not may_be_made_up(file, dag, task, *LIMITS):
                reported.add(kind)
                yield finding(dag, task, message, hint, at=name)


def _conflicts(dag: Dag, task: Task) -> Iterator[tuple[str, str, str]]:
    retry, run_limit = task.retry, dag.dagrun_timeout
    timeout = _seconds(task, "timeout") if task.role is Role.SENSOR else None
    if timeout:
        yield from _of_a_sensor(task, timeout, run_limit)
    elif task.role is Role.SENSOR and task.execution_timeout and task.arguments.get("mode") != "reschedule":
        interval = _seconds(task, "poke_interval") or 0
        if task.execution_timeout < interval:
            message = (
                f"sensor {task.task_id!r} pokes only once: its execution_timeout kills it after "
                f"{duration(task.execution_timeout)}, and its poke_interval is {duration(interval)}"
            )
            yield message, "raise execution_timeout on the sensor", "poke_interval"
    elif task.role is Role.SENSOR and task.execution_timeout and _is_its_only_limit(dag, task):
        message = (
            f"sensor {task.task_id!r} is not stopped by its execution_timeout of "
            f"{duration(task.execution_timeout)}, which in reschedule mode limits only one poke"
        )
        yield message, "set timeout=, which is 7 days by default", "execution_timeout"
    is_a_pause = task.operator in ("TimeDeltaSensor", "TimeDeltaSensorAsync")
    if run_limit and is_a_pause and (delta := _seconds(task, "delta") or 0) > run_limit:
        message = (
            f"sensor {task.task_id!r} waits for {duration(delta)}, "
            f"but the dagrun_timeout ends the run after {duration(run_limit)}"
        )
        yield message, "raise dagrun_timeout, or move the schedule instead", "delta"
    if run_limit and retry.retries and "retry_delay" in task.arguments and retry.delay >= run_limit:
        message = (
            f"task {task.task_id!r} is never retried: its retry_delay is {duration(retry.delay)}, "
            f"but the dagrun_timeout ends the run after {duration(run_limit)}"
        )
        yield message, "shorten retry_delay, or raise dagrun_timeout", "retry_delay"
    if run_limit and task.execution_timeout and task.execution_timeout > run_limit:
        message = (
            f"task {task.task_id!r} has an execution_timeout of {duration(task.execution_timeout)}, "
            f"but the dagrun_timeout ends the run after {duration(run_limit)}"
        )
        yield message, "raise dagrun_timeout, or shorten execution_timeout", "execution_timeout"
    if retry.retries and retry.backoff and retry.max_delay and retry.max_delay < retry.delay:
        message = (
            f"task {task.task_id!r} never backs off: its max_retry_delay of {duration(retry.max_delay)} "
            f"is shorter than its retry_delay of {duration(retry.delay)}"
        )
        yield message, "raise max_retry_delay", "max_retry_delay"


def _is_its_only_limit(dag: Dag, task: Task) -> bool:
    """Whether the sensor's own `execution_timeout` is so long that it must be meant for the whole wait."""
    is_long = (task.execution_timeout or 0) > max(_seconds(task, "poke_interval") or 0, LONGEST_POKE)
    has_another = "timeout" in task.arguments or dag.dagrun_timeout
    is_its_own = is_long and not has_another and written(dag, task, "execution_timeout") is not None
    return is_its_own and has_known_keys(dag, task, "timeout", "dagrun_timeout")


def _of_a_sensor(task: Task, timeout: float, run_limit: float | None) -> Iterator[tuple[str, str, str]]:
    limit, interval = task.execution_timeout, _seconds(task, "poke_interval")
    if not (limit or interval or run_limit):
        return
    subject = f"sensor {task.task_id!r} has a timeout of {duration(timeout)}"
    # In reschedule mode each poke has the whole of execution_timeout to itself.
    if limit and limit < timeout and task.arguments.get("mode") != "reschedule":
        message = f"{subject}, but its execution_timeout kills it after {duration(limit)}"
        yield message, 'raise execution_timeout on the sensor, or use mode="reschedule"', "timeout"
    if interval and interval > timeout:
        message = f"{subject}, which is over before its poke_interval of {duration(interval)} is"
        yield message, "both are in seconds; make timeout several times poke_interval", "timeout"
    if run_limit and run_limit < timeout:
        message = f"{subject}, but the DAG's dagrun_timeout ends the run after {duration(run_limit)}"
        yield message, "raise dagrun_timeout, or shorten timeout", "timeout"


def _seconds(task: Task, name: str) -> float | None:
    value = task.arguments.get(name)
    return value if isinstance(value, int | float) else None
