import ast
from collections.abc import Iterator
from pathlib import PurePath

from dagcheck.model.spelling import did_you_mean
from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.rules.analysis.defects import Defect, report, search
from dagcheck.rules.analysis.modules import class_of_self
from dagcheck.rules.analysis.wording import listed
from dagcheck.source.body import Body, argument, last_name, results_of, text_of
from dagcheck.source.module import Source, bound_name
from dagcheck.source.syntax import walk

# Unlike the providers' operators, these give a subclass no method to resume with.
PLAIN_BASES = ("BaseOperator", "BaseSensorOperator")


@rule("invalid-deferral", needs=clues.word("serialize", "defer"), explains=("task-failure",))
def invalid_deferral(file: Evidence) -> Iterator[Finding]:
    """The team's own trigger cannot be rebuilt from what it serialises, or its operator cannot resume.

    The triggerer imports the classpath that `serialize` returns, and calls it with the dict beside it. If
    either is wrong, or `method_name` names no method, the task fails after it has deferred.

    Bad:
        from airflow.triggers.base import BaseTrigger

        class Ready(BaseTrigger):
            def serialize(self):
                return "triggers.batch.Ready", {}

        PythonOperator(task_id="wait", python_callable=lambda: print(Ready))

    Good:
        from airflow.triggers.base import BaseTrigger

        class Ready(BaseTrigger):
            def serialize(self):
                return f"{__name__}.Ready", {}

        PythonOperator(task_id="wait", python_callable=lambda: print(Ready))

    False alarms: a module that the deployment installs under another name.
    """
    return report(file, search(file, _triggers, _resumptions))


def _triggers(source: Source) -> Iterator[Defect]:
    for owner in source.all(ast.ClassDef):
        methods = {each.name: each for each in owner.body if isinstance(each, ast.FunctionDef)}
        is_a_trigger = any(source.dotted(each).endswith("Trigger") for each in owner.bases)
        if not is_a_trigger or "serialize" not in methods:
            continue
        for result in results_of(methods["serialize"]):
            match result:
                case ast.Tuple([path, values]):
                    yield from _classpath(source, owner, path)
                    if "__init__" in methods and isinstance(values, ast.Dict):
                        yield from _arguments(owner, Body.of(source, methods["__init__"]), values)


def _classpath(source: Source, owner: ast.ClassDef, node: ast.expr) -> Iterator[Defect]:
    if not (path := text_of(node)):
        return
    *module, name = path.split(".")
    parts = list(PurePath(source.file).with_suffix("").parts)
    # A package above the file may export the class.
    is_its_module = any(parts[:end][-len(module) :] == module for end in range(len(parts) + 1))
    is_below_airflows = module[-1:] == parts[-1:] and module[0] in ("dags", "plugins")
    is_deployed_deeper = is_below_airflows or (module[-2:] == parts[-2:] and module[0] not in parts)
    if name != owner.name or not (is_its_module or is_deployed_deeper):
        problem = f"gives {owner.name} the classpath {path!r}, under which the triggerer does not find it"
        yield Defect(node, problem, f"the class is {owner.name}, in the module {parts[-1]}")


def _arguments(owner: ast.ClassDef, init: Body, values: ast.Dict) -> Iterator[Defect]:
    keys = list(map(text_of, values.keys))
    if None in keys:
        return
    required = [name for name, is_required in init.parameters.items() if is_required and name != "self"]
    if missing := [name for name in required if name not in keys]:
        yield Defect(values, f"leaves out {listed(missing)}, which {owner.name}.__init__ requires")
    elif not init.node.args.kwarg and (extra := [key for key in keys if key not in init.parameters]):
        yield Defect(values, f"returns {listed(extra)}, which {owner.name}.__init__ does not take")


def _resumptions(source: Source) -> Iterator[Defect]:
    if not source.uses("defer"):
        return
    for call in source.all(ast.Call):
        match call.func:
            case ast.Attribute(instance, "defer") if name := text_of(argument(call, "method_name")):
                owner = class_of_self(source, instance)
                if owner and all(last_name(base) in PLAIN_BASES for base in owner.bases):
                    defined = set(filter(None, map(bound_name, walk(source.tree))))
                    if name not in defined and name != "execute":
                        problem = f"defers to the method {name!r}, which {owner.name} does not have"
                        yield Defect(call, problem, did_you_mean(name, defined))
