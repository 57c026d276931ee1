"""The keys of a world: in `dagcheck.yml`, `--world`, scenario files and Python keywords alike."""

import json
import os
import re
from typing import Any, get_args

from dagcheck.config.connections import CONNECTION, Whole
from dagcheck.config.dates import parse_day, parse_duration
from dagcheck.config.nodes import Node
from dagcheck.config.shapes import (
    DATA,
    FILE,
    FLAG,
    FLAG_WORDS,
    FOLDER,
    MAPPING,
    TEXT,
    Marker,
    Shape,
    choice,
    either,
    given,
    list_of,
    number,
    parsed,
    record,
    table,
    with_anchor_keys,
)
from dagcheck.model.errors import UsageError
from dagcheck.model.world import Attempt, Kind

LONGEST_DEADLINE = 36525 * 86400  # seconds
INCLUDE_KINDS = ("variables", "connections", "env", "pools", "world")
KINDS = list_of(choice("kind", get_args(Kind)))
DURATION = parsed(parse_duration, {"type": ["string", "number"], "examples": ["30s", "15m", "1h30m"]})
DAY = parsed(parse_day, {"type": ["string", "integer"], "examples": ["2027-01-05"]})


def file_key(path: str, node: Node) -> str:
    """A deployment's path, a path in its home and a URL stay as they are. A folder keeps its slash."""
    if "://" in path or path.startswith(("/", "~/")) or os.path.isabs(path):
        return path
    return f"{node.resolve(path)}{'/' if path.endswith('/') else ''}"


def _complete(node: Node) -> Any:
    if node.typed.lower() in FLAG_WORDS:
        return list(get_args(Kind)) if FLAG.read(node) else []
    return KINDS.read(node)


def _with_source(fields: dict[str, Any], _: Node) -> dict[str, Any]:
    """`from` and `text` both give the content, so either one removes the other from earlier layers."""
    renamed = {"source" if key == "from" else key: value for key, value in fields.items()}
    has_content = given(renamed).keys() & {"text", "source"}
    return dict.fromkeys(("text", "source") if has_content else (), Marker.REMOVE) | renamed


def _http_rule(fields: dict[str, Any], node: Node) -> dict[str, Any]:
    rule = given(_with_source(fields, node))
    if rule.get("until", float("inf")) <= rule.get("after", 0):
        raise node.error("this HTTP rule never answers: 'until' is not later than 'after'")
    return rule


def _env_name(name: str, node: Node) -> str:
    if not name or set("=\0") & set(name) or "\0" in node.typed:
        raise node.error("an environment variable's name cannot be empty or hold '=', nor its value a NUL")
    return name


def _lower(name: str, _: Node) -> str:
    return name.lower()


STRUCTURE = Shape(Node.data, {"type": ["object", "array"]})
VARIABLE = either(dict | list, STRUCTURE, TEXT)
AS_TEXT = either(dict | list, STRUCTURE.then(lambda value, _: json.dumps(value)), TEXT)
TEXTS = table(TEXT).then(given)

INCLUDE = either(
    dict,
    record(dict.fromkeys(INCLUDE_KINDS, FILE), exclusive=INCLUDE_KINDS).then(given),
    FILE.then(lambda file, _: {None: file}),
).then(lambda files, node: [(kind, file, node) for kind, file in files.items()])

WORLD_FILE = either(
    dict,
    record(
        {
            "text": TEXT,
            "from": FILE.about("The project file that holds the content."),
            "appears_after": DURATION.about("Counted from the run's start."),
        },
        exclusive=("text", "from"),
    ).then(_with_source),
    TEXT.then(lambda text, _: Whole(text=text)),
)

HTTP_RULE = record(
    {
        "url": TEXT.about("A glob."),
        "method": TEXT.then(lambda method, _: method.upper()),
        "query": TEXTS.about("Parameters that the request must have."),
        "body": DATA.about("A glob on the request's text, or the JSON that it must contain."),
        "after": DURATION.about("The rule applies from this long after the run's start."),
        "until": DURATION.about("The rule applies until this long after the run's start."),
        "times": number(1).about("How many requests it answers."),
        "status": number(100, 599),
        "json": DATA,
        "text": TEXT,
        "from": FILE.about("The project file that holds the response's body."),
        "headers": TEXTS,
        "delay": DURATION,
        "error": choice("error", ("connection", "timeout")),
    },
    required=("url",),
    exclusive=("json", "text", "from", "error"),
).then(_http_rule)

ROW = either(dict | list, STRUCTURE, DATA.then(lambda cell, _: [cell]))


def _with_row_locations(fields: dict[str, Any], node: Node) -> dict[str, Any]:
    if "tables" not in given(fields):
        return fields
    tables = node.entries()["tables"].entries()
    places = {
        name: [row.location for row in rows.items() if row.source.file] for name, rows in tables.items()
    }
    return fields | {"row_locations": places}


DATABASE = record(
    {
        "setup": list_of(FILE).about("SQL files, run first."),
        "tables": table(either(list, list_of(MAPPING, lone=False), FILE)).about("Rows, or their file."),
        "answers": list_of(
            record(
                {"match": TEXT.about("A glob."), "rows": list_of(ROW, lone=False), "error": TEXT},
                required=("match",),
                exclusive=("rows", "error"),
            ).then(given)
        ).about("Canned answers, for statements that the embedded database cannot run."),
        "real": TEXT.about("The URI of a scratch server to use instead of the embedded database."),
        "timezone": TEXT.about("The time zone of the server's sessions. The default is UTC."),
    }
).then(_with_row_locations)

TASK = record(
    {
        "attempts": list_of(choice("outcome", get_args(Attempt))).about("The last entry repeats."),
        "returns": DATA.about("Replaces the task's code."),
        "follow": list_of(TEXT).about("A branch's choice. Replaces the task's code."),
        "takes": DURATION.about("For each attempt. Counts against execution_timeout."),
        "exit_code": number(0, 255).about("Of a Bash, SSH, Docker, Kubernetes or Spark task."),
        "dates": list_of(DAY.then(lambda day, _: str(day))).about("The `ds` of the runs this applies to."),
    }
).then(lambda fields, node: fields | {"location": node.location if node.source.file else Marker.REMOVE})

SLOTS = number(-1).about("-1 means no limit.")
POOL = either(
    dict,
    record(
        {
            "slots": SLOTS,
            "include_deferred": FLAG.about("Whether a deferred task keeps its slots."),
            "description": TEXT,
        },
        required=("slots",),
    ).then(lambda fields, _: {key: value for key, value in fields.items() if key != "description"}),
    SLOTS.then(lambda slots, _: {"slots": slots}),
)


def parse_deadline(text: str) -> dict[str, Any]:
    """Return the fields of a `Deadline`, from a time of day such as `06:00` or from a duration."""
    if not (clock := re.fullmatch(r"(\d\d?):([0-5]\d)(?::([0-5]\d))?\s*([ap]m)?", text.strip().lower())):
        if (seconds := parse_duration(text)) > LONGEST_DEADLINE:
            raise UsageError(f"{text!r} is more than a century")
        return Whole(seconds=seconds)
    hour = int(clock[1])
    if hour > (12 if clock[4] else 24):
        raise UsageError(f"{text!r} is no time of day", hint="write a duration as 30h")
    hour = hour % 12 + 12 * (clock[4] == "pm") if clock[4] else hour % 24
    return Whole(seconds=hour * 3600 + int(clock[2]) * 60 + int(clock[3] or 0), is_time_of_day=True)


DEADLINE = parsed(parse_deadline, {"type": ["string", "number"], "examples": ["06:00", "2h"]}).then(
    lambda fields, node: Whole(fields, location=node.location) if node.source.file else fields
)

PERCENTILE = number(0, 100, whole=False).about("Of each task's past durations. The default is 50.")
DURATIONS = either(
    dict,
    record({"file": FILE, "percentile": PERCENTILE}),
    FILE.then(lambda file, _: {"file": file}),
)

WORLD_FIELDS = {
    "include": list_of(INCLUDE).about("Airflow's exports, airflow_settings.yaml, .env or other world files."),
    "complete": Shape(_complete, {"anyOf": [FLAG.schema, KINDS.schema]}).about(
        "Of these kinds (true: all), what is not listed does not exist."
    ),
    "variables": table(VARIABLE).about("A mapping or a list becomes JSON text."),
    "connections": table(CONNECTION).about("Airflow's field names, or a URI."),
    "env": table(AS_TEXT, _env_name).about("AIRFLOW_VAR_*, AIRFLOW_CONN_* and AIRFLOW__* work too."),
    "config": table(table(AS_TEXT, _lower), _lower).about("Section, then key. Over airflow.cfg."),
    "mounts": table(FOLDER, lambda path, _: path.rstrip("/") or "/").about(
        "Deployment path: project folder."
    ),
    "files": table(WORLD_FILE, file_key).about("By path or URL."),
    "http": list_of(HTTP_RULE).about("The first rule that matches a request answers it."),
    "sql": table(DATABASE).about("By connection id."),
    "tasks": table(TASK).about("By `task` or `dag.task`. Globs work."),
    "pools": table(POOL).about("Name: slots. default_pool has 128."),
    "paused": list_of(TEXT).about("The ids of the DAGs that are paused. Globs work."),
    "deadlines": table(DEADLINE).about(
        "By `dag.task` or `dag`: a time in the DAG's zone, or a duration from each firing. Globs work."
    ),
    "durations": DURATIONS.about("A file of past task instances, from which a timeline takes durations."),
}
WORLD = with_anchor_keys(record(WORLD_FIELDS))
WORLD_KEYS = tuple(WORLD_FIELDS)
