from collections.abc import Iterable, Iterator

from dagcheck.rules import Evidence, Finding, clues, finding, rule
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.results import results


@rule("multiple-outputs", "error", needs=clues.argument("multiple_outputs"))
def multiple_outputs(file: Evidence) -> Iterable[Finding]:
    """A task with `multiple_outputs` returns something other than a dict with text keys.

    The task fails after it has done its work. A `-> dict` annotation turns `multiple_outputs` on.

    Bad:
        @task(multiple_outputs=True)
        def bounds():
            return 1, 9

        bounds()

    Good:
        @task(multiple_outputs=True)
        def bounds():
            return {"low": 1, "high": 9}

        bounds()
    """
    return failures(file, "multiple-outputs", _predicted(file))


def _predicted(file: Evidence) -> Iterator[Finding]:
    for dag, task, kind, location in file.shared(results):
        if task.arguments.get("multiple_outputs") is True and kind not in ("dict", "NoneType"):
            message = f"task {task.task_id!r} has multiple_outputs, so it must return a dict, not a {kind}"
            yield finding(dag, task, message, "return a dict, or set multiple_outputs=False", at=location)
