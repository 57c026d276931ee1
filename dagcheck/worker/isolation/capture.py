"""Collects what user code prints and logs, up to a limit."""

import io
import logging
import sys
from typing import Any, Self

from dagcheck.model.regex import regex
from dagcheck.sandbox import current

LOG_FORMAT = "%(levelname)s - %(message)s"
# Colours and cursor moves mean nothing in a report, and one inside a secret would get it past masking.
TERMINAL_CODE = regex(r"\x1b\[[0-?]*[ -/]*[@-~]")


class Output:
    """Keeps the beginning and the end, which is where the cause of a failure usually is."""

    def __init__(self) -> None:
        self._half = current().setup.limits.output_kb * 1024 // 2
        self._head = b""
        self._tail = bytearray()
        self._size = 0

    def add(self, data: bytes) -> None:
        self._size += len(data)
        room = self._half - len(self._head)
        self._head += data[:room]
        self._tail += data[max(room, len(data) - self._half) :]
        del self._tail[: max(0, len(self._tail) - self._half)]

    @property
    def text(self) -> str:
        if not self._size:
            return ""
        head, tail = self._head, bytes(self._tail)
        if self._size > len(head) + len(tail):
            # Whole lines only: half of a secret would get past masking.
            head, tail = head[: head.rfind(b"\n") + 1], tail.partition(b"\n")[2]
            head += f"[{self._size - len(head) - len(tail):,} bytes left out]\n".encode()
        return TERMINAL_CODE.sub("", (head + tail).decode(errors="replace"))


_outputs: list[Output] = []


class _Sink(io.RawIOBase):
    name = "<stdout>"

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if _outputs:
            _outputs[-1].add(bytes(data))
        return len(data)

    def fileno(self) -> int:
        return 1  # the null device


class _Buffer(io.BufferedWriter):
    def close(self) -> None:
        """User code closes standard output, or wraps it in an object that does."""


class _Stream(io.TextIOWrapper):
    def detach(self) -> Any:
        """User code may wrap the buffer anew, but later jobs still need this stream."""
        return self.buffer


class _NoInput(io.TextIOWrapper):
    def close(self) -> None:
        """`exit()` closes standard input."""


_no_input = _NoInput(io.FileIO(0, closefd=False), "utf-8")  # the null device
_stream = _Stream(_Buffer(_Sink()), "utf-8", "backslashreplace", newline="\n")


def install() -> None:
    sys.stdout = sys.stderr = _stream
    logging.basicConfig(stream=_stream, level=logging.INFO, format=LOG_FORMAT)


class captured(Output):
    """What is printed or logged inside the block, as its `text` once the block has ended."""

    def __enter__(self) -> Self:
        self._streams = sys.stdin, sys.stdout, sys.stderr
        sys.stdin, sys.stdout, sys.stderr = _no_input, _stream, _stream
        _stream.flush()
        _outputs.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _stream.flush()
        _outputs.pop()
        sys.stdin, sys.stdout, sys.stderr = self._streams
