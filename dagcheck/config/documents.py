"""Users' files as `Node` trees. No error quotes a file's content, which may hold secrets."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from dagcheck.atomic import replace_file
from dagcheck.config.nodes import MAX_MEGABYTES, DocumentOrigin, Node, add_entry, check_depth, child_name
from dagcheck.model.errors import UsageError
from dagcheck.model.location import Location
from dagcheck.model.regex import regex

TOO_COMPLEX = "the file nests too deeply, or has too long a number"
STRUCTURED = (".json", ".yml", ".yaml")
JSON_TOKEN = regex(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]\n]|[^\s,:{}\[\]]+')


def read_text(file: Path, megabytes: int = MAX_MEGABYTES, encoding: str = "utf-8-sig") -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(megabytes * 2**20 + 1)
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    if len(content) > megabytes * 2**20:
        hint = "move large tables and file contents into files of their own, or raise `world-mb`"
        raise UsageError(f"the file is larger than {megabytes} MB", Location(str(file)), hint)
    try:
        return re.sub(r"\r\n?", "\n", content.decode(encoding))
    except UnicodeDecodeError as error:
        location = Location(str(file), content.count(b"\n", 0, error.start) + 1)
        raise UsageError("the file is not UTF-8 text", location, "save it as UTF-8") from None


def write_file(file: Path, content: bytes) -> None:
    """Replace or create a file. If that fails, what it held is still there."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        replace_file(file, content)
    except OSError as error:
        raise UsageError(f"cannot write {os.path.relpath(file)}: {error.strerror}") from None


def read_document(file: Path, megabytes: int = MAX_MEGABYTES, *, last_key_wins: bool = False) -> Node:
    return parse_document(read_text(file, megabytes), file, megabytes, last_key_wins=last_key_wins)


def parse_document(text: str, file: Path, megabytes: int, *, last_key_wins: bool = False) -> Node:
    """JSON has a reader of its own, since YAML parsers refuse some of its escapes and characters."""
    source = DocumentOrigin(file.parent, str(file), megabytes, last_key_wins)
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        if file.suffix.lower() == ".json":
            raise UsageError(f"invalid JSON: {error.msg}", Location(str(file), error.lineno)) from None
        from dagcheck.config.yaml_reader import read_yaml  # most projects never need PyYAML

        return read_yaml(text, source)
    except (RecursionError, ValueError):
        raise UsageError(TOO_COMPLEX, Location(str(file))) from None
    tokens = _json_tokens(text)
    return _json_node(*next(tokens), tokens, Node(None, "", source), 0)


def _json_tokens(text: str) -> Iterator[tuple[str, int]]:
    line = 1
    for match in JSON_TOKEN.finditer(text):
        if match[0] == "\n":
            line += 1
        else:
            yield match[0], line


def _json_node(token: str, line: int, tokens: Iterator[tuple[str, int]], parent: Node, depth: int) -> Node:
    node = Node(None, parent.name, parent.source, line)
    check_depth(node, depth)
    if token == "[":
        node.value = [_json_node(*item, tokens, node, depth + 1) for item in _until("]", tokens)]
    elif token == "{":
        node.value = {}
        for quoted, key_line in _until("}", tokens):
            key = json.loads(quoted)
            slot = Node(None, child_name(node.name, key), node.source)
            add_entry(node.value, key, _json_node(next(tokens)[0], key_line, tokens, slot, depth + 1))
    else:
        node.value = json.loads(token)
        node.typed = node.value if isinstance(node.value, str) else token
    return node


def _until(closing: str, tokens: Iterator[tuple[str, int]]) -> Iterator[tuple[str, int]]:
    while (item := next(tokens))[0] != closing:
        yield item
