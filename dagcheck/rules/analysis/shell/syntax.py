"""Finds the syntax errors in a shell script, and in the Python that it runs with `-c`.

It knows the common part of the shell's grammar. Of a script that uses any other part, it says nothing.
"""

import ast
import re
import shlex
import warnings
from collections.abc import Iterator
from textwrap import dedent

from dagcheck.model.regex import regex
from dagcheck.source.backport import for_python_311
from dagcheck.source.syntax import parse

UNFAMILIAR = regex(
    r"<<|\$'|`|\{[%{]|\$\{[^}]*[\"'{]|\$[(\[]|\(\(|\[\[|[=<>@!?*+]\(|\(\s*\)\s*[{(\n]"
    r"|\bfor\s+\w+\s+do\b|(?<![\w-])(?:case|coproc|function|select|time)\s"
    r"|!\s*[({]|!\s+(?:if|for|while|until)\b|(?i:powershell|pwsh|\.exe\b|\.ps1\b|\.bat\b|\b[a-z]:\\)"
)
SUBSTITUTION = regex(r"""\$\((?:[^()'"\\#]|'[^'()]*'|"[^"()\\]*")*\)""")
# To the grammar, a function's body is a block like any other.
FUNCTION_HEAD = regex(r"^[ \t]*(?:function +\w+(?: *\(\))?|\w+ *\(\))\s+(?=\{\s)", re.M)
TOKEN = regex(
    r"""[ \t]+|\\\n|\#[^\n]*
    |(?P<redirection>&>>?|[<>]&|>[>|]?|<>?)
    |(?P<operator>&&|\|[|&]?|;;?|[&()\n])
    |(?P<word>(?:\$\{[^}]*\}|[^ \t\n;&|()<>'"\\]|\\.|\\\Z|'[^']*'|"(?:[^"\\]|\\.)*+")++)""",
    re.S | re.X,
)
# For each keyword that goes on with a block or ends it: the keywords that it may follow.
FOLLOWS = {
    "then": ("if", "elif"),
    "elif": ("then",),
    "else": ("then",),
    "fi": ("then", "else"),
    "do": ("for", "while", "until"),
    "done": ("do",),
    "}": ("{",),
    ")": ("(",),
}
OPENERS = frozenset({"if", "for", "while", "until", "{", "("})
CLOSERS = frozenset({"fi", "done", "}", ")"})
AWAITED = {before: keyword for keyword, befores in FOLLOWS.items() for before in befores}
JOINERS = frozenset({"&&", "||", "|", "|&"})
PYTHON = regex(r"(.*/)?python[\d.]*")
# A word that the shell does not expand, and whose backslashes `shlex` reads as the shell does.
LITERAL = regex(r"""(?:'[^']*'|"(?:[^"\\$]|\\[^\n$`])*+"|\\[^\n]|[^'"$\\])++""")

Token = tuple[str, str]  # its kind and its text


def shell_error(script: str) -> str | None:
    """Say why the shell, or a Python that it starts with `-c`, refuses the script."""
    while SUBSTITUTION.search(script):
        script = SUBSTITUTION.sub("$result", script)
    script = FUNCTION_HEAD.sub("", script)
    tokens = None if UNFAMILIAR.search(_outside_single_quotes(script)) else _tokens(script)
    if tokens is None:
        return None
    grammar = _Grammar()
    error = next(filter(None, map(grammar.read, tokens)), None) or grammar.end()
    return error or next(filter(None, map(python_error, _python_programs(tokens))), None)


def python_error(program: str) -> str | None:
    error = syntax_error(dedent(program))
    return f"its Python code has a syntax error: {error.msg}" if error else None


def syntax_error(program: str) -> SyntaxError | None:
    """The Python that runs it may be older or newer than this one, so what any of them takes is passed."""
    with warnings.catch_warnings(action="ignore"):
        try:
            ast.parse(program.encode())
        except SyntaxError as error:
            is_python_2 = re.search(r"\bprint\s+[^\s(]|\bexcept [\w.]+,", program)
            if not (is_python_2 or parse(for_python_311(program.encode()))):
                return error
        except (ValueError, RecursionError):
            return None
    return None


def _outside_single_quotes(script: str) -> str:
    return re.sub(r"""("(?:[^"\\]|\\.)*+"|\\.|#[^\n]*)|'[^']*'""", lambda found: found[1] or "''", script)


def _tokens(script: str) -> list[Token] | None:
    """None means that a quote is left open."""
    tokens, position = [], 0
    while found := TOKEN.match(script, position):
        position = found.end()
        if found.lastgroup:
            tokens.append((found.lastgroup, found[0]))
    return tokens if position == len(script) else None


class _Grammar:
    """Reads a script's tokens in their order. Each method gives the error, if it finds one."""

    def __init__(self) -> None:
        self._blocks: list[str] = []  # the latest keyword of each block that is open
        self._starts_command = True
        self._lacks_command = False
        self._before: Token = "", ""

    def read(self, token: Token) -> str | None:
        (kind, text), before, self._before = token, self._before, token
        if before[0] == "redirection" and kind != "word":
            return f"{before[1]} names no file"
        if text in OPENERS and (self._starts_command or text == "("):
            return self._open(text)
        if text in FOLLOWS and (self._starts_command or text == ")" or before[0] == "closer"):
            return self._go_on(text)
        if kind == "operator":
            return self._separate(text)
        self._starts_command = self._lacks_command = False
        return None

    def end(self) -> str | None:
        if self._before[0] == "redirection":
            return f"{self._before[1]} names no file"
        if self._blocks:
            return f"it ends where {AWAITED[self._blocks[-1]]} is needed"
        return "it ends where a command is needed" if self._lacks_command else None

    def _open(self, keyword: str) -> str | None:
        if not self._starts_command:
            return "it has a ( that is not in quotes"
        self._blocks.append(keyword)
        self._starts_command = self._lacks_command = keyword != "for"
        return None

    def _go_on(self, keyword: str) -> str | None:
        if self._lacks_command or not self._blocks or self._blocks.pop() not in FOLLOWS[keyword]:
            return f"{keyword} is out of place"
        if keyword in CLOSERS:
            self._before = "closer", keyword
        else:
            self._blocks.append(keyword)
        self._starts_command = self._lacks_command = keyword not in CLOSERS
        return None

    def _separate(self, operator: str) -> str | None:
        if operator == ";;" or (self._starts_command and operator != "\n"):
            return f"no command comes before {operator}"
        self._starts_command = True
        self._lacks_command |= operator in JOINERS
        return None


def _python_programs(tokens: list[Token]) -> Iterator[str]:
    """Give the programs that reach Python as they are written, with no variable of the shell's in them."""
    words = [text for _, text in tokens]
    for program, option, code in zip(words, words[1:], words[2:], strict=False):
        if option == "-c" and PYTHON.fullmatch(program) and code[0] in "'\"" and LITERAL.fullmatch(code):
            yield shlex.split(code)[0]
