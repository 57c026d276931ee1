"""The rules, and the interface by which a team adds its own. See docs/custom-rules.md."""

from dagcheck.model.dag import Dag, Task
from dagcheck.model.finding import Finding, Severity
from dagcheck.rules.definition import finding, rule
from dagcheck.rules.evidence import Evidence
from dagcheck.rules.manual import Manual, manual, manuals
from dagcheck.rules.runner import check_file, check_project
from dagcheck.rules.selection import validate

__all__ = [
    "Dag",
    "Evidence",
    "Finding",
    "Manual",
    "Severity",
    "Task",
    "check_file",
    "check_project",
    "finding",
    "manual",
    "manuals",
    "rule",
    "validate",
]
