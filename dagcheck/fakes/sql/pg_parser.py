"""Postgres's own parser, which postgast ships as a C library."""

from __future__ import annotations

import importlib.util
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from typing import Any, NamedTuple

import msgspec

from dagcheck.fakes.sql.outcomes import Rejected, Unsupported
from dagcheck.model.regex import regex

Node = dict[str, Any]

# Redshift, Greenplum and CockroachDB are often reached through a `postgres` connection.
SYNTAX_OF_RELATED_SERVERS = regex(
    r"""\b(unload|iam_role|credentials|access_key_id|distkey|sortkey|diststyle|qualify|distributed|external
    |upsert|minus|listagg|(un)?pivot|approximate|dateadd|datediff|exclude|schema\s+binding|auto\s+refresh
    |(ignore|respect)\s+nulls|append\s+from|system\s+time|top\s+\d+|encode\s+\w+|backup\s+(yes|no)
    |vacuum\s+(sort|delete|reindex|recluster)|to\s+\d+\s+percent|analyze\s+compression)\b
    |\b(identity|convert)\s*\(|\(\s*max\s*\)|s3://|\s\#\w""",
    re.I | re.X,
)
OUTSIDE_TRANSACTIONS = regex(
    r"\s*(vacuum|(create|drop)\s+database|(create(\s+unique)?|drop)\s+index\s+concurrently)\b", re.I
)


class Statement(NamedTuple):
    text: str
    tree: Node


class BadSyntax(Rejected):
    def __init__(self, message: str, position: int) -> None:
        super().__init__("42601", message)
        self.position = position  # in characters, from 0


@cache
def _library() -> Any:
    """Load only postgast's binding, because its package would import protobuf, which takes 0.2 s."""
    package = importlib.util.find_spec("postgast")
    spec = package and PathFinder.find_spec("postgast.native", package.submodule_search_locations)
    assert spec is not None
    assert spec.loader is not None
    binding = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(binding)
    return binding.lib


@lru_cache(maxsize=64)
def parse(sql: str) -> list[Statement]:
    """Parse a script into statements. The trees are cached, so callers must not change them."""
    if "\0" in sql:
        raise Unsupported("a NUL character")
    source = sql.encode(errors="replace")
    answer = _library().pg_query_parse(source)
    try:
        if answer.error:
            error = answer.error.contents
            if SYNTAX_OF_RELATED_SERVERS.search(sql):
                raise Unsupported("syntax that is not Postgres's own")
            raise BadSyntax(error.message.decode(errors="replace"), max(error.cursorpos - 1, 0))
        statements = msgspec.json.decode(answer.parse_tree).get("stmts", [])
    finally:
        _library().pg_query_free_parse_result(answer)
    return [Statement(_text_of(statement, source), statement["stmt"]) for statement in statements]


def _text_of(statement: Node, source: bytes) -> str:
    start, length = statement.get("stmt_location", 0), statement.get("stmt_len", len(source))
    return source[start : start + length].decode().strip()


def unwrap(node: Node) -> tuple[str, Node]:
    """A node's kind and its fields."""
    ((kind, fields),) = node.items()
    return kind, fields


def names(nodes: list[Node]) -> list[str]:
    return [node["String"]["sval"] for node in nodes]


def only(node: Node, known: str) -> None:
    """Refuse a node that uses any field beyond those that the caller takes into account."""
    if others := node.keys() - {"location", *known.split()}:
        raise Unsupported(f"the clause {min(others)}")


def walk(tree: object) -> Iterator[tuple[str, Node]]:
    """Yield every node in the tree, with its kind or else the name of the field that holds it."""
    if isinstance(tree, dict):
        for key, value in tree.items():
            if isinstance(value, dict):
                yield key, value
            yield from walk(value)
    elif isinstance(tree, list):
        for item in tree:
            yield from walk(item)
