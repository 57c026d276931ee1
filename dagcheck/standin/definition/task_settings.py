"""The arguments that every operator takes: their defaults, and what Airflow rejects."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import Any

from dagcheck.catalog import Catalog
from dagcheck.model.cause import Cause
from dagcheck.model.observation import Observed
from dagcheck.model.spelling import did_you_mean
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.definition.signatures import (
    BASE_OPERATOR,
    ID,
    check_types,
    is_known_text,
    parameters,
    refuse_none,
)
from dagcheck.standin.exceptions import AirflowException, mistake
from dagcheck.standin.installed import airflow_class, catalog
from dagcheck.standin.timing.timezone import convert_to_utc
from dagcheck.standin.wording import RefusalKind, worded
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT, shapes, unknown_of

CALLBACKS = (
    "on_execute_callback",
    "on_success_callback",
    "on_failure_callback",
    "on_retry_callback",
    "on_skipped_callback",
)

HELD_AS = {"pre_execute": "_pre_execute_hook", "post_execute": "_post_execute_hook"}
RESOURCES = ("cpus", "ram", "disk", "gpus")
WEIGHT_RULES = ("downstream", "upstream", "absolute")
OLD_TRIGGER_RULES = {"dummy": "always", "none_failed_or_skipped": "none_failed_min_one_success"}

TYPES: dict[str, Any] = {
    "email": Iterable,
    **dict.fromkeys(("retries", "priority_weight", "pool_slots", "task_concurrency"), int),
    **dict.fromkeys(("max_active_tis_per_dag", "max_active_tis_per_dagrun"), int),
    **dict.fromkeys(("queue", "pool", "run_as_user", "executor", "map_index_template"), str),
    **dict.fromkeys(("doc", "doc_md", "doc_json", "doc_yaml", "doc_rst", "task_display_name"), str),
    **dict.fromkeys(("email_on_retry", "email_on_failure", "depends_on_past", "wait_for_downstream"), bool),
    **dict.fromkeys(("do_xcom_push", "multiple_outputs"), bool),
}

# A setting of airflow.cfg may replace these defaults. Each has its section, its key and its parser.
CONFIGURED: dict[str, tuple[str, str, Any]] = {
    "owner": ("operators", "default_owner", str),
    "queue": ("operators", "default_queue", str),
    "retries": ("core", "default_task_retries", int),
    "retry_delay": ("core", "default_task_retry_delay", float),
    "execution_timeout": (
        "core",
        "default_task_execution_timeout",
        lambda text: timedelta(seconds=int(text)),
    ),
}


class TaskSettings:
    """Holds the defaults as class attributes, so that a new task sets only what it was given."""

    owner: str = "airflow"
    email: Any = None
    email_on_retry: bool = True
    email_on_failure: bool = True
    retries: int = 0
    retry_delay: timedelta = timedelta(minutes=5)
    retry_exponential_backoff: float = False
    max_retry_delay: timedelta | None = None
    retry_policy: Any = None
    start_date: Any = None
    end_date: Any = None
    depends_on_past: bool = False
    ignore_first_depends_on_past: bool = True
    wait_for_past_depends_before_skipping: bool = False
    wait_for_downstream: bool = False
    priority_weight: int = 1
    weight_rule: Any = "downstream"
    queue: str = "default"
    pool: str = "default_pool"
    pool_slots: int = 1
    sla: timedelta | None = None
    execution_timeout: timedelta | None = None
    on_execute_callback: Any = None
    on_success_callback: Any = None
    on_failure_callback: Any = None
    on_retry_callback: Any = None
    on_skipped_callback: Any = None
    trigger_rule: str = "all_success"
    do_xcom_push: bool = True
    multiple_outputs: bool = False
    map_index_template: str | None = None
    render_template_as_native_obj: bool | None = None
    resources: Any = None
    run_as_user: str | None = None
    executor: str | None = None
    task_concurrency: int | None = None
    max_active_tis_per_dag: int | None = None
    max_active_tis_per_dagrun: int | None = None
    doc: str | None = None
    doc_md: str | None = None
    doc_json: str | None = None
    doc_yaml: str | None = None
    doc_rst: str | None = None
    _pre_execute_hook: Any = None
    _post_execute_hook: Any = None


# Arguments that do not reach what a task does.
SETTINGS = frozenset({*TaskSettings.__annotations__, "dag", "task_group", "task_id"})


def restore_defaults(task: TaskSettings) -> None:
    """Undo what a subclass has set so far, since Airflow's constructor assigns every setting."""
    cls: type = type(task)
    for name in _redefined_by(cls).union(vars(task).keys() & TaskSettings.__annotations__.keys()):
        if name in parameters(BASE_OPERATOR) and name not in ("max_retry_delay", "sla", "task_concurrency"):
            vars(task)[name] = getattr(TaskSettings, name)


@lru_cache(maxsize=256)
def _redefined_by(cls: type) -> frozenset[str]:
    subclasses = cls.__mro__[: cls.__mro__.index(TaskSettings)]
    return frozenset(name for each in subclasses for name in vars(each).keys() & TaskSettings.__annotations__)


def task_settings(task_id: str, given: dict[str, Any], is_mapped: bool) -> dict[str, Any]:
    """Give the attributes that these arguments set. A made-up value leaves the default in force."""
    sandbox = current()
    settings = {name: value for name, value in given.items() if value is not None and not unknown_of(value)}
    for name, (section, key, parse) in CONFIGURED.items() if sandbox.world.config else ():
        if name not in given and (text := sandbox.world.config.get(section, {}).get(key)):
            settings[name] = parse(text)
    owner = f"task {task_id!r}"
    for name in settings.keys() & NORMALISERS.keys():
        settings[name] = NORMALISERS[name](settings[name], owner)
    if not is_mapped:  # Airflow builds the operator of a mapped task only when it runs.
        _check(owner, given, settings)
    if "task_concurrency" in settings:
        settings.setdefault("max_active_tis_per_dag", settings["task_concurrency"])
    if settings.get("wait_for_downstream"):
        settings["depends_on_past"] = True
    for name in settings.keys() & HELD_AS.keys():
        settings[HELD_AS[name]] = settings.pop(name)
    if versions.CALLBACKS_ARE_LISTS[sandbox.airflow]:
        settings.update({name: as_list(settings.get(name)) for name in CALLBACKS})
    for side in ("inlets", "outlets"):
        settings[side] = as_list(settings[side]) if side in settings else []
    settings["trigger_rule"] = _rule_in_force(given, settings)
    settings.setdefault("executor_config", {})
    return settings


def _rule_in_force(given: dict[str, Any], settings: dict[str, Any]) -> Any:
    if unknown := unknown_of(given.get("trigger_rule")):
        shapes(unknown)
    return trigger_rule_of(settings.get("trigger_rule", "all_success"))


def _check(owner: str, given: dict[str, Any], settings: dict[str, Any]) -> None:
    airflow = current().airflow
    if len(settings) < len(given):
        refuse_none(owner, given, versions.NEVER_NONE_ON_TASKS[airflow])
    if versions.CHECKS_ARGUMENT_TYPES[airflow]:
        check_types(owner, settings, TYPES)
    pool, resources = settings.get("pool"), settings.get("resources")
    is_odd = pool is not None and is_known_text(pool) and not ID.match(pool)
    if is_odd and versions.CHECKS_POOL_NAMES[airflow] and catalog().release() not in ("2.11.0", "2.11.1"):
        message = f"pool {pool!r} of {owner} may hold only letters, digits, dashes, dots and underscores"
        raise mistake(AirflowException(message), Cause.INVALID_ARGUMENT, subject="pool")
    for key in resources if isinstance(resources, dict) else ():
        if key not in RESOURCES and is_known_text(key):
            message = f"resources of {owner} takes only {', '.join(RESOURCES)}, not {key!r}"
            hint = "give a pod's resources as container_resources=, or in executor_config"
            raise mistake(TypeError(message), Cause.INVALID_ARGUMENT, hint, subject="resources")


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple, set)) else [value] if value else []


@cache
def trigger_rule_of(rule: str) -> Any:
    """Give the member of the version's `TriggerRule`, which is plain text in the oldest ones."""
    return getattr(airflow_class("TriggerRule"), rule.upper(), rule) if type(rule) is str else rule


@cache
def _trigger_rules(source: Catalog) -> frozenset[str]:
    rules = airflow_class("TriggerRule")
    names = (name for name in dir(rules) if name.isupper() and not name.startswith("_"))
    return frozenset(str.__str__(getattr(rules, name)) for name in names)


def _trigger_rule(rule: Any, owner: str) -> Any:
    airflow = current().airflow
    known = _trigger_rules(catalog())
    if not isinstance(rule, str) or rule not in known:
        renamed = OLD_TRIGGER_RULES.get(str(rule))
        hint = f"use {renamed!r}" if renamed in known else did_you_mean(str(rule), known)
        message = f"{owner} has the trigger rule {rule!r}, which Airflow {airflow} does not know"
        hint = hint or f"use one of {', '.join(sorted(known))}"
        error = worded(
            AirflowException(message), RefusalKind.UNKNOWN_TRIGGER_RULE, rule=rule, known=sorted(known)
        )
        raise mistake(error, Cause.INVALID_TRIGGER_RULE, hint, subject="trigger_rule")
    successor = versions.RENAMES_OLD_TRIGGER_RULES[airflow] and OLD_TRIGGER_RULES.get(rule)
    if successor:
        current().observe(Observed.DEPRECATED, f"trigger rule {str.__str__(rule)!r}", f"use {successor!r}")
    return successor or rule


def _weight_rule(rule: Any, owner: str) -> Any:
    """A dotted path names the strategy of a plugin, which may be installed only in the deployment."""
    if is_known_text(rule) and "." not in rule and rule not in WEIGHT_RULES:
        message = f"weight_rule of {owner} must be one of {', '.join(WEIGHT_RULES)}, not {rule!r}"
        raise mistake(AirflowException(message), Cause.INVALID_ARGUMENT, subject="weight_rule")
    return rule


def _retries(retries: Any, owner: str) -> Any:
    if not versions.COERCES_RETRIES[current().airflow]:
        return retries
    try:
        return int(retries)
    except (TypeError, ValueError):
        message = f"retries of {owner} must be a whole number, not {retries!r}"
        raise mistake(AirflowException(message), Cause.INVALID_ARGUMENT, subject="retries") from None


def _delay(delay: Any, owner: str) -> timedelta:
    if isinstance(delay, timedelta):
        return delay
    if not isinstance(delay, int | float):
        message = f"the retry delay of {owner} must be a timedelta or a number of seconds, not {delay!r}"
        raise mistake(TypeError(message), Cause.INVALID_ARGUMENT, subject="retry_delay")
    return timedelta(seconds=delay)


def _execution_timeout(timeout: Any, owner: str) -> Any:
    if versions.CHECKS_EXECUTION_TIMEOUT[current().airflow]:
        check_types(owner, {"execution_timeout": timeout}, {"execution_timeout": timedelta})
    return timeout


def _pool_slots(slots: Any, owner: str) -> Any:
    if slots < 1:
        message = f"pool_slots of {owner} cannot be less than 1"
        raise mistake(ValueError(message), Cause.INVALID_ARGUMENT, subject="pool_slots")
    return slots


def _start_date(date: Any, owner: str) -> Any:
    if versions.CHECKS_TASK_START_DATE[current().airflow] and not UNKNOWN_TEXT.search(str(date)):
        check_types(owner, {"start_date": date}, {"start_date": datetime})
    return convert_to_utc(date) if hasattr(date, "tzinfo") else None


NORMALISERS: dict[str, Any] = {
    "trigger_rule": _trigger_rule,
    "weight_rule": _weight_rule,
    "retries": _retries,
    "retry_delay": _delay,
    "max_retry_delay": _delay,
    "execution_timeout": _execution_timeout,
    "pool_slots": _pool_slots,
    "start_date": _start_date,
    "end_date": lambda date, owner: convert_to_utc(date),
}
