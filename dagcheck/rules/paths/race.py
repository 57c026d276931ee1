from collections.abc import Iterator

from dagcheck.model.run import State
from dagcheck.rules import Evidence, Finding, Severity, finding, rule
from dagcheck.rules.analysis.paths import as_world, certain_paths, paths
from dagcheck.rules.analysis.wording import listed
from dagcheck.rules.analysis.xcoms import pulls

STARTS_EARLY = frozenset({"one_success", "one_done"})
STARTS_AT_ONCE = frozenset({"always", "dummy"})
BETTER = (
    "join-after-branch",
    "join-after-skip",
    "task-never-runs",
    "trigger-rule-overridden",
    "child-never-chosen",
)


@rule("race", explained_by=BETTER)
def race(file: Evidence) -> Iterator[Finding]:
    """What a task does depends on which of the tasks above it ends first.

    The same inputs then give different results from one run to the next. A race that needs a failure first is a note.

    Bad:
        @task
        def count(shop):
            return 3

        @task(trigger_rule="one_success")
        def total(north, south):
            print(north, south)

        total(count("north"), count("south"))

    Good:
        @task
        def count(shop):
            return 3

        @task
        def total(north, south):
            print(north, south)

        total(count("north"), count("south"))

    False alarms: a task that takes whichever result comes first, by design.
    """
    yield from _early_readers(file)
    for graph in certain_paths(file):
        for found, witness in graph.exploration.races() if graph.is_intricate else ():
            needs_a_failure = any("fail" in stub.attempts for stub in witness.values())
            message = (
                f"task {found.task_id!r} ends as {' or '.join(found.states)}, "
                f"depending on which of {listed(found.between)} ends first"
            )
            hint = "choose a trigger rule that waits for every upstream task, such as none_failed"
            severity = Severity.NOTE if needs_a_failure else Severity.WARNING
            task = graph.dag.tasks[found.task_id]
            yield finding(
                graph.dag,
                task,
                message,
                hint,
                at="trigger_rule",
                severity=severity,
                witness=as_world(witness),
            )


def _early_readers(file: Evidence) -> Iterator[Finding]:
    told = set()
    for dag, task, sources, *_ in file.shared(pulls):
        if task.trigger_rule not in STARTS_EARLY | STARTS_AT_ONCE or (dag.dag_id, task.task_id) in told:
            continue
        graph = file.shared(paths)[dag.dag_id]
        for source in (
            name for name in sources or () if name in dag.tasks and graph.leads_to(name, task.task_id)
        ):
            rivals = (p for p in task.upstream if p != source and not graph.leads_to(source, p))
            both_run = (graph.exploration.witness(dict.fromkeys((source, p), State.SUCCESS)) for p in rivals)
            if task.trigger_rule in STARTS_AT_ONCE or any(way is not None for way in both_run):
                told.add((dag.dag_id, task.task_id))
                message = (
                    f"task {task.task_id!r} reads an XCom of {source!r}, but its trigger rule "
                    f"{task.trigger_rule!r} can start it before {source!r} has ended"
                )
                hint = "choose a trigger rule that waits for every upstream task, such as all_success"
                yield finding(dag, task, message, hint, at="trigger_rule")
                break
