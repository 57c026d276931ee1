from collections.abc import Iterator

from dagcheck.rules import Evidence, Finding, finding, rule
from dagcheck.rules.analysis.paths import certain_paths


@rule("unexplored-paths", "note", runs_last=True)
def unexplored_paths(file: Evidence) -> Iterator[Finding]:
    """The search over a DAG's paths was cut short.

    Independent branches cost little, however many there are. Very many that all bear on the same tasks can
    exhaust the search's budget, and the other rules of this group may then miss something.
    """
    for paths in certain_paths(file):
        if paths.was_cut_short:
            yield finding(paths.dag, None, f"DAG {paths.dag.dag_id!r} has too many paths to explore them all")
