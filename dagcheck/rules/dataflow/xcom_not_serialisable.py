from collections.abc import Iterable, Iterator

from dagcheck.rules import Evidence, Finding, clues, finding, rule, versions
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.results import results

ITERABLES = frozenset(
    {"dict_keys", "dict_values", "dict_items", "map", "filter", "zip", "range", "enumerate"}
)
OBJECTS = frozenset({"function", "file", "connection", "client", "Response"})


@rule("xcom-not-serialisable", "error", needs=clues.found_by(results))
def xcom_not_serialisable(file: Evidence) -> Iterable[Finding]:
    """A task returns or pushes a value that Airflow cannot store.

    The task fails after it has done its work, and does it again on each retry.

    Bad:
        @task
        def list_shops():
            return {"north": 3, "south": 5}.keys()

        list_shops()

    Good:
        @task
        def list_shops():
            return list({"north": 3, "south": 5})

        list_shops()

    False alarms: an XCom backend of the team's own. Name it in the world's `config`.
    """
    return failures(file, "xcom-not-serialisable", _predicted(file))


def _predicted(file: Evidence) -> Iterator[Finding]:
    settings = file.world.config.get("core", {})
    if versions.XCOMS_ARE_PICKLED[file.airflow] or settings.keys() & {"xcom_backend", "enable_xcom_pickling"}:
        return
    for dag, task, kind, location in file.shared(results):
        if kind in ITERABLES | OBJECTS:
            message = f"task {task.task_id!r} returns a {kind} object, which cannot be serialised as an XCom"
            hint = (
                "wrap it in list()"
                if kind in ITERABLES
                else "return plain data: text, numbers, lists and dicts"
            )
            yield finding(dag, task, message, hint, at=location)
