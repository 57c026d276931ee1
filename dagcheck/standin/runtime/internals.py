"""Objects that Airflow keeps in its database. What dagcheck does not model of them is unknown."""

from typing import Any

from dagcheck.fakes.placeholder import made_up
from dagcheck.model.unknown import UnknownKind
from dagcheck.standin.definition.signatures import has_member


class Internal:
    def __getattr__(self, name: str) -> Any:
        if name.startswith(("_", "dagcheck")) or not has_member(type(self).__name__, name):
            raise AttributeError(
                f"{type(self).__name__!r} object has no attribute {name!r}", name=name, obj=self
            )
        return made_up(UnknownKind.UNMODELLED, f"{type(self).__name__}.{name}")
