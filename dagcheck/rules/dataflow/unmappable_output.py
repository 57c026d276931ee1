from collections.abc import Iterable, Iterator

from dagcheck.rules import Evidence, Finding, clues, finding, rule
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.results import results
from dagcheck.rules.analysis.traits import mapped_tasks

UNMAPPABLE = frozenset({"str", "int", "float", "bool", "bytes", "set"})


@rule("unmappable-output", "error", needs=clues.found_by(mapped_tasks))
def unmappable_output(file: Evidence) -> Iterable[Finding]:
    """A task is mapped over a result that is not a list or a dict.

    The task that returns it fails, and nothing is mapped.

    Bad:
        @task
        def list_files():
            return "a.csv,b.csv"

        @task
        def load(name):
            print(name)

        load.expand(name=list_files())

    Good:
        @task
        def list_files():
            return ["a.csv", "b.csv"]

        @task
        def load(name):
            print(name)

        load.expand(name=list_files())
    """
    return failures(file, "unmappable-output", _predicted(file))


def _predicted(file: Evidence) -> Iterator[Finding]:
    for dag, task, kind, location in file.shared(results):
        # The results of a mapped task make a list, whatever each of them is.
        if kind not in UNMAPPABLE or task.expansion or any(group.expansion for group in dag.groups.values()):
            continue
        for mapped in (dag.tasks[name] for name in task.downstream):
            if mapped.expansion and task.task_id in mapped.expansion.sources:
                message = (
                    f"task {task.task_id!r} returns a {kind}, which {mapped.task_id!r} cannot be mapped over"
                )
                yield finding(dag, task, message, "expand() needs a list or a dict", at=location)
