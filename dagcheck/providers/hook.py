"""The base of the providers' hooks."""

from types import FunctionType

from dagcheck.sandbox import current
from dagcheck.standin.importing.hook_methods import HookMethod
from dagcheck.standin.runtime.connections import BaseHook, Connection, need_connection


class FakeHook(BaseHook):
    """Each public method is held to the real class, so a model may cover the methods of every release."""

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("dagcheck."):
            for name, member in list(vars(cls).items()):
                if isinstance(member, FunctionType) and not name.startswith(("_", "dagcheck_", "configure")):
                    setattr(cls, name, HookMethod(name, member))


def listed_connection(conn_id: str | None) -> Connection | None:
    """Give the connection if the world has it. Like `need_connection`, this makes nothing up."""
    need_connection(conn_id)
    is_listed = str(conn_id) in current().world.connections
    found: Connection | None = Connection.get(str(conn_id)) if is_listed else None
    return found
