"""How templates differ between Airflow's versions. `keys.py` has the names in the context."""

from dagcheck.model.versions import ByVersion

IS_SANDBOXED = ByVersion({"1.10": False, "2.1": True})
UNDEFINED_IS_AN_ERROR = ByVersion({"1.10": False, "2.0": True})
HAS_DATE_FILTERS = ByVersion({"1.10": False, "2.2": True})
CALLS_CALLABLE_FIELDS = ByVersion({"1.10": False, "2.10": True})
CALLS_ANY_RESOLVE_METHOD = ByVersion({"1.10": False, "3.0": True})

# The major version of pendulum that Airflow's constraints install.
PENDULUM = ByVersion({"1.10": 1, "2.0": 2, "2.8": 3})

# Where `prev_start_date_success` and similar dates are proxies, they are never `none`.
PREVIOUS_DATES_ARE_PROXIES = ByVersion({"1.10": True, "2.2": False, "3.0": True})

# `var.value.get("key")` with no default, where there is no such variable.
VARIABLE_GET_RAISES = ByVersion({"1.10": True, "3.0": False})
VARIABLE_DEFAULT_KEYWORD = ByVersion({"1.10": "default_var", "2.2": "default"})

_FIRST_MACROS = frozenset(
    {
        "datetime",
        "timedelta",
        "dateutil",
        "time",
        "uuid",
        "random",
        "ds_add",
        "ds_format",
        "datetime_diff_for_humans",
    }
)
MACROS = ByVersion(
    {
        "1.10": _FIRST_MACROS,
        "2.6": _FIRST_MACROS | {"json", "yaml"},
        "2.10": _FIRST_MACROS | {"json", "yaml", "ds_format_locale"},
    }
)
