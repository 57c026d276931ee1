"""Sets of ways that a run can go, as binary decision diagrams.

A *choice* is anything with several options: which child a branch follows, or which task fails. A *way* picks
one option of each choice. Listing the ways would double the work with every branch; in a diagram
independent choices only add up, and equal sets are the same integer.
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import NewType

Ways = NewType("Ways", int)
NEVER, EVERY = Ways(0), Ways(1)

_BOTH, _EITHER, _WITHOUT = range(3)


class TooManyWays(Exception):
    """The choices are so entangled that the budget ran out."""


class Choices:
    def __init__(self, budget: float) -> None:
        self._budget = budget
        # A node is (bit, the ways if it is off, the ways if it is on). Later bits lie nearer the root.
        self._nodes: list[tuple[int, Ways, Ways]] = [(-1, NEVER, NEVER), (-1, EVERY, EVERY)]
        self._known: dict[tuple[int, Ways, Ways], Ways] = {}
        self._results: dict[tuple[int, Ways, Ways], Ways] = {}
        self._bits: list[tuple[Hashable, int, int]] = []  # the choice, the bit's value, the last option

    def add(self, name: Hashable, count: int) -> list[Ways]:
        """Add a choice, and give the ways in which each option is taken."""
        first, width = len(self._bits), (count - 1).bit_length()
        self._bits += [(name, 1 << place, count - 1) for place in range(width)]
        options = []
        for option in range(count):
            ways = EVERY
            for place in range(width):
                spare = EVERY if option == count - 1 else NEVER  # the last option takes the unused numbers
                halves = (NEVER, ways) if option >> place & 1 else (ways, spare)
                ways = self._node(first + place, *halves)
            options.append(ways)
        return options

    def both(self, a: Ways, b: Ways) -> Ways:
        return a if b == EVERY or not a else b if a == EVERY or not b else self._combine(_BOTH, a, b)

    def either(self, a: Ways, b: Ways) -> Ways:
        return a if not b else b if not a else self._combine(_EITHER, a, b)

    def without(self, a: Ways, b: Ways) -> Ways:
        return a if not b or not a else self._combine(_WITHOUT, a, b)

    def any_of(self, sets: Iterable[Ways]) -> Ways:
        union = NEVER
        for ways in sets:
            union = self.either(union, ways)
        return union

    def example(self, ways: Ways) -> dict[Hashable, int]:
        """The options that are enough to be on one of these ways. Early options are preferred."""
        options: dict[Hashable, int] = {}
        while ways > EVERY:
            bit, off, on = self._nodes[ways]
            name, value, last = self._bits[bit]
            options[name] = min(options.get(name, 0) + (0 if off else value), last)
            ways = off or on
        return options

    def includes(self, ways: Ways, way: Mapping[Hashable, int]) -> bool:
        """The choices that `way` leaves out take their first option."""
        while ways > EVERY:
            bit, off, on = self._nodes[ways]
            name, value, _ = self._bits[bit]
            ways = on if way.get(name, 0) & value else off
        return ways == EVERY

    def spend(self, steps: int) -> None:
        self._budget -= steps
        if self._budget < 0:
            raise TooManyWays

    def latest_choice(self, sets: Iterable[Ways]) -> Hashable:
        """The last choice added of those that any of the sets depends on."""
        return self._bits[max(self._nodes[ways][0] for ways in sets)][0]

    def _node(self, bit: int, off: Ways, on: Ways) -> Ways:
        if off == on:
            return off
        node = (bit, off, on)
        ways = self._known.get(node)
        if ways is None:
            ways = self._known[node] = Ways(len(self._nodes))
            self._nodes.append(node)
        return ways

    def _lookup(self, operation: int, a: Ways, b: Ways) -> Ways | None:
        if a > EVERY and b > EVERY and a != b:
            return self._results.get((operation, a, b))
        if operation == _BOTH:
            return NEVER if not (a and b) else max(a, b)
        if operation == _EITHER:
            return EVERY if EVERY in (a, b) else max(a, b)
        if a == b or not a or b == EVERY:
            return NEVER
        return self._results.get((operation, a, b)) if b else a

    def _combine(self, operation: int, left: Ways, right: Ways) -> Ways:
        """A diagram can be as deep as the DAG has branches, so this keeps its own stack."""
        nodes, lookup = self._nodes, self._lookup
        result = lookup(operation, left, right)
        stack = [(left, right)] if result is None else []
        while stack:
            a, b = stack[-1]
            (bit, a_off, a_on), (b_bit, b_off, b_on) = nodes[a], nodes[b]
            if bit < b_bit:
                bit, a_off, a_on = b_bit, a, a
            elif b_bit < bit:
                b_off = b_on = b
            if (off := lookup(operation, a_off, b_off)) is None:
                stack.append((a_off, b_off))
            elif (on := lookup(operation, a_on, b_on)) is None:
                stack.append((a_on, b_on))
            else:
                result = self._results[operation, a, b] = self._node(bit, off, on)
                stack.pop()
                self.spend(1)
        assert result is not None
        return result
