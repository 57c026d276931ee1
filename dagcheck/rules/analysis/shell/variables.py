"""The variables that a shell script reads, but that its task's environment lacks."""

import ast
import re
from collections.abc import Iterator

from dagcheck.model.regex import regex
from dagcheck.rules import Dag, Finding, Severity, Task, finding, versions
from dagcheck.rules.analysis.misspellings import meant_by
from dagcheck.rules.analysis.places import text_place, written
from dagcheck.rules.analysis.templates import EXPRESSION
from dagcheck.source.body import text_of

VARIABLE = regex(r"\$\{?([A-Za-z_]\w*)")
ALWAYS_SET = frozenset({"HOME", "HOSTNAME", "PATH", "PWD", "RANDOM", "SECONDS", "SHELL", "USER"})
# Single quotes and a backslash keep a `$` from the shell. Double quotes do not, and may hold a single quote.
QUOTING = regex(r"""\\.|(?P<double>"(?:[^"\\]|\\.)*+")|'[^']*'|(?<!\S)#[^\n]*""", re.S)
REQUIRED_VARIABLE = regex(r"(?<!\\)\$(?:([A-Z][A-Z0-9_]+)\b|\{([A-Z][A-Z0-9_]+)\})")
READS_A_FILE = regex(r"\b(source|eval)\b|(^|[\s;])\.\s|export\s+\$\(|<<")
SET_ANYWAY = regex(
    r"AIRFLOW_CTX_\w+|BASH\w*|PATH|PWD|OLDPWD|HOSTNAME|RANDOM|SECONDS|SHELL|IFS|E?UID|PPID|LINENO|OSTYPE"
    r"|PIPESTATUS|REPLY|OPTARG|OPTIND|PYTHONPATH|LD_LIBRARY_PATH"
)


def misspelt_variables(dag: Dag, task: Task, argument: str, command: str, given_in: str) -> Iterator[Finding]:
    env = task.arguments.get(given_in)
    if not isinstance(env, dict):
        return
    unread = [name for name in env if not re.search(rf"\b{re.escape(name)}\b", command)]
    for name in dict.fromkeys(VARIABLE.findall(command)):
        is_set = name in env or re.search(rf"(?<![$\w{{]){name}\b|\b(source|eval)\b|(^|\s)\.\s", command)
        if not is_set and name not in ALWAYS_SET and (meant := meant_by(name, unread)):
            message = (
                f"{argument} of task {task.task_id!r} reads ${name}, but its {given_in} has only {meant}"
            )
            place = text_place(dag, task, argument, name)
            yield finding(dag, task, message, f"did you mean ${meant}?", at=place, severity=Severity.WARNING)


def replaced_variable(dag: Dag, task: Task, command: str) -> Iterator[Finding]:
    """The first variable of the worker's that a Bash command reads, although `env` has replaced them all."""
    env = task.arguments["env"]
    if not isinstance(env, dict) or READS_A_FILE.search(command):
        return
    name = next((name for name in _required(command) if name not in env), None)
    given = written(dag, task, "env") if name else None
    if name and given and _is_spelt_out(given.value):
        message = (
            f"bash_command of task {task.task_id!r} reads ${name}, "
            "which is empty, since env replaces the worker's environment"
        )
        hint = "set append_env=True" if versions.BASH_CAN_APPEND_ENV[dag.airflow] else f"add {name!r} to env"
        place = text_place(dag, task, "bash_command", name)
        yield finding(dag, task, message, hint, at=place, severity=Severity.WARNING)


def _required(command: str) -> Iterator[str]:
    """The variables that a command reads without a default, and does not set itself."""
    code = QUOTING.sub(lambda found: found["double"] or " ", EXPRESSION.sub("", command))
    for bare, braced in REQUIRED_VARIABLE.findall(code):
        name = bare or braced
        if not SET_ANYWAY.fullmatch(name) and not re.search(rf"(?<![$\w{{]){name}\b", code):
            yield name


def _is_spelt_out(env: ast.expr) -> bool:
    """Whether the source lists every key of `env`. `{**os.environ}` holds more on the worker than here."""
    return isinstance(env, ast.Dict) and all(map(text_of, env.keys))
