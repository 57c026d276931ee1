"""The keys of `default_args` that reach no task."""

import ast
from functools import cache

from dagcheck.model.dag import Dag
from dagcheck.model.location import Location
from dagcheck.model.versions import AirflowVersion
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.places import default_arg, default_arg_place, entries
from dagcheck.rules.analysis.signatures import dag_arguments, operator_arguments
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import text_of

RENAMED = (("schedule", "schedule_interval"), ("max_active_tasks", "concurrency"))  # the newer name first


def unused_defaults(file: Evidence) -> list[tuple[Dag, str]]:
    found = []
    for dag in file.dags:
        defaults = dag.arguments.get("default_args")
        keys = defaults.keys() - operator_arguments(file.airflow) if isinstance(defaults, dict) else set()
        if keys:
            keys -= {name for task in dag.tasks.values() for name in task.arguments}
            keys -= {name for use in file.shared(Code).uses if use.dag is dag for name in use.body.parameters}
            found += [(dag, key) for key in sorted(keys) if not _is_read(file, key)]
    return found


@cache
def dag_only_arguments(airflow: AirflowVersion) -> dict[str, str]:
    """The arguments that only a DAG takes: each name in any version, mapped to the name in this one."""
    accepted = dag_arguments(airflow)
    names = {name: name for name in accepted - operator_arguments(airflow)}
    return names | {name: next(n for n in pair if n in accepted) for pair in RENAMED for name in pair}


def _is_read(file: Evidence, key: str) -> bool:
    """Whether the team's own code reads this key, as some keep their settings in `default_args`."""
    for source in file.sources(key):
        for node in (*source.all(ast.Subscript), *source.all(ast.Call)):
            match node:
                case ast.Subscript(_, asked, ast.Load()) if text_of(asked) == key:
                    return True
                case ast.Call(ast.Attribute(_, "get" | "pop"), [asked, *_]) if text_of(asked) == key:
                    return True
    return False


def key_place(file: Evidence, dag: Dag, key: str) -> Location:
    """The line on which a key of `default_args` is written.

    The dict may lie in a module that many DAG files share. They then have one finding between them.
    """
    if not default_arg(dag, key):
        for source in file.sources(key):
            names = (name for name in source.all(ast.Name) if name.id.lower().endswith("args"))
            if found := [entry for name in names for entry in entries(source, name, key)]:
                return found[0].location
    return default_arg_place(dag, key)
