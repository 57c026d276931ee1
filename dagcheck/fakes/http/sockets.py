"""A socket for `http.client` and urllib3, so that their retries, redirects and errors are the real ones."""

from __future__ import annotations

from collections.abc import Callable
from io import BufferedReader, BytesIO
from types import ModuleType
from typing import Any

from dagcheck.fakes.http.exchange import Exchange
from dagcheck.fakes.http.wire import RequestReader, as_bytes


class Socket:
    def __init__(self, connection: Any, refusal: Callable[[OSError], Exception]) -> None:
        self._reader = RequestReader("https" if connection.default_port == 443 else "http")
        self._refusal = refusal
        self.settimeout(connection.timeout)

    def settimeout(self, timeout: object) -> None:
        self._timeout = timeout if isinstance(timeout, int | float) else None

    def sendall(self, data: bytes) -> None:
        if request := self._reader.feed(data):
            try:
                self._exchange = Exchange(request)
            except ConnectionRefusedError as error:
                raise self._refusal(error) from None

    def makefile(self, mode: str) -> BufferedReader:
        return BufferedReader(BytesIO(as_bytes(self._exchange.response(self._timeout))))

    def close(self) -> None:
        """There is nothing to release."""


def patch_http_client(client: ModuleType) -> None:
    def connect(connection: Any) -> None:
        connection.sock = Socket(connection, lambda error: error)

    client.HTTPConnection.connect = client.HTTPSConnection.connect = connect


def patch_urllib3(module: ModuleType) -> None:
    def connect(connection: Any) -> None:
        def refusal(error: OSError) -> Any:
            return module.NewConnectionError(connection, f"Failed to establish a new connection: {error}")

        connection.sock = Socket(connection, refusal)
        connection.is_verified = True

    module.HTTPConnection.connect = module.HTTPSConnection.connect = connect
