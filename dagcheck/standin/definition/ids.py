"""The ids that a DAG's tasks and groups have taken, and the numbers that make repeated ids unique."""

from typing import Literal

from dagcheck.model.regex import regex

SUFFIX = regex(r"__\d+$")

Holder = Literal["task", "group"]


class UsedIds:
    def __init__(self) -> None:
        self.names: set[str] = set()
        self._highest: dict[tuple[str, Holder], int] = {}  # by the id without its number

    def take(self, name: str, holder: Holder) -> None:
        self.names.add(name)
        stem, separator, number = name.rpartition("__")
        if separator and number.isdecimal():
            self._highest[stem, holder] = max(int(number), self._highest.get((stem, holder), 0))

    def next_suffix(self, wanted: str, *among: Holder) -> str:
        """`__N` for an id that is in use: one more than the highest so far."""
        stem = SUFFIX.sub("", wanted)
        return f"__{max(self._highest.get((stem, holder), 0) for holder in among) + 1}"
