"""Small functions of Airflow's that operators and DAG files call."""

import inspect
from collections.abc import Callable, Collection, Mapping, MutableMapping
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from dagcheck.fakes.sandbox import current
from dagcheck.model.masking import is_sensitive, secrets_in
from dagcheck.standin import versions
from dagcheck.standin.exceptions import mistake
from dagcheck.templates import LiteralValue

literal = LiteralValue


def context_merge(context: MutableMapping[str, Any], *args: Any, **kwargs: Any) -> None:
    context.update(*args, **kwargs)


def determine_kwargs(
    func: Callable[..., Any], args: Collection[Any], kwargs: Mapping[str, Any]
) -> dict[str, Any]:
    """Those of `kwargs` that the function asks for."""
    declared = inspect.signature(func).parameters
    counts_any = versions.RESERVES_KEYWORD_ONLY_NAMES[current().airflow]
    for name in list(declared)[: len(args)]:
        if name in kwargs and (counts_any or declared[name].kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD):
            message = f"{name!r} is passed by position, but the name is reserved for the context or op_kwargs"
            raise mistake(ValueError(message), "call-mismatch", "rename the parameter, or pass it by keyword")
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in declared.values()):
        return dict(kwargs)
    return {name: kwargs[name] for name in declared if name in kwargs}


def make_kwargs_callable(func: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: func(*args, **determine_kwargs(func, args, kwargs))


def mask_secret(secret: Any, name: str | None = None) -> None:
    hidden = is_sensitive(name) if name else not isinstance(secret, dict)
    current().secrets.update(secrets_in(secret, hidden))


def import_string(dotted_path: str) -> Any:
    module, _, name = dotted_path.rpartition(".")
    try:
        return getattr(import_module(module), name)
    except (AttributeError, ValueError):
        raise ImportError(f"{dotted_path!r} does not name a class or function in a module") from None


def get_parsing_context() -> SimpleNamespace:
    """As when the whole file is parsed, not one task's DAG."""
    return SimpleNamespace(dag_id=None, task_id=None)
