"""The fixes that have nothing to do with versions: misspellings, a join's trigger rule, catchup."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection
from difflib import SequenceMatcher

from dagcheck.fixes.document import Document
from dagcheck.fixes.editor import CannotEdit, Editor
from dagcheck.fixes.outdated.arguments import classes_of
from dagcheck.fixes.outdated.codebase import Codebase
from dagcheck.fixes.outdated.successors import unpinned
from dagcheck.fixes.outdated.templates import names_in_markup
from dagcheck.model.dag import CALLABLE, Dag, Task
from dagcheck.model.finding import Finding
from dagcheck.model.fix import Edit, Fix
from dagcheck.rules import versions
from dagcheck.rules.analysis.jinja import required_names
from dagcheck.rules.analysis.places import is_decorated
from dagcheck.rules.analysis.templates import templates
from dagcheck.rules.evidence import Evidence
from dagcheck.source.body import argument
from dagcheck.source.module import Source
from dagcheck.source.syntax import statements_at
from dagcheck.templates.keys import KEYS, context_keys
from dagcheck.templates.versions import MACROS

CLOSE = 0.75  # A name that is this similar to another counts as a misspelling of it.
CLEAR_LEAD = 0.08  # The best candidate must beat the next by this much.


def fix_for(file: Evidence, finding: Finding) -> Fix | None:
    try:
        return FIXERS[finding.rule](file, finding) if finding.rule in FIXERS else None
    except CannotEdit:
        return None


def _only_candidate(name: str, choices: Collection[str]) -> str | None:
    ranked = sorted(((SequenceMatcher(None, name, each).ratio(), each) for each in choices), reverse=True)
    (best, meant), (second, _), *_ = [*ranked, (0.0, ""), (0.0, "")]
    return meant if 1 > best >= CLOSE and best - second >= CLEAR_LEAD else None


def _owners(file: Evidence, finding: Finding) -> tuple[Dag, Task | None]:
    dag = next((each for each in file.dags if each.dag_id == finding.dag_id), None)
    if dag is None:
        raise CannotEdit
    return dag, dag.tasks.get(finding.task_id or "")


def _misspelt_in_template(file: Evidence, finding: Finding) -> Fix | None:
    dag, task = _owners(file, finding)
    texts = [each.text for each in file.shared(templates) if each.task is task]
    known = context_keys(file.airflow).union(dag.arguments.get("user_defined_macros") or ())
    undefined = {name for text in texts for name in required_names(text)[0]} - known - KEYS.keys()
    members = {"macros": MACROS[file.airflow], "params": task.params if task else []}
    source = file.source(finding.location.file)
    document, span = Document(source.file, source.content), None
    if source.file.endswith(".py"):
        statements = statements_at(source.tree, finding.location.line)
        span = Editor(source).span(statements[-1]) if statements else (0, 0)
    edits: list[Edit] = []
    for start, path in names_in_markup(document, span):
        name, _, member = path.partition(".")
        if name in undefined and (meant := _only_candidate(name, known)):
            edits.append(document.edit(start, start + len(name), meant))
        elif member and (meant := _only_candidate(member, members.get(name, ()))):
            edits.append(document.edit(start + len(name) + 1, start + len(path), meant))
    edits = [each for each in edits if each.start.line == finding.location.line] or edits
    names = ", ".join(dict.fromkeys(each.text for each in edits))
    return Fix(f"Write {names}", tuple(edits)) if edits else None


def _misspelt_argument(file: Evidence, finding: Finding) -> Fix | None:
    source, failure = file.source(finding.location.file), file.loaded.failure
    if not (failure and (name := failure.subject)):
        return None
    for keyword in source.all(ast.keyword):
        call = source.parent(keyword)
        if keyword.arg != name or keyword.lineno != finding.location.line or not isinstance(call, ast.Call):
            continue
        callee = Codebase(file.setup.pythonpath, file.source).callee(source, call)
        if callee and (classes := classes_of(unpinned(file.airflow), callee.path)):
            was_known = any(name in earlier.parameters for earlier in classes[1])
            meant = _only_candidate(name, {*classes[0].parameters, *callee.own})
            if meant and not was_known and not argument(call, meant):
                return Fix(f"Write {meant}=", (Editor(source).rename(keyword, meant),))
    return None


def _join_rule(file: Evidence, finding: Finding) -> Fix | None:
    """Fix a join's trigger rule, unless the same call makes another task, whose rule would change too."""
    _, task = _owners(file, finding)
    if task is None:
        return None

    def made_at(each: Task) -> object:
        return each.functions.get(CALLABLE) if is_decorated(each) else each.location

    if sum(made_at(other) == made_at(task) for _, other in file.tasks) > 1:
        return None
    is_own_file = task.location.file == file.loaded.file
    rule, source = versions.JOIN_RULE[file.airflow], file.source(task.location.file)
    maker = _decorator_of(file, task) if is_decorated(task) else _call_that_names(source, task)
    if maker is None or not is_own_file:
        return None
    editor = Editor(source)
    edits = _with_argument(editor, maker, "trigger_rule", editor.quoted(rule, maker))
    return Fix(f"Set trigger_rule to {rule}", edits, is_safe=False)


def _decorator_of(file: Evidence, task: Task) -> ast.expr | None:
    places = [
        each.location for each in task.functions.get(CALLABLE, ()) if each.location.file == task.location.file
    ]
    source = file.source(task.location.file)
    decorators = getattr(source.function_at(places[0].line), "decorator_list", ()) if places else ()
    return next((each for each in decorators if "task" in source.dotted(each).split(".")), None)


def _call_that_names(source: Source, task: Task) -> ast.Call | None:
    calls = [call for call in source.calls_at(task.location.line) if argument(call, "task_id")]
    ids = {call: getattr(argument(call, "task_id"), "value", None) for call in calls}
    named = [call for call in calls if f".{task.task_id}".endswith(f".{ids[call]}")]
    return next(iter(named or calls), None) if len(named or calls) == 1 else None


def _no_catchup(file: Evidence, finding: Finding) -> Fix | None:
    dag, _ = _owners(file, finding)
    source = file.source(dag.location.file)
    calls = [
        call for call in source.calls_at(dag.location.line) if source.dotted(call).lower().endswith(".dag")
    ]
    if len(calls) != 1 or source.file != file.loaded.file:
        return None
    edits = _with_argument(Editor(source), calls[0], "catchup", "False")
    return Fix("Set catchup to False", edits, is_safe=False)


def _with_argument(editor: Editor, maker: ast.expr, name: str, value: str) -> tuple[Edit, ...]:
    if not isinstance(maker, ast.Call):
        return (editor.insert(editor.span(maker)[1], f"({name}={value})"),)
    if given := argument(maker, name):
        return (editor.replace(given, value),)
    if not all(keyword.arg for keyword in maker.keywords):
        raise CannotEdit  # The `**` may hold it.
    return tuple(editor.add_argument(maker, f"{name}={value}"))


FIXERS: dict[str, Callable[[Evidence, Finding], Fix | None]] = {
    "template-undefined": _misspelt_in_template,
    "unknown-argument": _misspelt_argument,
    "join-after-branch": _join_rule,
    "join-after-skip": _join_rule,
    "implicit-catchup": _no_catchup,
}
