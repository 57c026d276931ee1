"""The keys of a scenario file."""

from pathlib import Path
from typing import Any

from dagcheck.config.dates import RANGE_BASES, parse_moment, parse_when
from dagcheck.config.days import COUNTRY
from dagcheck.config.nodes import Node
from dagcheck.config.shapes import (
    DATA,
    FILE,
    FLAG,
    MAPPING,
    TEXT,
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
from dagcheck.config.world_schema import DAY, DEADLINE, WORLD_FIELDS, file_key
from dagcheck.model.run import State
from dagcheck.model.scenario import RUNS, Expected

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WEEKDAY_WORDS = {
    **{name: (index,) for index, day in enumerate(WEEKDAYS) for name in (day[:3], day)},
    "weekdays": (0, 1, 2, 3, 4),
    "weekends": (5, 6),
}
RUN_STATES = (State.SUCCESS, State.FAILED, State.RUNNING)
TASK_STATES = tuple(state for state in State if state is not State.UNKNOWN)


def expected(shape: Shape) -> Shape:
    """Keep a value with its location. A blank value is an error, so that no expectation is silently lost."""
    return shape.then(lambda value, node: Expected(value, node.location))._replace(takes_null=True)


def _not_empty(value: Any, node: Node) -> Any:
    if not value:
        raise node.error(f"{node.name} is empty")
    return value


def _by_name(shape: Shape) -> Shape:
    return table(shape).then(_not_empty)._replace(takes_null=True)


def _some(shape: Shape) -> Shape:
    """A list that may not be blank. A blank `date` would otherwise silently test the default run."""
    return list_of(shape).then(_not_empty)._replace(takes_null=True)


def _state(states: tuple[str, ...]) -> Shape:
    return expected(choice("state", states).then(lambda name, _: name if name == RUNS else State(name)))


def _row(node: Node) -> list[Any]:
    if isinstance(node.value, dict):
        raise node.error("an expected row must be a list of values, in the query's order", "as in [[1, a]]")
    return [cell.data() for cell in node.items()]


def _holidays(node: Node) -> Any:
    return node.typed if COUNTRY.fullmatch(node.text()) else Path(FILE.read(node))


def _short_days(node: Node) -> dict[str, Any]:
    """A plain list of dates and weekdays."""
    weekdays = [item for item in node.items() if item.text().isalpha()]
    dates = [item for item in node.items() if not item.text().isalpha()]
    return {"weekdays": list(map(WEEKDAY.read, weekdays)), "dates": list(map(DAY.read, dates))}


WEEKDAY = choice("weekday", WEEKDAY_WORDS)
DAY_FIELDS = {
    "dates": list_of(DAY),
    "weekdays": list_of(WEEKDAY),
    "holidays": list_of(Shape(_holidays, {"type": "string"})).about("KR, US-CA, or a file of dates."),
}
SHORT_DAYS = Shape(_short_days, list_of(DAY).schema)
EXCEPTED_DAYS = either(dict, record(DAY_FIELDS).then(given), SHORT_DAYS)
DAYS = expected(either(dict, record(DAY_FIELDS | {"except": EXCEPTED_DAYS}).then(given), SHORT_DAYS))

ROWS = list_of(Shape(_row, {"not": {"type": "object"}}), lone=False)
FILE_TEXT = Shape(
    lambda node: None if node.value is None else node.text(), {"type": [*TEXT.schema["type"], "null"]}
)

ENDS_BY = either(
    dict,
    record({"time": DEADLINE, **DAY_FIELDS, "except": EXCEPTED_DAYS}, required=("time",)).then(given),
    DEADLINE.then(lambda deadline, _: {"time": deadline}),
)

EXPECT = record(
    {
        "state": _state(RUN_STATES).about("The run's."),
        "tasks": _by_name(_state((*TASK_STATES, RUNS))).about(
            "Each task's state, or `runs` if it only has to start."
        ),
        "tries": _by_name(expected(number(0))).about("How many attempts each task makes."),
        "rendered": _by_name(_by_name(expected(DATA))).about("By task, then field."),
        "xcom": _by_name(_by_name(expected(DATA))).about("By task, then key."),
        "effects": _by_name(expected(list_of(MAPPING.then(_not_empty)))).about("By task: partial matches."),
        "rows": _by_name(_by_name(expected(ROWS))).about("By connection, then query."),
        "files": table(expected(FILE_TEXT), file_key).about("The text by path or URL; null if absent."),
        "runs_on": _by_name(DAYS).about("By task: days of the range on which it succeeds."),
        "never_runs_on": _by_name(DAYS).about("By task: days of the range on which it does not run."),
        "ends_by": _by_name(expected(ENDS_BY)).about(
            "By task: a local time, or a duration from each firing, with all DAGs on one clock."
        ),
    }
).then(given)

ENTRY = record(
    {
        "dag": TEXT.about("Instead of the file's."),
        "date": _some(parsed(parse_when, DAY.schema)).about("A `ds`, or a logical date."),
        "on": _some(DAY).about("The day on which the run fires, in the DAG's time zone."),
        "now": parsed(parse_moment).about("When the run's clock starts."),
        "manual": FLAG.about("A triggered run instead of a scheduled one."),
        "conf": MAPPING,
        "from": DAY.about("The first day of a range."),
        "to": DAY.about("The last day of a range."),
        "by": choice("basis", RANGE_BASES).about("Which of a run's days must lie in the range."),
        **WORLD_FIELDS,
        "expect": EXPECT.about("Only what is named is compared."),
    },
    required=("expect",),
    exclusive=("date", "on", "from"),
)._replace(takes_null=True)

SCENARIO_FILE = with_anchor_keys(
    record(
        {
            "dag": TEXT.about("The DAG's id."),
            **WORLD_FIELDS,
            "scenarios": table(ENTRY).then(_not_empty).about("By name. Each is one test."),
        },
        required=("scenarios",),
    )
)
