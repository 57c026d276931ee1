"""`var` and `conn`, which look a name up when a template asks for it."""

from collections.abc import Callable
from typing import Any

from dagcheck.model.versions import AirflowVersion
from dagcheck.templates.versions import VARIABLE_DEFAULT_KEYWORD, VARIABLE_GET_RAISES


class _NotSet:
    def __repr__(self) -> str:
        return "NOTSET"


NOT_SET: Any = _NotSet()


class Variables:
    def __init__(self, lookup: Callable[..., Any], airflow: AirflowVersion, as_json: bool) -> None:
        self.__lookup = lookup
        self.__airflow = airflow
        self.__as_json = as_json

    def __getattr__(self, key: str) -> Any:
        return self.__lookup(_public(key), deserialize_json=self.__as_json)

    def get(self, key: str, *by_position: Any, **named: Any) -> Any:
        default = named.pop(VARIABLE_DEFAULT_KEYWORD[self.__airflow], *by_position or [NOT_SET])
        for name in named:
            raise TypeError(f"get() got an unexpected keyword argument {name!r}")
        if default is NOT_SET and VARIABLE_GET_RAISES[self.__airflow]:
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
