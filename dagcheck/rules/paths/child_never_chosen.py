from collections.abc import Iterator

from dagcheck.model.dag import Role
from dagcheck.model.world import TaskStub
from dagcheck.rules import Evidence, Finding, Severity, Task, clues, finding, rule
from dagcheck.rules.analysis.branches import branches, targets
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.paths import as_world, paths_of
from dagcheck.rules.analysis.wording import listed


@rule("child-never-chosen", needs=clues.role(Role.BRANCH))
def child_never_chosen(file: Evidence) -> Iterator[Finding]:
    """A branch has a child that none of its choices leads to.

    A branch skips every child that it does not choose, whatever that child's trigger rule, so this task never
    runs.

    Bad:
        @task.branch
        def choose(logical_date=None):
            return "full_load" if logical_date.day == 1 else "delta_load"

        audit = EmptyOperator(task_id="audit", trigger_rule="none_failed")
        choose() >> [EmptyOperator(task_id="full_load"), EmptyOperator(task_id="delta_load"), audit]

    Good:
        @task.branch
        def choose(logical_date=None):
            return "full_load" if logical_date.day == 1 else "delta_load"

        audit = EmptyOperator(task_id="audit", trigger_rule="none_failed")
        choose() >> [EmptyOperator(task_id="full_load"), EmptyOperator(task_id="delta_load")] >> audit

    False alarms: a branch that is switched by editing its code. One that only returns a constant gets a note.
    """
    for branch in file.shared(branches):
        dag, task = branch.dag, branch.task
        if not (dag.certain and branch.is_sound):
            continue
        routes = [[each for name in choice.names for each in targets(dag, name)] for choice in branch.choices]
        chosen = dict.fromkeys(each for route in routes for each in route)
        if not chosen.keys() <= set(task.downstream):  # `branch-target` reports this.
            continue
        unchosen = [dag.tasks[name] for name in task.downstream if name not in chosen]
        for child in unchosen:
            graph = paths_of(file, dag)
            if not child.is_teardown and not any(graph.leads_to(each, child.task_id) for each in chosen):
                choices = f"only ever chooses {listed(chosen, 'or')}" if chosen else "never chooses a task"
                message = f"task {child.task_id!r} never runs: its branch {task.task_id!r} {choices}"
                hint = "have the branch return its id, or move it below the tasks that are chosen"
                witness = as_world({task.task_id: TaskStub(follow=routes[0])})
                severity = (
                    Severity.NOTE if len(routes) == 1 and _is_a_switch(file, task) else Severity.WARNING
                )
                yield finding(dag, child, message, hint, severity=severity, witness=witness)


def _is_a_switch(file: Evidence, task: Task) -> bool:
    body = file.shared(Code).work_of(task)
    return body is not None and not body.reads
