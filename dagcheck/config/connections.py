"""A connection's fields, from a mapping, a URI or JSON text."""

import json
from typing import Any

from dagcheck.config.nodes import Node, from_python
from dagcheck.config.shapes import MAPPING, TEXT, Shape, either, given, number, record
from dagcheck.model.connection_uri import conn_type_of, fields_of_uri

URI_HINT = "write type://login:password@host:port/schema, and percent-encode @ : / ? # in the password"


class Whole(dict[str, Any]):
    """A mapping that was written as one scalar. It replaces an earlier layer's mapping and is not merged."""


def _port(node: Node) -> Any:
    return None if node.value == "" else PORT.read(node)


def _from_text(node: Node) -> Whole:
    text = node.text().strip()
    try:
        return _from_json(text, node) if text.startswith("{") else _from_uri(text)
    except (ValueError, RecursionError):
        raise node.must_be("a connection's fields, as a mapping or JSON, or its URI", URI_HINT) from None


def _from_json(text: str, node: Node) -> Whole:
    fields = Whole(given(FIELDS.read(from_python(json.loads(text), node.source, node.name, node.line))))
    if "conn_type" in fields:
        fields["conn_type"] = conn_type_of(fields["conn_type"])
    return fields


def _from_uri(uri: str) -> Whole:
    scheme, separator, _ = uri.partition("?")[0].partition("://")
    if not (scheme and separator):
        raise ValueError
    return Whole(fields_of_uri(uri))


def _expand_uri(fields: dict[str, Any], _: Node) -> dict[str, Any]:
    """Turn the keys that only Airflow's exports have, such as `uri`, into a connection's fields."""
    own = {
        key.removesuffix("_dejson"): value for key, value in fields.items() if key not in ("uri", "conn_id")
    }
    return Whole(fields["uri"] | given(own)) if "uri" in given(fields) else own


PORT = number(0, 65535)
URI = Shape(_from_text, {"type": "string"})
EXTRA = either(dict, MAPPING, TEXT)
FIELDS = record(
    {
        "conn_type": TEXT,
        "host": TEXT,
        "login": TEXT,
        "password": TEXT,
        "schema": TEXT,
        "port": Shape(_port, PORT.schema),
        "extra": EXTRA.about("A mapping, or JSON text."),
        "description": TEXT,
        "uri": URI.about("The other fields apply on top of it."),
        "conn_id": TEXT.about("Ignored: the key above names the connection."),
        "extra_dejson": MAPPING.about("The same as `extra`."),
    },
    exclusive=("extra", "extra_dejson"),
).then(_expand_uri)
CONNECTION = either(dict, FIELDS, URI)
