"""A connection written as a URI."""

from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit


def conn_type_of(scheme: str) -> str:
    return "postgres" if scheme == "postgresql" else scheme.replace("-", "_")


def fields_of_uri(uri: str) -> dict[str, Any]:
    """Raises `ValueError` if it is malformed. A host may have a protocol, as in `http://https://api.test`."""
    address, _, query_text = uri.partition("?")
    scheme, _, address = address.partition("://")
    *protocol, rest = address.split("://")
    if len(protocol) > 1 or set("@:") & set("".join(protocol)):
        raise ValueError("the connection's URI has '://' in the wrong place")
    parts = urlsplit(f"//{rest}?{query_text}")
    host = parts.hostname or ""
    if "%2f" in host.lower():  # a socket's path, whose letter case matters
        host = parts.netloc.rpartition("@")[2].partition(":")[0]
    query = dict(parse_qsl(parts.query, keep_blank_values=True))
    return {
        "conn_type": conn_type_of(scheme.lower()),
        "host": "://".join([*protocol, unquote(host)]),
        "login": parts.username and unquote(parts.username),
        "password": parts.password and unquote(parts.password),
        "port": parts.port,
        "schema": unquote(parts.path[1:]),
        "extra": query.get("__extra__", query or None),
    }
