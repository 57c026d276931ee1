"""Makes small edits to one Python file, in the style of the code around them."""

from __future__ import annotations

import ast
import re
import sys
import tokenize
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from io import StringIO

from dagcheck.fixes.document import LINE_END, Document
from dagcheck.model.fix import Edit
from dagcheck.model.regex import regex
from dagcheck.source.canonical import is_docstring
from dagcheck.source.module import Source, bound_name
from dagcheck.source.syntax import BLOCKS, DEFINITIONS, first_line

Item = ast.expr | ast.keyword | ast.arg
LONGEST_LINE = 100  # of an import statement that a fix writes
IMPORTS = (ast.Import, ast.ImportFrom)
COMMA_AFTER = regex(r"[ \t]*,[ \t]*")
COMMA_BEFORE = regex(r",[ \t]*$")
REST_OF_LINE = regex(r"[ \t]*(?P<comma>,)?[ \t]*(?P<comment>#[^\r\n]*)?(?:\r\n?|\n|\Z)")
QUOTE = regex(r"""['"]""")
NEEDS_NO_BRACKETS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.Constant)


class CannotEdit(Exception):
    """The change needs a person. The message, if there is one, says what to do."""


class Editor:
    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def document(self) -> Document:
        return Document(self.source.file, self.source.content)

    def span(self, node: ast.AST) -> tuple[int, int]:
        """The offsets of a node's first character, and of the one after its last."""
        assert isinstance(node, ast.stmt | ast.expr | ast.keyword | ast.arg | ast.alias)
        start = self._offset(node.lineno, node.col_offset)
        end = self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        if isinstance(node, IMPORTS):  # This is the common case, and no f-string stands before one.
            return start, end
        if not self.source.has_exact_columns:
            raise CannotEdit("this file needs a newer Python than the one that runs dagcheck")
        in_f_string = any(isinstance(outer, ast.JoinedStr) for outer in self.source.ancestors(node))
        if in_f_string and not _spells(self.document.text[start:end], node):
            raise CannotEdit  # Python 3.11 gives wrong columns in some f-strings.
        return start, end

    def text_of(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.document.text[start:end]

    def call_of(self, function: ast.expr) -> ast.Call:
        """The call of a function. Any other use of it needs a person."""
        if isinstance(call := self.source.parent(function), ast.Call) and call.func is function:
            return call
        raise CannotEdit

    def operand(self, node: ast.expr) -> str:
        """An expression's text, in brackets if an operator or a dot beside it could split it."""
        return self.text_of(node) if isinstance(node, NEEDS_NO_BRACKETS) else f"({self.text_of(node)})"

    def quoted(self, text: str, near: ast.AST) -> str:
        """A string literal with the quotes that are used nearby, or that an f-string around it allows."""
        around = [outer for outer in self.source.ancestors(near) if isinstance(outer, ast.JoinedStr)]
        found = QUOTE.search(self.document.text, self.span(around[-1] if around else near)[0])
        quote = found[0] if found else '"'
        quote = "'\""[quote == "'"] if around else quote
        return f"{quote}{text}{quote}"

    def replace(self, node: ast.AST, text: str) -> Edit:
        """Replace a node. A comment inside it moves to the last bracket of the new text."""
        if lost := [each for each in comments_in(self.text_of(node)) if each not in text]:
            if not text.endswith((")", "}")):
                raise CannotEdit
            assert isinstance(node, ast.expr | ast.keyword)
            row = self.document.text[self.document.line_start(node.lineno) :]
            indent = row[: len(row) - len(row.lstrip(" \t"))]
            text = text[:-1] + "".join(f"  {each}\n{indent}" for each in lost) + text[-1]
        return self.document.edit(*self.span(node), text)

    def insert(self, offset: int, text: str) -> Edit:
        return self.document.edit(offset, offset, text)

    def wrap(self, node: ast.AST, before: str, after: str) -> list[Edit]:
        """Put text on both sides of a node, which keeps the comments inside it."""
        start, end = self.span(node)
        return [self.insert(start, before), self.insert(end, after)]

    def rename(self, node: ast.AST, name: str) -> Edit:
        """Give a keyword, a parameter, an attribute or a key of a dict another name."""
        start, end = self.span(node)
        if isinstance(node, ast.keyword | ast.arg):
            return self.document.edit(start, start + len(node.arg or ""), name)
        if isinstance(node, ast.Attribute):
            return self.document.edit(end - len(node.attr), end, name)
        return self.replace(node, self.quoted(name, node) if isinstance(node, ast.Constant) else name)

    def remove_item(self, first: Item, last: ast.AST | None = None) -> Edit:
        """Take an argument or a parameter out of its list, with its comma. A comment beside it stays."""
        text, start, end = self.document.text, self.span(first)[0], self.span(last or first)[1]
        line_start = self.document.line_start(first.lineno)
        before, rest = text[line_start:start], REST_OF_LINE.match(text, end)
        if rest and not before.strip() and not rest["comment"]:
            return self.document.edit(line_start, rest.end(), "")
        if comma := COMMA_AFTER.match(text, end):
            ends_line = rest is not None and not rest["comment"]
            return self.document.edit(
                start - ends_line * (len(before) - len(before.rstrip())), comma.end(), ""
            )
        if text[end:].lstrip().startswith(","):  # The comma stands at the start of the next line.
            return self.document.edit(start, text.index(",", end) + 1, "")
        comma = COMMA_BEFORE.search(before)
        return self.document.edit(line_start + comma.start() if comma else start, end, "")

    def add_argument(self, call: ast.Call, argument: str) -> list[Edit]:
        """Add an argument at the end of a call. It gets its own line if the one before it has one."""
        items: list[Item] = [*call.args, *call.keywords]
        closing = self.span(call)[1] - 1
        if not items:
            return [self.insert(closing, argument)]
        last = max(items, key=self.span)
        text, (start, end) = self.document.text, self.span(last)
        indent = text[self.document.line_start(last.lineno) : start]
        if (rest := REST_OF_LINE.match(text, end)) and not indent.strip():
            comma = [] if rest["comma"] else [self.insert(end, ",")]
            return [*comma, self.insert(rest.end(), f"{indent}{argument},\n")]
        if not isinstance(last, ast.keyword) and text[end:closing].strip(", \t\r\n"):
            raise CannotEdit  # The last argument is in brackets, which its span leaves out.
        return [self.insert(end, f", {argument}")]

    def replace_statement(self, statement: ast.stmt, statements: Sequence[str]) -> Edit:
        """Replace a statement by any number of simple statements."""
        text, (start, end) = self.document.text, self.span(statement)
        line_start = self.document.line_start(statement.lineno)
        indent, rest = text[line_start:start], REST_OF_LINE.match(text, end)
        if indent.strip() or not rest:
            code = [each for each in statements if not each.startswith("#")]
            return self.document.edit(start, end, "; ".join(code) or "pass")
        if all(each.startswith("#") for each in statements) and not self._has_siblings(statement):
            statements = [*statements, "pass"]
        if not statements:
            return self._remove_line(line_start, start, rest)
        return self.document.edit(start, end, "\n".join(statements).replace("\n", f"\n{indent}"))

    def remove_decorator(self, decorator: ast.expr) -> Edit:
        text, (start, end) = self.document.text, self.span(decorator)
        rest = REST_OF_LINE.match(text, end)
        if rest is None:
            raise CannotEdit
        return self._remove_line(self.document.line_start(decorator.lineno), text.rindex("@", 0, start), rest)

    def _remove_line(self, line_start: int, code_start: int, rest: re.Match[str]) -> Edit:
        """Remove a whole line, or only its code if a comment follows that."""
        span = (code_start, rest.start("comment")) if rest["comment"] else (line_start, rest.end())
        return self.document.edit(*span, "")

    def insert_first(self, function: ast.FunctionDef | ast.AsyncFunctionDef, statement: str) -> Edit:
        """Make a statement the first that a function runs."""
        first = next((each for each in function.body if not is_docstring(each)), function.body[-1])
        start = self.span(first)[0]
        indent = self.document.text[self.document.line_start(first.lineno) : start]
        if indent.strip():
            return self.insert(start, f"{statement}; ")
        return self.insert(self.document.line_start(first_line(first)), f"{indent}{statement}\n")

    def imported(self, path: str, user: ast.AST) -> tuple[str, list[Edit]]:
        """How `user` can name a module, or something in one, and the import that this needs."""
        module, _, name = path.rpartition(".")
        for statement in self._imports_before(user):
            for alias in statement.names:
                prefix = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
                local = alias.asname or alias.name
                if len(self._bindings_of(local)) == 1 and prefix + alias.name in (path, module):
                    return (local if prefix + alias.name == path else f"{local}.{name}"), []
        local = f"{name}_" if self._bindings_of(name) else name
        line = f"from {module} import {name}" if module else f"import {name}"
        line += f" as {local}" * (local != name)
        return local, [self.insert(self._place_of_import(path, user), f"{line}\n")]

    def define(self, definition: str, user: ast.AST) -> Edit:
        """Put a function below the imports that come before `user`."""
        imports = self._imports_before(user)
        offset = self._after(imports[-1]) if imports else self._place_of_import("", user)
        rest = self.document.text[offset:]
        blank_lines = len(LINE_END.findall(rest.removesuffix(rest.lstrip())))
        return self.insert(offset, f"\n\n{definition}\n" + "\n" * max(0, 2 - blank_lines))

    def is_bound(self, name: str) -> bool:
        """Whether anything in the file, in any scope, gives this name a value."""
        return bool(self._bindings_of(name))

    def _bindings_of(self, name: str) -> list[ast.AST]:
        kinds = (ast.Name, ast.arg, ast.alias, *DEFINITIONS)
        return [node for kind in kinds for node in self.source.all(kind) if bound_name(node) == name]

    def _imports_before(self, user: ast.AST) -> list[ast.Import | ast.ImportFrom]:
        line = getattr(user, "lineno", 0)
        return [each for each in self.source.tree.body if isinstance(each, IMPORTS) and each.lineno < line]

    def _place_of_import(self, path: str, user: ast.AST) -> int:
        """An import from Airflow goes after the last such import, and any other before the first."""
        imports = self._imports_before(user)
        airflows = [each for each in imports if _top_package(each) == "airflow"]
        top = path.partition(".")[0]
        standard = [each for each in imports if _top_package(each) in sys.stdlib_module_names]
        if top in sys.stdlib_module_names and standard:
            return self._after(standard[-1])
        if airflows and top != "airflow":
            return self.document.line_start(airflows[0].lineno)
        if imports:
            return self._after((airflows or imports)[-1])
        first = next(each for each in self.source.tree.body if not is_docstring(each))
        return self.document.line_start(first_line(first))

    def _after(self, statement: ast.stmt) -> int:
        return self.document.line_start((statement.end_lineno or statement.lineno) + 1)

    def _has_siblings(self, statement: ast.stmt) -> bool:
        """Whether its block stays valid without it, even if the imports beside it go too."""
        parent = self.source.parent(statement)
        block = next(each for name in BLOCKS if statement in (each := getattr(parent, name, [])))
        return (
            isinstance(parent, ast.Module)
            or not all(isinstance(each, IMPORTS) for each in block)
            or statement is not block[0]
        )

    def _offset(self, line: int, column: int) -> int:
        """Python counts columns in bytes of UTF-8."""
        start = self.document.line_start(line)
        row = self.document.text[start : self.document.line_start(line + 1)]
        before = row.encode(errors="surrogateescape")[:column]
        return start + len(before.decode(errors="surrogateescape"))


def comments_in(code: str) -> list[str]:
    """List the comments in a piece of code that lies within one statement."""
    if "#" not in code:
        return []
    tokens = tokenize.generate_tokens(StringIO(f"({code}\n)", newline=None).readline)
    return [token.string for token in tokens if token.type == tokenize.COMMENT]


def _top_package(statement: ast.Import | ast.ImportFrom) -> str:
    name = statement.module if isinstance(statement, ast.ImportFrom) else statement.names[0].name
    return (name or "").partition(".")[0]


def _spells(text: str, node: ast.AST) -> bool:
    """Whether the text is the source code of the node."""
    with suppress(SyntaxError, ValueError):
        return ast.unparse(ast.parse(text)).replace(" ", "") == ast.unparse(node).replace(" ", "")
    return False
