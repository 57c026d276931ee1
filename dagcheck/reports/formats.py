"""Which formats each command has. A writer is imported only when it is used."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

# Command and format -> the function that turns the command's result into text.
WRITERS = {
    ("check", "text"): "terminal.check:check_text",
    ("check", "json"): "as_json:check_json",
    ("check", "html"): "page.check:check_html",
    ("check", "sarif"): "as_sarif:check_sarif",
    ("check", "github"): "as_github:check_github",
    ("check", "junit"): "as_junit:check_junit",
    ("simulate", "text"): "terminal.run:run_text",
    ("simulate", "json"): "as_json:run_json",
    ("simulate", "html"): "page.runs:run_html",
    ("render", "text"): "terminal.rendering:rendering_text",
    ("render", "json"): "as_json:rendering_json",
    ("calendar", "text"): "terminal.calendar:calendar_text",
    ("calendar", "json"): "as_json:calendar_json",
    ("calendar", "csv"): "as_csv:calendar_csv",
    ("calendar", "html"): "page.runs:calendar_html",
    ("timeline", "text"): "timeline.terminal:timeline_text",
    ("timeline", "json"): "timeline.as_json:timeline_json",
    ("timeline", "csv"): "timeline.as_csv:timeline_csv",
    ("timeline", "html"): "timeline.page:timeline_html",
    ("uses", "text"): "lineage:uses_text",
    ("uses", "json"): "lineage:uses_json",
    ("impact", "text"): "lineage:impact_text",
    ("impact", "json"): "lineage:impact_json",
    ("diff", "text"): "terminal.diff:diff_text",
    ("diff", "json"): "as_json:diff_json",
    ("diff", "markdown"): "as_markdown:diff_markdown",
    ("upgrade", "text"): "terminal.upgrade:upgrade_text",
    ("upgrade", "json"): "upgrade:upgrade_json",
    ("graph", "mermaid"): "graph.notations:mermaid",
    ("graph", "dot"): "graph.notations:dot",
    ("graph", "json"): "json_text:json_text",
    ("list", "text"): "terminal.inventory:inventory_text",
    ("list", "json"): "as_json:inventory_json",
    ("rules", "text"): "terminal.rules:rules_text",
    ("rules", "json"): "as_json:rules_json",
}


def formats_of(command: str) -> list[str]:
    """List a command's formats. The default comes first."""
    return [name for owner, name in WRITERS if owner == command]


def writer(command: str, name: str) -> Callable[[Any], str]:
    function: Callable[[Any], str] = resolve_name(f"dagcheck.reports.{WRITERS[command, name]}")
    return function
