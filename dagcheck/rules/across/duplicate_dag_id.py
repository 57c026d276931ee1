from collections.abc import Iterator

from dagcheck.model.environments import environments_in
from dagcheck.model.finding import Severity
from dagcheck.model.observation import Observed
from dagcheck.rules import Finding, finding, rule
from dagcheck.rules.analysis.project import ProjectEvidence
from dagcheck.rules.analysis.values import is_fixed


@rule("duplicate-dag-id", "error")
def duplicate_dag_id(project: ProjectEvidence) -> Iterator[Finding]:
    """Two DAGs have the same id.

    The scheduler parses each file on its own, so the two overwrite each other in turn, without an error. A
    file that imports another DAG file registers that file's DAG a second time. That is only a warning, since
    both copies are the same. So are two DAGs in folders such as `dev` and `prod`, which are mostly deployed
    apart.

    Bad:
        # dags/east.py
        with DAG("sales_east", start_date=START, schedule=None):
            EmptyOperator(task_id="load_east")

        # dags/west.py
        with DAG("sales_east", start_date=START, schedule=None):
            EmptyOperator(task_id="load_west")

    Good:
        # dags/west.py
        with DAG("sales_west", start_date=START, schedule=None):
            EmptyOperator(task_id="load_west")

    False alarms: other folders that are deployed apart, but checked as one. Check each on its own.
    """
    for (_, dag_id), dags in project.by_id.items():
        if len(dags) == 1 or not is_fixed(dag_id):
            continue
        dags = sorted(dags, key=lambda dag: (dag.location.file != dag.file, dag.file))
        places = [environments_in(project.relative(dag.file)) for dag in dags]
        for position, dag in enumerate(dags[1:], start=1):
            first_here = places.index(places[position])
            is_apart = first_here == position
            first = dags[0 if is_apart else first_here]
            message = f"the DAG id {dag.dag_id!r} is also used in {project.relative(first.file)}"
            if dag.location == first.location:
                files = " and ".join(project.relative(each.file) for each in (first, dag))
                message = f"the DAG id {dag.dag_id!r} is registered twice, by {files}"
            hint = "give each DAG its own id"
            if is_apart:
                hint = f"if these folders are deployed together, {hint}"
            elif dag.location.file == first.file:
                hint = "move what the files share into a module that defines no DAG"
            is_copy = dag.location == first.location and (dag.tasks, dag.arguments) == (
                first.tasks,
                first.arguments,
            )
            severity = Severity.WARNING if is_apart or is_copy else Severity.ERROR
            yield finding(dag, None, message, hint, at="dag_id", severity=severity)
    for loaded in project.files:
        for seen in loaded.observations:
            if seen.kind == Observed.DUPLICATE_DAG_ID and seen.location and is_fixed(seen.subject):
                message = f"the DAG id {seen.subject!r} is already used in this file, on line {seen.detail}"
                yield Finding(seen.location, message, "give each DAG its own id", seen.subject)
