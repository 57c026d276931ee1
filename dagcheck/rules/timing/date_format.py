import ast
import re
from collections.abc import Iterator

from dagcheck.model.regex import regex
from dagcheck.rules import Evidence, Finding, clues, rule, versions
from dagcheck.rules.analysis.code import Code
from dagcheck.rules.analysis.defects import Defect, report, search
from dagcheck.rules.analysis.idioms import is_a_column
from dagcheck.rules.analysis.templates import templates
from dagcheck.source.body import text_of
from dagcheck.source.module import Source

FORMAT_CALL = regex(r"""(?P<owner>\w*)\W*\.(?P<method>strftime|format)\(\s*['"](?P<form>[^'"]*)['"]\s*\)""")
A_MOMENT = regex(r"logical_date|execution_date|data_interval_(start|end)")
DIRECTIVE = regex(r"%[-_^#:]?\d*[EO]?.?")
KNOWN_DIRECTIVE = {
    "strftime": regex(r"%[-_^#]?\d*[EO]?[aAbBcCdDeFgGhHIjklmMnpPrRsStTuUVwWxXyYzZ%]|%f|%:z"),
    "strptime": regex(r"%[aAbBcdfGHIjmMpSuUVwWxXyYzZ%]"),
}
# By method: what is wrong in a format, what comes of it, and the format that is likely meant.
MISTAKES = {
    "strftime": [
        (r"%[Yy]\W?%M\W?%d", "has the minute, %M, in place of the month", "%Y-%m-%d"),
        (r"%Y-%d-%m", "has the day before the month", "%Y-%m-%d"),
        (r"%H:%m", "has the month, %m, in place of the minute", "%H:%M"),
        (r"%d\W%M\W%[Yy]|^%M/%d/%[Yy]", "has the minute, %M, in place of the month", "%d/%m/%Y"),
        (r"%H[-_.h]?%m(\W?%S|$)", "has the month, %m, in place of the minute", "%H%M"),
        (r"%M\W?%s", "has the seconds since 1970, %s, in place of the second", "%H:%M:%S"),
        (r"%h\W?%[Mm]", "has the month's name, %h, in place of the hour", "%H:%M"),
        (r"%m\W?%D", "has a whole date, %D, in place of the day", "%Y-%m-%d"),
        (r"^[^%]*(YYYY|yyyy)[^%]*$", "has no % directive, so it gives that very text", "%Y-%m-%d"),
    ],
    "format": [
        (r"%[Ymd]", "has % directives, which pendulum's format() does not know", "YYYY-MM-DD"),
        (r"YYYY\W?mm", "has the minute, mm, in place of the month", "YYYY-MM-DD"),
    ],
}


@rule(
    "date-format", needs=clues.word("strftime", "strptime", "format") | clues.template("strftime", "format")
)
def date_format(file: Evidence) -> Iterator[Finding]:
    """A date is formatted with the wrong letters.

    `%M` is the minute and `%m` the month. `strftime` knows only `%` directives, and from Airflow 2 on
    pendulum's `format` knows none. Python does not know every directive of the `date` command, such as
    `%N`. The task goes on with a path or a partition that does not exist.

    Bad:
        BashOperator(task_id="load", bash_command="load {{ logical_date.strftime('%Y-%M-%d') }}")

    Good:
        BashOperator(task_id="load", bash_command="load {{ logical_date.strftime('%Y-%m-%d') }}")
    """
    for template in file.shared(templates):
        if "strftime" in template.text or "format" in template.text:
            for call in FORMAT_CALL.finditer(" ".join(template.expressions())):
                if fault := _fault(file, call):
                    yield template.finding(f"{template.subject} {fault[0]}", fault[1], at=call["form"])
    yield from report(file, search(file, _strftime_calls))
    if file.uses("format"):
        for use in file.shared(Code).running:
            for node in use.body.calls_of("format"):
                found = FORMAT_CALL.search(ast.unparse(node))
                if found and found["method"] == "format" and (fault := _fault(file, found)):
                    yield use.finding(f"{use.owner} {fault[0]}", fault[1], at=node)


def _strftime_calls(source: Source) -> Iterator[Defect]:
    if not source.uses("strftime", "strptime"):
        return
    for call in source.all(ast.Call):
        match call:
            case ast.Call(ast.Attribute(owner, "strftime" | "strptime" as method), [*_, given]):
                form = text_of(source.resolved(given))
                # Polars knows more directives than Python.
                if form and (fault := _mistake(method, form, is_pythons=not is_a_column(owner))):
                    yield Defect(call, *fault)


def _fault(file: Evidence, call: re.Match[str]) -> tuple[str, str] | None:
    method, form = call["method"], call["form"]
    takes_tokens = A_MOMENT.fullmatch(call["owner"]) and versions.DATES_FORMAT_BY_TOKENS[file.airflow]
    if method == "format" and not takes_tokens:
        return None
    return _mistake(method, form, is_pythons=method != "format")


def _mistake(method: str, form: str, is_pythons: bool) -> tuple[str, str] | None:
    subject = f"calls {method}({form!r}), whose format"
    for pattern, harm, meant in MISTAKES.get(method, MISTAKES["strftime"]):
        if re.search(pattern, form):
            return f"{subject} {harm}", f"write it as in {meant!r}"
    for each in DIRECTIVE.finditer(form) if is_pythons else ():
        if not KNOWN_DIRECTIVE[method].fullmatch(each[0]):
            hint = "see the format codes of `datetime`"
            return f"{subject} has {each[0]}, which Python does not know", hint
    return None
