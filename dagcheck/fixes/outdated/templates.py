"""Templates that use a name which the context has lost, in Python's strings and in template files."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from dagcheck.fixes.document import Document
from dagcheck.fixes.editor import CannotEdit
from dagcheck.fixes.outdated.keys import EVERYDAY, advice_on, formula_for, is_safe, lost_keys
from dagcheck.fixes.outdated.report import Consequence, Outdated, fix_of
from dagcheck.fixes.outdated.target import Target
from dagcheck.fixes.outdated.xcoms import PULL_ADVICE, PULL_MESSAGE, PULL_RULE, source_of_pull
from dagcheck.model.fix import Edit
from dagcheck.model.location import Location
from dagcheck.model.regex import regex
from dagcheck.model.run import RETURN_KEY
from dagcheck.source.body import last_name
from dagcheck.source.canonical import is_docstring
from dagcheck.source.module import Source

RULE = "template-undefined"
SUFFIXES = (
    ".sql",
    ".hql",
    ".sh",
    ".bash",
    ".json",
    ".yaml",
    ".yml",
    ".html",
    ".txt",
    ".j2",
    ".jinja",
    ".tpl",
)
PROSE = frozenset({"doc", "doc_md", "doc_rst", "description"})
# An expression may go on in the next string, so the end of the text closes it too.
VERBATIM = r"\{%-?\s*raw\b.*?\bendraw\b|\{#.*?#\}"
CODE = r"(?P<code>.*?)(?:\}\}|%\}|\Z)"
IN_TEXT = regex(VERBATIM + r"|\{(?:\{+|%)" + CODE, re.S)
IN_F_STRING = regex(r"\{\{(?:\{\{+|%)" + CODE, re.S)
TOKEN = regex(
    r"""\\?(?P<quote>['"])[^'"\n]*\\?(?P=quote)|(?<![\w.])(?P<path>[A-Za-z_]\w*(?:\.\w+)?)(?!\w|\s*=[^=])"""
)
OWN_NAMES = regex(r"\b(?:(?:set|with|for|as)\s+|macro\s+\w+\()(\w+(?:\s*,\s*\w+)*)")
PULL = regex(r"""\bxcom_pull\(\s*(?:key\s*=\s*(?P<quote>\\?['"])(?P<key>[^'"\\]+)(?P=quote)\s*)?\)""")
INCLUDE = regex(r"""\{%-?\s*(?:include|import|from|extends)\s+['"]([^'"]+)""")
DATED_OBJECTS = {"dag_run.execution_date": "dag_run.logical_date"} | dict.fromkeys(
    ("ti.execution_date", "task_instance.execution_date"), "logical_date"
)


def outdated_templates(target: Target, source: Source) -> Iterator[Outdated]:
    """Find the outdated templates in the strings of a Python file."""
    editor = target.code.editor(source)
    holders = (node for node in source.all(ast.Constant) if isinstance(node.value, str) and "{" in node.value)
    literals = dict.fromkeys(
        _literal_around(source, node) for node in holders if _may_be_outdated(target, node)
    )
    for literal in literals:
        parent = source.parent(literal)
        if not is_docstring(parent) and getattr(parent, "arg", None) not in PROSE:
            with suppress(CannotEdit):
                pattern = IN_F_STRING if _is_formatted(source, literal) else IN_TEXT
                yield from _in_markup(target, editor.document, pattern, *editor.span(literal))


def outdated_template_file(target: Target, document: Document) -> Iterator[Outdated]:
    return _in_markup(target, document, IN_TEXT, 0, len(document.text))


def names_in_markup(document: Document, span: tuple[int, int] | None) -> Iterator[tuple[int, str]]:
    """Each name that Jinja would look up in a part of a file, with its first attribute and its offset."""
    for found in IN_TEXT.finditer(document.text, *span or ()):
        tokens = TOKEN.finditer(document.text, *found.span("code")) if found["code"] else ()
        yield from ((token.start(), token["path"]) for token in tokens if token["path"])


def template_names(source: Source) -> set[str]:
    """The strings of a Python file that may name a template file."""
    return {text for text in source.strings if text.endswith(SUFFIXES) and "\n" not in text}


def included_names(document: Document) -> set[str]:
    return set(INCLUDE.findall(document.text))


def _may_be_outdated(target: Target, node: ast.Constant) -> bool:
    return not {"xcom_pull", *lost_keys(target)}.isdisjoint(re.findall(r"\w+", str(node.value)))


def _literal_around(source: Source, node: ast.AST) -> ast.AST:
    parent = source.parent(node)
    return parent if isinstance(parent, ast.JoinedStr) else node


def _is_formatted(source: Source, literal: ast.AST) -> bool:
    """Whether Python halves its braces before Airflow sees it."""
    parent = source.parent(literal)
    return isinstance(literal, ast.JoinedStr) or (
        isinstance(parent, ast.Attribute) and parent.attr == "format"
    )


def _in_markup(
    target: Target, document: Document, pattern: re.Pattern[str], start: int, end: int
) -> Iterator[Outdated]:
    text = document.text
    codes = [found.span("code") for found in pattern.finditer(text, start, end) if found["code"]]
    declared = (names for code in codes for names in OWN_NAMES.findall(text[slice(*code)]))
    own = {name for names in declared for name in re.findall(r"\w+", names)}
    lost = lost_keys(target) - own
    for code in codes:
        for token in TOKEN.finditer(text, *code):
            path = token["path"] or ""
            name = path.partition(".")[0]
            if path in DATED_OBJECTS and "execution_date" in lost:
                edit = partial(document.edit, *token.span(), DATED_OBJECTS[path])
                yield _report(target, document, token.start(), path, "execution_date", edit)
            elif name in lost and not _is_defined_by_project(target, name):
                is_whole = text[slice(*code)].strip("-+ \t\r\n") == name
                edit = partial(_replacement, target, document, token.start(), name, is_whole)
                yield _report(target, document, token.start(), name, name, edit)
        for pull in PULL.finditer(text, *code) if target.airflow.major >= 3 else ():
            yield _of_pull(target, document, pull)


def _is_defined_by_project(target: Target, name: str) -> bool:
    """Whether the project defines the name, as a macro or for a template that it renders itself."""
    for source in target.code.sources(name):
        for call in source.all(ast.Call):
            macros = (each.value for each in call.keywords if each.arg == "user_defined_macros")
            renders = last_name(call.func) == "render"
            mappings = [*macros, *(call.args if renders else ())]
            names = [entry.name for each in mappings for entry in target.code.entries(source, each)[0]]
            if name in names or (renders and any(each.arg == name for each in call.keywords)):
                return True
    return name in EVERYDAY and target.before is None


def _replacement(target: Target, document: Document, start: int, name: str, is_whole: bool) -> Edit:
    """Give the edit that replaces a name. Its text has no quotes, so it fits into any string."""
    formula = formula_for(target, document.file, name)
    text = formula.moved(formula.key, "macros.timedelta")
    if formula.form == "ds" and formula.shift and not formula.shift.seconds:
        text = f"macros.ds_add(ds, {formula.shift.days})"
    elif formula.form:
        text = f"{text} | {formula.form}" if is_whole else f"({text} | {formula.form})"
    return document.edit(start, start + len(name), text)


def _report(
    target: Target, document: Document, offset: int, name: str, key: str, edit: Callable[[], Edit]
) -> Outdated:
    message = f"a template uses {name!r}, which is not in Airflow {target.airflow}"
    fix, hint = fix_of(advice_on(key), lambda: [edit()], is_safe(target, key))
    location = Location(document.file, document.position(offset).line)
    return Outdated(location, Consequence.FAILS, RULE, message, hint, fix, key=key)


def _of_pull(target: Target, document: Document, pull: re.Match[str]) -> Outdated:
    def edits() -> list[Edit]:
        task_id, quote = source_of_pull(target, document.file, pull["key"] or RETURN_KEY), pull["quote"]
        if quote is None:  # Which quote the string around it allows is not known.
            raise CannotEdit(f"pass task_ids={task_id!r}")
        opening = pull.start() + len("xcom_pull(")
        return [document.edit(opening, opening, f"task_ids={quote}{task_id}{quote}, ")]

    fix, hint = fix_of(PULL_ADVICE, edits, is_safe=True)
    location = Location(document.file, document.position(pull.start()).line)
    return Outdated(location, Consequence.DIFFERS, PULL_RULE, PULL_MESSAGE, hint, fix)
