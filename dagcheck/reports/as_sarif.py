"""`check --format sarif`: SARIF 2.1.0, which code scanning and editors read."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import quote

import msgspec

from dagcheck import __version__
from dagcheck.model.fix import Fix
from dagcheck.project.check import CheckReport
from dagcheck.project.check.baseline import Entry, entry_of
from dagcheck.project.names import SCENARIO_RULE, relative
from dagcheck.project.strict import RULE as STRICT_RULE
from dagcheck.reports.json_text import json_text
from dagcheck.reports.line_hashes import line_hashes
from dagcheck.reports.no_dag import no_dag_error
from dagcheck.reports.replay import explanation
from dagcheck.rules import Manual, manuals
from dagcheck.source.module import Source

SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"

# These are reported as rules are, and have no page in the manual.
PSEUDO_RULES = [
    Manual(SCENARIO_RULE, "scenarios", "error", "A run does not end as a scenario expects."),
    Manual(STRICT_RULE, "scenarios", "error", "Something is assumed, stubbed or made up in strict mode."),
]


def check_sarif(report: CheckReport) -> str:
    pages = {page.name: page for page in (*manuals(report.project.setup.rules), *PSEUDO_RULES)}
    rules = [_rule(pages[name]) for name in sorted({f.rule for f in report.findings}) if name in pages]
    obstacles = [explanation(report, error)] if (error := no_dag_error(report)) else report.crashes
    notices = [{"level": "error", "message": {"text": text}} for text in obstacles]
    run = {
        "tool": {"driver": {"name": "dagcheck", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not notices, "toolExecutionNotifications": notices}],
        "columnKind": "unicodeCodePoints",
        "results": list(_results(report)),
    }
    return json_text({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(page: Manual) -> dict[str, Any]:
    return {
        "id": page.name,
        "shortDescription": {"text": page.summary},
        "fullDescription": {"text": " ".join(" ".join(page.text.split("\n\n")[:2]).split())},
        "help": {"text": page.text, "markdown": page.markdown},
        "defaultConfiguration": {"level": page.severity},
        "properties": {"tags": [page.group]},
    }


def _results(report: CheckReport) -> Iterator[dict[str, Any]]:
    """GitHub reads only its own fingerprint. Ours is of the baseline's entry, so it outlives an edit."""
    hashes_of = cache(lambda file: line_hashes(Source.of(file).content))
    seen: Counter[Entry] = Counter()
    for finding in report.findings:
        entry = entry_of(finding, report.project.configuration.root)
        seen[entry] += 1
        digest = hashlib.sha256(msgspec.json.encode(entry)).hexdigest()[:32]
        line = max(finding.location.line, 1)
        fingerprints = {"dagcheck/v1": f"{digest}:{seen[entry]}"}
        hashes = hashes_of(finding.location.file)
        fingerprints["primaryLocationLineHash"] = hashes[min(line, len(hashes)) - 1]
        place = {
            "artifactLocation": {"uri": quote(relative(finding.location.file))},
            "region": {"startLine": line},
        }
        yield {
            "ruleId": finding.rule,
            "level": finding.severity,
            "message": {"text": _without_links(explanation(report, finding))},
            "locations": [{"physicalLocation": place}],
            "partialFingerprints": fingerprints,
            **({"fixes": [_fix(finding.fix)]} if finding.fix else {}),
        }


def _fix(fix: Fix) -> dict[str, Any]:
    by_file: dict[str, list[dict[str, Any]]] = {}
    for edit in sorted(fix.edits, key=lambda edit: (edit.start, edit.end)):
        region = {
            "startLine": edit.start.line,
            "startColumn": edit.start.column,
            "endLine": edit.end.line,
            "endColumn": edit.end.column,
        }
        replacement = {"deletedRegion": region, "insertedContent": {"text": edit.text}}
        by_file.setdefault(quote(relative(edit.file)), []).append(replacement)
    changes = [{"artifactLocation": {"uri": uri}, "replacements": each} for uri, each in by_file.items()]
    description = {"text": _without_links(fix.title)}
    return {"description": description, "artifactChanges": changes, "properties": {"safe": fix.is_safe}}


def _without_links(text: str) -> str:
    """SARIF reads `[text](target)` as a link, even in plain text."""
    return re.sub(r"([][\\])", r"\\\1", text) if "](" in text else text
