"""The base of hand-written classes whose real counterparts offer more, mostly from Airflow's database."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from dagcheck.model.unknown import UnknownKind
from dagcheck.standin.definition.signatures import has_member, parameters
from dagcheck.standin.versions import CLASS_PATHS
from dagcheck.unknowns.placeholder import made_up


class PartlyModelled:
    dagcheck_stands_for: ClassVar[str]  # Unless it is a key of `CLASS_PATHS`, any public member may be real.

    def dagcheck_unmodelled(self, name: str) -> Any:
        """Give an unknown for a member that the real class has. Any other name is the user's mistake."""
        real = self.dagcheck_stands_for
        if name.startswith(("_", "dagcheck")) or (real in CLASS_PATHS and not has_member(real, name)):
            raise AttributeError(
                f"{type(self).__name__!r} object has no attribute {name!r}", name=name, obj=self
            )
        is_unset_argument = real in ("DAG", "TaskGroup") and name in parameters(real)
        return None if is_unset_argument else made_up(UnknownKind.UNMODELLED, f"{real}.{name}")

    if not TYPE_CHECKING:  # Otherwise mypy would accept any attribute.
        __getattr__ = dagcheck_unmodelled


class _WhereReal:
    def __init__(self, real: str, member: Any) -> None:
        self._real, self._member = real, member

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner, self._name = owner, name

    def __get__(self, instance: object, owner: type) -> Any:
        if has_member(self._real, self._name):
            return self._member.__get__(instance, owner)
        try:  # One of the user's mixins may have it.
            return getattr(super(self._owner, owner if instance is None else instance), self._name)
        except AttributeError:
            message = f"{owner.__name__!r} object has no attribute {self._name!r}"
            raise AttributeError(message, name=self._name, obj=instance) from None


def where_real(real: str) -> Callable[[Any], Any]:
    """Make a method exist only in the versions whose real class has it."""
    return partial(_WhereReal, real)


def property_where_real(real: str) -> Callable[[Any], Any]:
    return lambda getter: _WhereReal(real, property(getter))


def unmodelled(real: str, name: str) -> Any:
    """Make one unknown member, for a class whose attributes are read too often to have a `__getattr__`."""
    return _WhereReal(real, property(lambda _: made_up(UnknownKind.UNMODELLED, f"{real}.{name}")))
