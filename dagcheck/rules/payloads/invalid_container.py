import ast
import re
import shlex
from collections.abc import Iterator
from typing import Any

from dagcheck.catalog.schemas.checking import PayloadProblem
from dagcheck.model.plain import brief
from dagcheck.model.regex import regex
from dagcheck.rules import Evidence, Finding, clues, rule
from dagcheck.rules.analysis.payloads.arguments import provider_operators
from dagcheck.rules.analysis.payloads.containers import image_problems, refused

NAME = regex(r"/?[a-zA-Z0-9][a-zA-Z0-9_.-]+")
MEMORY = regex(r"\s*(\d+\.?\d*|\.\d+)\s*([bkmg]b?)?", re.IGNORECASE)
FILE_NAME = regex(r"[\w~.-]*[./][\w./-]+")
NAME_RULE = "use only letters, digits, dashes, dots and underscores"


@rule("invalid-container", "error", needs=clues.operator("DockerOperator"), explained_by=("stray-tuple",))
def invalid_container(file: Evidence) -> Iterator[Finding]:
    """DockerOperator has an argument that Docker refuses, or reads in another way than was meant.

    The rendered name, image, command, memory limit, mounts and `env_file` are checked.

    Bad:
        from airflow.providers.docker.operators.docker import DockerOperator

        DockerOperator(task_id="resize", image="thumbnails:3", mem_limit="2Gi")

    Good:
        from airflow.providers.docker.operators.docker import DockerOperator

        DockerOperator(task_id="resize", image="thumbnails:3", mem_limit="2g")
    """
    for operator in file.shared(provider_operators):
        if operator.is_a("DockerOperator"):
            yield from map(operator.report, _problems(operator.arguments))


def _problems(arguments: dict[str, Any]) -> Iterator[PayloadProblem]:
    texts = {name: value for name, value in arguments.items() if isinstance(value, str) and value}
    yield from image_problems(texts.get("image"), ("image",))
    if (name := texts.get("container_name")) and not NAME.fullmatch(name):
        yield refused(("container_name",), f"is {brief(name)}, which Docker refuses", NAME_RULE)
    if (limit := texts.get("mem_limit")) and not MEMORY.fullmatch(limit):
        yield PayloadProblem(
            ("mem_limit",), f"is {brief(limit)}, which is no amount for Docker", "write it as in 512m or 2g"
        )
    if FILE_NAME.fullmatch(content := texts.get("env_file", "")):
        complaint = f"is {brief(content)}, which is taken for the content of the file, so no variable is set"
        yield PayloadProblem(("env_file",), complaint, "only a name that ends in .env is read as a file")
    for argument in ("command", "entrypoint"):
        yield from _command(arguments.get(argument), argument)
    if isinstance(arguments.get("environment"), list):
        yield PayloadProblem(
            ("environment",), "must be a dict, not a list", 'write it as in {"NAME": "value"}'
        )
    mounts = arguments.get("mounts")
    for position, mount in enumerate(mounts if isinstance(mounts, list) else ()):
        if isinstance(mount, str) and re.fullmatch(r"[\w./-]+:/[\w./:-]*", mount):
            hint = "write Mount(source=..., target=..., type=...)"
            yield refused(("mounts", position), f"must be a Mount, not {brief(mount)}", hint)


def _command(command: object, argument: str) -> Iterator[PayloadProblem]:
    """Text that starts with a bracket is read as a Python list, and other text is split as a shell would."""
    if isinstance(command, list):
        for position, word in enumerate(command):
            if isinstance(word, int | float | list | dict):
                yield refused(
                    (argument, position),
                    f"must be text, not {brief(word)}",
                    "put it in quotes",
                    wants_text=True,
                )
    elif isinstance(command, str):
        is_list = command.strip().startswith("[")
        try:
            ast.literal_eval(command) if is_list else shlex.split(command)
        except (SyntaxError, TypeError, ValueError):
            complaint = (
                "starts with a bracket, but is no valid Python list" if is_list else "never closes a quote"
            )
            yield PayloadProblem((argument,), complaint, "give the command as a list of words")
