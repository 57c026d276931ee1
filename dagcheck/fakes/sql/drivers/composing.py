"""psycopg's `sql` module, which builds statements from parts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dagcheck.fakes.sql.dialects import POSTGRES
from dagcheck.fakes.sql.literals import Driver, literal, quote_name


class Composable:
    def __init__(self, text: str) -> None:
        self.string = text

    def as_string(self, context: object = None) -> str:
        return self.string

    def __add__(self, other: Composable) -> Composed:
        return Composed([self]) + other

    def __mul__(self, times: int) -> Composed:
        return Composed([self] * times)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.string!r})"


class Composed(Composable):
    def __init__(self, parts: Iterable[Composable]) -> None:
        self.seq = list(parts)
        super().__init__("".join(map(_text, self.seq)))

    def __repr__(self) -> str:
        return f"Composed({self.seq!r})"

    def __iter__(self) -> Iterator[Composable]:
        return iter(self.seq)

    def __add__(self, other: Composable) -> Composed:
        return Composed([*self, *(other if isinstance(other, Composed) else [other])])

    def join(self, joiner: str | SQL) -> Composed:
        return (SQL(joiner) if isinstance(joiner, str) else joiner).join(self)


class SQL(Composable):
    def format(self, *args: object, **kwargs: object) -> Composed:
        named = {name: _text(value) for name, value in kwargs.items()}
        return Composed([SQL(self.string.format(*map(_text, args), **named))])

    def join(self, parts: Iterable[object]) -> Composed:
        return Composed([SQL(self.string.join(map(_text, parts)))])


class Identifier(Composable):
    def __init__(self, *names: str) -> None:
        super().__init__(".".join(quote_name(str(name)) for name in names))


class Literal(Composable):
    driver = Driver.OTHER

    def __init__(self, value: object) -> None:
        super().__init__(literal(value, POSTGRES, self.driver))


class Placeholder(Composable):
    def __init__(self, name: str | None = None) -> None:
        super().__init__(f"%({name})s" if name else "%s")


NULL = SQL("NULL")
DEFAULT = SQL("DEFAULT")


def _text(part: object) -> str:
    return (part if isinstance(part, Composable) else Literal(part)).string
