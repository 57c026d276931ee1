"""The result of a command so simple that it needs no shell: a list of built-ins that touch nothing."""

import operator
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from dagcheck.model.regex import regex

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
VARIABLE = rf"\${NAME}|\$\{{{NAME}\}}"
# Bare text leaves out whatever a shell would expand, redirect or otherwise interpret.
PIECE = rf"""[^ \t\n;&|'"$`\\*?~<>()]++|'[^']*'|"(?:[^"$`\\]|{VARIABLE})*+"|{VARIABLE}"""
# Airflow reads both streams as one, so a redirection between them changes nothing.
IGNORED = r"[ \t]+|#.*|(?:1?>&2|2>&1)(?![^ \t\n;])"
TOKEN = regex(rf"{IGNORED}|(&&|\|\||[;\n]|(?:{PIECE})++(?!>))|(.)")
PATTERN = regex(r"\[.*\]|\{.*(,|\.\.).*\}", re.DOTALL)  # It matches a glob or a brace expansion.
PIECES, VARIABLES = regex(PIECE), regex(VARIABLE)
SPECIAL = frozenset({"IFS", "SECONDS", "RANDOM", "LINENO", "UID", "EUID", "PPID", "BASHPID", "_"})
PLAIN_WORD = regex(r"[^\s*?\[\]]+")  # Bash would drop, split or expand any other unquoted value.
ASSIGNMENT = regex(rf"({NAME})=(.*)", re.DOTALL)
STRICT_MODE = regex(r"(?: -[eu]+| -[eu]*o pipefail)+")
NUMBER = regex(r"-?[0-9]{1,18}")
OCTAL = regex(r"-?0[0-9]+")
NUMERIC_TESTS = {f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}

END = ""
JOINERS = ("&&", "||")
SEPARATORS = (*JOINERS, ";", "\n")
OTHER_SYNTAX = {
    *(END, *SEPARATORS, "then", "elif", "else", "fi", "}", "!", "]]", "in", "do", "done", "esac"),
    *("case", "coproc", "for", "function", "select", "time", "until", "while"),
}


@dataclass(slots=True)
class Result:
    exit_code: int = 0
    output: str = ""
    seconds: float = 0


class _NeedsAShell(Exception):
    pass


def predict(command: str, variable: Callable[[str], str | None]) -> Result | None:
    """Give a command's result if it is certain. `variable` gives None for a name whose value is not known."""
    tokens = TOKEN.findall(command)
    if any(other for _, other in tokens):
        return None
    shell = _Shell(deque([*(token for token, _ in tokens if token), "\n", END]), variable)
    try:
        shell.run_until((END,), runs=True, is_tested=False)
    except (_NeedsAShell, RecursionError):
        return None
    return shell.result


@dataclass(slots=True)
class _Shell:
    """Reads all the tokens, and acts on those that Bash would reach."""

    tokens: deque[str]
    inherited: Callable[[str], str | None]
    assigned: dict[str, str] = field(default_factory=dict)
    result: Result = field(default_factory=Result)
    stops_on_error: bool = False
    has_exited: bool = False

    def run_until(self, ends: tuple[str, ...], runs: bool, is_tested: bool) -> str:
        """Run commands up to one of `ends`, and give that word. `set -e` ignores a failure that is tested."""
        tokens, separator, is_empty = self.tokens, ";", True
        while True:
            while tokens[0] == "\n":
                tokens.popleft()
            if tokens[0] in ends and separator not in JOINERS and (ends == (END,) or not is_empty):
                return tokens.popleft()
            passed_over = separator == ("&&" if self.result.exit_code else "||")
            self._command(runs and not passed_over, is_tested)
            separator, is_empty = tokens.popleft(), False
            if separator not in SEPARATORS:
                raise _NeedsAShell

    def _command(self, runs: bool, is_tested: bool) -> None:
        words = [self.tokens.popleft()]
        if words[0] in ("if", "{"):
            if words[0] == "if":
                self._conditional(runs, is_tested)
            else:
                self.run_until(("}",), runs, is_tested)
            if self.tokens[0] in JOINERS:  # `set -e` would not have held inside it.
                raise _NeedsAShell
            return
        if words[0] in OTHER_SYNTAX:
            raise _NeedsAShell
        while self.tokens[0] not in SEPARATORS:
            words.append(self.tokens.popleft())
        if words[0] == "[[" and words[-1] != "]]":  # The test goes on past `&&` or `||`.
            raise _NeedsAShell
        if runs and not self.has_exited:
            code = self.result.exit_code = self._step(words)
            is_fatal = self.stops_on_error and not is_tested and self.tokens[0] not in JOINERS
            self.has_exited = words[0] == "exit" or (is_fatal and code != 0)

    def _conditional(self, runs: bool, is_tested: bool) -> None:
        self.run_until(("then",), runs, is_tested=True)
        holds = self.result.exit_code == 0
        end = self.run_until(("elif", "else", "fi"), runs and holds, is_tested)
        if end == "elif":
            self._conditional(runs and not holds, is_tested)
        elif end == "else":
            self.run_until(("fi",), runs and not holds, is_tested)
        elif runs and not holds and not self.has_exited:
            self.result.exit_code = 0

    def _step(self, words: list[str]) -> int:
        if words[:-1] in ([], ["export"]) and (assignment := ASSIGNMENT.fullmatch(words[-1])):
            if assignment[1] in SPECIAL:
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
            if not PLAIN_WORD.fullmatch(value):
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
            case ["exit"]:
                return self.result.exit_code
            case ["true" | "false" as name]:
                return int(name == "false")
            case ["set", *options] if STRICT_MODE.fullmatch(" ".join(["", *options])):
                self.stops_on_error |= any(option[0] == "-" and "e" in option for option in options)
            case ["test", *condition] | ["[", *condition, "]"]:
                return int(not _holds(condition))
            case ["[[", *condition, "]]"] if not any(map(OCTAL.fullmatch, condition)):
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
