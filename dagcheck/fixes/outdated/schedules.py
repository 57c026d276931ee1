"""Keeps what Airflow 3 changes without a word: data intervals, the default schedule and catchup.

Airflow 2 turned a cron expression or a time span into a timetable with data intervals, whose runs start when
their interval ends. Airflow 3 turns it into one whose runs start at their logical date. Naming the old
timetable in the DAG keeps the dates, whatever the server's settings are.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from dagcheck.fixes.editor import CannotEdit
from dagcheck.fixes.outdated.arguments import is_dag
from dagcheck.fixes.outdated.codebase import Argument
from dagcheck.fixes.outdated.report import Consequence, Outdated, outdated
from dagcheck.fixes.outdated.target import Before, Target
from dagcheck.model.dag import Dag
from dagcheck.model.fix import Edit
from dagcheck.model.schedule import ScheduleKind
from dagcheck.source.body import alternatives_of, argument, last_name, text_of
from dagcheck.source.module import Source

CRON_TIMETABLE = "airflow.timetables.interval.CronDataIntervalTimetable"
DELTA_TIMETABLE = "airflow.timetables.interval.DeltaDataIntervalTimetable"
SCHEDULE_ARGUMENTS = ("schedule", "schedule_interval", "timetable")
WITH_INTERVALS = (ScheduleKind.CRON_INTERVAL, ScheduleKind.DELTA_INTERVAL)
WITHOUT_BACKLOG = (ScheduleKind.NONE, ScheduleKind.ONCE, ScheduleKind.CONTINUOUS)
NAIVE_DATES = frozenset(
    {"datetime.datetime", "datetime.datetime.now", "datetime.datetime.today", "datetime.datetime.utcnow"}
)
HELPER_NAME = "with_data_intervals"
HELPER = '''\
def with_data_intervals(schedule, timezone):
    """Give a cron expression or a time span the data intervals that it had in Airflow 2."""
    if isinstance(schedule, str) and schedule not in ("@once", "@continuous"):
        return {cron}(schedule, timezone)
    if hasattr(schedule, "seconds"):  # a timedelta or a relativedelta
        return {delta}(schedule)
    return schedule'''


class Shape(Enum):
    """What a schedule's expression gives."""

    CRON = auto()
    SPAN = auto()
    NO_RUNS = auto()  # None, `@once` or assets, where catching up means nothing
    TIMETABLE = auto()
    UNKNOWN = auto()


def dag_makers(target: Target, source: Source) -> list[ast.expr]:
    """The calls that make a DAG, and each bare `@dag`, in the order of the file."""
    code, catalog = target.code, target.catalog
    calls = (c for c in source.all(ast.Call) if (to := code.callee(source, c)) and is_dag(catalog, to.path))
    decorators = (each for function in source.all(ast.FunctionDef) for each in function.decorator_list)
    bare = (each for each in decorators if (path := code.path(source, each)) and is_dag(catalog, path))
    return sorted([*calls, *bare], key=lambda node: (node.lineno, node.col_offset))


def outdated_schedules(target: Target, source: Source) -> Iterator[Outdated]:
    before = target.before
    if before is None or not target.crosses_into_3:
        return
    for position, node in enumerate(dag_makers(target, source)):
        site = _DagCall(target, before, source, node, before.made_at.get((source.file, position), ()))
        if source.file not in before.upgraded or "schedule_interval" in site.given:
            message = "Airflow 3 has other defaults for this DAG's schedule, data intervals or catchup"
            hint = "name its timetable, such as CronDataIntervalTimetable(...), and set catchup"
            if site.needs_intervals or site.missing:
                yield outdated(source, node, Consequence.DIFFERS, None, message, hint, site.edits)
        elif site.needs_intervals and site.has_plain_schedule:
            # Another tool may have moved the imports, and left the schedule to change its meaning.
            message = "this file is for Airflow 3 already, where this schedule has no data intervals"
            hint = "name a timetable: CronDataIntervalTimetable keeps the old dates, CronTriggerTimetable not"
            yield outdated(source, node, Consequence.DIFFERS, None, message, hint)


@dataclass
class _DagCall:
    """One place that makes DAGs. `dags` are those that it made on the old version."""

    target: Target
    before: Before
    source: Source
    node: ast.expr
    dags: Sequence[Dag]

    def __post_init__(self) -> None:
        code, call = self.target.code, self.node
        callee = code.callee(self.source, call) if isinstance(call, ast.Call) else None
        found, self.spreads = code.arguments(self.source, call) if isinstance(call, ast.Call) else ([], [])
        self.given = {each.name: each for each in found if not callee or each.name not in callee.own}
        self.is_direct = callee is None or callee.is_direct
        self.editor = code.editor(self.source)

    @cached_property
    def schedule(self) -> Argument | None:
        given = [self.given[name] for name in SCHEDULE_ARGUMENTS if name in self.given]
        return max(
            given, key=lambda each: self._shape(each.source, each.value) is not Shape.NO_RUNS, default=None
        )

    @cached_property
    def shapes(self) -> set[Shape]:
        """What the schedule can be. A conditional expression may give several kinds."""
        given = self.schedule
        return {self._shape(given.source, each) for each in alternatives_of(given.value)} if given else set()

    @property
    def needs_intervals(self) -> bool:
        if self.schedule is None or self.schedule.name == "timetable":
            return False
        return self.before.has_data_intervals and bool(self.shapes - {Shape.NO_RUNS, Shape.TIMETABLE})

    @property
    def has_plain_schedule(self) -> bool:
        """Whether the source shows that it is a cron expression or a time span."""
        given = self.schedule
        return given is not None and self._shape(given.source, given.value) in (Shape.CRON, Shape.SPAN)

    @cached_property
    def missing(self) -> list[str]:
        """The arguments whose old default must be spelt out."""
        if not self.is_direct:
            return []
        # Without a start date, Airflow 2 never scheduled it.
        may_start = any(dag.schedule.start_date for dag in self.dags) if self.dags else bool(self._start())
        lacks_schedule = self.schedule is None and may_start and self._lacks(*SCHEDULE_ARGUMENTS)
        has_backlog = any(dag.schedule.recurrence.kind not in WITHOUT_BACKLOG for dag in self.dags)
        has_runs = self.shapes != {Shape.NO_RUNS} if self.schedule else lacks_schedule or has_backlog
        may_catch_up = self.before.catches_up and has_runs and (may_start or not self.dags)
        return ["schedule"] * lacks_schedule + ["catchup"] * (may_catch_up and self._lacks("catchup"))

    def edits(self) -> Iterator[Edit]:
        if "catchup" in self.missing and self.dags and not any(map(_has_own_start, self.dags)):
            raise CannotEdit("give the DAG itself a start_date, which Airflow 3 needs in order to catch up")
        if self.needs_intervals and self.schedule:
            for choice in alternatives_of(self.schedule.value):
                yield from self._with_intervals(self.schedule.source, choice)
        values = {"catchup": "True"}
        if "schedule" in self.missing:
            timetable, imports = self.editor.imported(DELTA_TIMETABLE, self.node)
            timedelta, more = self.editor.imported("datetime.timedelta", self.node)
            values["schedule"] = f"{timetable}({timedelta}(days=1))"
            yield from imports + more
        yield from self._with_arguments({name: values[name] for name in self.missing})

    def _lacks(self, *names: str) -> bool:
        """Behind `**`, only the loaded DAGs can tell."""
        if not self.given.keys().isdisjoint(names):
            return False
        return not self.spreads or any(dag.arguments.keys().isdisjoint(names) for dag in self.dags)

    def _with_arguments(self, values: dict[str, str]) -> list[Edit]:
        editor, node = self.editor, self.node
        keywords = [f"{name}={value}" for name, value in values.items()]
        if not values:
            return []
        if not isinstance(node, ast.Call):
            return [editor.insert(editor.span(node)[1], f"({', '.join(keywords)})")]
        if self.spreads:  # A caller may pass them too, and then wins.
            entries = "".join(f"{editor.quoted(name, node)}: {value}, " for name, value in values.items())
            return editor.wrap(self.spreads[0].value, f"{{{entries}**", "}")
        if not (node.args or node.keywords):
            keywords = [", ".join(keywords)]
        return [edit for keyword in keywords for edit in editor.add_argument(node, keyword)]

    def _with_intervals(self, source: Source, value: ast.expr) -> Iterator[Edit]:
        editor, shape = self.target.code.editor(source), self._shape(source, value)
        if shape is Shape.CRON:
            name, imports = editor.imported(CRON_TIMETABLE, value)
            yield from imports + editor.wrap(value, f"{name}(", f", timezone={self._zone(source, value)})")
        elif shape is Shape.SPAN:
            name, imports = editor.imported(DELTA_TIMETABLE, value)
            yield from imports + editor.wrap(value, f"{name}(", ")")
        elif shape is Shape.UNKNOWN:
            if not editor.is_bound(HELPER_NAME):
                first = dag_makers(self.target, source)[0] if source is self.source else value
                cron, imports = editor.imported(CRON_TIMETABLE, first)
                delta, more = editor.imported(DELTA_TIMETABLE, first)
                yield from [*imports, *more, editor.define(HELPER.format(cron=cron, delta=delta), first)]
            yield from editor.wrap(value, f"{HELPER_NAME}(", f", {self._zone(source, value)})")

    def _shape(self, source: Source, node: ast.expr) -> Shape:
        home, value = self.target.code.value(source, node)
        match value:
            case ast.Constant(str() as text):
                return Shape.NO_RUNS if text in ("@once", "@continuous") else Shape.CRON
            case ast.Constant() | ast.List() | ast.Tuple() | ast.ListComp():
                return Shape.NO_RUNS
            case ast.BinOp(op=ast.BitOr() | ast.BitAnd()):  # a condition on assets
                return Shape.NO_RUNS
            case ast.JoinedStr():
                return Shape.CRON
            case ast.Call(function) if not self._is_own_function(home, function):
                callee = self.target.code.target(home, function)
                name = (callee.path if callee else home.dotted(function)).rpartition(".")[2]
                if name in ("timedelta", "relativedelta", "duration"):
                    return Shape.SPAN
                if name.endswith(("Timetable", "Schedule", HELPER_NAME)):
                    return Shape.TIMETABLE
                if name.startswith(("Dataset", "Asset")):
                    return Shape.NO_RUNS
        kinds = {dag.schedule.recurrence.kind for dag in self.dags if not dag.schedule.assets}
        if self.dags and not kinds:
            return Shape.NO_RUNS
        is_timetable = kinds and kinds.isdisjoint((*WITH_INTERVALS, *WITHOUT_BACKLOG))
        return Shape.TIMETABLE if is_timetable else Shape.UNKNOWN

    def _is_own_function(self, source: Source, called: ast.expr) -> bool:
        """Whether the user wrote it, so that its name does not say what it returns."""
        definition = self.target.code.value(source, called).node
        return isinstance(definition, ast.FunctionDef) and definition.name != HELPER_NAME

    def _start(self) -> Argument | None:
        if start := self.given.get("start_date"):
            return start
        defaults = self.given.get("default_args")
        entries = self.target.code.entries(defaults.source, defaults.value)[0] if defaults else []
        return next((each for each in reversed(entries) if each.name == "start_date"), None)

    def _zone(self, source: Source, near: ast.expr) -> str:
        """The DAG's time zone, which a timetable must be told."""
        editor, users = self.target.code.editor(source), self.before.users
        dags = self.dags or [dag for dag in users.get(self.source.file, ()) if dag.file == self.source.file]
        zones = {dag.schedule.timezone for dag in dags} or {self._written_zone() or ""}
        if len(zones) == 1 and (zone := zones.pop()) and zone[0] not in "+-":
            return editor.quoted(zone, near)
        start, defaults = self.given.get("start_date"), self.given.get("default_args")
        if start and start.source is source:
            date = editor.text_of(start.value)
        elif defaults and defaults.source is source and isinstance(defaults.value, ast.Name):
            date = f"{defaults.value.id}[{editor.quoted('start_date', near)}]"
        else:
            raise CannotEdit(
                "pass schedule=CronDataIntervalTimetable(CRON, timezone=ZONE), with the zone of start_date"
            )
        return f"{date}.tzinfo or {editor.quoted('UTC', near)}"

    def _written_zone(self) -> str | None:
        """Read the time zone off the start date's expression, for a file that did not load."""
        if (start := self._start()) is None:
            return None
        home, date = self.target.code.value(start.source, start.value)
        while isinstance(date, ast.BinOp):
            home, date = self.target.code.value(home, date.left)
        if not isinstance(date, ast.Call):
            return "UTC" if text_of(date) else None
        if zone := argument(date, "tz") or argument(date, "tzinfo"):
            found = self.target.code.value(home, zone).node
            return text_of(found.args[0] if isinstance(found, ast.Call) and found.args else found)
        is_utc = (
            home.dotted(date) in {*NAIVE_DATES, "pendulum.datetime"} or last_name(date.func) == "days_ago"
        )
        return "UTC" if is_utc else None


def _has_own_start(dag: Dag) -> bool:
    """Airflow 2 was also content with a start date on the tasks."""
    defaults = dag.arguments.get("default_args")
    may_inherit = "start_date" in defaults if isinstance(defaults, dict) else defaults is not None
    return may_inherit or dag.arguments.get("start_date") is not None
