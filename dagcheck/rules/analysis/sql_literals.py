"""The mistakes in SQL that a few neighbouring words show, whatever is filled in around them.

So they are found in every string that starts like a statement, with no need to know where it is sent.
"""

import ast
import re
from collections.abc import Iterator
from functools import cache
from itertools import product

from dagcheck.model.regex import regex
from dagcheck.rules.analysis.defects import Defect
from dagcheck.rules.analysis.idioms import text_with_fields
from dagcheck.rules.analysis.modules import Modules
from dagcheck.rules.evidence import Evidence
from dagcheck.source.module import Source

STARTS = (
    *("select", "insert into", "create ", "drop ", "update ", "delete from", "alter table", "with "),
    *("begin;", "merge into", "set ", "truncate ", "-- "),
)
STATEMENT = regex("[^;]+")
TAKE_A_TRAILING_COMMA = ("bigquery", "clickhouse", "databricks", "duckdb", "snowflake", "spark")
TYPE = (
    r"(?:(?:big|small|tiny)?int(?:eger)?|n?varchar2?|n?char|text|string|float\d*|real|numeric|number|decimal"
    r"|bool(?:ean)?|date(?:time)?|timestamp(?:tz)?|jsonb?|uuid)\b"
)
# These words may stand where a name does, in the patterns below.
KEYWORDS = (
    r"(?:as|begin|call|collate|comment|default|exec|execute|format|references|return|select|table|update)"
)
QUOTES_DIFFER = r"[\\#$\[]|//|\{%"  # With these, the database or a template decides what is a quote.
# Each has the statement's start, the words at fault as `at`, the problem, and the databases that take it.
MISTAKES = (
    (r"(?:create|drop|alter)\b.*?\bif\s+(?:not\s+)?(?P<at>exist)\s", "says EXIST for EXISTS", ()),
    (
        rf"create\b[^(]*\btable\b[^(]*\((?:(?!\bselect\b).)*?\w[ \t]+(?P<at>{TYPE})(?:\s*\([\d\s,]+\))?"
        rf"(?:\s+(?:not\s+null|null|primary\s+key))?[ \t]*\n\s*(?!{KEYWORDS}\b)\w+[ \t]+{TYPE}",
        "lacks a comma between two columns",
        (),
    ),
    (
        rf"create\b[^(]*\btable\b[^(]*\(.*?\w[ \t]+(?P<at>{TYPE})(?:\s*\([\d\s,]+\))?(?:\s+(?:not\s+)?null)?"
        r"\s+(?:constraint\s+\w+\s+)?(?:primary|foreign)\s+key\s*\(",
        "lacks a comma before a key of the table",
        ("clickhouse",),
    ),
    (
        rf".*?\bas[ \t]+(?!{KEYWORDS}\b)(?P<at>\w+)[ \t]*\n\s*\w+\.\w+",
        "lacks a comma after the name of a column",
        (),
    ),
    (r".*?\bfrom\s+[\w.]+(?<!_)(?P<at>where)\s+[\w.]+\s*[=<>]", "lacks a space before WHERE", ()),
    (r"insert\b.*?\bvalues\s*\(.*?(?P<at>,)\s*\)", "has a comma after its last value", TAKE_A_TRAILING_COMMA),
    (
        r"create\b[^(]*\btable\b[^(]*\(.*?(?P<at>,)\s*\)",
        "has a comma after its last column",
        (*TAKE_A_TRAILING_COMMA, "mssql", "odbc"),
    ),
    (
        r"(?:select|update|insert|with)\b.*?(?P<at>,)\s*(?:from|where)\s",
        "has a comma too many",
        TAKE_A_TRAILING_COMMA,
    ),
)


def with_sql(file: Evidence) -> list[Source]:
    """The modules that have such a string."""
    return [source for source in file.shared(Modules).sources if source.shared(_statements)]


def sql_defects(file: Evidence) -> Iterator[tuple[Source, Defect]]:
    for source in file.shared(with_sql):
        for defect, taken_by in source.search(_mistakes):
            if not (taken_by and _names_any(file, taken_by)):
                yield source, defect


def _names_any(file: Evidence, databases: tuple[str, ...]) -> bool:
    words = " ".join(word for source in file.shared(Modules).sources for word in source.words).lower()
    return any(name in words for name in databases)


def is_sql(text: str) -> bool:
    """A sentence may start with "Select" or "Update" too, but SQL's first word has one letter case."""
    return text.lstrip()[:12].lower().startswith(STARTS) and not text.split()[0].istitle()


def _statements(source: Source) -> set[str]:
    return set(filter(is_sql, source.strings))


@cache
def _patterns() -> list[tuple[re.Pattern[str], str, tuple[str, ...]]]:
    return [
        (re.compile(rf"\s*{start}", re.I | re.S), problem, taken_by) for start, problem, taken_by in MISTAKES
    ]


def _mistakes(source: Source) -> Iterator[tuple[Defect, tuple[str, ...]]]:
    from dagcheck.fakes.sql.dialects import MYSQL  # Most files have no SQL.
    from dagcheck.fakes.sql.lexer import code_of

    for node, text in _texts(source):
        if type(source.parent(node)) is ast.Expr:  # a docstring
            continue
        code = code_of(text, MYSQL)  # It has the most kinds of comment.
        statements = [each.span() for each in STATEMENT.finditer(code)]
        for (pattern, problem, taken_by), span in product(_patterns(), statements):
            if found := pattern.match(code, *span):
                line = text[: found.end("at")].rpartition("\n")[2].strip()[-40:]
                yield Defect(node, f"has SQL that {problem}, at `{line}`"), taken_by
                break
        else:
            if "'" in code and _lacks_a_quote(source, node, text, code):
                yield Defect(node, "has SQL that never closes one of its ' quotes"), ()


def _lacks_a_quote(source: Source, node: ast.expr, text: str, code: str) -> bool:
    """Whether a whole statement leaves a quote open. In a part of one, the next part may close it."""
    is_a_part = type(source.parent(node)) in (ast.BinOp, ast.AugAssign)
    return code.rstrip().endswith((")", ";")) and not is_a_part and not re.search(QUOTES_DIFFER, text)


def _texts(source: Source) -> Iterator[tuple[ast.expr, str]]:
    for node in source.all(ast.JoinedStr):
        if is_sql(text := text_with_fields(node, "{}")):
            yield node, text
    statements = source.shared(_statements)
    for constant in source.all(ast.Constant):
        if constant.value in statements and type(source.parent(constant)) is not ast.JoinedStr:
            yield constant, str(constant.value)
