from collections.abc import Iterator

from dagcheck.model.dag import Role
from dagcheck.model.run import State
from dagcheck.rules import Evidence, Finding, Severity, finding, rule, versions
from dagcheck.rules.analysis.paths import Paths, as_world, certain_paths, paths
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

    The same inputs then give different results from one run to the next. A race that needs a failure first is
    a note.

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
    joins = (found for graph in certain_paths(file) for found in _early_joins(file, graph))
    first: dict[object, Finding] = {}
    for found in (*joins, *_early_readers(file), *_variables(file), *_undecided_states(file)):
        first.setdefault((found.dag_id, found.task_id), found)
    yield from first.values()


def _undecided_states(file: Evidence) -> Iterator[Finding]:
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
    for dag, task, sources, *_ in file.shared(pulls):
        if task.trigger_rule not in STARTS_EARLY | STARTS_AT_ONCE:
            continue
        graph = file.shared(paths)[dag.dag_id]
        for source in (
            name for name in sources or () if name in dag.tasks and graph.leads_to(name, task.task_id)
        ):
            rivals = (p for p in task.upstream if p != source and not graph.leads_to(source, p))
            both_run = (graph.exploration.witness(dict.fromkeys((source, p), State.SUCCESS)) for p in rivals)
            if task.trigger_rule in STARTS_AT_ONCE or any(way is not None for way in both_run):
                message = (
                    f"task {task.task_id!r} reads an XCom of {source!r}, but its trigger rule "
                    f"{task.trigger_rule!r} can start it before {source!r} has ended"
                )
                hint = "choose a trigger rule that waits for every upstream task, such as all_success"
                yield finding(dag, task, message, hint, at="trigger_rule")
                break


def _early_joins(file: Evidence, graph: Paths) -> Iterator[Finding]:
    """`one_success` is a fair join for a branch's paths, until it gets a parent that runs beside them."""
    tasks = graph.dag.tasks
    for join in (task for task in graph.unusual if task.trigger_rule == "one_success"):
        for branch in (name for name in sorted(graph.above(join.task_id)) if tasks[name].role is Role.BRANCH):
            chosen = [parent for parent in join.upstream if graph.leads_to(branch, parent)]
            others = [parent for parent in join.upstream if parent not in chosen]
            pairs = ({other: State.SUCCESS, parent: State.SUCCESS} for other in others for parent in chosen)
            if pair := next((each for each in pairs if graph.exploration.witness(each) is not None), None):
                early, late = pair
                message = (
                    f"task {join.task_id!r} has the trigger rule 'one_success', so it starts as soon as "
                    f"{early!r} succeeds, without waiting for {late!r}"
                )
                hint = f'set trigger_rule="{versions.JOIN_RULE[file.airflow]}"'
                yield finding(graph.dag, join, message, hint, at="trigger_rule")
                break


def _variables(file: Evidence) -> Iterator[Finding]:
    """One task sets a variable that a task beside it reads."""
    writers = {
        (dag.dag_id, effect.details["key"]): task.task_id
        for dag, task, result in (file.ran if file.mentions("Variable.set") else ())
        for effect in result.effects
        if effect.kind == "variable"
    }
    for dag, task, result in file.ran if writers else ():
        graph, reader = file.shared(paths)[dag.dag_id], task.task_id
        for seen in (seen for seen in result.observations if seen.kind == "variable"):
            writer = writers.get((dag.dag_id, seen.subject), reader)
            if writer != reader and not graph.leads_to(writer, reader) and not graph.leads_to(reader, writer):
                message = f"task {reader!r} reads the variable {seen.subject!r}, while {writer!r} sets it"
                yield finding(dag, task, message, f"put {writer!r} before {reader!r}", at=seen.location)
