"""`BaseOperator`: the class that every operator, Airflow's or the user's, derives from."""

from __future__ import annotations

from abc import ABCMeta
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

from dagcheck.model.cause import Cause
from dagcheck.model.dag import Role
from dagcheck.model.observation import Observed
from dagcheck.model.run import RETURN_KEY
from dagcheck.model.versions import FORGIVES_ONE_TEMPLATE_FIELD
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.definition.defaults import Origin, accepted_by, apply_defaults, takes_arguments_of
from dagcheck.standin.definition.logs import LoggingMixin
from dagcheck.standin.definition.node import TaskNode
from dagcheck.standin.definition.params import ParamsDict
from dagcheck.standin.definition.partly_modelled import property_where_real, unmodelled, where_real
from dagcheck.standin.definition.scope import scope
from dagcheck.standin.definition.signatures import (
    BASE_OPERATOR,
    parameters,
    unknown_argument,
    validate_id,
)
from dagcheck.standin.definition.task_settings import TaskSettings, as_list, restore_defaults, task_settings
from dagcheck.standin.definition.templater import Templater
from dagcheck.standin.definition.xcom_arg import PlainXComArg, outputs_in
from dagcheck.standin.exceptions import TaskDeferralError, TaskDeferred, mistake
from dagcheck.standin.wording import RefusalKind, worded
from dagcheck.templates import Renderer
from dagcheck.unknowns.placeholder import unknown_of

if TYPE_CHECKING:
    from dagcheck.standin.definition.expansion import ExpandInput
    from dagcheck.standin.definition.mapped import OperatorPartial

Context = dict[str, Any]


class BaseOperator(TaskSettings, TaskNode, Templater, LoggingMixin, metaclass=ABCMeta):
    template_fields_renderers: ClassVar[dict[str, str]] = {}
    operator_extra_links: Sequence[Any] = ()
    shallow_copy_attrs: Sequence[str] = ()
    deps: frozenset[Any] = frozenset()
    ui_color = "#fff"
    ui_fgcolor = "#000"
    supports_lineage = False
    start_from_trigger = False
    expand_input: ExpandInput | None = None
    allow_nested_operators = True
    subdag: Any = None

    clear = unmodelled(BASE_OPERATOR, "clear")
    dry_run = unmodelled(BASE_OPERATOR, "dry_run")
    get_task_instances = unmodelled(BASE_OPERATOR, "get_task_instances")
    run = unmodelled(BASE_OPERATOR, "run")

    params: Any
    inlets: list[Any]
    outlets: list[Any]

    dagcheck_origin: Origin
    dagcheck_role = Role.PLAIN
    dagcheck_is_airflows = True
    dagcheck_is_mapped = False
    dagcheck_remark = ""  # It says how the simulation differs from the real operator.
    dagcheck_opaque = False  # An opaque task is only recorded, so what it writes and returns is unknown.

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        is_airflows = cls.__module__.startswith(("airflow.", "dagcheck."))
        cls.dagcheck_is_airflows = is_airflows
        wrap = is_airflows or versions.APPLIES_DEFAULTS_UNASKED[current().airflow]
        if wrap and not hasattr(cls.__init__, "dagcheck_declared"):
            cls.__init__ = apply_defaults(cls.__init__)  # type: ignore[method-assign]

    @classmethod
    def __subclasshook__(cls, other: type) -> Any:
        """In Airflow a mapped task is no `BaseOperator`. To find any task, test for `TaskNode`."""
        is_mapped = cls is BaseOperator and getattr(other, "dagcheck_is_mapped", False)
        return False if is_mapped else NotImplemented

    @takes_arguments_of(BASE_OPERATOR)
    def __init__(self, **arguments: Any) -> None:
        task_id = validate_id(arguments.pop("task_id"), "task id")
        arguments.pop("default_args", None)
        if not arguments.keys() <= parameters(BASE_OPERATOR).keys():
            self._drop_unknown(task_id, arguments)
        state = scope()
        dag = arguments.pop("dag", None)
        dag = state.dag if dag is None or unknown_of(dag) else dag
        group = arguments.pop("task_group", None) or state.group_for(dag)
        params = arguments.pop("params", None)
        if not self.dagcheck_is_airflows:
            restore_defaults(self)
        self.__dict__.update(
            task_settings(task_id, arguments, self.dagcheck_is_mapped),
            task_id=group.child_id(task_id) if group else task_id,
            task_group=group,
            params=ParamsDict(params)
            if versions.PARAMS_ARE_VALIDATED[current().airflow]
            else dict(params or {}),
            upstream_task_ids=set(),
            downstream_task_ids=set(),
        )
        if state.unmapping:
            self._dag = dag
        elif group:
            self.dag = dag or group.dag
        else:
            state.loose_tasks.append(self)
        if state.setup_blocks:
            state.setup_blocks[-1].inside.append(self)

    def _drop_unknown(self, task_id: str, arguments: dict[str, Any]) -> None:
        sandbox = current()
        for name in sorted(set(arguments).difference(parameters(BASE_OPERATOR))):
            owner = f"{self.task_type} {task_id!r}"
            error = unknown_argument(owner, name, accepted_by(type(self)), BASE_OPERATOR)
            if not _ignores_unknown_arguments():
                details = {"operator": self.task_type, "task_id": task_id}
                raise worded(
                    error, RefusalKind.UNKNOWN_ARGUMENT, **details, arguments={name: arguments[name]}
                )
            sandbox.observe(Observed.IGNORED_ARGUMENT, name, str(error))
            del arguments[name]

    def __setattr__(self, name: str, value: Any) -> None:
        origin = self.__dict__.get("dagcheck_origin")
        if is_built := origin and origin.complete:
            scope().will_change(self)
        object.__setattr__(self, name, value)
        if is_built and name in self.template_fields:
            self.set_xcomargs_dependencies()

    def __repr__(self) -> str:
        return f"<Task({self.task_type}): {self.__dict__.get('task_id')}>"

    def __lt__(self, other: Any) -> Any:
        if isinstance(other, TaskNode):
            return self.task_id < other.task_id
        return self._lineage("inlets", other)

    def __gt__(self, other: Any) -> Any:
        return self._lineage("outlets", other)

    def _lineage(self, side: str, entities: Any) -> Self:
        if any(isinstance(entity, TaskNode | PlainXComArg) for entity in as_list(entities)):
            message = f"task {self.task_id!r} is compared with another task: > and < set no dependency"
            raise mistake(
                TypeError(message), Cause.INVALID_DEPENDENCY, "a dependency takes two signs: >> or <<"
            )
        getattr(self, side).extend(as_list(entities))
        return self

    @property
    def __init_kwargs(self) -> dict[str, Any]:
        """This is private in Airflow, but real DAGs read it to learn which arguments a task was given."""
        return self.dagcheck_origin.arguments

    @property
    def dagcheck_class(self) -> Any:
        """A mapped task stands for its operator."""
        return self.__dict__["operator_class"] if self.expand_input else type(self)

    @property
    def dagcheck_has_map_indexes(self) -> bool:
        return bool(self.expand_input or self.get_closest_mapped_task_group())

    @property
    def task_type(self) -> str:
        return type(self).__name__

    @property
    def operator_name(self) -> str:
        return getattr(self, "custom_operator_name", self.task_type)

    @property
    def task_display_name(self) -> str:
        name: str = self.__dict__.get("task_display_name", self.task_id)
        return name

    @property_where_real(BASE_OPERATOR)
    def priority_weight_total(self) -> int:
        counted = (
            [] if self.weight_rule == "absolute" else self.get_flat_relatives(self.weight_rule == "upstream")
        )
        return self.priority_weight + sum(task.priority_weight for task in counted)

    @property
    def output(self) -> PlainXComArg:
        return PlainXComArg(self)

    @classmethod
    def partial(cls, **arguments: Any) -> OperatorPartial:
        from dagcheck.standin.definition.mapped import OperatorPartial  # The two need each other.

        return OperatorPartial(cls, arguments)

    def set_xcomargs_dependencies(self) -> None:
        for field in template_fields_of(self):
            value = getattr(self, field, None)
            if value is not None and type(value) is not str and not scope().unmapping:
                for output in outputs_in(value):
                    output.operator.dagcheck_link(self)

    def add_inlets(self, inlets: Any) -> None:
        self._lineage("inlets", list(inlets))

    def add_outlets(self, outlets: Any) -> None:
        self._lineage("outlets", list(outlets))

    # Running

    def prepare_for_execution(self) -> Self:
        """Give a copy for one attempt. Rendering sets its fields, and that must add no dependencies."""
        copy = object.__new__(type(self))
        origin = self.dagcheck_origin
        state = self.__dict__ | {"dagcheck_origin": Origin(origin.location, origin.arguments, {})}
        object.__setattr__(copy, "__dict__", state)
        return copy

    def pre_execute(self, context: Context) -> None:
        if self._pre_execute_hook:
            self._pre_execute_hook(context)

    def execute(self, context: Context) -> Any:
        raise mistake(
            NotImplementedError(f"{self.task_type} has no execute() method"), Cause.OPERATOR_WITHOUT_EXECUTE
        )

    def post_execute(self, context: Context, result: Any = None) -> None:
        if self._post_execute_hook:
            self._post_execute_hook(context, result)

    def on_kill(self) -> None:
        """Airflow calls this when the task times out."""

    def defer(self, **details: Any) -> NoReturn:
        raise TaskDeferred(**details)

    def resume_execution(self, next_method: str, next_kwargs: dict[str, Any] | None, context: Context) -> Any:
        if next_method == "__fail__":
            error = (next_kwargs or {})["error"]
            raise error if isinstance(error, TaskDeferralError) else TaskDeferralError(repr(error))
        return getattr(self, next_method)(context, **(next_kwargs or {}))

    @where_real(BASE_OPERATOR)
    @staticmethod
    def xcom_push(context: Context, key: str, value: Any, execution_date: Any = None) -> None:
        context["ti"].xcom_push(key=key, value=value)

    @where_real(BASE_OPERATOR)
    @staticmethod
    def xcom_pull(
        context: Context,
        task_ids: Any = None,
        dag_id: str | None = None,
        key: str = RETURN_KEY,
        include_prior_dates: bool = False,
    ) -> Any:
        return context["ti"].xcom_pull(task_ids, dag_id, key, include_prior_dates)

    # Templates

    @property
    def dagcheck_renderer(self) -> Renderer:
        if self._dag is None:
            return super().dagcheck_renderer_in(None)
        return self._dag.dagcheck_renderer(self.render_template_as_native_obj)

    def dagcheck_renderer_in(self, dag: Any) -> Renderer:
        """An operator renders with the settings of its own DAG, whichever is given."""
        return self.dagcheck_renderer

    def render_template_fields(self, context: Mapping[str, Any], jinja_env: Any = None) -> None:
        fields = template_fields_of(self)
        self.dagcheck_renderer.render_fields(self, fields, context, self.template_ext, jinja_env)

    def resolve_template_files(self) -> None:
        if self.template_ext:
            self.dagcheck_renderer.resolve_template_files(self, template_fields_of(self), self.template_ext)
        self.prepare_template()


def _ignores_unknown_arguments() -> bool:
    sandbox = current()
    allowed = sandbox.world.config.get("operators", {}).get("allow_illegal_arguments", "").lower() == "true"
    is_asked_to = allowed and versions.CAN_ALLOW_ILLEGAL_ARGUMENTS[sandbox.airflow]
    return is_asked_to or versions.TOLERATES_UNKNOWN_ARGUMENTS[sandbox.airflow]


def template_fields_of(task: BaseOperator) -> Sequence[str]:
    """Give the template fields. From 2.3 on, Airflow forgives the missing comma in `("sql")`."""
    fields = task.template_fields
    if isinstance(fields, str) and FORGIVES_ONE_TEMPLATE_FIELD[current().airflow]:
        return [str(fields)]
    return fields
