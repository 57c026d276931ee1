"""How defining and running tasks differs between Airflow's versions."""

from types import UnionType

from dagcheck.model.versions import BASE_OPERATOR_PATH, DAG_PATH, DAG_RUN_PATH, TASK_INSTANCE_PATH, ByVersion

# Where the catalog describes the classes that are written by hand
CLASS_PATHS = {
    "DAG": DAG_PATH,
    "BaseOperator": BASE_OPERATOR_PATH,
    "BaseSensorOperator": ByVersion(
        {
            "1.10": "airflow.sensors.base_sensor_operator.BaseSensorOperator",
            "2.0": "airflow.sensors.base.BaseSensorOperator",
            "3.0": "airflow.sdk.BaseSensorOperator",
        }
    ),
    "TaskGroup": ByVersion({"1.10": "airflow.utils.task_group.TaskGroup", "3.0": "airflow.sdk.TaskGroup"}),
    "Asset": ByVersion({"1.10": "airflow.datasets.Dataset", "3.0": "airflow.sdk.Asset"}),
    "Connection": ByVersion({"1.10": "airflow.models.Connection"}),
    "DagRun": DAG_RUN_PATH,
    "TaskInstance": TASK_INSTANCE_PATH,
}

# Defining DAGs
REGISTERS_DAGS_ON_EXIT = ByVersion({"1.10": False, "2.4": True})
APPLIES_DEFAULTS_UNASKED = ByVersion({"1.10": False, "2.1": True})
HANDS_ON_DEFAULT_ARGS = ByVersion({"1.10": False, "2.1": True})
HANDS_ON_EMPTY_DEFAULT_ARGS = ByVersion({"1.10": False, "2.3": True})
HANDS_ON_EMPTY_PARAMS = ByVersion({"1.10": True, "2.1": False})
TOLERATES_UNKNOWN_ARGUMENTS = ByVersion({"1.10": True, "2.0": False})
CAN_ALLOW_ILLEGAL_ARGUMENTS = ByVersion({"1.10": True, "3.0": False})
TOLERATES_DUPLICATE_TASKS = ByVersion({"1.10": True, "2.0": False})
TASKS_NEED_A_START_DATE = ByVersion({"1.10": True, "2.8": False})
CHECKS_ARGUMENT_TYPES = ByVersion({"1.10": False, "2.10": True})
COERCES_RETRIES = ByVersion({"1.10": False, "2.1": True})
COMPARES_FULL_GROUP_IDS = ByVersion({"1.10": True, "2.1": False, "3.0": True})
CHECKS_GROUP_IDS = ByVersion({"1.10": False, "2.1": True})
EMPTY_GROUPS_PASS_EDGES_ON = ByVersion({"1.10": False, "3.0": True})
SHIFTS_INTO_DAGS = ByVersion({"1.10": True, "2.0": False})  # `dag >> task`
SHIFTS_ANY_ITERABLE = ByVersion({"1.10": True, "2.0": False})
CALLBACKS_ARE_LISTS = ByVersion({"1.10": False, "3.0": True})
CHECKS_EXECUTION_TIMEOUT = ByVersion({"1.10": False, "2.3": True})
CONTEXT_PARAMETERS_ARE_OPTIONAL = ByVersion({"1.10": False, "2.8": True})  # They get the default None.
CONTEXT_PARAMETERS_MUST_COME_LAST = ByVersion({"1.10": False, "2.8": True, "3.2": False})
# Only some contexts have these keys, but a `@task` function's parameters are compared with them too.
OCCASIONAL_CONTEXT_KEYS: ByVersion[tuple[str, ...]] = ByVersion(
    {
        "1.10": (),
        "2.8": ("exception", "templates_dict", "try_number"),
        "2.9": ("exception", "reason", "templates_dict", "try_number"),
    }
)
RESERVES_CONTEXT_PARAMETERS = ByVersion({"1.10": False, "2.9": True})
DAG_DECORATOR_CHECKS_ARGUMENTS = ByVersion({"1.10": True, "3.0": False})
TAG_TYPES: ByVersion[dict[str, type]] = ByVersion({"1.10": {}, "2.10": {"tags": list}, "3.0": {}})
DAG_ARGUMENTS_BY_POSITION = ByVersion[int | None]({"1.10": None, "3.0": 1})  # None stands for all.
CHECKS_TAGS_AND_OWNER_LINKS = ByVersion({"1.10": False, "2.4": True})
CHECKS_VIEW_AND_ORIENTATION = ByVersion({"1.10": False, "2.0": True})
PARAMS_MUST_BE_JSON = ByVersion({"1.10": False, "3.0": True})
TASKS_STAY_IN_THEIR_GROUP = ByVersion({"1.10": False, "2.3": True})
MAPPED_TASKS_TAKE_NO_SLA = ByVersion({"1.10": True, "3.0": False})
CHECKS_TASK_START_DATE = ByVersion({"1.10": False, "3.0": True})
CHECKS_POOL_NAMES = ByVersion({"1.10": False, "2.11": True, "3.0": False})  # known only of 2.11.2
# Arguments for which an explicit None is an error, and does not stand for the default
NEVER_NONE_ON_TASKS: ByVersion[tuple[str, ...]] = ByVersion(
    {
        "1.10": ("trigger_rule", "retry_delay", "pool_slots"),
        "3.0": ("trigger_rule", "pool_slots", "priority_weight"),
    }
)
NEVER_NONE_ON_DAGS: ByVersion[tuple[str, ...]] = ByVersion(
    {
        "1.10": (),
        "2.11": ("catchup", "max_active_runs", "max_active_tasks", "render_template_as_native_obj"),
        "3.0": ("default_args", "owner_links", "dag_display_name"),
    }
)
MAPPED_DOCS_ARE_READ_ONLY = ByVersion({"1.10": False, "2.4": True})
TOOLTIP_TYPES: ByVersion[type | UnionType] = ByVersion({"1.10": object, "2.10": str | None, "3.0": str})
READ_ONLY_ON_DAGS: ByVersion[tuple[str, ...]] = ByVersion(
    {
        "1.10": ("description",),
        "2.0": ("description", "default_view"),
        "2.9": ("description", "default_view", "dag_display_name"),
        "3.0": (),
    }
)
# `partial` fills these in itself, so no index can have its own. The whole list is known only of 2.11.
_UNMAPPABLE = frozenset(
    {"task_id", "owner", "trigger_rule", "retries", "retry_delay", "execution_timeout", "queue", "pool"}
    | {"pool_slots", "priority_weight", "executor_config", "inlets", "outlets"}
)
UNMAPPABLE_SETTINGS = ByVersion(
    {
        "1.10": _UNMAPPABLE,
        "2.11": _UNMAPPABLE
        | {"start_date", "end_date", "depends_on_past", "wait_for_downstream", "sla", "email", "weight_rule"}
        | {"executor", "resources", "run_as_user", "max_retry_delay", "retry_exponential_backoff"}
        | {"task_display_name", "map_index_template", "max_active_tis_per_dag", "max_active_tis_per_dagrun"}
        | {f"on_{event}_callback" for event in ("execute", "success", "failure", "retry", "skipped")}
        | {"doc", "doc_md", "doc_json", "doc_yaml", "doc_rst"},
        "3.0": _UNMAPPABLE - {"pool"},
    }
)
NORMALISES_ASSET_URIS = ByVersion({"1.10": False, "2.9": True})
REFUSES_MALFORMED_ASSET_URIS = ByVersion({"1.10": False, "3.0": True})
ASSETS_HAVE_NAMES = ByVersion({"1.10": False, "3.0": True})
LONGEST_ASSET_TEXT = ByVersion({"1.10": 3000, "3.0": 1500})
ASSET_URIS_MUST_BE_ASCII = ByVersion({"1.10": True, "3.0": False})
ASSET_URIS_KEEP_A_USER_NAME = ByVersion({"1.10": False, "3.2": True})
TAGS_ARE_A_SET = ByVersion({"1.10": False, "3.0": True})
RENAMES_OLD_TRIGGER_RULES = ByVersion({"1.10": False, "2.2": True})
FORBIDS_MAPPING_BEFORE_SOURCES = ByVersion({"1.10": False, "2.10": True})  # the trigger rule `always`
FORBIDS_TEMPLATED_SETTINGS = ByVersion({"1.10": False, "2.6": True})  # 2.5.0 and 2.5.1 allow it
VALIDATES_UNSCHEDULED_PARAMS = ByVersion({"1.10": False, "2.3": True, "2.8": False})

# Python and branch operators
RESERVES_KEYWORD_ONLY_NAMES = ByVersion({"1.10": True, "3.0": False})
BRANCH_CHECKS_WITHOUT_CHILDREN = ByVersion({"1.10": False, "2.2": True})
BRANCH_RETURNS_ITS_CHOICE = ByVersion({"1.10": False, "2.0": True})
SHORT_CIRCUIT_RETURNS: ByVersion[frozenset[bool]] = ByVersion(  # the truth values that reach XCom
    {"1.10": frozenset(), "2.3": frozenset({True}), "2.7": frozenset({True, False})}
)
SKIPPING_ENDS_THE_TASK = ByVersion({"1.10": False, "3.0": True})
RUNS_GENERATORS = ByVersion({"1.10": False, "2.10": True})
RUNS_COROUTINES = ByVersion({"1.10": False, "3.2": True})
BASH_PUSHES_UNASKED = ByVersion({"1.10": False, "2.0": True})
BASH_SKIP_CODE = ByVersion[int | None]({"1.10": None, "2.1": 99})

# Sensors
SENSORS_TAKE_TIMEDELTAS = ByVersion({"1.10": False, "2.7": True})
SENSOR_TIMEOUT_MAY_BE_NONE = ByVersion({"1.10": False, "3.3": True})
RETRIES_SENSOR_TIMEOUT = ByVersion({"1.10": True, "2.2": False})
SOFT_FAIL_SKIPS_DESCENDANTS = ByVersion({"1.10": True, "2.0": False})
SOFT_FAIL_COVERS_ANY_ERROR = ByVersion({"1.10": False, "2.7": True, "2.10": False})
SOFT_FAIL_COVERS_FATAL_ERRORS = ByVersion({"1.10": False, "2.7": True})
RESCHEDULE_BACKS_OFF = ByVersion({"1.10": False, "2.10": True})  # Before, every gap is as the first.
RESCHEDULE_TIMEOUT_SPANS_RETRIES = ByVersion({"1.10": False, "2.2": True})
FLAGS_THAT_SKIP_A_FAILED_DEFERRAL: ByVersion[tuple[str, ...]] = ByVersion(
    {"1.10": (), "2.7": ("soft_fail",), "3.1": ("soft_fail", "never_fail")}
)
FLAGS_SKIP_A_DEFERRAL_TIMEOUT = ByVersion({"1.10": True, "3.0": False, "3.1": True})
DEFERRAL_TIMEOUT_IS_SENSOR_TIMEOUT = ByVersion({"1.10": False, "3.0": True})

# Running a task
MAX_BACKOFF_IS_A_SETTING = ByVersion({"1.10": False, "2.6": True})
EXIT_ZERO_SUCCEEDS = ByVersion({"1.10": False, "2.8": True, "3.0": False})
POST_EXECUTE_PRECEDES_PUSH = ByVersion({"1.10": False, "3.0": True})
EXECUTION_TIMEOUT_SPANS_DEFERRAL = ByVersion({"1.10": True, "3.0": False})
TIMEOUT_IS_AN_ORDINARY_ERROR = ByVersion({"1.10": True, "2.8": False})
TRY_NUMBER_LOOKS_AHEAD = ByVersion({"1.10": True, "2.10": False})  # unless the task is running
TASK_MAY_CANCEL_ITS_RETRIES = ByVersion({"1.10": True, "3.0": False})  # with `self.retries = 0`
VARIABLES_COME_FROM_API = ByVersion({"1.10": False, "3.0": True})
UNREADABLE_VARIABLE_IS_MISSING = ByVersion({"1.10": False, "3.1": True})  # with `deserialize_json`
FAILURE_BY_TRIGGER_IS_RETRIED = ByVersion({"1.10": False, "3.3": True})
CONF_OVERRIDES_PARAMS = ByVersion({"1.10": False, "2.0": True})
_DEPRECATED_DATES = (
    *("execution_date", "next_execution_date", "prev_execution_date", "prev_execution_date_success"),
    *(f"{day}_ds{form}" for day in ("next", "prev", "tomorrow", "yesterday") for form in ("", "_nodash")),
)
PROXIED_CONTEXT_KEYS: ByVersion[tuple[str, ...]] = ByVersion(  # for a function that takes `**kwargs`
    {"1.10": (), "2.2": _DEPRECATED_DATES, "2.10": (*_DEPRECATED_DATES, "conf"), "3.0": ()}
)
SCHEDULED_RUN_HAS_CONF = ByVersion({"1.10": False, "2.0": True})
PARAMS_ARE_VALIDATED = ByVersion({"1.10": False, "2.2": True})
SUCCESS_CALLBACK_FOLLOWS_A_SKIP = ByVersion({"1.10": False, "2.4": True, "3.0": False})
MAPPED_FUNCTIONS_GET_ALL_DEFAULT_ARGS = ByVersion({"1.10": False, "2.3": True, "3.0": False})
DATE_VARIABLE = ByVersion({"1.10": "EXECUTION_DATE", "3.0": "LOGICAL_DATE"})
STATES_ARE_ENUMS = ByVersion({"1.10": False, "2.1": True})
RUN_TYPE_IS_ENUM = ByVersion({"1.10": False, "3.0": True})
DAG_RUN_READS_DATABASE = ByVersion({"1.10": True, "3.0": False})
_LOG_PAGE = "/log?execution_date={date}&task_id={ti.task_id}&dag_id={ti.dag_id}"
_GRID_PAGE = "/dags/{ti.dag_id}/grid?dag_run_id={run_id}&task_id={ti.task_id}"
LOG_URL = ByVersion(  # the section with `base_url`, the path, and what stands before a map index
    {
        "1.10": ("webserver", "/admin/airflow" + _LOG_PAGE, ""),
        "2.0": ("webserver", _LOG_PAGE, ""),
        "2.3": ("webserver", _LOG_PAGE + "&map_index={ti.map_index}", ""),
        "2.9": ("webserver", _GRID_PAGE + "&map_index={ti.map_index}&tab=logs", ""),
        "2.10": ("webserver", _GRID_PAGE + "{index}&base_date={whole_seconds}&tab=logs", "&map_index="),
        "2.11": ("webserver", _GRID_PAGE + "{index}&base_date={exact_date}&tab=logs", "&map_index="),
        "3.0": (
            "api",
            "/dags/{ti.dag_id}/runs/{run_id}/tasks/{ti.task_id}{index}?try_number={ti.try_number}",
            "/mapped/",
        ),
    }
)
_OLD = ("dag", "execution_date", "external_trigger", "is_backfill")
_INTERVAL = ("logical_date", "data_interval_start", "data_interval_end", "run_type")
DAG_RUN_ATTRIBUTES: ByVersion[tuple[str, ...]] = ByVersion(
    {
        "1.10": _OLD,
        "2.0": (*_OLD, "run_type"),
        "2.2": (*_OLD, *_INTERVAL),
        "2.8": (*_OLD, *_INTERVAL, "clear_number"),
        "3.0": (*_INTERVAL, "run_after", "clear_number", "consumed_asset_events"),
        "3.2": (*_INTERVAL, "run_after", "clear_number", "consumed_asset_events", "partition_key"),
    }
)

# XComs
XCOM_FORMAT = ByVersion({"1.10": "pickle", "2.0": "json", "2.5": "json with types", "3.0": "typed"})
XCOM_TAKES_LAZY_SEQUENCES = ByVersion({"1.10": True, "3.0": False})
EXTERNAL_SENSOR_MAY_PUSH_RUN_IDS = ByVersion({"1.10": False, "3.0": True})  # It depends on the provider.
XCOM_KEYS_ARE_CHECKED = ByVersion({"1.10": False, "3.0": True})
XCOM_PULL_STYLE = ByVersion({"1.10": "each", "2.0": "each as list", "2.3": "query", "3.0": "sdk"})

# The Pythons that a DAG file may be written for
RUNS_ON_PYTHON_2 = ByVersion({"1.10": True, "2.0": False})
RUNS_ON_PYTHON_312 = ByVersion({"1.10": False, "2.9": True})
