"""`[tool.dagcheck]` of `pyproject.toml`, and the flags that override it."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

import msgspec
from msgspec import Struct

from dagcheck.config.documents import read_text
from dagcheck.config.nodes import DocumentOrigin, Node, from_python
from dagcheck.config.shapes import (
    FILE,
    FLAG,
    FOLDER,
    MAPPING,
    PATH,
    TEXT,
    Shape,
    choice,
    list_of,
    number,
    parsed,
    record,
    table,
)
from dagcheck.config.walk import searchable_bytes
from dagcheck.model.errors import UsageError
from dagcheck.model.finding import Severity
from dagcheck.model.location import Location
from dagcheck.model.regex import regex
from dagcheck.model.setup import Limits, RuleSettings
from dagcheck.model.versions import AirflowVersion

StrPath = str | os.PathLike[str]
WorldLayer = StrPath | Mapping[str, Any]


class Options(TypedDict, total=False):
    """The flags of the command and of the plugin. None, or nothing in a list, means not given."""

    dags: StrPath | None
    airflow: str | None
    world: WorldLayer | Sequence[WorldLayer] | None
    var: Sequence[str] | None
    pythonpath: Sequence[StrPath] | None
    python: StrPath | None
    timeout: float | None
    workers: int | None
    no_cache: bool | None
    show_secrets: bool | None
    fail_on: str | None
    strict: bool | None
    baseline: StrPath | None
    select: Sequence[str] | None
    extend_select: Sequence[str] | None
    ignore: Sequence[str] | None


class Settings(Struct, frozen=True, rename="kebab"):
    """The settings after the flags have been laid over them. Paths are absolute."""

    dags: str | None = None
    airflow: AirflowVersion | None = None
    world: list[str] | None = None
    pythonpath: list[str] = []
    python: str | None = None
    timeout: float = Limits().timeout
    memory_mb: int = Limits().memory_mb
    output_kb: int = Limits().output_kb
    world_mb: int = Limits().world_mb
    table_mb: int = Limits().table_mb
    workers: int | None = None
    pass_env: list[str] = []
    select: list[str] = []
    extend_select: list[str] = []
    ignore: list[str] = []
    per_file_ignores: dict[str, list[str]] = {}
    custom_rules: list[str] = []
    rules: dict[str, dict[str, Any]] = {}
    fakes: list[str] = []
    baseline: str | None = None
    fail_on: Severity = Severity.ERROR
    strict: bool = False
    stand_in: bool | None = None
    exclude: list[str] = []
    cache_dir: str | None = None

    def limits(self) -> Limits:
        return Limits(**{name: getattr(self, name) for name in Limits.__struct_fields__})

    def rule_settings(self) -> RuleSettings:
        return RuleSettings(
            select=self.select,
            extend_select=self.extend_select,
            ignore=self.ignore,
            per_file_ignores=self.per_file_ignores,
            custom=self.custom_rules,
            options=self.rules,
        )


def _interpreter(node: Node) -> str:
    """Links are not followed: a virtual environment's Python is one."""
    name = node.text()
    if not (found := shutil.which(str(node.resolve(name)) if os.path.dirname(name) else name)):
        raise node.error(f"{node.name}: there is no Python at {name!r}", "for example .venv/bin/python")
    return os.path.abspath(found)


RULES = list_of(TEXT).then(lambda texts, _: re.findall(r"[^\s,]+", ",".join(texts)))
FIELDS = {
    "dags": FOLDER,
    "airflow": parsed(AirflowVersion.parse),
    "world": list_of(FILE),
    "pythonpath": list_of(FOLDER),
    "python": Shape(_interpreter, TEXT.schema),
    "timeout": number(0.01, whole=False),
    "memory-mb": number(1),
    "output-kb": number(1),
    "world-mb": number(1),
    "table-mb": number(1),
    "workers": number(1),
    "pass-env": list_of(TEXT),
    "select": RULES,
    "extend-select": RULES,
    "ignore": RULES,
    "per-file-ignores": table(RULES),
    "custom-rules": list_of(FILE),
    "rules": table(MAPPING),
    "fakes": list_of(FILE),
    "baseline": PATH,
    "fail-on": choice("severity", Severity),
    "strict": FLAG,
    "stand-in": FLAG,
    "exclude": list_of(TEXT),
    "cache-dir": PATH,
}
SETTINGS = record(FIELDS)
TABLE_NAME = regex(rb"(?:tool\.)?(?:pytest[-_])?dag[-_]?check", re.IGNORECASE)  # as people misspell it
ADDITIVE = ("pythonpath", "extend-select", "ignore")  # such a flag adds to the setting


class _TypedFloat(float):
    """A number that remembers its text, so that `airflow = 2.10` is not read as 2.1."""

    def __init__(self, text: str) -> None:
        self.typed = text


def settings_table(pyproject: Path) -> Node | None:
    if not TABLE_NAME.search(searchable_bytes(pyproject)):
        return None  # another tool's file, whose faults are not dagcheck's to report
    text = read_text(pyproject)
    document = parse_toml(text, pyproject)
    tools = document["tool"] if isinstance(document.get("tool"), dict) else {}
    if "dagcheck" not in tools:
        _refuse_misnamed([*document, *(f"tool.{name}" for name in tools)], text, pyproject)
        return None
    node = from_python(tools["dagcheck"], DocumentOrigin.of(pyproject), "tool.dagcheck")
    header = re.search(r"^[^#\n]*(tool\.dagcheck\b|^\s*dagcheck\s*[.=])", text, re.MULTILINE)
    _locate(node, tools["dagcheck"], text, header.end() if header else 0)
    return node


def _refuse_misnamed(tables: list[str], text: str, file: Path) -> None:
    for name in tables:
        if TABLE_NAME.fullmatch(name.encode()):
            line = text.partition(f"[{name}")[0].count("\n") + 1
            raise UsageError(f"[{name}] is not read", Location(str(file), line), "name it [tool.dagcheck]")


def parse_toml(text: str, file: Path) -> dict[str, Any]:
    import tomllib  # A project without settings starts sooner without it.

    try:
        return tomllib.loads(text, parse_float=_TypedFloat)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).partition(" (at ")
        line = int(found[1]) if (found := re.search(r"line (\d+)", place)) else text.count("\n") + 1
        raise UsageError(f"invalid TOML: {cause}", Location(str(file), line)) from None


def _locate(node: Node, value: object, text: str, start: int) -> None:
    """tomllib keeps no positions, so each key is looked for in the text after its parent."""
    node.line = text.count("\n", 0, start) + 1
    if isinstance(value, _TypedFloat):
        node.typed = value.typed
    elif isinstance(value, list):
        for item in node.items():
            item.line = node.line
    elif isinstance(value, dict):
        for key, entry in node.entries().items():
            written = re.compile(
                rf"""(?:^|[{{,.])[ \t]*["']?({re.escape(key)})["']?[ \t]*[=.\]]""", re.MULTILINE
            )
            match = written.search(text, start)
            _locate(entry, value[key], text, match.end(1) if match else start)


def read_settings(table: Node | None, options: Options) -> Settings:
    values = SETTINGS.read(table) if table else {}
    if isinstance(options.get("airflow"), float):
        raise UsageError("airflow must be text: as a number, 2.10 is 2.1", hint='write airflow="2.10"')
    for name, value in options.items():
        key = name.replace("_", "-")
        if key in FIELDS and key != "world" and value is not False and value not in (None, (), []):
            flag = FIELDS[key].read(from_python(value, DocumentOrigin(Path.cwd()), f"--{key}"))
            values[key] = [*flag, *values.get(key, [])] if key in ADDITIVE else flag
    return msgspec.convert(values, Settings)
