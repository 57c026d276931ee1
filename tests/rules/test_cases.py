"""The cases in fixtures/rules: mistakes and near misses, with each expected finding marked on its line."""

import re
from pathlib import Path

import pytest

CASE = re.compile(
    r"^## (?P<name>.+?)(?: \((?P<airflow>[\d.]+)\))?\n+```python\n(?P<code>.*?)```", re.M | re.S
)
MARK = re.compile(r"(?:#|--) (error|warning): ([\w-]+)")
CASES = [
    pytest.param(case["code"], case["airflow"] or "2.11", id=f"{page.stem}: {case['name']}")
    for page in sorted((Path(__file__).parents[2] / "fixtures" / "rules").glob("*.md"))
    for case in CASE.finditer(page.read_text(encoding="utf-8"))
]
assert CASES


@pytest.mark.parametrize(("code", "airflow"), CASES)
def test_exactly_the_marked_lines_are_reported(checker, code, airflow):
    found = [
        (each, line)
        for each, line in checker.example(code, airflow)
        if each.severity != "note" or each.rule == "not-loaded"
    ]
    reported = sorted((line.strip(), each.severity.value, each.rule) for each, line in found)
    expected = sorted((line.strip(), *mark) for line in code.splitlines() for mark in MARK.findall(line))

    assert reported == expected, "\n".join(
        f"{each.rule}: {each.message} @ {line.strip()}" for each, line in found
    )
