"""Keeps secrets out of reports.

`secret_values` decides what is a secret, and `secret_search` finds one in a text. This module applies both to
the results that leave a worker.
"""

from collections.abc import Iterable
from contextlib import suppress
from operator import attrgetter
from typing import Any, TypeVar

from msgspec import Struct, json, structs

from dagcheck.model.dag import Task
from dagcheck.model.encoding import Packed
from dagcheck.model.fix import Fix
from dagcheck.model.loaded import Inputs
from dagcheck.model.location import Location
from dagcheck.model.run import Run, TaskResult
from dagcheck.model.secret_search import MASK, SecretSearch, search_for
from dagcheck.model.secret_values import (
    LABEL_STEMS,
    SELF_EVIDENT,
    SENSITIVE_WORDS,
    Secrecy,
    is_secret_number,
    is_sensitive,
    labelled_secrets,
    secrecy_of,
    secrets_in,
)

__all__ = ["MASK", "Masker", "is_sensitive", "masked", "secrets_in", "triggered_by"]

T = TypeVar("T")

# Without one of these words, a value holds no secret but the known ones.
CLUES = {*SENSITIVE_WORDS, *LABEL_STEMS, *SELF_EVIDENT}
SHORTEST_CLUES = [clue.encode() for clue in CLUES if not any(part in clue for part in CLUES - {clue})]

# Fields that name things. A password such as "airflow" must not rename a DAG or a path.
IDENTIFIERS = frozenset(
    {"dag_id", "task_id", "file", "rule", "kind", "cause", "timezone", "followed", "between"}
    | {"upstream", "downstream", "group", "group_id", "parent", "roots", "sources", "trigger_rule"}
    | {"operator", "ancestry", "template_fields", "schedule", "functions", "slots", "outlets", "witness"}
    | {"location", "provider_class", "role", "retry", "start_date", "end_date"}
)
ID_ARGUMENTS = ("dag_id", "task_id", "task_ids", "group_id", "conn_id")  # how their names end


_maskable_fields = attrgetter(*(name for name in Task.__struct_fields__ if name not in IDENTIFIERS))


def _unpacked(value: object) -> object:
    """Give what there is to mask in a DAG's packed tasks. No other object can be encoded."""
    if not isinstance(value, Packed):
        raise TypeError(type(value))
    return list(map(_maskable_fields, value.value.values()))


_encoder = json.Encoder(enc_hook=_unpacked)


def _texts_in(encoded: bytes) -> set[bytes]:
    """Give JSON's distinct texts, and what stands between them. Most of them occur many times."""
    if b'\\"' in encoded:  # Such a quote ends no text.
        encoded = encoded.replace(b"\\\\", b"\\x5c").replace(b'\\"', b"\\x22")
    return set(encoded.split(b'"'))


def _with_a_clue(texts: set[bytes]) -> list[bytes]:
    present = list(filter(b'"'.join(texts).lower().__contains__, SHORTEST_CLUES))
    return [text for text in texts if any(map(text.lower().__contains__, present))] if present else []


def _unescaped(encoded: bytes) -> str:
    """Give JSON's texts as they were, since an escape inside a secret or before it would hide the secret."""
    return encoded.decode().encode("latin-1", "backslashreplace").decode("unicode_escape")


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._search = search_for(frozenset(secrets))
        self._masked_texts: dict[str, str] = {}  # The tasks of one file mostly repeat each other's.
        self._harmless = {b"partition_key"}  # Every run has this field, and "key" is a clue.

    def text(self, text: str) -> str:
        if text not in self._masked_texts:
            safe = self._search.masked(text)
            labelled = frozenset(labelled_secrets(safe))
            self._masked_texts[text] = SecretSearch(labelled).masked(safe) if labelled else safe
        return self._masked_texts[text]

    def value(self, value: T) -> T:
        """JSON data or one of the model's structs, with the secrets masked."""
        masked: T = self._mask(value, Secrecy.NONE) if self._may_hold_secrets(value) else value
        return masked

    def _may_hold_secrets(self, value: object) -> bool:
        """Searching the encoded value is many times faster than walking it."""
        with suppress(TypeError, ValueError, OverflowError):
            texts = _texts_in(_encoder.encode(value)) - self._harmless
            if not any(map(self._marks_a_secret, map(_unescaped, _with_a_clue(texts)))):
                joined = _unescaped(b'"'.join(texts))
                if self._search.masked(joined) == joined:
                    self._harmless |= texts
                    return False
        return True

    def _marks_a_secret(self, text: str) -> bool:
        """Whether it holds a secret, or would as a key make one of its value."""
        return is_sensitive(text) or self.text(text) != text

    def _mask(self, value: Any, secrecy: Secrecy) -> Any:
        if type(value) is str:
            return MASK if value and secrecy.hides(value) else self.text(value)
        if isinstance(value, dict):
            return dict(self._mask_entry(key, item, secrecy) for key, item in value.items())
        if isinstance(value, list):
            return [MASK if self._is_known(item) else self._mask(item, secrecy) for item in value]
        if isinstance(value, Fix):  # Applying a masked edit would write the mask into the user's file.
            return value if all(self.text(edit.text) == edit.text for edit in value.edits) else None
        if isinstance(value, Packed):
            return Packed(self._mask(value.value, Secrecy.NONE))
        if isinstance(value, Task | TaskResult) and not self._may_hold_secrets(value):
            return value
        if isinstance(value, Struct) and not isinstance(value, Location | Inputs):
            names = (name for name in value.__struct_fields__ if name not in IDENTIFIERS)
            fields = {name: self._mask(getattr(value, name), Secrecy.NONE) for name in names}
            return structs.replace(value, **fields)
        return value

    def _is_known(self, value: object) -> bool:
        """Whether it is a number that is one of the secrets."""
        return type(value) is int and str(value) in self._search.secrets

    def _mask_entry(self, key: Any, item: Any, secrecy: Secrecy) -> tuple[Any, Any]:
        if isinstance(item, Struct):  # The key is its id.
            return key, self._mask(item, Secrecy.NONE)
        if isinstance(key, str) and key.endswith(ID_ARGUMENTS) and secrecy is not Secrecy.CERTAIN:
            return key, item
        shown_key = self._mask(key, Secrecy.NONE)
        if is_secret_number(key, item) or self._is_known(item):
            return shown_key, MASK
        return shown_key, self._mask(item, max(secrecy, secrecy_of(key)))


def masked(run: Run) -> Run:
    """The run as a report may show it."""
    safe = Masker(run.secrets).value(structs.replace(run, secrets=[], triggered=[]))
    return structs.replace(safe, triggered=list(map(masked, triggered_by(run))))


def triggered_by(run: Run) -> list[Run]:
    """Give the runs that this one started. They get its secrets, since it may hand them on in `conf`."""
    return [structs.replace(each, secrets=[*run.secrets, *each.secrets]) for each in run.triggered]
