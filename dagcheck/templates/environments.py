"""Jinja environments as Airflow sets them up. Importing this module imports Jinja."""

from __future__ import annotations

from functools import lru_cache
from types import CodeType
from typing import Any

import jinja2
from jinja2.nativetypes import NativeEnvironment
from jinja2.sandbox import SandboxedEnvironment, is_internal_attribute

from dagcheck.model.versions import AirflowVersion
from dagcheck.templates.macros import DATE_FILTERS
from dagcheck.templates.made_up import is_made_up
from dagcheck.templates.options import TemplateOptions
from dagcheck.templates.versions import HAS_DATE_FILTERS, IS_SANDBOXED, UNDEFINED_IS_AN_ERROR


class _Sandboxed(SandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """Unlike Jinja, Airflow allows names with one leading underscore."""
        return not is_internal_attribute(obj, attr)

    def is_safe_callable(self, obj: Any) -> bool:
        """A placeholder has every attribute, those that mark a callable as unsafe among them."""
        return is_made_up(obj) or super().is_safe_callable(obj)


class UndefinedMessage(str):
    """An error's text, with what was looked up and on what. Jinja's exception keeps only the text."""

    undefined: jinja2.Undefined


@lru_cache(maxsize=16)
def _with_details(policy: Any) -> type:
    def message(undefined: jinja2.Undefined) -> str:
        text = UndefinedMessage(policy._undefined_message.fget(undefined))
        text.undefined = undefined
        return text

    return type(policy.__name__, (policy,), {"__slots__": (), "_undefined_message": property(message)})


def new_environment(airflow: AirflowVersion, options: TemplateOptions) -> jinja2.Environment:
    default_undefined = jinja2.StrictUndefined if UNDEFINED_IS_AN_ERROR[airflow] else jinja2.Undefined
    settings: dict[str, Any] = {
        "loader": jinja2.FileSystemLoader(options.folders),
        "undefined": _with_details(options.undefined or default_undefined),
        "extensions": ["jinja2.ext.do"],
        "cache_size": 0,
        **(options.environment_kwargs or {}),
    }
    for_text = _Sandboxed if IS_SANDBOXED[airflow] else jinja2.Environment
    environment = (NativeEnvironment if options.native else for_text)(**settings)
    environment.filters.update(DATE_FILTERS if HAS_DATE_FILTERS[airflow] else {})
    environment.filters.update(options.filters or {})
    environment.globals.update(options.macros or {})
    return environment


def template_of(
    source: str, environment: jinja2.Environment, airflow: AirflowVersion, options: TemplateOptions
) -> jinja2.Template:
    """Compiled code is shared between DAGs, unless the DAG's own settings or filters could change it."""
    if options.environment_kwargs or any(name in source for name in options.filters or ()):
        return environment.from_string(source)
    code = _compiled(source, airflow, bool(options.native), options.undefined)
    return environment.template_class.from_code(environment, code, environment.make_globals(None))


@lru_cache(maxsize=4096)
def _compiled(source: str, airflow: AirflowVersion, native: bool, undefined: type | None) -> CodeType:
    return new_environment(airflow, TemplateOptions(native=native, undefined=undefined)).compile(source)
