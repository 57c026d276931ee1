"""The calls of Airflow's operators that the load did not make, and what their written arguments show.

Such a call lies below a line that failed, on a side that was not taken, or in a factory for other projects.
"""

import ast
from collections.abc import Iterator

from dagcheck.engine.trigger_rules import TRIGGER_RULES
from dagcheck.model.dag import CALLABLE
from dagcheck.model.spelling import did_you_mean, nearest
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.defects import Defect, crash
from dagcheck.rules.analysis.signatures import catalog_of
from dagcheck.rules.analysis.traits import is_partly_loaded
from dagcheck.rules.analysis.wording import listed
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import alternatives_of, argument, last_name, text_of
from dagcheck.source.inference import imported_path
from dagcheck.source.module import Source
from dagcheck.templates.keys import KEYS

SIMILAR = 0.75  # A name that resembles none may belong to a release that the catalog lacks.


def unmade_tasks(file: Evidence) -> list[tuple[Source, ast.Call, str]]:
    """Give each such call with the dotted path of its class."""
    if file.dags and not is_partly_loaded(file):
        return []
    made = {task.location for _, task in file.tasks}
    calls = ((source, *each) for source in file.sources() for each in source.search(_operator_calls))
    return [(source, call, path) for source, call, path in calls if source.at(call) not in made]


def _operator_calls(source: Source) -> Iterator[tuple[ast.Call, str]]:
    for call in source.all(ast.Call):
        path = imported_path(source, call.func) or ""
        if path.startswith("airflow.") and path.endswith(("Operator", "Sensor")):
            yield call, path


def misspelt_keywords(file: Evidence) -> Iterator[tuple[Source, Defect]]:
    for source, call, path in file.shared(unmade_tasks):
        facts = catalog_of(file).find_class(path)
        accepted = facts.parameters if facts else {}
        for keyword in call.keywords:
            name = keyword.arg
            if name and name not in accepted and (near := nearest(name, accepted, SIMILAR)):
                problem = f"gives {last_name(call.func)} the argument {name!r}, which it does not take"
                yield source, crash(keyword, TypeError, problem, f"did you mean {near[0]!r}?")


def unknown_trigger_rules(file: Evidence) -> Iterator[tuple[Source, Defect]]:
    known = TRIGGER_RULES[file.airflow]
    for source, call, _ in file.shared(unmade_tasks):
        given = argument(call, "trigger_rule")
        for value in alternatives_of(given) if given else ():
            if (name := text_of(value)) and name not in known:
                problem = f"gives {last_name(call.func)} the trigger rule {name!r}, which does not exist"
                yield source, crash(value, Exception, problem, did_you_mean(name, known))


def mismatched_functions(file: Evidence) -> Iterator[tuple[Source, Defect]]:
    """`default_args` may give `op_args` too, so only a key that fits no parameter shows the mistake."""
    for source, call, _ in file.shared(unmade_tasks):
        function, given = argument(call, CALLABLE), argument(call, "op_kwargs")
        if not (function and isinstance(given, ast.Dict) and all(map(text_of, given.keys))):
            continue
        body = file.shared(Code).function_named(source, function)
        if body is None or getattr(body.node, "decorator_list", None) or argument(call, "op_args"):
            continue
        keys = {text_of(key) for key in given.keys}
        extra = sorted(filter(None, keys - body.parameters.keys()))
        offered = {*keys, *KEYS, "self", "templates_dict"}
        missing = [
            name for name, is_required in body.parameters.items() if is_required and name not in offered
        ]
        if missing and extra:
            problem = f"gives {body.name}() no {listed(missing)}, while op_kwargs has {listed(extra)}"
            yield source, crash(given, TypeError, problem, "use the parameter's own name")
