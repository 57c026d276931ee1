"""The result of a command so simple that it needs no shell: a list of built-ins that touch nothing."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
VARIABLE = rf"\${NAME}|\$\{{{NAME}\}}"
# Bare text leaves out whatever a shell would expand, redirect or otherwise interpret.
PIECE = rf"""[^ \t\n;&|'"$`\\*?~<>()]++|'[^']*'|"(?:[^"$`\\]|{VARIABLE})*+"|{VARIABLE}"""
TOKEN = re.compile(rf"(?:[ \t]|#.*)++|(?P<separator>&&|\|\||[;\n])|(?P<word>(?:{PIECE})++)|(?P<other>.)")
PATTERN = re.compile(r"\[.*\]|\{.*(,|\.\.).*\}", re.DOTALL)  # of file names, or of words to generate
PIECES, VARIABLES = re.compile(PIECE), re.compile(VARIABLE)
ASSIGNMENT = re.compile(rf"({NAME})=(.*)", re.DOTALL)
STRICT_MODE = re.compile(r"(?: -[eu]+| -[eu]*o pipefail)+")
NUMBER = re.compile(r"-?[0-9]{1,18}")
NUMERIC_TESTS = {f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


@dataclass(slots=True)
class Result:
    exit_code: int = 0
    output: str = ""
    seconds: float = 0


class _NeedsAShell(Exception):
    pass


def foresee(command: str, variable: Callable[[str], str | None]) -> Result | None:
    """None unless the result is certain. `variable` gives None for a name whose value is not known."""
    try:
        return _Shell(variable).run(list(_steps(command)))
    except _NeedsAShell:
        return None


def _steps(command: str) -> Iterator[tuple[list[str], str]]:
    """Each simple command's words, with the separator after it."""
    words: list[str] = []
    is_continued = False
    for token in TOKEN.finditer(command + "\n"):
        if token.lastgroup == "word":
            words.append(token[0])
        elif token.lastgroup == "separator" and words:
            yield words, token[0]
            words, is_continued = [], token[0] in ("&&", "||")
        elif token.lastgroup and token[0] != "\n":
            raise _NeedsAShell
    if is_continued:
        raise _NeedsAShell


@dataclass(slots=True)
class _Shell:
    inherited: Callable[[str], str | None]
    assigned: dict[str, str] = field(default_factory=dict)
    result: Result = field(default_factory=Result)
    stops_on_error: bool = False

    def run(self, steps: list[tuple[list[str], str]]) -> Result:
        result, passed_over = self.result, False
        for words, separator in steps:
            if not passed_over:
                result.exit_code = self._step(words)
                if words[0] == "exit" or (self.stops_on_error and result.exit_code and separator in ";\n"):
                    break
            passed_over = separator == ("&&" if result.exit_code else "||")
        return result

    def _step(self, words: list[str]) -> int:
        if words[:-1] in ([], ["export"]) and (assignment := ASSIGNMENT.fullmatch(words[-1])):
            if assignment[1] == "IFS":
                raise _NeedsAShell
            self.assigned[assignment[1]] = self._text(assignment[2])
            return 0
        return self._built_in([words[0], *map(self._text, words[1:])])

    def _text(self, word: str) -> str:
        pieces = PIECES.findall(word)
        if PATTERN.search("".join(piece for piece in pieces if piece[0] not in "'\"$")):
            raise _NeedsAShell
        return "".join(map(self._piece, pieces))

    def _piece(self, piece: str) -> str:
        if piece[0] == "$":
            value = self._value(piece)
            if not re.fullmatch(
                r"[^\s*?\[\]]+", value
            ):  # it would be dropped, split or matched against files
                raise _NeedsAShell
            return value
        if piece[0] == '"':
            return VARIABLES.sub(lambda found: self._value(found[0]), piece[1:-1])
        return piece[1:-1] if piece[0] == "'" else piece

    def _value(self, reference: str) -> str:
        name = reference.strip("${}")
        value = self.assigned[name] if name in self.assigned else self.inherited(name)
        if value is None:
            raise _NeedsAShell
        return value

    def _built_in(self, words: list[str]) -> int:
        match words:
            case ["echo", *rest] if not (rest and re.fullmatch("-[neE]+", rest[0])):
                self.result.output += " ".join(rest) + "\n"
            case ["sleep", seconds] if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", seconds):
                self.result.seconds += float(seconds)
            case ["exit", code] if re.fullmatch("[0-9]{1,9}", code):
                return int(code) % 256
            case ["true" | "false" as name]:
                return int(name == "false")
            case ["set", *options] if STRICT_MODE.fullmatch(" ".join(["", *options])):
                self.stops_on_error |= any(option[0] == "-" and "e" in option for option in options)
            case ["test", *condition] | ["[", *condition, "]"]:
                return int(not _holds(condition))
            case _:
                raise _NeedsAShell
        return 0


def _holds(condition: list[str]) -> bool:
    match condition:
        case ["-z" | "-n" as test, text]:
            return bool(text) == (test == "-n")
        case [left, "=" | "==" | "!=" as test, right]:
            return (left == right) == (test != "!=")
        case [left, test, right] if test in NUMERIC_TESTS and all(map(NUMBER.fullmatch, (left, right))):
            return bool(NUMERIC_TESTS[test](int(left), int(right)))
    raise _NeedsAShell
