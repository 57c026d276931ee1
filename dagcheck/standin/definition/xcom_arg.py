"""A task's output before it exists: what `@task` calls and `.output` give."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, Self

from dagcheck.model.cause import Cause
from dagcheck.model.run import RETURN_KEY
from dagcheck.standin.definition.dependencies import DependencyMixin
from dagcheck.standin.definition.sentinel import NOTSET
from dagcheck.standin.exceptions import mistake
from dagcheck.unknowns.placeholder import unknown_of

if TYPE_CHECKING:
    from dagcheck.standin.definition.operator import BaseOperator


Measure = Callable[["BaseOperator"], int | None]


class XComArg(DependencyMixin):
    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(PlainXComArg if cls is XComArg else cls)

    def dagcheck_references(self) -> list[PlainXComArg]:
        raise NotImplementedError

    def iter_references(self) -> Iterator[tuple[BaseOperator, str]]:
        return ((reference.operator, reference.key) for reference in self.dagcheck_references())

    @staticmethod
    def apply_upstream_relationship(op: BaseOperator, arg: Any) -> None:
        op.set_upstream([output.operator for output in outputs_in(arg)])

    def resolve(self, context: Mapping[str, Any]) -> Any:
        raise NotImplementedError

    def dagcheck_resolve(self, context: Mapping[str, Any]) -> Any:
        return self.resolve(context)

    def dagcheck_items(self, context: Mapping[str, Any]) -> Any:
        """Give the value for a mapped instance, which takes only one of its items."""
        return self.resolve(context)

    def length(self, measure: Measure) -> int | None:
        """Count the items to map over. `measure` gives the count of each source task."""
        raise NotImplementedError

    @property
    def roots(self) -> list[BaseOperator]:
        return [reference.operator for reference in self.dagcheck_references()]

    leaves = roots

    def map(self, f: Callable[[Any], Any]) -> XComArg:
        if hasattr(f, "operator_class"):
            raise mistake(ValueError("map() takes a plain function, not a @task"), Cause.INVALID_MAPPING)
        if not (inspect.isfunction(f) or inspect.ismethod(f) or unknown_of(f)):
            message = f"Airflow cannot serialise a DAG that gives map() {f!r}, which has no source"
            raise mistake(TypeError(message), Cause.INVALID_MAPPING, "wrap it in a lambda")
        return Combination([self], min, lambda values, index: f(values[0][index]))

    def zip(self, *others: XComArg, fillvalue: Any = NOTSET) -> XComArg:
        def row(values: list[Any], index: int) -> tuple[Any, ...]:
            return tuple(value[index] if index < len(value) else fillvalue for value in values)

        return Combination([self, *others], min if fillvalue is NOTSET else max, row)

    def concat(self, *others: XComArg) -> XComArg:
        return Combination([self, *others], sum, lambda values, index: [x for v in values for x in v][index])


def _of_the_operator(name: str) -> Any:
    return property(
        lambda output: getattr(output.operator, name),
        lambda output, value: setattr(output.operator, name, value),
    )


class PlainXComArg(XComArg):
    is_setup = _of_the_operator("is_setup")
    is_teardown = _of_the_operator("is_teardown")
    on_failure_fail_dagrun = _of_the_operator("on_failure_fail_dagrun")

    def __init__(self, operator: BaseOperator, key: str = RETURN_KEY) -> None:
        self.operator = operator
        self.key = key

    def __getitem__(self, key: object) -> PlainXComArg:
        if not isinstance(key, str):
            message = f"the output of {self.operator.task_id!r} takes only an XCom key as index, not {key!r}"
            raise mistake(
                ValueError(message), Cause.OUTPUT_USED_AT_PARSE_TIME, "index the value inside a task"
            )
        return PlainXComArg(self.operator, key)

    def __iter__(self) -> NoReturn:
        message = f"the output of {self.operator.task_id!r} is an XComArg, not iterable at parse time"
        hint = "use .expand() to run a task for each item, or loop inside a task"
        raise mistake(TypeError(message), Cause.OUTPUT_USED_AT_PARSE_TIME, hint)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PlainXComArg) and (self.operator, self.key) == (other.operator, other.key)

    def __repr__(self) -> str:
        key = "" if self.key == RETURN_KEY else f", {self.key!r}"
        return f"XComArg({self.operator!r}{key})"

    def __str__(self) -> str:
        """Give a template, so that an output inside an f-string still renders."""
        arguments = f"task_ids='{self.operator.task_id}', dag_id='{self.operator.dag_id}', key='{self.key}'"
        return f"{{{{ task_instance.xcom_pull({arguments}) }}}}"

    def __enter__(self) -> Any:
        return self.operator.__enter__()

    def __exit__(self, *exception: object) -> None:
        self.operator.__exit__(*exception)

    def as_setup(self) -> Self:
        self.operator.as_setup()
        return self

    def as_teardown(self, **options: Any) -> Self:
        self.operator.as_teardown(**options)
        return self

    def dagcheck_references(self) -> list[PlainXComArg]:
        return [self]

    def resolve(self, context: Mapping[str, Any]) -> Any:
        return context["ti"].dagcheck_output_of(self.operator, self.key)

    def dagcheck_items(self, context: Mapping[str, Any]) -> Any:
        is_one_list = not self.operator.dagcheck_has_map_indexes
        return context["ti"].dagcheck_output_of(self.operator, self.key, by_item=is_one_list)

    def length(self, measure: Measure) -> int | None:
        return measure(self.operator)


class Combination(XComArg):
    """The result of `map`, `zip` or `concat`."""

    def __init__(
        self,
        parts: list[XComArg],
        count: Callable[[list[int]], int],
        item: Callable[[list[Any], int], Any],
    ) -> None:
        require_return_values(parts)
        self._parts, self._count, self._item = parts, count, item

    def __str__(self) -> str:
        return " ".join(map(str, self.dagcheck_references()))

    def dagcheck_references(self) -> list[PlainXComArg]:
        return [reference for part in self._parts for reference in part.dagcheck_references()]

    def length(self, measure: Measure) -> int | None:
        lengths = [length for part in self._parts if (length := part.length(measure)) is not None]
        return self._count(lengths) if len(lengths) == len(self._parts) else None

    def resolve(self, context: Mapping[str, Any]) -> Any:
        values = [part.resolve(context) for part in self._parts]
        for value in values:
            if unknown_of(value):
                return value
            if not isinstance(value, Sequence | dict):
                raise ValueError(f"map, zip and concat need a list or a dict, not {type(value).__name__}")
        return LazyItems(
            self._count([len(value) for value in values]), lambda index: self._item(values, index)
        )


class LazyItems(Sequence[Any]):
    """Computes each item when it is read, so that `map` fails or skips only the instance of that item."""

    def __init__(self, length: int, item: Callable[[int], Any]) -> None:
        self._indexes, self._item = range(length), item

    def __len__(self) -> int:
        return len(self._indexes)

    def __getitem__(self, index: Any) -> Any:
        return self._item(self._indexes[index])


def outputs_in(value: Any) -> Iterator[PlainXComArg]:
    """Yield the outputs of other tasks that an argument refers to."""
    if value is None or type(value) is str:
        return
    if isinstance(value, (list, tuple, set, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from outputs_in(item)
    elif hasattr(type(value), "dagcheck_references"):
        yield from value.dagcheck_references()
    elif hasattr(type(value), "dagcheck_link"):  # An operator may be another one's argument.
        for field in value.template_fields:
            yield from outputs_in(getattr(value, field, None))


def require_return_values(value: Any) -> None:
    for output in outputs_in(value):
        if output.key != RETURN_KEY:
            message = f"cannot map over the XCom key {output.key!r} of {output.operator.task_id!r}"
            raise mistake(ValueError(message), Cause.INVALID_MAPPING, "map over a task's whole return value")
