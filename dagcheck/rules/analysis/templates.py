"""The templates of a file's tasks, as they were written."""

from __future__ import annotations

import os
import re
from typing import Any

from msgspec import Struct

from dagcheck.model.dag import Dag, Task
from dagcheck.model.finding import Finding, Severity
from dagcheck.model.location import Location
from dagcheck.model.regex import regex
from dagcheck.rules.analysis.places import text_place
from dagcheck.rules.analysis.values import texts_in
from dagcheck.rules.evidence import Evidence
from dagcheck.templates.keys import KEYS
from dagcheck.templates.versions import UNDEFINED_IS_AN_ERROR

EXPRESSION = regex(r"\{\{.*?\}\}|\{%.*?%\}", re.S)
VERBATIM = regex(r"\{%-?\s*raw\s*-?%\}.*?\{%-?\s*endraw\s*-?%\}|\{#.*?#\}", re.S)
CONDITION = regex(r"\b(if|or|default|defined)\b|\|\s*d\s*\(")
INLINE_IF = regex(r"\bif\b")
CONTEXT_NAME = "|".join(sorted(KEYS, key=len, reverse=True))
RUN_VALUE = r"ds|ds_nodash|ts|ts_nodash|execution_date|logical_date|data_interval_\w+|run_id|dag_run|ti"
# Other tools use double braces too. So an expression counts only if it starts with one of Airflow's names, or
# with a call that is given a value of the run.
AIRFLOW_MARKUP = regex(
    rf"\{{\{{-?\s*\(?(?:{CONTEXT_NAME}|[\w.]+\((?:[^{{}}(]*,)?\s*(?:{RUN_VALUE}))\b[^{{}}]*\}}\}}"
)
# How another task's output reads as text.
OUTPUT = regex(r"\{\{ task_instance\.xcom_pull\(task_ids='([^']*)', dag_id='[^']*', key='([^']*)'\) \}\}")


class Template(Struct, frozen=True):
    dag: Dag
    task: Task
    field: str
    text: str
    file: str | None = None  # None if it is written in Python

    @property
    def subject(self) -> str:
        return f"{self.field} of task {self.task.task_id!r}"

    @property
    def is_strict(self) -> bool:
        """Whether an undefined name fails it, instead of rendering as nothing."""
        return UNDEFINED_IS_AN_ERROR[self.dag.airflow] and "template_undefined" not in self.dag.arguments

    @property
    def allows_for_absence(self) -> bool:
        """Whether it has a condition or a default anywhere."""
        return any(map(CONDITION.search, self.expressions()))

    @property
    def has_branches(self) -> bool:
        """Whether one rendering may leave a part of it unevaluated."""
        return "{%" in self.text or ("if" in self.text and any(map(INLINE_IF.search, self.expressions())))

    def expressions(self) -> list[str]:
        """List the parts of the text that Jinja evaluates."""
        return EXPRESSION.findall(VERBATIM.sub("", self.text))

    def place(self, fragment: str) -> Location:
        if self.file:
            return Location(self.file, self.text.count("\n", 0, max(self.text.find(fragment), 0)) + 1)
        return text_place(self.dag, self.task, self.field, fragment)

    def finding(
        self, message: str, hint: str | None, *, at: str, severity: Severity = Severity.ERROR
    ) -> Finding:
        """A finding about the task, on the line that holds a piece of the text."""
        return Finding(self.place(at), message, hint, self.dag.dag_id, self.task.task_id, severity=severity)


def templates(file: Evidence) -> list[Template]:
    """Each text in a template field that has a brace in it, and each template file."""
    found = []
    for dag, task in file.tasks:
        for field in task.template_fields:
            if not (value := task.arguments.get(field)):
                continue
            for text in texts_in(value):
                if text.endswith(tuple(task.template_ext)) and (path := template_file(dag, text)):
                    found.append(Template(dag, task, field, file.source(path).text, path))
                elif "{" in text:
                    found.append(Template(dag, task, field, text))
    return found


def markup_in(value: Any) -> str | None:
    """The first expression of Airflow's in a value."""
    found = (AIRFLOW_MARKUP.search(text) for text in texts_in(value) if "{{" in text)
    return next((match[0] for match in found if match), None)


def template_file(dag: Dag, name: str) -> str | None:
    folders = [os.path.dirname(dag.file), *texts_in(dag.arguments.get("template_searchpath"))]
    paths = (os.path.abspath(os.path.join(folder, name.lstrip("/"))) for folder in folders)
    return next(filter(os.path.isfile, paths), None) if "\n" not in name else None


def is_handed_the_output(task: Task, source: str) -> bool:
    return f"task_ids='{source}'" in str(task.arguments)
