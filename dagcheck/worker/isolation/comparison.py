"""Finds the few of many objects that differ from their copies, with no step in Python for each."""

from collections.abc import Iterable, Set
from itertools import compress
from operator import getitem, is_not, ne
from typing import Any

from dagcheck.worker.isolation.containers import contents_of


class _Columns:
    """Pairs of something live and what it should equal, each with the id of the object that it is about."""

    def __init__(self) -> None:
        self.ids: list[int] = []
        self.live: list[Any] = []
        self.saved: list[Any] = []

    def add(self, owner: int, live: object, *saved: object) -> None:
        self.ids += [owner] * len(saved)
        self.live += [live] * len(saved)
        self.saved += saved


class Comparison:
    def __init__(self, names: Set[str] | None) -> None:
        """Of an object's attributes, only their number and these `names` are compared. None means all."""
        self.names = None if names is None else frozenset(names)
        self._wholes, self._sizes, self._attributes = _Columns(), _Columns(), _Columns()
        self._attribute_names: list[str] = []

    def add(self, value: object, copy: Any) -> None:
        """`copy` is one of its items, or of its attributes."""
        key, contents = id(value), contents_of(value)
        if contents is value:
            self._wholes.add(key, contents, copy)
            return
        self._sizes.add(key, contents, len(copy))
        names = list(copy if self.names is None else self.names & copy.keys())
        self._attributes.add(key, contents, *map(copy.get, names))
        self._attribute_names += names

    def differing(self) -> Iterable[int]:
        """Give the ids of the objects that may have changed."""
        wholes, sizes, attributes = self._wholes, self._sizes, self._attributes
        values = map(getitem, attributes.live, self._attribute_names)
        try:
            return [
                *compress(wholes.ids, map(ne, wholes.live, wholes.saved)),
                *compress(sizes.ids, map(ne, map(len, sizes.live), sizes.saved)),
                *compress(attributes.ids, map(is_not, values, attributes.saved)),
            ]
        except Exception:  # An attribute is gone, or an array has taken the place of another value.
            return [*wholes.ids, *sizes.ids]
