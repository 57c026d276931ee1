"""The base of hand-written classes whose real counterparts offer more, mostly from Airflow's database."""

from typing import TYPE_CHECKING, Any, ClassVar

from dagcheck.fakes.placeholder import made_up
from dagcheck.model.unknown import UnknownKind
from dagcheck.standin.definition.signatures import has_member, parameters


class PartlyModelled:
    dagcheck_stands_for: ClassVar[str]  # a key of `versions.CLASS_PATHS`

    def dagcheck_unmodelled(self, name: str) -> Any:
        """What the real class has is unknown here. Anything else is the user's mistake."""
        real = self.dagcheck_stands_for
        if name.startswith(("_", "dagcheck")) or not has_member(real, name):
            raise AttributeError(
                f"{type(self).__name__!r} object has no attribute {name!r}", name=name, obj=self
            )
        is_unset_argument = real in ("DAG", "TaskGroup") and name in parameters(real)
        return None if is_unset_argument else made_up(UnknownKind.UNMODELLED, f"{real}.{name}")

    if not TYPE_CHECKING:  # or else mypy would accept any attribute
        __getattr__ = dagcheck_unmodelled
