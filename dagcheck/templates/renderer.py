"""Renders one DAG's templates: strings, files, and whatever holds them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from dagcheck.model.cause import Cause
from dagcheck.model.versions import AirflowVersion
from dagcheck.templates.made_up import is_made_up
from dagcheck.templates.options import TemplateOptions
from dagcheck.templates.problems import attach, name_field
from dagcheck.templates.shortcut import NEEDS_JINJA, render_simply
from dagcheck.templates.versions import CALLS_ANY_RESOLVE_METHOD, CALLS_CALLABLE_FIELDS

if TYPE_CHECKING:
    from jinja2 import Environment, Template

Context = Mapping[str, Any]


@dataclass(frozen=True)
class LiteralValue:
    """A value that is passed on without being rendered."""

    value: Any

    def dagcheck_resolve(self, context: Context) -> Any:
        return self.value


class Renderer:
    """Jinja is imported only when a template needs it. An error is Jinja's own: see `problem_of`.

    `extensions` is the operator's `template_ext`: text that ends in one of them names a file.
    `jinja_env` is for an environment that the user supplies in place of the DAG's.
    """

    def __init__(self, airflow: AirflowVersion, options: TemplateOptions | None = None) -> None:
        self.airflow = airflow
        self.options = options or TemplateOptions()
        self.is_standard = not (self.options.native or self.options.environment_kwargs)
        self._templates: dict[str, Template] = {}
        self._prepared: dict[str, tuple[Template, dict[str, object]]] = {}  # by the user's own text
        self._constants: dict[str, str] = {}  # Native rendering parses even a plain text as Python.
        self._files: dict[str, str] = {}  # by their text

    def __deepcopy__(self, memo: object) -> Renderer:
        return self

    def render(
        self,
        value: Any,
        context: Context,
        extensions: Iterable[str] = (),
        jinja_env: Environment | None = None,
    ) -> Any:
        """A rendered copy of text or a collection. An object with `template_fields` changes in place.

        A value whose class has `dagcheck_resolve(context)` is replaced by what that returns.
        """
        return _Walk(self, context, extensions, jinja_env).value(value)

    def render_fields(
        self,
        parent: object,
        fields: Iterable[str],
        context: Context,
        extensions: Iterable[str] = (),
        jinja_env: Environment | None = None,
    ) -> None:
        _Walk(self, context, extensions, jinja_env).fields(parent, fields)

    def resolve_template_files(
        self, parent: object, fields: Iterable[str], extensions: Iterable[str]
    ) -> None:
        """Replace file names with the files' text, as parsing does. A missing file is left for the run."""
        suffixes = tuple(extensions)
        for name in fields if suffixes else ():
            value = getattr(parent, name, None)
            if isinstance(value, list):
                value[:] = [self._text_if_file(item, suffixes) for item in value]
            elif isinstance(value, str) and value.endswith(suffixes):
                setattr(parent, name, self._text_if_file(value, suffixes))

    def file_of(self, text: str) -> str | None:
        """The file that this text was read from, if it was."""
        return self._files.get(text)

    def new_environment(self, force_sandboxed: bool = False) -> Environment:
        """An environment that the caller may change."""
        from dagcheck.templates.environments import new_environment

        options = replace(self.options, native=False) if force_sandboxed else self.options
        return new_environment(self.airflow, options)

    @cached_property
    def environment(self) -> Environment:
        return self.new_environment()

    def render_text(self, text: str, context: Context, is_file: bool, jinja_env: Environment | None) -> Any:
        may_be_simple = self.is_standard and not (jinja_env or is_file)
        if may_be_simple and (simple := render_simply(text, context)) is not None:
            return simple
        try:
            if jinja_env or (is_file and self.options.environment_kwargs):
                environment = jinja_env or self.environment
                return (environment.get_template if is_file else environment.from_string)(text).render(
                    context
                )
            text = self._read(text) if is_file else text
            return self._constants.get(text) or self._render_with_jinja(text, context)
        except Exception as error:
            from dagcheck.templates.diagnosis import diagnose

            environment = jinja_env or self.environment
            problem = diagnose(error, self.file_of(text), environment, context, self.airflow)
            attach(error, replace(problem, text=text))
            raise

    def _render_with_jinja(self, text: str, context: Context) -> Any:
        if text not in self._prepared:
            self._prepared[text] = self._compiled(text)
        template, values = self._prepared[text]
        rendered = template.render(context, **values)
        if type(rendered) is str and not (self.options.environment_kwargs or NEEDS_JINJA.search(text)):
            self._constants[text] = rendered
        return rendered

    def expressions_in(self, text: str) -> list[Template]:
        """Make a template of each `{{ }}`, and of each plain text, that lies in no condition or loop."""
        from jinja2 import TemplateSyntaxError, nodes

        with suppress(TemplateSyntaxError):  # The text may be meant for an environment of the user's.
            outputs = (each for each in self.environment.parse(text).body if isinstance(each, nodes.Output))
            found = (each for output in outputs for each in output.nodes)
            return [self.environment.from_string(nodes.Template([nodes.Output([each])])) for each in found]
        return []

    def _compiled(self, text: str) -> tuple[Template, dict[str, object]]:
        """A template that gives the same as this text, and the further values that it needs."""
        from jinja2 import TemplateSyntaxError

        from dagcheck.templates.skeleton import skeleton_of

        if not self.options.environment_kwargs and (skeleton := skeleton_of(text)):
            with suppress(TemplateSyntaxError):  # the message must quote the user's own text
                return self._template(skeleton.source), skeleton.values
        return self._template(text), {}

    def _template(self, text: str) -> Template:
        if text not in self._templates:
            from dagcheck.templates.environments import template_of

            self._templates[text] = template_of(text, self.environment, self.airflow, self.options)
        return self._templates[text]

    def _read(self, name: str) -> str:
        loader: Any = self.environment.loader
        text, file, _ = loader.get_source(self.environment, name)
        self._files[text] = file
        return str(text)

    def _text_if_file(self, value: Any, suffixes: tuple[str, ...]) -> Any:
        if isinstance(value, str) and value.endswith(suffixes):
            with suppress(Exception):
                return self._read(value)
        return value


class _Walk:
    """One pass over a value and everything inside it."""

    def __init__(
        self, renderer: Renderer, context: Context, extensions: Iterable[str], jinja_env: Environment | None
    ) -> None:
        self.renderer, self.context, self.jinja_env = renderer, context, jinja_env
        self.extensions = tuple(extensions)
        self.seen: set[int] = set()

    def fields(self, parent: object, names: Iterable[str]) -> None:
        for name in names:
            if not hasattr(parent, name):
                owner = type(parent).__name__
                missing = AttributeError(
                    f"{name!r} is configured as a template field but {owner} does not have this attribute."
                )
                vars(missing).update(
                    dagcheck_cause=Cause.TEMPLATE_FIELDS,
                    dagcheck_subject=name,
                    dagcheck_hint="store it under that name in __init__",
                )
                raise missing
            value = getattr(parent, name)
            if value is None or is_made_up(value) or _is_empty(value):
                continue
            try:
                setattr(parent, name, self._field(value))
            except Exception as error:
                name_field(error, name)
                raise

    def _field(self, value: Any) -> Any:
        if callable(value) and CALLS_CALLABLE_FIELDS[self.renderer.airflow]:
            return value(context=self.context, jinja_env=self.jinja_env or self.renderer.new_environment())
        return self.value(value)

    def value(self, value: Any) -> Any:
        if is_made_up(value):
            return value
        if isinstance(value, str):
            is_file = value.endswith(self.extensions)
            return self.renderer.render_text(value, self.context, is_file, self.jinja_env)
        if hasattr(type(value), "dagcheck_resolve"):
            return value.dagcheck_resolve(self.context)
        if isinstance(value, dict):
            return {key: self.value(item) for key, item in value.items()}
        if isinstance(value, tuple) and type(value) is not tuple:
            return type(value)(*map(self.value, value))
        for collection in (list, tuple, set):
            if isinstance(value, collection):
                return collection(map(self.value, value))
        return self._object(value)

    def _object(self, value: Any) -> Any:
        if hasattr(type(value), "dagcheck_from_text"):  # It is a path, and never names a template's file.
            text = self.renderer.render_text(str(value), self.context, False, self.jinja_env)
            return value.dagcheck_from_text(text)
        resolves = CALLS_ANY_RESOLVE_METHOD[self.renderer.airflow] and not isinstance(value, PathLike)
        if resolves and (resolve := getattr(value, "resolve", None)):
            return resolve(self.context)
        if hasattr(value, "template_fields") and id(value) not in self.seen:
            self.seen.add(id(value))
            self.fields(value, value.template_fields)
        return value


def _is_empty(value: object) -> bool:
    try:
        return not value
    except Exception:  # a data frame has no truth value
        return False
