"""The one tree that YAML, JSON, TOML and Python keywords are all read into."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from msgspec import Struct

from dagcheck.model.errors import UsageError
from dagcheck.model.location import Location
from dagcheck.model.plain import plain
from dagcheck.model.setup import Limits

MAX_MEGABYTES = Limits().world_mb
MAX_DEPTH = 50


class DocumentOrigin(Struct, frozen=True):
    folder: Path  # what relative paths start from
    file: str | None = None  # None for flags and Python keywords
    megabytes: int = MAX_MEGABYTES  # the most that a file which it includes may have
    last_key_wins: bool = False  # as in the files that Airflow imports; elsewhere a repeated key is an error

    @classmethod
    def of(cls, file: Path) -> DocumentOrigin:
        return cls(file.parent, str(file))


class Node(Struct, gc=False):
    """A value that knows where it was written, and how."""

    value: dict[str, Node] | list[Node] | str | float | bool | None
    name: str  # the dotted keys that lead to it
    source: DocumentOrigin
    line: int = 1
    typed: str = ""  # a scalar's text, as it was written

    @property
    def location(self) -> Location:
        return Location(self.source.file or "", self.line)

    def error(self, message: str, hint: str | None = None) -> UsageError:
        return UsageError(message, self.location if self.source.file else None, hint)

    def must_be(self, what: str, hint: str | None = None) -> UsageError:
        """An error for a value of the wrong kind. It leaves the value out, since that may be a secret."""
        return self.error(f"{self.name or 'the file'} must be {what}", hint)

    def text(self) -> str:
        if self.value is None or isinstance(self.value, dict | list):
            raise self.must_be("text", hint="put it in quotes if it starts with { or [")
        return self.typed

    def entries(self) -> dict[str, Node]:
        if not isinstance(self.value, dict):
            raise self.must_be("a mapping of keys to values")
        return self.value

    def items(self) -> list[Node]:
        """Give the items of a list. A single value counts as a list of one."""
        return self.value if isinstance(self.value, list) else [self]

    def data(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.data() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.data() for node in self.value]
        return self.value

    def resolve(self, path: str) -> Path:
        return Path(os.path.abspath(self.source.folder / os.path.expanduser(path)))


def child_name(parent: str, key: str) -> str:
    return f"{parent}.{key}" if parent else key


def from_python(value: object, source: DocumentOrigin, name: str = "", line: int = 1) -> Node:
    """Dates become ISO text, durations seconds, paths text and tuples lists."""

    def build(item: Any, name: str) -> Node:
        if isinstance(item, dict):
            return Node({key: build(item[key], child_name(name, key)) for key in item}, name, source, line)
        if isinstance(item, list):
            return Node([build(element, name) for element in item], name, source, line)
        return Node(item, name, source, line, str(item))

    return build(plain(value), name)


def add_entry(entries: dict[str, Node], key: str, node: Node) -> None:
    if key in entries and not node.source.last_key_wins:
        raise node.error(f"duplicate key {key!r}", hint=f"it is also on line {entries[key].line}")
    entries[key] = node


def check_depth(node: Node, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise node.error(f"the file nests more than {MAX_DEPTH} levels deep")
