import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from ci.json_schemas import json_schemas
from dagcheck.config.documents import read_document

ROOT = Path(__file__).parents[2]


def validator(name):
    return Draft202012Validator(json.loads(json_schemas()[name]))


@pytest.mark.parametrize("name", json_schemas())
def test_the_published_schema_is_current_and_valid(name):
    published = (ROOT / "docs/schemas" / name).read_text(encoding="utf-8")
    assert published == json_schemas()[name], "run: python -m ci.json_schemas docs/schemas"
    Draft202012Validator.check_schema(json.loads(published))


@pytest.mark.parametrize(
    ("name", "pattern"), [("world.json", "dagcheck.yml"), ("scenarios.json", "?*.dagcheck.yml")]
)
def test_the_example_projects_are_accepted(name, pattern):
    files = list((ROOT / "fixtures").rglob(pattern))
    assert files
    for file in files:
        validator(name).validate(read_document(file).data())


@pytest.mark.parametrize(
    "entry",
    [{}, {"expect": {"state": "sucess"}}, {"expect": {"state": "success"}, "tasks": {"t": {"take": "1m"}}}],
)
def test_mistakes_are_rejected(entry):
    assert not validator("scenarios.json").is_valid({"dag": "d", "scenarios": {"it": entry}})
