from collections.abc import Iterator

from dagcheck.rules import Dag, Finding, finding, rule
from dagcheck.rules.analysis.wording import listed


@rule("require-tags")
def require_tags(dag: Dag, *, allowed: tuple[str, ...] = ()) -> Iterator[Finding]:
    """Every DAG has at least one tag.

    The option `allowed` lists the tags that are accepted.

    Bad:
        with DAG("export", start_date=START, schedule=None):
            EmptyOperator(task_id="start")

    Good:
        with DAG("export", start_date=START, schedule=None, tags=["finance"]):
            EmptyOperator(task_id="start")
    """
    tags = dag.arguments.get("tags") or []
    hint = f"choose among {listed(allowed, 'or')}" if allowed else "pass tags=[...]"
    if not tags:
        yield finding(dag, None, f"DAG {dag.dag_id!r} has no tags", hint)
    elif allowed and (others := [tag for tag in tags if tag not in allowed]):
        message = f"DAG {dag.dag_id!r} has the tag {listed(others)}, which is not allowed"
        yield finding(dag, None, message, hint, at="tags")
