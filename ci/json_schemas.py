"""JSON Schemas of world and scenario files, for editors.

`python -m ci.json_schemas docs/schemas` writes them.
"""

import json
import sys
from pathlib import Path
from typing import Any

from dagcheck.config.scenario_schema import SCENARIO_FILE
from dagcheck.config.shapes import Schema
from dagcheck.config.world_schema import WORLD

DIALECT = "https://json-schema.org/draft/2020-12/schema"


def json_schemas() -> dict[str, str]:
    """The text of each, by file name."""
    world_keys = WORLD.schema["properties"]
    scenarios = _with_references(SCENARIO_FILE.schema, world_keys) | {"$defs": world_keys}
    return {
        "world.json": _text("dagcheck world", WORLD.schema),
        "scenarios.json": _text("dagcheck scenarios", scenarios),
    }


def _text(title: str, schema: Schema) -> str:
    return json.dumps({"$schema": DIALECT, "title": title, **schema}, indent=2) + "\n"


def _with_references(schema: Any, definitions: dict[str, Schema]) -> Any:
    if isinstance(schema, dict):
        return {
            key: {"$ref": f"#/$defs/{key}"}
            if definitions.get(key) == part
            else _with_references(part, definitions)
            for key, part in schema.items()
        }
    return schema


if __name__ == "__main__":
    for name, text in json_schemas().items():
        Path(sys.argv[1], name).write_text(text, encoding="utf-8")
