"""An asyncio transport for aiohttp's connector."""

import asyncio
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from dagcheck.fakes.http.exchange import Exchange
from dagcheck.fakes.http.messages import Request
from dagcheck.fakes.http.wire import RequestReader, as_bytes


class Transport(asyncio.Transport):
    def __init__(self, aiohttp: ModuleType, protocol: Any, request: Any, timeout: Any) -> None:
        super().__init__()
        self._aiohttp = aiohttp
        self._protocol = protocol
        self._connection_key = request.connection_key
        self._timeout = min(filter(None, (timeout.total, timeout.sock_read)), default=None)
        self._reader = RequestReader(request.url.scheme)
        self._loop = asyncio.get_running_loop()
        self._closed = False

    def write(self, data: Any) -> None:
        if request := self._reader.feed(data):
            self._answer(request)

    def writelines(self, list_of_data: Iterable[Any]) -> None:
        self.write(b"".join(list_of_data))

    def _answer(self, request: Request) -> None:
        try:
            response = Exchange(request).response(self._timeout)
        except ConnectionRefusedError as error:
            self._protocol.set_exception(self._aiohttp.ClientConnectorError(self._connection_key, error))
        except TimeoutError as error:
            self._protocol.set_exception(self._aiohttp.ServerTimeoutError(str(error)))
        else:
            self._loop.call_soon(self._protocol.data_received, as_bytes(response))

    def is_closing(self) -> bool:
        return self._closed

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._loop.call_soon(self._protocol.connection_lost, None)

    abort = close

    def pause_reading(self) -> None:
        """The whole response comes at once, so there is no flow to control."""

    resume_reading = pause_reading


def patch(aiohttp: ModuleType) -> None:
    async def create_connection(connector: Any, request: Any, traces: object, timeout: Any) -> Any:
        protocol = connector._factory()
        protocol.connection_made(Transport(aiohttp, protocol, request, timeout))
        return protocol

    aiohttp.TCPConnector._create_connection = create_connection
