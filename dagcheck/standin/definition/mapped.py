"""Mapped tasks: `Operator.partial(...).expand(...)`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from dagcheck.model.cause import Cause
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.definition.defaults import accepted_by
from dagcheck.standin.definition.expansion import ExpandInput, Product, Rows, upstream_of
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.definition.scope import scope
from dagcheck.standin.definition.signatures import BASE_OPERATOR, parameters, unknown_argument
from dagcheck.standin.definition.xcom_arg import outputs_in
from dagcheck.standin.exceptions import AirflowException, mistake
from dagcheck.templates import LiteralValue

DOCS = ("doc", "doc_md", "doc_json", "doc_yaml", "doc_rst")


class OperatorPartial:
    def __init__(self, operator_class: type[BaseOperator], arguments: dict[str, Any]) -> None:
        self.operator_class = operator_class
        self.kwargs = arguments
        self._check_names(arguments)

    def expand(self, **mapped: Any) -> MappedOperator:
        self._check_names(mapped)
        refuse_repeats(self.kwargs, mapped)
        _refuse_settings(mapped)
        return MappedOperator.of(self.operator_class, self.kwargs, Product(mapped))

    def expand_kwargs(self, kwargs: Any, *, strict: bool = True) -> MappedOperator:
        return MappedOperator.of(self.operator_class, self.kwargs, Rows(kwargs), strict)

    def _check_names(self, names: Iterable[str]) -> None:
        accepted = accepted_by(self.operator_class)
        for name in names:
            if name not in accepted:
                raise unknown_argument(self.operator_class.__name__, name, accepted, BASE_OPERATOR)


def refuse_repeats(constant: Iterable[str], mapped: Iterable[str]) -> None:
    if repeated := sorted(set(constant).intersection(mapped)):
        message = f"{repeated[0]!r} is given both to partial() and to expand()"
        raise mistake(TypeError(message), Cause.INVALID_MAPPING, "keep one of the two", subject=repeated[0])


def _refuse_settings(mapped: Iterable[str]) -> None:
    for name in filter(versions.UNMAPPABLE_SETTINGS[current().airflow].__contains__, mapped):
        message = f"{name!r} cannot be mapped, since it is the same for every index"
        raise mistake(TypeError(message), Cause.INVALID_MAPPING, "give it to partial()", subject=name)


class MappedOperator(BaseOperator):
    """Holds what the scheduler needs. The real operator is made for each index when it runs."""

    operator_class: type[BaseOperator]
    partial_kwargs: dict[str, Any]
    expand_input: ExpandInput
    strict: bool
    dagcheck_is_mapped = True

    @classmethod
    def of(
        cls,
        operator_class: type[BaseOperator],
        constant: dict[str, Any],
        over: ExpandInput,
        strict: bool = False,
    ) -> MappedOperator:
        common = parameters(BASE_OPERATOR)
        task = cls(**{name: value for name, value in constant.items() if name in common})
        task.__dict__.update(
            operator_class=operator_class,
            partial_kwargs=constant,
            expand_input=over,
            strict=strict,
            multiple_outputs=constant.get("multiple_outputs", False),
            template_fields=operator_class.template_fields,
            template_ext=operator_class.template_ext,
            dagcheck_role=operator_class.dagcheck_role,
        )
        task.dagcheck_origin.arguments.update(constant)
        if task.sla is not None and versions.MAPPED_TASKS_TAKE_NO_SLA[current().airflow]:
            error = AirflowException(f"task {task.task_id!r} is mapped, and so cannot have an sla")
            raise mistake(error, Cause.INVALID_MAPPING, "give it sla=None", subject="sla")
        if task.get_closest_mapped_task_group():
            message = (
                f"task {task.task_id!r} is mapped inside a mapped task group, which Airflow does not support"
            )
            raise mistake(NotImplementedError(message), Cause.INVALID_MAPPING)
        templated = [constant.get(field) for field in operator_class.template_fields]
        task.set_upstream(upstream_of(over) + [output.operator for output in outputs_in(templated)])
        return task

    def __setattr__(self, name: str, value: Any) -> None:
        if name in DOCS and versions.MAPPED_DOCS_ARE_READ_ONLY[current().airflow]:
            error = AttributeError(f"property {name!r} of 'MappedOperator' object has no setter")
            raise mistake(error, Cause.INVALID_MAPPING, f"give {name}= to partial() or override()")
        super().__setattr__(name, value)

    @property
    def task_type(self) -> str:
        operator_class: type = self.__dict__.get("operator_class", type(self))
        return operator_class.__name__

    def resolve_template_files(self) -> None:
        """A mapped task reads its template files only when it runs."""

    def unmap(self, context: Context) -> BaseOperator:
        mapped, pulled = self.expand_input.arguments(context, context["ti"].map_index)
        state = scope()
        state.unmapping = True
        try:
            task = self.operator_class(**self._arguments(mapped))
        except Exception as error:
            if vars(error).get("dagcheck_location"):  # The user's own line ran long before this.
                vars(error)["dagcheck_location"] = self.dagcheck_origin.location
            raise
        finally:
            state.unmapping = False
        for name in ("task_id", "upstream_task_ids", "downstream_task_ids", "is_setup", "is_teardown"):
            task.__dict__[name] = getattr(self, name)
        task.dagcheck_origin.location = self.dagcheck_origin.location
        task = task.prepare_for_execution()
        self._keep_literal(task, {name: mapped[name] for name in pulled})
        return task

    def _arguments(self, mapped: Mapping[str, Any]) -> dict[str, Any]:
        if self.strict:
            refuse_repeats(self.partial_kwargs, mapped)
            _refuse_settings(mapped)
        params = {**self.params.dump(), **mapped["params"]} if "params" in mapped else self.params
        return {
            **self.partial_kwargs,
            **mapped,
            "dag": self.dag,
            "task_group": self.task_group,
            "params": params,
        }

    def _keep_literal(self, task: BaseOperator, pulled: Mapping[str, Any]) -> None:
        """What came from an XCom is data, even if it looks like a template."""
        for name, value in pulled.items():
            if name in task.template_fields and getattr(task, name, None) is value:
                setattr(task, name, LiteralValue(value))


class MappedFunction(MappedOperator):
    """A mapped `@task`. The arguments of its function vary, and those of its operator do not."""

    def _arguments(self, mapped: Mapping[str, Any]) -> dict[str, Any]:
        constant = self.partial_kwargs["op_kwargs"]
        if self.strict:
            refuse_repeats(constant, mapped)
        place = {"dag": self.dag, "task_group": self.task_group, "params": self.params}
        # Airflow 2 passes even those default_args that the operator refuses.
        passes_all = versions.MAPPED_FUNCTIONS_GET_ALL_DEFAULT_ARGS[current().airflow]
        defaults = self.dagcheck_origin.defaults if passes_all else {}
        return {**defaults, **self.partial_kwargs, **place, "op_kwargs": {**constant, **mapped}}

    def _keep_literal(self, task: Any, pulled: Mapping[str, Any]) -> None:
        task.op_kwargs = {**task.op_kwargs, **{name: LiteralValue(value) for name, value in pulled.items()}}
