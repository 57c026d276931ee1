"""Operators that run SQL or branch on its result.

The hooks and the fake databases are imported when a task runs, since a static check needs neither.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any, ClassVar, NoReturn

from dagcheck.model.dag import Role
from dagcheck.providers.sql.handlers import Handler, Sql, return_single_query_results
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.exceptions import AirflowException, AirflowFailException, NotModelled
from dagcheck.standin.operators.branching import SkipMixin
from dagcheck.unknowns.placeholder import unknown_of

WORDS = {
    **dict.fromkeys(("y", "yes", "t", "true", "on", "1"), True),
    **dict.fromkeys(("n", "no", "f", "false", "off", "0"), False),
}


def require_known(result: Any) -> Any:
    """Return a query's row or rows, or stop the operator if they are made up."""
    if unknown_of(result[0] if isinstance(result, list) and result else result):
        raise NotModelled("the query's result is unknown")
    return result


class SqlTask(BaseOperator):
    conn_id: Any = None
    hook_params: dict[str, Any] | None = None
    parameters: Any = None
    retry_on_failure = True
    dagcheck_conn_type: ClassVar[str | None] = None  # of an operator that is for one kind of database

    @classmethod
    def get_hook(cls, conn_id: str, hook_params: dict[str, Any] | None = None) -> Any:
        from dagcheck.providers.sql.hooks import sql_hook

        return sql_hook(conn_id, hook_params, cls.dagcheck_conn_type)

    def get_db_hook(self) -> Any:
        given = vars(self)
        conn_id = given.get(getattr(self, "conn_id_field", "")) or self.conn_id
        conn_id = conn_id or given.get(f"{self.dagcheck_conn_type}_conn_id")
        hook = self.get_hook(str(conn_id), self.hook_params)
        if self.dagcheck_conn_type == "snowflake":
            vars(hook).update({level: given[level] for level in ("database", "schema") if given.get(level)})
        elif name := given.get("database"):
            vars(hook)["database" if getattr(hook, "conn_type", None) == "postgres" else "schema"] = name
        return hook

    @property
    def _hook(self) -> Any:
        return self.get_db_hook()

    @_hook.setter
    def _hook(self, hook: object) -> None:
        """Older releases reset it in their constructors."""

    def _raise_exception(self, exception_string: str) -> NoReturn:
        raise (AirflowException if self.retry_on_failure else AirflowFailException)(exception_string)


class Query(SqlTask):
    sql: Sql
    autocommit = False
    handler: Handler | None = None
    output_processor: Callable[[list[Any], list[Any]], Any] | None = None
    split_statements: bool | None = None
    return_last = True
    requires_result_fetch = False

    def prepare_template(self) -> None:
        if isinstance(self.parameters, str) and "{{" not in self.parameters:
            self.parameters = ast.literal_eval(self.parameters)

    def execute(self, context: Context) -> Any:
        from dagcheck.providers.sql.jobs import warehouse_job

        hook = self.get_db_hook()
        pushes = self.do_xcom_push and self._returns_rows()
        handler = self.handler if pushes or self.requires_result_fetch else None
        splitting = {} if self.split_statements is None else {"split_statements": self.split_statements}
        arguments = {"parameters": self.parameters, "handler": handler, "return_last": self.return_last}
        with warehouse_job(self):
            output = hook.run(sql=self.sql, autocommit=self.autocommit, **arguments, **splitting)
        if not pushes or self.dagcheck_opaque:
            return None
        if return_single_query_results(self.sql, self.return_last, self.split_statements):
            return self._process_output([output], hook.descriptions)[-1]
        return self._process_output(output, hook.descriptions)

    def _process_output(self, results: list[Any], descriptions: list[Any]) -> Any:
        return self.output_processor(results, descriptions) if self.output_processor else results

    def _returns_rows(self) -> bool:
        """The databases' own operators returned nothing until they were rebuilt on the common one."""
        return any(base.__name__ == "SQLExecuteQueryOperator" for base in type(self).__mro__)


def _truth(cell: object) -> bool | None:
    if isinstance(cell, str):
        return WORDS.get(cell.lower())
    return bool(cell) if isinstance(cell, int) else None


class Branch(SqlTask, SkipMixin):
    dagcheck_role = Role.BRANCH
    sql: str
    follow_task_ids_if_true: Any
    follow_task_ids_if_false: Any

    def dagcheck_choices(self) -> list[Any]:
        return [self.follow_task_ids_if_true, self.follow_task_ids_if_false]

    def execute(self, context: Context) -> None:
        row = require_known(self.get_db_hook().get_first(self.sql, self.parameters))
        if row is None:
            raise AirflowException(
                "No rows returned from sql query. Operator expected True or False return value."
            )
        cell = row[0] if isinstance(row, list | tuple) else row
        verdict = _truth(cell)
        if verdict is None:
            raise AirflowException(f"Unexpected query return result '{cell}' type '{type(cell)}'")
        self.follow_branch = self.follow_task_ids_if_true if verdict else self.follow_task_ids_if_false
        self.skip_all_except(context["ti"], self.follow_branch)
