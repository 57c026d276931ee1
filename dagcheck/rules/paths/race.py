from collections.abc import Iterator
from itertools import product

from dagcheck.model.dag import Role
from dagcheck.model.observation import Observed
from dagcheck.model.regex import regex
from dagcheck.rules import Evidence, Finding, Severity, Task, clues, finding, rule
from dagcheck.rules.analysis.paths import Paths, as_world, paths_of, paths_to_explore
from dagcheck.rules.analysis.trigger_rules import STARTS_AT_ONCE, STARTS_EARLY
from dagcheck.rules.analysis.wording import join_advice, listed
from dagcheck.rules.analysis.xcom_pulls import pulls

GATHERS = regex(r"merge|combin|consolidat|aggregat|union|total|reconcil|(^|_)all($|_)")
ALTERNATIVE = regex(r"primary|secondary|mirror|backup|fallback|replica")
MORE_SPECIFIC = (
    *("join-after-branch", "join-after-skip"),
    *("task-never-runs", "trigger-rule-overridden", "child-never-chosen"),
)


@rule(
    "race",
    needs=clues.found_by(paths_to_explore)
    | clues.word("Variable")
    | clues.trigger_rule(*STARTS_EARLY, *STARTS_AT_ONCE),
    explained_by=MORE_SPECIFIC,
)
def race(file: Evidence) -> Iterator[Finding]:
    """What a task does depends on which of the tasks above it ends first.

    The same inputs then give different results from one run to the next. A race that needs a failure first is
    a note. So is `one_success` below tasks that all run, unless its id, such as `merge`, says that it needs
    them all.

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
    graphs = file.shared(paths_to_explore)
    joins = [found for graph in graphs for found in _early_joins(graph)]
    states = [found for graph in graphs for found in _undecided_states(graph)]
    parallel = [found for graph in graphs for found in _parallel_joins(graph)]
    first: dict[object, Finding] = {}
    for found in (*joins, *_early_readers(file), *_variables(file), *states, *parallel):
        first.setdefault((found.dag_id, found.task_id), found)
    yield from first.values()


def _undecided_states(graph: Paths) -> Iterator[Finding]:
    from dagcheck.engine.races import what_decides  # It imports the whole scheduler.

    for found, witness in graph.exploration.races():
        needs_a_failure = any("fail" in stub.attempts for stub in witness.values())
        ends = " or ".join(found.states)
        message = f"task {found.task_id!r} ends as {ends}, depending on {what_decides(found)}"
        hint = "choose a trigger rule that waits for every upstream task, such as none_failed"
        severity = Severity.NOTE if needs_a_failure else Severity.WARNING
        dag, task = graph.dag, graph.dag.tasks[found.task_id]
        yield finding(
            dag, task, message, hint, at="trigger_rule", severity=severity, witness=as_world(witness)
        )


def _early_readers(file: Evidence) -> Iterator[Finding]:
    for pull in file.shared(pulls):
        dag, task, sources = pull.dag, pull.task, pull.sources
        if task.trigger_rule not in STARTS_EARLY | STARTS_AT_ONCE:
            continue
        graph = paths_of(file, dag)
        if source := next((name for name in sources or () if _may_overtake(graph, task, name)), None):
            message = (
                f"task {task.task_id!r} reads an XCom of {source!r}, but its trigger rule "
                f"{task.trigger_rule!r} can start it before {source!r} has ended"
            )
            hint = "choose a trigger rule that waits for every upstream task, such as all_success"
            yield finding(dag, task, message, hint, at="trigger_rule")


def _may_overtake(graph: Paths, task: Task, source: str) -> bool:
    if source not in graph.above(task.task_id):
        return False
    rivals = (name for name in task.upstream if name != source and not graph.leads_to(source, name))
    return task.trigger_rule in STARTS_AT_ONCE or any(graph.can_both_succeed(source, name) for name in rivals)


def _early_joins(graph: Paths) -> Iterator[Finding]:
    """The joins that can start before a branch's chosen path has ended.

    `one_success` is a fair join for a branch's paths, until it gets a parent that runs beside them.
    """
    for join in graph.unusual:
        if join.trigger_rule == "one_success" and (pair := _parents_side_by_side(graph, join)):
            early, late = pair
            message = (
                f"task {join.task_id!r} has the trigger rule 'one_success', so it starts as soon as "
                f"{early!r} succeeds, without waiting for {late!r}"
            )
            yield finding(graph.dag, join, message, join_advice(graph.dag), at="trigger_rule")


def _parallel_joins(graph: Paths) -> Iterator[Finding]:
    """The tasks with `one_success` whose parents all run.

    With no branch above, `one_success` may still be meant for alternatives, unless the task gathers.
    """
    for join in graph.unusual:
        if join.trigger_rule != "one_success" or len(join.upstream) < 2 or join.role is not Role.PLAIN:
            continue
        above = [graph.dag.tasks[name] for name in graph.above(join.task_id)]
        is_plain = all(each.role in (Role.PLAIN, Role.EMPTY) and each not in graph.unusual for each in above)
        if is_plain and graph.self_skipping.isdisjoint(graph.above(join.task_id)):
            message = (
                f"task {join.task_id!r} has the trigger rule 'one_success', so it starts as soon as one of "
                f"{listed(join.upstream)} succeeds, without waiting for the others"
            )
            gathers = GATHERS.search(join.task_id) and not any(map(ALTERNATIVE.search, join.upstream))
            hint = "use all_success to wait for them all, or all_done to go on after a failure"
            severity = Severity.WARNING if gathers else Severity.NOTE
            yield finding(graph.dag, join, message, hint, at="trigger_rule", severity=severity)


def _parents_side_by_side(graph: Paths, join: Task) -> tuple[str, str] | None:
    """Two parents of a join, from outside a branch and from below it, that can succeed in the same run."""
    branches = [
        name for name in sorted(graph.above(join.task_id)) if graph.dag.tasks[name].role is Role.BRANCH
    ]
    for branch in branches:
        chosen = [parent for parent in join.upstream if graph.leads_to(branch, parent)]
        others = [parent for parent in join.upstream if parent not in chosen]
        for other, parent in product(others, chosen):
            if graph.can_both_succeed(other, parent):
                return other, parent
    return None


def _variables(file: Evidence) -> Iterator[Finding]:
    """The reads of a variable that a task beside the reader sets."""
    if not file.uses("Variable"):
        return
    writers = {
        (dag.dag_id, effect.details["key"]): task.task_id
        for dag, task, result in file.ran
        for effect in result.effects
        if effect.kind == "variable"
    }
    for dag, task, result in file.ran:
        graph, reader = paths_of(file, dag), task.task_id
        reads = [seen for seen in result.observations if seen.kind == Observed.VARIABLE]
        for seen in reads:
            writer = writers.get((dag.dag_id, seen.subject), reader)
            if writer != reader and not graph.leads_to(writer, reader) and not graph.leads_to(reader, writer):
                message = f"task {reader!r} reads the variable {seen.subject!r}, while {writer!r} sets it"
                yield finding(dag, task, message, f"put {writer!r} before {reader!r}", at=seen.location)
