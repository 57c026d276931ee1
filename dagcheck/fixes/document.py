"""A file's text, which can be edited and then saved in the file's own encoding."""

from __future__ import annotations

import codecs
import tokenize
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO

from dagcheck.model.fix import Edit, Position
from dagcheck.model.regex import regex

LINE_END = regex(r"\r\n?|\n")


class Document:
    """Line ends stay as they are in `text`. Bytes that the encoding cannot read survive a round trip."""

    def __init__(self, file: str, content: bytes) -> None:
        self.file = file
        self.encoding = _encoding_of(file, content)
        self.text = content.decode(self.encoding, "surrogateescape")
        ends = list(LINE_END.finditer(self.text))
        self.newline = ends[0][0] if ends else "\n"
        self._starts = [0, *(end.end() for end in ends)]

    def line_start(self, line: int) -> int:
        """The offset of a line's first character. Past the last line, it is the end of the text."""
        return self._starts[line - 1] if line <= len(self._starts) else len(self.text)

    def offset(self, position: Position) -> int:
        return self.line_start(position.line) + position.column - 1

    def position(self, offset: int) -> Position:
        line = bisect_right(self._starts, offset)
        return Position(line, offset - self._starts[line - 1] + 1)

    def edit(self, start: int, end: int, text: str) -> Edit:
        """Replace the text between two offsets. The new text gets the file's line ends."""
        return Edit(self.file, self.position(start), self.position(end), LINE_END.sub(self.newline, text))

    def edited(self, edits: Iterable[Edit]) -> bytes:
        """The content after edits that do not overlap. Insertions at one place keep their order."""
        parts, done = [], 0
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            parts += [self.text[done : self.offset(edit.start)], edit.text]
            done = self.offset(edit.end)
        return self.encoded("".join([*parts, self.text[done:]]))

    def encoded(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogateescape")


def _encoding_of(file: str, content: bytes) -> str:
    """Python reads a file as its first lines declare, and Airflow reads templates as UTF-8."""
    if file.endswith(".py"):
        with suppress(SyntaxError, LookupError, UnicodeError):
            encoding = tokenize.detect_encoding(BytesIO(content).readline)[0]
            content.decode(encoding, "surrogateescape")  # The file may declare one that cannot read it.
            return encoding
    return "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8"
