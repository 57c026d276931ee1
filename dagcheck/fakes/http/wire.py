"""HTTP/1 as bytes, for clients that are faked below their own parser."""

from __future__ import annotations

from io import BytesIO

from dagcheck.fakes.http.messages import Request, Response


class RequestReader:
    def __init__(self, scheme: str) -> None:
        self._scheme = scheme
        self._received = bytearray()

    def feed(self, data: bytes) -> Request | None:
        """Take more bytes, and return the request once all of it has come."""
        self._received += data
        end = self._received.find(b"\r\n\r\n")
        if end < 0:
            return None
        first, *lines = self._received[:end].decode("latin-1").split("\r\n")
        fields = (line.partition(":") for line in lines)
        headers = {name.lower(): value.strip() for name, _, value in fields}
        body = self._body(headers, end + 4)
        if body is None:
            return None
        self._received.clear()
        method, target, _ = first.split(" ")
        host = headers.get("host", "").removesuffix(":443" if self._scheme == "https" else ":80")
        url = f"{self._scheme}://{host}{target}" if target.startswith("/") else target
        return Request(method, url, headers, body)

    def _body(self, headers: dict[str, str], start: int) -> bytes | None:
        if headers.get("transfer-encoding") == "chunked":
            return _unchunked(self._received[start:]) if self._received.endswith(b"0\r\n\r\n") else None
        is_whole = len(self._received) - start >= int(headers.get("content-length", 0))
        return bytes(self._received[start:]) if is_whole else None


def _unchunked(data: bytearray) -> bytes | None:
    stream, body = BytesIO(data), bytearray()
    while line := stream.readline():
        if not (size := int(line, 16)):
            return bytes(body)
        body += stream.read(size)
        stream.readline()
    return None


def as_bytes(response: Response) -> bytes:
    """Write the response as HTTP/1.0, which makes the client close the connection and not pool it."""
    headers = (f"{name}: {value}" for name, value in response.headers.items())
    lines = (f"HTTP/1.0 {response.status} {response.reason}", *headers, "", "")
    return "\r\n".join(lines).encode() + response.body
