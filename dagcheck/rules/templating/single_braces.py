import ast
import re
from collections.abc import Iterator

from dagcheck.model.regex import regex
from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.rules.analysis.places import written
from dagcheck.rules.analysis.templates import CONTEXT_NAME, EXPRESSION, VERBATIM, Template, templates
from dagcheck.source.body import text_of
from dagcheck.source.module import bound_name
from dagcheck.source.syntax import walk

# `${ds}` belongs to the shell. `{task}` and its like count only if something is read from them.
SINGLE = regex(rf"(?<![$%@{{\\])\{{\s*(?P<name>{CONTEXT_NAME})(?P<rest>\s*[.|\[+-][^{{}}]*|\s*)\}}")
EVERYDAY_WORDS = frozenset(
    {"conf", "conn", "dag", "task", "var", "params", "tables", "end_date", "inlets", "outlets"}
)
PYTHON_NAME = regex(r"(?<![$%@{\\])\{ ?([A-Za-z_]\w+) ?\}(?!'::)")
# `{name}` is how jq picks a field, how awk opens a block, and what xargs and sed may replace.
PROGRAMS = regex(r"\bjq [^;\n]*?\{\w[^;\n]*|\bawk\b[^'\n|;]*'[^']*'")
REPLACED = regex(r"""(?:-I\s*['"]?|\bs[/|#])\{(\w+)\}""")
SENT_AS_THEY_ARE = frozenset({"bash_command", "sql", "command", "subject", "html_content"})


@rule("single-braces", needs=clues.template("{"), explains=("task-failure",))
def single_braces(file: Evidence) -> Iterator[Finding]:
    """A field has a name in single braces, which nothing fills in.

    An f-string or `format()` turns `{{ ds }}` into `{ ds }`, and a string without the `f` keeps `{table}`.
    Either way the task gets the braces as they are.

    Bad:
        table = "orders"
        BashOperator(task_id="export", bash_command=f"export {table} {{ ds }}")

    Good:
        table = "orders"
        BashOperator(task_id="export", bash_command=f"export {table} {{{{ ds }}}}")

    False alarms: text that the task itself passes to `format()`.
    """
    for template in file.shared(templates):
        text = template.text
        if text.count("{") == 2 * text.count("{{") or _formats_it_later(file, template):
            continue
        plain = PROGRAMS.sub("", EXPRESSION.sub("", VERBATIM.sub("", text)))
        found = (
            each
            for each in SINGLE.finditer(plain)
            if each["rest"].strip() or each["name"] not in EVERYDAY_WORDS
        )
        if single := next(found, None):
            yield _context_value(template, single)
        elif (
            template.field in SENT_AS_THEY_ARE and not template.file and (names := PYTHON_NAME.findall(plain))
        ):
            yield from _missing_prefix(template, names)


def _formats_it_later(file: Evidence, template: Template) -> bool:
    task = template.task
    return bool(task.functions) and template.field not in SENT_AS_THEY_ARE and file.uses("format")


def _context_value(template: Template, single: re.Match[str]) -> Finding:
    inner = single[0][1:-1].strip()
    found = written(template.dag, template.task, template.field)
    parts = walk(found.value) if found else []
    is_formatted = any(
        isinstance(part, ast.JoinedStr) or getattr(part, "attr", "") == "format" for part in parts
    )
    cause = ": an f-string or format() has halved its double braces" if is_formatted else ""
    message = f"{template.subject} has {single[0]} in single braces, which Jinja does not render{cause}"
    braces = 4 if is_formatted else 2
    hint = f"write {'{' * braces} {inner} {'}' * braces}"
    return template.finding(message, hint, at=single[0])


def _missing_prefix(template: Template, names: list[str]) -> Iterator[Finding]:
    found = written(template.dag, template.task, template.field)
    if not found or "python" in template.text or ".format(" in template.text:
        return
    source, value = found
    literals = [
        part for part in walk(source.resolved(value)) if not isinstance(source.parent(part), ast.JoinedStr)
    ]
    if any(getattr(part, "attr", "") == "format" for part in literals):
        return
    variables = {bound_name(node) for node in (*source.all(ast.Name), *source.all(ast.arg))}
    variables.difference_update(REPLACED.findall(template.text))
    for name in names:
        if name in variables and any(name in PYTHON_NAME.findall(text_of(part) or "") for part in literals):
            message = (
                f"{template.subject} has {{{name}}}, but it is not an f-string, so {name!r} is not filled in"
            )
            yield template.finding(message, "put an f before the quote", at=name)
            return
