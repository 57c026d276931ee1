"""`XCom`, the table of Airflow 1.10 and 2. Its rows are a view of what each run's tasks have pushed."""

from __future__ import annotations

from typing import Any

from dagcheck.model.run import Instance
from dagcheck.plugin.existing_tests.metadata import add_columns
from dagcheck.plugin.existing_tests.runs import DagRun, find_run, stored_runs
from dagcheck.plugin.existing_tests.sandbox import refuse
from dagcheck.standin.runtime.serde import loaded
from dagcheck.standin.runtime.xcoms import InstanceXComs

COLUMNS = ("dag_id", "task_id", "run_id", "execution_date", "map_index", "key", "value")


class XCom:
    def __init__(self, run: DagRun, pushed: InstanceXComs, key: str) -> None:
        self._pushed = pushed
        self.dag_id, self.run_id, self.execution_date = run.dag_id, run.run_id, run.dagcheck_date
        self.task_id, index = pushed.instance
        self.map_index = -1 if index is None else index
        self.key, self.value = key, loaded(pushed.values[key])

    @classmethod
    def get_one(cls, execution_date: Any = None, *, session: Any = None, **columns: Any) -> Any:
        columns["execution_date"] = execution_date
        wanted = {name: value for name, value in columns.items() if value is not None}
        if wanted.pop("include_prior_dates", False):
            refuse("has no model of XCom.get_one(include_prior_dates=True)", "Use the instance's xcom_pull")
        rows = reversed(cls.dagcheck_rows())
        return next((row.value for row in rows if all(getattr(row, k) == v for k, v in wanted.items())), None)

    @classmethod
    def set(
        cls,
        key: str,
        value: Any,
        *,
        task_id: str,
        dag_id: str,
        run_id: str | None = None,
        execution_date: Any = None,
        map_index: int = -1,
        session: Any = None,
    ) -> None:
        run = find_run(dag_id, run_id, execution_date)
        if run is None or run.dagcheck_state is None:
            raise ValueError(f"DAG run not found on DAG {dag_id!r} with ID {run_id or execution_date!r}")
        pushed = run.dagcheck_state.pushed_by(Instance(task_id, None if map_index < 0 else map_index))
        run.dagcheck_state.xcoms.push(pushed, key, value)

    @classmethod
    def dagcheck_rows(cls) -> list[XCom]:
        return [
            cls(run, pushed, key)
            for run in stored_runs()
            if (state := run.dagcheck_state)
            for task_id in state.xcoms.task_ids(None)
            for pushed in state.xcoms.of_task(task_id)
            for key in pushed.values
        ]

    def dagcheck_store(self) -> None:
        """A row exists only once its value has been pushed."""

    def dagcheck_delete(self) -> None:
        self._pushed.values.pop(self.key, None)


add_columns(XCom, COLUMNS)
