"""`var` and `conn`, which look a name up when a template asks for it."""

from collections.abc import Callable
from typing import Any


class _NotSet:
    def __repr__(self) -> str:
        return "NOTSET"


NOT_SET: Any = _NotSet()


class Variables:
    def __init__(self, lookup: Callable[..., Any], as_json: bool, get_raises: bool) -> None:
        self.__lookup = lookup
        self.__as_json = as_json
        self.__get_raises = get_raises

    def __getattr__(self, key: str) -> Any:
        return self.__lookup(_public(key), deserialize_json=self.__as_json)

    def get(self, key: str, default: Any = NOT_SET, *, default_var: Any = NOT_SET) -> Any:
        """Airflow 2.2 renamed `default_var` to `default`."""
        default = default_var if default is NOT_SET else default
        if default is NOT_SET and self.__get_raises:
            return self.__lookup(key, deserialize_json=self.__as_json)
        return self.__lookup(key, default, deserialize_json=self.__as_json)


class Connections:
    def __init__(self, lookup: Callable[[str], Any], not_found: type[Exception]) -> None:
        self.__lookup = lookup
        self.__not_found = not_found

    def __getattr__(self, conn_id: str) -> Any:
        return self.__lookup(_public(conn_id))

    def get(self, key: str, default_conn: Any = None) -> Any:
        try:
            return self.__lookup(key)
        except self.__not_found:
            return default_conn


def _public(name: str) -> str:
    """Python and dagcheck probe objects for special names, which are nobody's variable or connection."""
    if name.startswith(("__", "_dagcheck", "_Variables", "_Connections")):
        raise AttributeError(name)
    return name
