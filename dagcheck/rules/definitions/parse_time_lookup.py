from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, rule

ADVICE = {"variable": "{{{{ var.value.{} }}}}", "connection": "{{{{ conn.{} }}}}"}
NAMES = {"variable": "Variable", "connection": "connection"}


@rule("parse-time-lookup", explained_by=("parse-time-work",))
def parse_time_lookup(file: Evidence) -> Iterator[Finding]:
    """A variable or a connection is looked up while the file is parsed.

    Airflow parses each file about every 30 seconds, and again before every task. Each parse then queries the secrets
    backends and the metadata database, and an outage of either makes the DAG vanish.

    Bad:
        BashOperator(task_id="backup", bash_command=f"backup {Variable.get('bucket')}")

    Good:
        BashOperator(task_id="backup", bash_command="backup {{ var.value.bucket }}")

    False alarms: a deployment that keeps these in environment variables, or has `use_cache` on.
    """
    if file.world.config.get("secrets", {}).get("use_cache", "").lower() == "true":
        return
    for seen in file.loaded.observations:
        if seen.kind in NAMES and seen.location and not _is_in_the_environment(file, seen.kind, seen.subject):
            message = (
                f"the {NAMES[seen.kind]} {seen.subject!r} is looked up each time that the file is parsed"
            )
            hint = f"look it up inside a task, or use {ADVICE[seen.kind].format(seen.subject)} in a template"
            yield Finding(seen.location, message, hint)


def _is_in_the_environment(file: Evidence, kind: str, name: str) -> bool:
    return f"AIRFLOW_{'VAR' if kind == 'variable' else 'CONN'}_{name.upper()}" in file.world.env
