"""The keys of `dag_run.conf` that a task cannot do without."""

import ast
import re
from collections.abc import Iterator

from dagcheck.rules.analysis.context import is_provided_for, lookups_in
from dagcheck.rules.analysis.templates import Template
from dagcheck.source.body import Body

IN_TEMPLATE = re.compile(r"""dag_run\.conf(?:\[\s*['"](\w+)['"]\s*]|\.(\w+)\b(?!\s*\())""")
ALLOWS_FOR_ABSENCE = re.compile(r"\b(if|or|default|defined)\b|\|\s*d\(")
CONDITIONS = (ast.If, ast.IfExp, ast.BoolOp, ast.Try, ast.Match)


def required_by_template(template: Template) -> list[str]:
    if ".conf" not in template.text or not template.is_strict:
        return []
    text = " ".join(template.expressions())
    keys = [item or attribute for item, attribute in IN_TEMPLATE.findall(text)]
    return [] if ALLOWS_FOR_ABSENCE.search(text) else keys


def required_by_code(body: Body, is_none: bool) -> Iterator[tuple[str, ast.expr]]:
    """Each with the look-up. Where `conf` itself is None, even `get` fails."""
    for owner, read in lookups_in(body):
        if (read.raises or is_none) and _is_conf(body.source.resolved(owner)):
            is_conditional = any(
                isinstance(each, CONDITIONS) and each.lineno <= read.node.lineno for each in body.nodes
            )
            if not is_conditional and not is_provided_for(body, read):
                yield read.key, read.node


def _is_conf(value: ast.expr) -> bool:
    return isinstance(value, ast.Attribute) and value.attr == "conf" and "dag_run" in ast.unparse(value)
