import re
from collections.abc import Iterator

from dagcheck.model.location import Location
from dagcheck.model.regex import regex
from dagcheck.model.run import TaskResult
from dagcheck.model.versions import REACHES_THE_DATABASE
from dagcheck.rules import Dag, Evidence, Finding, Severity, Task, finding, rule
from dagcheck.rules.analysis.modules import Modules
from dagcheck.rules.analysis.shell.scripts import scripts_in
from dagcheck.rules.analysis.shell.variables import QUOTING, misspelt_variables, replaced_variable
from dagcheck.rules.analysis.templates import EXPRESSION
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT

# Within these, quotes follow rules of their own.
INTRICATE = regex(r"<<|\$\(|\$'|`|\{%|\$\{[^}]*[\"']")
BALANCED = regex(r"""(?:(?<![^\s;&|(])#[^\n]*|[^'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")*+""", re.S)
# Only a script with one of these is parsed.
STRUCTURE = regex(r"[()]|\b(?:if|fi|for|do|done|while) |\n\s*[&|;]|[&|<>]\s*$|[;&]\s*;|;\s*[&|]| -c ")
NEEDS_THE_DATABASE = regex(r"\s*(airflow +(?:connections|dags|db|pools|tasks|variables) +[a-z][\w-]*)")
SPLIT_URL = regex(r"\w://[^\s&;]+\?[^\s&;]+(&\w+=)")
PLAIN_WORD = regex(r"[\w./-]+")


@rule("shell-mistake", "error")
def shell_mistake(file: Evidence) -> Iterator[Finding]:
    """A shell script has a syntax error, or reads a variable that its task's environment lacks.

    The script may be a Bash command, a command for SSH, or what follows `sh -c` in a pod, a container or a
    job. There it must also be one item of the list, since the shell does not run the items after it. The
    code that follows `python -c` is checked too. A syntax error in a Python file that a task names, such as a
    Spark job, is a warning.

    An open quote, an unfinished block or a line that starts with `&&` fails the task. A variable is empty if
    it is misspelt, or if it is the worker's and `env` replaces those, as it does without `append_env=True`.
    The command then goes on, which is a warning. So is a command such as `airflow db clean` on Airflow 3,
    which hides its database from tasks, and a URL whose `&` is not in quotes.

    Bad:
        BashOperator(task_id="load", bash_command="load --day $TARGT_DAY", env={"TARGET_DAY": "{{ ds }}"})

    Good:
        BashOperator(task_id="load", bash_command="load --day $TARGET_DAY", env={"TARGET_DAY": "{{ ds }}"})
    """
    for dag, task, preview in file.rendered:
        if task.operator == "BashOperator" and task.attributes is None:
            yield from _bash_mistakes(dag, task, preview)
        elif task.provider_class and not task.runs_user_code and not task.expansion:
            yield from _remote_mistakes(dag, task, preview)
    for script in file.shared(Modules).scripts:
        if not script.tree.body:
            from dagcheck.rules.analysis.shell.syntax import syntax_error  # Few files need it.

            if error := syntax_error(script.text):
                message = f"the script, which a task runs, has a syntax error: {error.msg}"
                yield Finding(Location(script.file, error.lineno or 1), message, severity=Severity.WARNING)


def _bash_mistakes(dag: Dag, task: Task, preview: TaskResult) -> Iterator[Finding]:
    command = task.arguments.get("bash_command")
    if type(command) is not str or command[:1] == "<":  # An object is stored as text that starts with "<".
        return
    rendered = str(preview.rendered.get("bash_command", command))
    yield from _unclosed(dag, task, "bash_command", command, rendered)
    yield from _unparsed(dag, task, "bash_command", command, rendered)
    if "&" in command and "://" in command:
        yield from _split_url(dag, task, command)
    if "airflow " in rendered and "env" not in task.arguments:
        yield from _without_a_database(dag, task, rendered)
    if "env" in task.arguments and not task.arguments.get("append_env"):
        misspelt = list(misspelt_variables(dag, task, "bash_command", command, "env"))
        yield from misspelt or replaced_variable(dag, task, command)


def _split_url(dag: Dag, task: Task, command: str) -> Iterator[Finding]:
    code = EXPRESSION.sub("value", command)
    if not INTRICATE.search(code) and (found := SPLIT_URL.search(QUOTING.sub(" ", code))):
        message = (
            f"bash_command of task {task.task_id!r} has a URL without quotes, so the shell cuts it off at "
            f"{found[1]} and does not wait for the command"
        )
        yield finding(dag, task, message, "put it in quotes", at="bash_command", severity=Severity.WARNING)


def _without_a_database(dag: Dag, task: Task, command: str) -> Iterator[Finding]:
    found = None if REACHES_THE_DATABASE[dag.airflow] else NEEDS_THE_DATABASE.match(command)
    if found and "||" not in command:
        message = (
            f"bash_command of task {task.task_id!r} runs `{found[1]}`, which needs the metadata database: "
            f"Airflow {dag.airflow} hides that from tasks"
        )
        hint = "use the REST API, or run the command outside Airflow"
        yield finding(dag, task, message, hint, at="bash_command", severity=Severity.WARNING)


def _remote_mistakes(dag: Dag, task: Task, preview: TaskResult) -> Iterator[Finding]:
    given = task.arguments if task.attributes is None else task.attributes
    if not (as_written := list(scripts_in(given, task.ancestry))):
        return
    final = given | {name: value for name, value in preview.rendered.items() if name in given}
    scripts = zip(as_written, scripts_in(final, task.ancestry), strict=False)
    for each, rendered in scripts:
        argument, script, surplus = each.argument, each.text, each.surplus
        yield from _unparsed(dag, task, argument, script, rendered.text, is_python=each.is_python)
        if each.is_python:
            continue
        yield from _unclosed(dag, task, argument, script, rendered.text)
        for env in ("env_vars", "environment"):
            yield from misspelt_variables(dag, task, argument, script, env)
        # A task that only echoes loses nothing.
        if surplus and PLAIN_WORD.fullmatch(script) and script != "echo":
            message = f"{argument} of task {task.task_id!r} gives the shell only {script!r} to run"
            hint = "after -c, the whole script must be one item of the list"
            yield finding(dag, task, message, hint, at=argument, severity=Severity.WARNING)


def _unclosed(dag: Dag, task: Task, argument: str, script: str, rendered: str) -> Iterator[Finding]:
    is_file = script.endswith(tuple(task.template_ext))
    may_be_open = is_file or (("'" in script or '"' in script) and _open_quote(script))
    # The DAG file may have added to the script since it made the task.
    if may_be_open and (quote := _open_quote(rendered)):
        message = f"{argument} of task {task.task_id!r} never closes the quote {quote}"
        yield finding(dag, task, message, f"add the closing {quote}", at=argument)


def _unparsed(
    dag: Dag, task: Task, argument: str, script: str, rendered: str, *, is_python: bool = False
) -> Iterator[Finding]:
    """A template may put anything into the script, so it must be wrong both before and after rendering."""
    if not (is_python or STRUCTURE.search(rendered)) or UNKNOWN_TEXT.search(script):
        return
    from dagcheck.rules.analysis.shell import syntax  # Few scripts need it.

    error_in = syntax.python_error if is_python else syntax.shell_error
    if (error := error_in(rendered)) and error_in(EXPRESSION.sub("value", script)):
        yield finding(dag, task, f"{argument} of task {task.task_id!r} cannot run: {error}", at=argument)


def _open_quote(command: str) -> str | None:
    code = EXPRESSION.sub("...", command)
    if INTRICATE.search(command) or UNKNOWN_TEXT.search(command) or "{{" in code or "}}" in code:
        return None
    balanced = BALANCED.match(code)
    rest = code[balanced.end() :].strip() if balanced else ""
    return rest[0] if rest.startswith(("'", '"')) else None
