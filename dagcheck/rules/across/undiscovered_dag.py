import ast
import os
from collections.abc import Iterator

from dagcheck.model.loaded import LoadedFile
from dagcheck.model.location import Location
from dagcheck.model.observation import Observation, Observed
from dagcheck.rules import Finding, rule
from dagcheck.rules.analysis.idioms import is_for_scripts
from dagcheck.rules.analysis.project import ProjectEvidence
from dagcheck.source.body import argument, last_name, text_of
from dagcheck.source.module import Source
from dagcheck.source.syntax import FunctionNode, walk


@rule("undiscovered-dag")
def undiscovered_dag(project: ProjectEvidence) -> Iterator[Finding]:
    """A file defines a DAG that Airflow will not find.

    A `@dag` function must be called. A DAG made without `with`, or before Airflow 2.4, must be held by a
    variable at the top level. And Airflow parses only the files whose text has both "airflow" and "dag" in
    it. In each case there is no error, and no DAG.

    Bad:
        @dag(start_date=START, schedule=None)
        def digest():
            EmptyOperator(task_id="compose")

    Good:
        @dag(start_date=START, schedule=None)
        def digest():
            EmptyOperator(task_id="compose")

        digest()
    """
    suspects = [
        (loaded, seen) for loaded in project.files for seen in loaded.observations if seen.kind in CHECKS
    ]
    without_dags = [each for each in project.files if not (each.dags or each.failure or each.unknowns)]
    if not (suspects or without_dags or project.passed_over):
        return
    imported = {file for loaded in project.files for file in loaded.inputs.files if file != loaded.file}
    registered = {dag.dag_id for dag in project.dags}
    for loaded, seen in suspects:
        if seen.location and loaded.file not in imported and seen.subject not in registered:
            yield from CHECKS[seen.kind](loaded, seen, seen.location)
    for loaded in without_dags:
        is_explained = any(seen.kind in CHECKS for seen in loaded.observations)
        if loaded.file not in imported and not is_explained:
            yield from _never_made(Source.of(loaded.file))
    for file in project.passed_over:
        if file not in imported:
            yield from _unparsed(project, Source.of(file))


def _uncalled(loaded: LoadedFile, seen: Observation, location: Location) -> Iterator[Finding]:
    source = Source.of(location.file)
    may_be_called = any(_may_call(source, name) for name in source.named(seen.subject))
    if location.file == loaded.file and not may_be_called:
        message = f"the @dag function {seen.subject}() is never called on import, so it makes no DAG"
        yield Finding(location, message, f"call {seen.subject}() at the top level of the file")


def _may_call(source: Source, name: ast.Name) -> bool:
    """Whether this use calls the function on some condition, other than running as a script."""
    is_bare = isinstance(source.parent(name), ast.Expr | ast.Assign)
    return not is_bare and not any(map(is_for_scripts, source.ancestors(name)))


def _unregistered(loaded: LoadedFile, seen: Observation, location: Location) -> Iterator[Finding]:

    if not Source.of(location.file).uses("auto_register"):
        message = f"Airflow will not find DAG {seen.subject!r}, since no top-level variable (global) holds it"
        yield Finding(location, message, "assign it to a name of its own, as in globals()[dag_id] = dag")


CHECKS = {Observed.UNCALLED_DAG_FUNCTION: _uncalled, Observed.UNREGISTERED_DAG: _unregistered}


def _never_made(source: Source) -> Iterator[Finding]:
    """A DAG with a fixed id, in a function that nothing calls or in the part that runs only as a script."""
    if not source.uses("DAG") or source.uses("pytest", "unittest"):
        return
    for call in source.all(ast.Call):
        dag_id = text_of(argument(call, "dag_id", 0)) if source.dotted(call).endswith(".DAG") else None
        if dag_id and (reason := _why_never_run(source, call)):
            message = f"Airflow will not find DAG {dag_id!r}: it is made {reason}, and so never on import"
            yield Finding(source.at(call), message, "make it when the file is imported, at the top level")


def _why_never_run(source: Source, call: ast.Call) -> str | None:
    *_, statement, _module = source.ancestors(call)
    if isinstance(statement, ast.FunctionDef) and not statement.args.args:
        return f"in {statement.name}()"
    return "only when the file runs as __main__" if is_for_scripts(statement) else None


def _unparsed(project: ProjectEvidence, source: Source) -> Iterator[Finding]:
    """A top-level call of a function of the project's that builds a DAG."""
    if not source.all(ast.alias):
        return
    for call in source.all(ast.Call):
        module, _, name = source.dotted(call.func).rpartition(".")
        if not module or any(isinstance(node, FunctionNode | ast.If) for node in source.ancestors(call)):
            continue
        homes = (os.path.join(folder, *module.split(".")) + ".py" for folder in project.setup.pythonpath)
        if any(_builds_a_dag(Source.of(home), name) for home in homes):
            message = (
                f"Airflow will not find the DAG that {name}() builds: "
                f"safe mode skips {os.path.basename(source.file)}, "
                'whose text lacks the word "airflow" or "dag"'
            )
            yield Finding(source.at(call), message, "add a comment such as # Airflow DAG")
            return


def _builds_a_dag(source: Source, name: str) -> bool:
    if not source.uses("DAG", "dag"):
        return False
    functions = (node for node in source.tree.body if isinstance(node, ast.FunctionDef) and node.name == name)
    nodes = walk(*functions)
    called = {last_name(node.func) for node in nodes if isinstance(node, ast.Call)}
    decorators = (each for node in nodes for each in getattr(node, "decorator_list", ()))
    return "DAG" in called or any(last_name(getattr(each, "func", each)) == "dag" for each in decorators)
