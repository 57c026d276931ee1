"""The plugin's flags that describe the project, and its exit statuses."""

from typing import Any

MISUSE, BUG = 2, 3  # the same exit statuses as the command's

# Each is `--dagcheck-NAME` here, and the option of that name in the command and in `dagcheck.load`.
PROJECT_FLAGS: dict[str, dict[str, Any]] = {
    "airflow": {"metavar": "VERSION", "help": "the Airflow version (default: the project's)"},
    "world": {"metavar": "FILE", "action": "append", "help": "a world file to lay over dagcheck.yml"},
    "var": {"metavar": "NAME=VALUE", "action": "append", "help": "set an Airflow variable"},
    "pythonpath": {"metavar": "DIR", "action": "append", "help": "another folder to import from"},
    "python": {"metavar": "PATH", "help": "the interpreter that runs the DAG files"},
    "timeout": {"metavar": "SECONDS", "type": float, "help": "real time allowed for each file or task"},
    "select": {"metavar": "RULES", "action": "append", "help": "apply only these rules"},
    "extend-select": {"metavar": "RULES", "action": "append", "help": "apply these rules as well"},
    "ignore": {"metavar": "RULES", "action": "append", "help": "do not apply these rules"},
    "fail-on": {"choices": ("error", "warning", "note"), "help": "the mildest finding that fails"},
    "baseline": {"metavar": "FILE", "help": "report only the findings that this file does not hold"},
    "strict": {"action": "store_true", "help": "fail if anything is assumed or stubbed"},
    "no-cache": {"action": "store_true", "help": "neither read nor write dagcheck's cache"},
    "show-secrets": {"action": "store_true", "help": "do not mask passwords and sensitive values"},
}


def project_options(parsed: object) -> dict[str, Any]:
    """Give the flags that pytest has parsed, as the options of `dagcheck.load`."""
    names = (flag.replace("-", "_") for flag in PROJECT_FLAGS)
    return {name: getattr(parsed, f"dagcheck_{name}") for name in names}
