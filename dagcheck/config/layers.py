"""Reading the layers of a world, and merging them into one `World`."""

import json
from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from dagcheck.config.airflow_cfg import overlaid, settings_in
from dagcheck.config.connections import URI, Whole
from dagcheck.config.documents import read_document
from dagcheck.config.includes import read_included
from dagcheck.config.nodes import DocumentOrigin, Node
from dagcheck.config.shapes import Marker, given
from dagcheck.config.world_schema import WORLD, WORLD_KEYS
from dagcheck.model.world import ENV_PREFIXES, World

Layer = dict[str, Any]  # validated, with `Marker.REMOVE` for each null


def file_layers(file: Path, megabytes: int) -> list[Layer]:
    return node_layers(read_document(file, megabytes), (str(file),))


def node_layers(node: Node, including: tuple[str, ...] = ()) -> list[Layer]:
    return [] if node.value is None else layers_in(WORLD.read(node), node, including)


def layers_in(fields: Mapping[str, Any], node: Node, including: tuple[str, ...] = ()) -> list[Layer]:
    """The world's keys among the `fields` read from `node`, after the files that they include."""
    layers = []
    for entry in given(fields).get("include", []):
        for kind, file, place in entry:
            if file in including:
                raise place.error(f"{Path(file).name} includes itself")
            included = read_included(Path(file), kind, node.source.megabytes)
            layers += node_layers(included, (*including, file))
    own = {key: fields[key] for key in WORLD_KEYS if key in fields and key != "include"}
    if "env" in given(own):
        _check_connections(own["env"], node.entries()["env"])
    return [*layers, own]


def stacked(base: Layer, layers: Iterable[Layer]) -> Layer:
    return reduce(lambda lower, upper: merged(_without_overridden_env(lower, upper), upper), layers, base)


def merged(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> Layer:
    """Merge mappings by key. A null removes the earlier value. Inside data that has none, it stays null."""
    result = dict(lower)
    for key, value in upper.items():
        earlier = result.get(key)
        if value is Marker.REMOVE or (value is None and earlier is not None):
            result.pop(key, None)
        elif isinstance(value, dict):
            merges = isinstance(earlier, dict) and not isinstance(value, Whole)
            result[key] = merged(result[key] if merges else {}, value)
        else:
            result[key] = value
    return result


def world_of(layer: Layer) -> World:
    variables = {name: _as_text(value) for name, value in layer.get("variables", {}).items()}
    connections = layer.get("connections", {}) | {
        name: URI.read(_text_node(uri)) for name, uri in _from_env(layer, "connections").items()
    }
    finished = {
        "variables": variables | _from_env(layer, "variables"),
        "connections": {
            name: fields | {"extra": _as_text(fields.get("extra"))} for name, fields in connections.items()
        },
        "config": overlaid(layer.get("config", {}), settings_in(layer.get("env", {}))),
    }
    return msgspec.convert(layer | finished, World)


def _as_text(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, dict | list) else value


def _text_node(text: str) -> Node:
    return Node(text, "", DocumentOrigin(Path()), typed=text)


def _from_env(layer: Layer, kind: str) -> dict[str, str]:
    """Airflow looks a name up in capitals, so one variable serves every spelling of the name."""
    prefix = ENV_PREFIXES[kind]
    values = {
        name.removeprefix(prefix): value
        for name, value in layer.get("env", {}).items()
        if name.startswith(prefix) and name.isupper() and value
    }
    spellings = [*layer.get(kind, {}), *(name.lower() for name in values)]
    return {name: values[name.upper()] for name in spellings if name.upper() in values}


def _check_connections(env: Mapping[str, Any], node: Node) -> None:
    """Read the connections in the environment now, so that an error can still name its line."""
    for name, text in given(env).items():
        if name.startswith(ENV_PREFIXES["connections"]) and text:
            URI.read(replace(node.entries()[name], value=text, typed=text))


def _without_overridden_env(lower: Layer, upper: Layer) -> Layer:
    """The environment outranks the rest of its own layer, as in Airflow, but not a later layer."""
    sections = given(upper)
    names = {
        prefix + name.upper() for kind, prefix in ENV_PREFIXES.items() for name in sections.get(kind, {})
    }
    for section, options in given(sections.get("config", {})).items():
        names |= {f"AIRFLOW__{section}__{option}".upper() for option in options}
    return lower | {"env": {name: value for name, value in lower.get("env", {}).items() if name not in names}}
