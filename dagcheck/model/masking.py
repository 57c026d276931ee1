"""Keeps secrets out of reports."""

import json
import re
from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

from msgspec import Struct, msgpack, structs

from dagcheck.model.loaded import Inputs
from dagcheck.model.location import Location
from dagcheck.model.run import Run

T = TypeVar("T")

MASK = "***"
SHORTEST_SECRET = 3  # masking a shorter one would garble every report, and hide nothing
SWITCHES = frozenset({"true", "false", "none", "null"})  # as of Airflow's own `enable_proxy_fix`

# Airflow hides a value whose name contains one of these.
SENSITIVE_WORDS = (
    *("access_key", "api_key", "apikey", "auth_header", "authorization", "bearer", "connection_string"),
    *("dsn", "keyfile_dict", "passphrase", "passwd", "password", "private_key", "proxies", "proxy"),
    *("secret", "service_account", "service_key", "token", "webhook_url"),
)
SENSITIVE_NAME = re.compile("|".join(SENSITIVE_WORDS), re.IGNORECASE)
# `max_tokens` and `proxy_port` are sensitive names too, but their numbers are no secrets.
NAMES_A_SECRET = re.compile(rf"(?!max|min|num|n_).*(?:{SENSITIVE_NAME.pattern})$", re.IGNORECASE)
STEMS = ("key", "auth", "pass", "prox")
URI_PASSWORD = re.compile(r"(://[^\s:/@]*:)[^\s/?]+@")

# Fields that name things. A password such as "airflow" must not rename a DAG or a path.
IDENTIFIERS = frozenset(
    {"dag_id", "task_id", "run_id", "file", "rule", "kind", "cause", "timezone", "followed", "between"}
    | {"upstream", "downstream", "group", "group_id", "parent", "roots", "sources", "trigger_rule"}
    | {"operator", "ancestry", "template_fields", "schedule", "functions", "slots", "outlets", "witness"}
)
ID_ARGUMENTS = ("dag_id", "task_id", "task_ids", "group_id", "conn_id")  # how their names end


def is_sensitive(name: object) -> bool:
    return isinstance(name, str) and SENSITIVE_NAME.search(name) is not None


def _is_secret_number(name: object, value: object) -> bool:
    return type(value) is int and isinstance(name, str) and NAMES_A_SECRET.match(name) is not None


def secrets_in(value: object, hidden: bool = False) -> Iterable[str]:
    """The texts in a nested value that lie under a sensitive name, or all of them if `hidden`."""
    if isinstance(value, dict):
        for key, item in value.items():
            text = str(item) if _is_secret_number(key, item) else item
            yield from secrets_in(text, hidden or is_sensitive(key))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from secrets_in(item, hidden)
    elif hidden and isinstance(value, str):
        yield value


def _is_worth_hiding(secret: str) -> bool:
    return len(secret.strip()) >= SHORTEST_SECRET and secret.lower() not in SWITCHES


def _spellings(secret: str) -> set[str]:
    """As it appears in a URI, in JSON and in a `repr`."""
    return {secret, quote(secret, safe=""), quote(secret), quote_plus(secret), json.dumps(secret)[1:-1]} | {
        repr(secret)[1:-1]
    }


def _has_sensitive_word(encoded: bytes) -> bool:
    """One search for a stem rules out all the words that have it."""
    absent = [stem for stem in STEMS if stem.encode() not in encoded]
    return any(word in encoded for word in _words_without(*absent))


@cache
def _words_without(*stems: str) -> list[bytes]:
    return [word.encode() for word in SENSITIVE_WORDS if not any(stem in word for stem in stems)]


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        spellings = {text for secret in filter(_is_worth_hiding, secrets) for text in _spellings(secret)}
        longest_first = sorted(spellings, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first))) if spellings else None
        self._numbers = {text for text in spellings if text.isdecimal()}
        self._signs = [text.encode(errors="replace").lower() for text in (*spellings, "://")]

    def text(self, text: str) -> str:
        text = self._pattern.sub(MASK, text) if self._pattern else text
        return URI_PASSWORD.sub(rf"\1{MASK}@", text) if "://" in text else text

    def value(self, value: T) -> T:
        """JSON data or one of the model's structs, with the secrets masked."""
        masked: T = self._mask(value, hidden=False) if self._may_hold_secrets(value) else value
        return masked

    def _may_hold_secrets(self, value: object) -> bool:
        """Searching the encoded value is many times faster than walking it."""
        try:
            encoded = msgpack.encode(value).lower()
        except (TypeError, ValueError, OverflowError):
            return True
        return (
            bool(self._numbers)
            or any(sign in encoded for sign in self._signs)
            or _has_sensitive_word(encoded)
        )

    def _mask(self, value: Any, hidden: bool) -> Any:
        if type(value) is str:
            return MASK if hidden and value else self.text(value)
        if isinstance(value, dict):
            return dict(self._mask_entry(key, item, hidden) for key, item in value.items())
        if isinstance(value, list):
            return [MASK if self._is_known(item) else self._mask(item, hidden) for item in value]
        if isinstance(value, Struct) and not isinstance(value, Location | Inputs):
            names = (name for name in value.__struct_fields__ if name not in IDENTIFIERS)
            return structs.replace(value, **{name: self._mask(getattr(value, name), False) for name in names})
        return value

    def _is_known(self, value: object) -> bool:
        """Whether it is a number that is one of the secrets."""
        return bool(self._numbers) and type(value) is int and str(value) in self._numbers

    def _mask_entry(self, key: Any, item: Any, hidden: bool) -> tuple[Any, Any]:
        if isinstance(item, Struct):  # the key is its id
            return key, self._mask(item, False)
        if isinstance(key, str) and key.endswith(ID_ARGUMENTS) and not hidden:
            return key, item
        if _is_secret_number(key, item) or self._is_known(item):
            return self._mask(key, False), MASK
        return self._mask(key, False), self._mask(item, hidden or is_sensitive(key))


def masked(run: Run) -> Run:
    """The run as a report may show it."""
    triggered = [masked(other) for other in run.triggered]
    safe = Masker(run.secrets).value(structs.replace(run, secrets=[], triggered=[]))
    return structs.replace(safe, triggered=triggered)
