"""The cases in fixtures/rules: mistakes and near misses, with each expected finding marked on its line."""

import re

MARK = re.compile(r"(?:#|--) (error|warning): ([\w-]+)")


def test_exactly_the_marked_lines_are_reported(checker, case):
    code, airflow = case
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
