"""What DAGs for the Airflow releases with SQLAlchemy 1.4 rely on, where SQLAlchemy 2 is installed."""

from typing import Any

from sqlalchemy import inspect
from sqlalchemy.engine import Connection, Engine, Row


class LegacyConnection(Connection):
    def execute(self, statement: Any, *parameters: Any, **options: Any) -> Any:
        """Takes plain text too, and commits by itself outside a transaction."""
        commits = not self.in_transaction()
        execution_options = options.pop("execution_options", None)
        if len(parameters) > 1:
            parameters = (list(parameters) if isinstance(parameters[0], tuple | dict) else parameters,)
        given = next(iter(parameters), options or None)
        try:
            if isinstance(statement, str):
                return self.exec_driver_sql(statement, _for_driver(given), execution_options)
            return super().execute(statement, given, execution_options=execution_options)
        finally:
            if commits:
                self.commit()


class LegacyEngine(Engine):
    _connection_cls = LegacyConnection

    def execute(self, statement: Any, *parameters: Any, **options: Any) -> Any:
        with self.connect() as connection:
            result = connection.execute(statement, *parameters, **options)
            return result.freeze()() if result.returns_rows else result

    def has_table(self, table_name: str, schema: str | None = None) -> bool:
        return inspect(self).has_table(table_name, schema)

    def table_names(self, schema: str | None = None) -> list[str]:
        return inspect(self).get_table_names(schema)


def _for_driver(given: Any) -> Any:
    if isinstance(given, list) and given and not isinstance(given[0], list | tuple | dict):
        return tuple(given)
    return given if isinstance(given, list | tuple | dict | None) else (given,)


def _by_position_or_name(row: Any, key: Any) -> Any:
    return row._mapping[key] if isinstance(key, str) else tuple(row)[key]


for name, member in {"__getitem__": _by_position_or_name, "keys": lambda row: list(row._fields)}.items():
    setattr(Row, name, member)
