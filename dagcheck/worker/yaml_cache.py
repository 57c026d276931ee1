"""Parses each YAML text once for a job. PyYAML is slow, and a job loads its DAG file several times."""

import pickle
from collections.abc import Callable
from functools import wraps
from io import BytesIO, StringIO
from types import ModuleType
from typing import Any

from dagcheck.sandbox import active

LOADERS = ("SafeLoader", "FullLoader")


def patch(yaml: ModuleType) -> None:
    load: Callable[..., Any] = yaml.load
    loaders = [getattr(yaml, name) for name in LOADERS if hasattr(yaml, name)]
    as_shipped = [_configuration_of(loader) for loader in loaders]

    @wraps(load)
    def cached_load(stream: Any, *args: Any, **kwargs: Any) -> Any:
        """A loader that the user has extended may run code or read the world, so it parses each time."""
        loader: Any = args[0] if args else kwargs.get("Loader")
        is_shipped = type(loader) is type and loader in loaders and _configuration_of(loader) in as_shipped
        if not (is_shipped and len(args) + len(kwargs) == 1 and (sandbox := active())):
            return load(stream, *args, **kwargs)
        text, stream = _read(stream)
        if text is None or "python/" in str(text):  # Such a tag imports or builds an object.
            return load(stream, loader)
        documents = sandbox.once_in_job(_documents)
        if (loader, text) in documents:
            return pickle.loads(documents[loader, text])
        documents[loader, text] = pickle.dumps(document := load(stream, loader))
        return document

    vars(yaml)["load"] = cached_load


def _documents() -> dict[tuple[type, str | bytes], bytes]:
    """They are pickled, since each caller may change its own."""
    return {}


def _configuration_of(loader: Any) -> list[object]:
    """Give its methods, and the tables that `add_constructor` and its like fill."""
    methods = (filter(callable, vars(base).values()) for base in loader.__mro__)
    resolvers = loader.yaml_implicit_resolvers.values()
    tables = (loader.yaml_constructors, loader.yaml_multi_constructors, loader.yaml_path_resolvers)
    return [*map(list, methods), *map(list, resolvers), *map(dict, tables), dict(loader.bool_values)]


def _read(stream: Any) -> tuple[str | bytes | None, Any]:
    """Give the text if it is a plain one or a file's, and a stream that still yields it."""
    if type(stream) in (str, bytes):
        return stream, stream
    if type(stream).__module__ != "_io" or not hasattr(stream, "name"):
        return None, stream
    text = stream.read()
    again: Any = StringIO(text) if isinstance(text, str) else BytesIO(text)
    again.name = stream.name  # An error's message has it.
    return text, again
