"""The result of a command so simple that it needs no shell: `echo`, `sleep`, `exit`, `true` and `false`."""

import re
import shlex
from dataclasses import dataclass

# Anything that a shell would expand, redirect or otherwise interpret.
NEEDS_A_SHELL = re.compile(r"[$`\\*?~<>|(){}\[\]#!]|(?<!&)&(?!&)")
WORD = re.compile(r"[^ \t\r\n]+")
STEP = re.compile(r"""((?:[^;&\n'"]|'[^']*'|"[^"]*")*)(;|&&|\n|$)""")


@dataclass(slots=True)
class Result:
    exit_code: int = 0
    output: str = ""
    seconds: float = 0


def foresee(command: str) -> Result | None:
    """None unless the result is certain."""
    steps = STEP.findall(command)
    if NEEDS_A_SHELL.search(command) or "".join(map("".join, steps)) != command:
        return None
    result, passed_over = Result(), False
    for step, separator in steps:
        words = shlex.split(step) if "'" in step or '"' in step else WORD.findall(step)
        if words and not passed_over:
            if not _apply(words, result):
                return None
            if words[0] == "exit":
                break
        if words:
            passed_over = separator == "&&" and result.exit_code != 0
    return result


def _apply(words: list[str], result: Result) -> bool:
    match words:
        case ["echo", *rest] if not (rest and rest[0].startswith("-")):
            result.exit_code, result.output = 0, result.output + " ".join(rest) + "\n"
        case ["sleep", seconds] if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", seconds):
            result.exit_code, result.seconds = 0, result.seconds + float(seconds)
        case ["exit", code] if re.fullmatch("[0-9]{1,9}", code):
            result.exit_code = int(code) % 256
        case ["true" | "false" as name]:
            result.exit_code = int(name == "false")
        case _:
            return False
    return True
