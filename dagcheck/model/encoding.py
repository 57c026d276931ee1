"""The model as JSON, in which it goes from a worker to the host and into the cache."""

import json
import zlib
from binascii import a2b_base64
from datetime import date
from functools import cache, cached_property
from typing import Any, Generic, TypeVar, get_args

import msgspec

from dagcheck.model.plain import plain

T = TypeVar("T")


class Packed(Generic[T]):
    """A large part of a message. It travels compressed, and is decoded only if it is used."""

    def __init__(self, value: T) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Packed) and self.value == other.value

    def __repr__(self) -> str:
        return repr(self.value)


class _Received(Packed[T]):
    """A packed part as it arrives, still compressed."""

    def __init__(self, kind: Any, text: str) -> None:
        self._kind, self._text = kind, text

    @cached_property
    def value(self) -> T:  # type: ignore[override]
        (inner,) = get_args(self._kind)
        value: T = decoder(inner).decode(zlib.decompress(a2b_base64(self._text)))
        return value


def encode(value: object) -> bytes:
    try:
        return _encoder.encode(value)
    except UnicodeEncodeError:  # Python allows lone surrogates in text, and UTF-8 does not.
        builtins = msgspec.to_builtins(value, str_keys=True, enc_hook=_encodable)
        text = json.dumps(builtins, ensure_ascii=False).encode(errors="replace")
        return _encoder.encode(json.loads(text))  # `json` writes NaN, which msgspec cannot read.


@cache
def decoder(kind: Any) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(kind, dec_hook=_as_annotated)


def with_text_replaced(value: T, kind: object, old: str, new: str) -> T:
    """Copy a value, with one text in place of another wherever it occurs."""

    def encoded(part: object) -> bytes:
        whole = msgspec.json.encode(part, enc_hook=lambda packed: zlib.compress(encoded(packed.value)))
        return whole.replace(encode(old)[1:-1], encode(new)[1:-1])

    copy: T = decoder(kind).decode(encoded(value))
    return copy


def _encodable(value: object) -> object:
    if isinstance(value, Packed):
        return zlib.compress(encode(value.value), zlib.Z_BEST_SPEED)
    return plain(value)


def _as_annotated(kind: type, value: Any) -> object:
    """Decode a packed part, a field of type `object`, or one of a date class that freezegun had replaced."""
    if getattr(kind, "__origin__", None) is Packed:
        return _Received(kind, value)
    return kind.fromisoformat(value) if issubclass(kind, date) else value


_encoder = msgspec.json.Encoder(enc_hook=_encodable)
