import re
from collections.abc import Iterator

from dagcheck.model.regex import regex
from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.rules.analysis.templates import templates

FUNCTION = regex(r"<(?:bound method|built-in method|built-in function|function) (?:[\w.<>]+\.)?(\w+)")


@rule("uncalled-method", needs=clues.template("}}"))
def uncalled_method(file: Evidence) -> Iterator[Finding]:
    """A template names a method or a macro without calling it.

    It renders as `<bound method ...>`, and the task goes on with that.

    Bad:
        BashOperator(task_id="export", bash_command="export '{{ logical_date.isoformat }}'")

    Good:
        BashOperator(task_id="export", bash_command="export '{{ logical_date.isoformat() }}'")
    """
    previews = {id(task): preview for _, task, preview in file.rendered}
    for template in file.shared(templates):
        rendered = str(previews[id(template.task)].rendered.get(template.field))
        found = "<" in rendered and FUNCTION.search(rendered)
        if found and re.search(rf"\b{found[1]}\s*\}}\}}", template.text):
            message = f"{template.subject} does not call {found[1]}, so it renders as {found[0]}...>"
            yield template.finding(message, f"write {found[1]}()", at=found[1])
