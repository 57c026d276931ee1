"""Reads a template without rendering it. Importing this module imports Jinja."""

from functools import lru_cache

from jinja2 import Environment, TemplateSyntaxError, nodes

ENVIRONMENT = Environment(extensions=["jinja2.ext.do"])
PREDEFINED = frozenset({*ENVIRONMENT.globals, "loop", "self"})
BRINGS_NAMES = (nodes.Macro, nodes.Import, nodes.FromImport, nodes.Extends)


@lru_cache(maxsize=1024)
def required_names(text: str) -> tuple[list[str], list[str]]:
    """The names, and the keys of `params`, that a template reads without first asking whether they exist."""
    try:
        tree = ENVIRONMENT.parse(text)
    except TemplateSyntaxError:
        return [], []
    if tree.find(BRINGS_NAMES):  # type: ignore[arg-type]
        return [], []
    every = list(tree.find_all(nodes.Name))
    optional = {name.name for name in every if name.ctx != "load"} | PREDEFINED
    optional.update(filter(None, map(_spelling, _tested(tree))))
    names = [name.name for name in every if name.name not in optional]
    called = [call.node for call in tree.find_all(nodes.Call)]
    lookups = (node for node in tree.find_all((nodes.Getattr, nodes.Getitem)) if node not in called)
    keys = [key for key in map(_spelling, lookups) if key and optional.isdisjoint((key, "params"))]
    return list(dict.fromkeys(names)), list(dict.fromkeys(key.removeprefix("params.") for key in keys))


def _tested(tree: nodes.Template) -> list[nodes.Node | None]:
    """What is given a default, or decides a condition."""
    defaulted = [node.node for node in tree.find_all(nodes.Filter) if node.name in ("default", "d")]
    asked = [node.node for node in tree.find_all(nodes.Test) if node.name in ("defined", "undefined")]
    keys = [node.expr for node in tree.find_all(nodes.Compare) if node.ops[0].op in ("in", "notin")]
    gets = (call for call in tree.find_all(nodes.Call) if getattr(call.node, "attr", "") == "get")
    keys += [call.args[0] for call in gets if call.args]
    probed = [nodes.Getitem(nodes.Name("params", "load"), key, "load") for key in keys]
    return [*defaulted, *asked, *probed]


def _spelling(node: nodes.Node | None) -> str | None:
    """How a node is written, if it is a bare name or `params.key`."""
    if isinstance(node, nodes.Name):
        return node.name
    if not isinstance(node, nodes.Getattr | nodes.Getitem) or getattr(node.node, "name", None) != "params":
        return None
    key = node.attr if isinstance(node, nodes.Getattr) else getattr(node.arg, "value", None)
    return f"params.{key}" if isinstance(key, str) else None
