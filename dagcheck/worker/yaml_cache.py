"""Parses each YAML text once. PyYAML is slow, and many loads of many DAG files may read the same text."""

import pickle
from collections.abc import Callable, Iterator
from functools import lru_cache, wraps
from io import BytesIO, StringIO
from types import ModuleType
from typing import Any

LOADERS = ("SafeLoader", "FullLoader")
MOST_TEXTS = 2048

Parse = Callable[..., Any]


def patch(yaml: ModuleType) -> None:
    load, load_all = yaml.load, yaml.load_all
    loaders = [getattr(yaml, name) for name in LOADERS if hasattr(yaml, name)]
    as_shipped = [_configuration_of(loader) for loader in loaders]

    def cached(parse: Parse, with_cache: Parse) -> Parse:
        @wraps(parse)
        def call(stream: Any, *args: Any, **kwargs: Any) -> Any:
            """A loader that the user has extended may run code or read the world, so it parses each time."""
            loader: Any = args[0] if args else kwargs.get("Loader")
            is_known = type(loader) is type and loader in loaders and len(args) + len(kwargs) == 1
            if is_known and _configuration_of(loader) in as_shipped:
                return with_cache(parse, stream, loader)
            return parse(stream, *args, **kwargs)

        return call

    vars(yaml).update(load=cached(load, _one_document), load_all=cached(load_all, _all_documents))


def _one_document(load: Parse, stream: Any, loader: type) -> Any:
    (document,) = _all_documents(load, stream, loader, is_single=True)
    return document


def _all_documents(parse: Parse, stream: Any, loader: type, *, is_single: bool = False) -> Iterator[Any]:
    """Like PyYAML's, this reads nothing until it is asked for a document."""
    text, stream = _read(stream)
    is_plain = text is not None and "python/" not in str(text)  # Such a tag imports or builds an object.
    kept = _documents_of(parse, loader, text) if is_plain else []
    if kept:
        yield from map(pickle.loads, kept)
        return
    pickled = []
    for document in [parse(stream, loader)] if is_single else parse(stream, loader):
        pickled += [pickle.dumps(document)] if is_plain else []
        yield document
    kept[:] = pickled


@lru_cache(maxsize=MOST_TEXTS)
def _documents_of(parse: Parse, loader: type, text: str | bytes) -> list[bytes]:
    """The list is empty until the text has been parsed. Each caller unpickles a copy of its own."""
    return []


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
