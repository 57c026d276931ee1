"""httpx's two default transports."""

from types import ModuleType
from typing import Any

from dagcheck.fakes.http.exchange import Exchange
from dagcheck.fakes.http.messages import Request


def patch(httpx: ModuleType) -> None:
    def answer(request: Any, body: bytes) -> Any:
        url = str(request.url.copy_with(userinfo=b"", fragment=None, raw_path=request.url.raw_path))
        try:
            exchange = Exchange(Request(request.method, url, dict(request.headers), body))
            response = exchange.response(request.extensions.get("timeout", {}).get("read"))
        except ConnectionRefusedError as error:
            raise httpx.ConnectError(str(error)) from None
        except TimeoutError as error:
            raise httpx.ReadTimeout(str(error)) from None
        headers = {name: value.encode() for name, value in response.headers.items()}
        return httpx.Response(response.status, headers=headers, stream=httpx.ByteStream(response.body))

    async def answer_async(transport: object, request: Any) -> Any:
        return answer(request, await request.aread())

    httpx.HTTPTransport.handle_request = lambda transport, request: answer(request, request.read())
    httpx.AsyncHTTPTransport.handle_async_request = answer_async
