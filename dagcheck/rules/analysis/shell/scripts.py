"""Finds the scripts in the arguments of a provider's operator."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from msgspec import Struct

from dagcheck.model.regex import regex

INTERPRETER = regex(r"(.*/)?((ba|da|z|a)?sh|python[\d.]*)")
RUNS_NEXT_WORD = regex(r"-[a-z]*c[a-z]*")
OPTION = regex(r"[-+][\w-]+|pipefail")
# A container's command line is the first of such a pair, followed by the second.
PAIRS = {"cmds": "arguments", "entrypoint": "command", "entryPoint": "command", "command": "args"}


class Script(Struct):
    argument: str
    text: str
    surplus: list[Any]  # the words after it, which the shell keeps as $0, $1 and so on
    is_python: bool = False


def scripts_in(arguments: Mapping[str, Any], ancestry: list[str]) -> Iterator[Script]:
    """Find the scripts that SSH runs, and those that follow `sh -c` or `python -c` in any list of words."""
    if "SSHOperator" in ancestry and isinstance(arguments.get("command"), str):
        yield Script("command", arguments["command"], [])
    elif "DockerOperator" in ancestry:
        yield from _in_mapping({name: _split(arguments.get(name)) for name in ("entrypoint", "command")})
    elif not {list, dict}.isdisjoint(map(type, arguments.values())):
        yield from _in_mapping(arguments)


def _split(command: Any) -> Any:
    import shlex  # Only Docker's operator needs it.

    with suppress(ValueError):
        return shlex.split(command) if isinstance(command, str) else command
    return None


def _in_mapping(values: Mapping[str, Any], argument: str | None = None) -> Iterator[Script]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _in_mapping(value, argument or key)
        elif isinstance(value, list):
            follower = PAIRS.get(key, key)
            rest = values.get(follower) if follower != key else None
            words = value + rest if isinstance(rest, list) else value
            if position := _script_position(words):
                yield Script(
                    argument or (key if position < len(value) else follower),
                    words[position],
                    words[position + 1 :],
                    is_python="python" in words[0].rpartition("/")[2],
                )
            for item in value:
                yield from _in_mapping(item, argument or key) if isinstance(item, dict) else ()


def _script_position(words: list[Any]) -> int | None:
    if not (words and isinstance(words[0], str) and INTERPRETER.fullmatch(words[0])):
        return None
    texts = [word if isinstance(word, str) else "" for word in words]
    position = next((n for n in range(1, len(texts)) if not OPTION.fullmatch(texts[n])), None)
    is_a_script = position and texts[position] and any(map(RUNS_NEXT_WORD.fullmatch, texts[1:position]))
    return position if is_a_script else None
