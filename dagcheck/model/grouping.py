"""Groups items by a key, and compares two lists by a key."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Collect the items that share a key. Unlike `itertools.groupby`, it needs no sorted input."""
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def unmatched(items: Iterable[T], others: Iterable[T], key: Callable[[T], Hashable]) -> list[T]:
    """Give the items that are left once each of the others has cancelled one with the same key."""
    partners = Counter(map(key, others))
    left = []
    for item in items:
        partners[name := key(item)] -= 1
        if partners[name] < 0:
            left.append(item)
    return left
