"""Requests and responses, whichever client they come from."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    headers: dict[str, str]  # names in lower case
    body: bytes

    @cached_property
    def address(self) -> str:
        """The URL without its query."""
        return self.url.partition("?")[0]

    @cached_property
    def query(self) -> list[tuple[str, str]]:
        return parse_qsl(urlsplit(self.url).query, keep_blank_values=True)

    @cached_property
    def form(self) -> list[tuple[str, str]]:
        is_form = self.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
        return parse_qsl(self.body.decode(errors="replace"), keep_blank_values=True) if is_form else []


@dataclass(frozen=True)
class Response:
    status: int
    headers: dict[str, str]
    body: bytes

    @property
    def reason(self) -> str:
        return next((status.phrase for status in HTTPStatus if status == self.status), "")
