"""What the rules need to know about Airflow's versions."""

from dagcheck.model.old_python import PYTHON_2_ONLY
from dagcheck.model.versions import ByVersion

SHORT_CIRCUIT_CAN_BE_SHALLOW = ByVersion({"1.10": False, "2.3": True})
HAS_TEARDOWNS = ByVersion({"1.10": False, "2.7": True})
JOIN_RULE = ByVersion({"1.10": "none_failed_or_skipped", "2.2": "none_failed_min_one_success"})
LOGICAL_DATE_FLAG = ByVersion({"1.10": "use_task_execution_date", "2.3": "use_task_logical_date"})
CALLBACKS_MAY_BE_LISTS = ByVersion({"1.10": False, "2.6": True})
DAG_CALLBACK_GETS_ANY_TASK = ByVersion({"1.10": True, "3.0": False})
DAYS_AGO_IS_CUSTOMARY = ByVersion({"1.10": True, "2.3": False})
PULL_SEARCHES_EVERY_TASK = ByVersion({"1.10": True, "3.0": False})
XCOMS_ARE_PICKLED = ByVersion({"1.10": True, "2.0": False})
PYTHON_2_NAMES = ByVersion({"1.10": PYTHON_2_ONLY, "2.0": frozenset[str]()})
ABSENT_CONF_IS_NONE = ByVersion({"1.10": True, "2.0": False})
DATES_FORMAT_BY_TOKENS = ByVersion({"1.10": False, "2.0": True})  # pendulum 1 takes % directives
BASH_CAN_APPEND_ENV = ByVersion({"1.10": False, "2.3": True})
HAS_SLAS = ByVersion({"1.10": True, "3.0": False})
PUSHES_ONLY_IF_ASKED = ByVersion(
    {
        "1.10": frozenset({"BashOperator", "SimpleHttpOperator", "DockerOperator", "KubernetesPodOperator"}),
        "2.0": frozenset({"KubernetesPodOperator"}),
    }
)
CONNECTION_PATH = ByVersion({"1.10": "airflow.models.Connection", "3.0": "airflow.sdk.Connection"})
