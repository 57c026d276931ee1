"""Collections whose content hangs on something made up. A test that needs that content is undecided."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NoReturn, TypeVar

from dagcheck.project.runs.states import Undecided

T = TypeVar("T")


class _UndecidedCollection:
    def __init__(self, reason: str) -> None:
        self._reason = reason

    def _refuse(self, *arguments: object) -> NoReturn:
        raise Undecided(f"this is not known, as {self._reason}")

    def __len__(self) -> int:
        self._refuse()

    def __eq__(self, other: object) -> bool:
        self._refuse()

    def __repr__(self) -> str:
        return "<undecided>"


class UndecidedDict(_UndecidedCollection, Mapping[str, Any]):
    """A mapping of which nothing is known."""

    def __getitem__(self, key: str) -> Any:
        self._refuse()

    def __iter__(self) -> Iterator[str]:
        self._refuse()


class UndecidedList(_UndecidedCollection, Sequence[T]):
    """A list whose first items are known. `in`, `any` and an index work if those give the answer."""

    def __init__(self, known: list[T], reason: str) -> None:
        super().__init__(reason)
        self._known = known

    def __getitem__(self, index: Any) -> Any:
        if not (isinstance(index, int) and 0 <= index < len(self._known)):
            self._refuse()
        return self._known[index]
