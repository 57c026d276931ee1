import ast
import re
from collections.abc import Iterator
from datetime import date, datetime

from dagcheck.model.regex import regex
from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.rules.analysis.defects import Defect, report
from dagcheck.rules.analysis.idioms import is_a_parameter
from dagcheck.rules.analysis.sql_literals import is_sql, with_sql
from dagcheck.rules.analysis.templates import VERBATIM, templates
from dagcheck.source.body import text_of
from dagcheck.source.inference import type_of
from dagcheck.source.module import Source

DATE = r"\{\{\s*(?:ds|ts|\w+_ds|macros\.ds_add\([^{}]*\)|\w+\s*\|\s*[dt]s)\s*\}\}"
COMPARED = regex(rf"(?:[=<>]|\bBETWEEN|\bAND)\s*(?P<date>{DATE})(?![\w'\"/])", re.I)
UNQUOTED = regex(r"\}\}(?!['\"])")  # a cheap first test
BEFORE_A_VALUE = regex(r"(?:[=<>]|\bBETWEEN|\bAND)\s*$", re.I)
WITH_DASHES = ("%Y-%m-%d", "YYYY-MM-DD")
COMMENT = regex(r"--.*|/\*[\s\S]*?\*/")


@rule("unquoted-date", needs=clues.template("}}") | clues.found_by(with_sql), explains=("task-failure",))
def unquoted_date(file: Evidence) -> Iterator[Finding]:
    """SQL compares something with a date that has no quotes around it, in a template or an f-string.

    The database reads 2027-01-05 as a subtraction. The query then fails, or quietly matches nothing.

    Bad:
        SQLExecuteQueryOperator(
            task_id="clear", conn_id="shop", sql="DELETE FROM visits WHERE day = {{ ds }}"
        )

    Good:
        SQLExecuteQueryOperator(
            task_id="clear", conn_id="shop", sql="DELETE FROM visits WHERE day = '{{ ds }}'"
        )
    """
    sources = file.shared(with_sql)
    yield from report(file, [(source, each) for source in sources for each in source.search(_in_f_strings)])
    for template in file.shared(templates):
        if template.field != "sql" or not UNQUOTED.search(template.text):
            continue
        for found in COMPARED.finditer(code := COMMENT.sub("", VERBATIM.sub("", template.text))):
            if not _ends_in_quotes(code[: found.start()]):
                message = (
                    f"{template.subject} has {found['date']} without quotes, so it is read as arithmetic"
                )
                yield template.finding(message, f"write '{found['date']}'", at=found[0])
                break


def _in_f_strings(source: Source) -> Iterator[Defect]:
    for node in source.all(ast.JoinedStr):
        before = ""
        for part in node.values:
            code = COMMENT.sub("", before)
            is_bare = BEFORE_A_VALUE.search(code[-20:]) and not _ends_in_quotes(code)
            if is_bare and is_sql(before) and _is_a_date(source, part):
                field = ast.unparse(getattr(part, "value", part))
                problem = f"has SQL in which the date {{{field}}} has no quotes, so it is read as arithmetic"
                yield Defect(node, problem, "pass it as a parameter, or put it in quotes")
                break
            before += text_of(part) or "x"


def _ends_in_quotes(sql: str) -> bool:
    return bool(sql.count("'") % 2 or sql.count('"') % 2)


def _is_a_date(source: Source, part: ast.expr) -> bool:
    """Whether a field of an f-string gives text such as 2027-01-05."""
    if not isinstance(part, ast.FormattedValue) or part.conversion == ord("r") or part.format_spec:
        return False
    match source.resolved(part.value):
        case ast.Call(ast.Attribute(_, "strftime" | "format"), [ast.Constant(str(pattern))]):
            return pattern.startswith(WITH_DASHES)
        case ast.Call(ast.Attribute(_, "isoformat" | "to_date_string")):
            return True
        case ast.Subscript(ast.Name("context" | "kwargs"), ast.Constant("ds" | "ts")):
            return True
        case ast.Name("ds") as name:
            return is_a_parameter(source, name)
    return type_of(source, part.value) in (date, datetime)
