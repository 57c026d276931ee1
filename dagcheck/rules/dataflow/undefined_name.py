import ast
import sys
from collections.abc import Iterator

from dagcheck.model.spelling import did_you_mean
from dagcheck.rules import Evidence, Finding, clues, rule, versions
from dagcheck.rules.analysis.code import is_isolated
from dagcheck.rules.analysis.defects import Defect, crash, has_unbound_names, report, search, task_running
from dagcheck.rules.analysis.modules import Modules
from dagcheck.source.body import Body, last_name, text_of
from dagcheck.source.flakes import unbound_names
from dagcheck.source.module import Source
from dagcheck.templates.keys import KEYS

NAMESPACES = ("globals", "locals", "vars")
# Databricks and Livy define these for the scripts that they run.
GIVEN_TO_SCRIPTS = frozenset({"spark", "sc", "sqlContext", "dbutils", "display"})


@rule(
    "undefined-name",
    "error",
    needs=clues.found_by(has_unbound_names),
    explains=("task-failure", "callback-failure"),
    same_line=True,
)
def undefined_name(file: Evidence) -> Iterator[Finding]:
    """The code uses a name that is defined nowhere.

    The task fails with a `NameError` when it gets there. pyflakes reads every path, whether or not the dry
    run got that far, also in the project's modules, in the scripts that tasks run and in a file that does not
    load. Outside a task this is a warning, and in a function that nothing uses it is a note.

    Bad:
        @task
        def download(folder):
            requests.get("https://shop.test/reviews").raise_for_status()
            return f"{out_dir}/reviews.json"

        download("downloads")

    Good:
        @task
        def download(folder):
            requests.get("https://shop.test/reviews").raise_for_status()
            return f"{folder}/reviews.json"

        download("downloads")
    """
    if file.uses("builtins", "__builtins__"):  # one module may add names for all the others
        return iter(())
    return report(file, (each for each in search(file, _undefined) if not _is_excepted(file, *each)))


def _is_excepted(file: Evidence, source: Source, defect: Defect) -> bool:
    """Whether an undefined name is left unreported here.

    Airflow 1.10 may run on Python 2, and `isolated-function` reports the names that a virtualenv lacks.
    """
    if last_name(defect.node) in GIVEN_TO_SCRIPTS and source in file.shared(Modules).scripts:
        return True
    use = task_running(file, source, defect.node)
    runs_elsewhere = bool(use and use.task and is_isolated(use.task))
    return runs_elsewhere or last_name(defect.node) in versions.PYTHON_2_NAMES[file.airflow]


def _undefined(source: Source) -> Iterator[Defect]:
    for name in source.search(unbound_names):
        if not source.bindings(name) and not _may_be_set_by_name(source, name.id):
            problem = f"uses the name {name.id!r}, which is not defined"
            yield crash(name, NameError, problem, _advice(source, name))


def _may_be_set_by_name(source: Source, name: str) -> bool:
    """Whether `exec`, or a write to `globals()`, may define the name."""
    if source.uses("exec") or (source.uses(*NAMESPACES, "setattr") and name in source.strings):
        return True
    for call in source.all(ast.Call):
        if last_name(call.func) in NAMESPACES and not call.args:
            match source.parent(call):
                case ast.Attribute(_, "update"):
                    return True
                case ast.Subscript(_, ast.JoinedStr([start, *_]) | ast.BinOp(start), ast.Store()):
                    if name.startswith(text_of(start) or ""):
                        return True
    return False


def _advice(source: Source, name: ast.Name) -> str:
    if name.id in sys.stdlib_module_names:
        return f"add `import {name.id}`"
    function = source.function_around(name)
    if function and (name.id in KEYS or name.id in ("context", "kwargs")):
        return f"make it a parameter of {Body.of(source, function).name}()"
    parameters = Body.of(source, function).parameters if function else ()
    return did_you_mean(name.id, parameters) or "import or define it"
