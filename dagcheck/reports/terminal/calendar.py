"""`calendar`: when each task runs, the runs grouped by outcome, and month grids."""

from collections.abc import Iterator
from datetime import date
from string import ascii_uppercase

from dagcheck.model.run import State
from dagcheck.model.schedule import Period
from dagcheck.project.names import clock, counted, listing
from dagcheck.project.runs.calendar import STARTED, CalendarResult, RunGroup
from dagcheck.project.runs.run import RunResult, day_of, firing_time
from dagcheck.reports.calendar_remarks import holiday_remark, lag_remark, schedule_remark, unsuccessful_tasks
from dagcheck.reports.terminal.assumptions import assumed_tasks, closing, made_up
from dagcheck.reports.terminal.ink import MEANINGS, Ink, Part, bold, dim, line, page, table, tinted
from dagcheck.reports.terminal.months import month_grids
from dagcheck.reports.terminal.shared import header

MARKS = ("", *ascii_uppercase)  # the most common outcome has none
RUNS_LISTED = 5
DAYS_NAMED = 4


def calendar_text(calendar: CalendarResult) -> str:
    heading = [header(calendar.dag.project), _title(calendar)]
    if not calendar.runs:
        return page(heading, map(line, filter(None, [schedule_remark(calendar)])))
    assumptions, lag = calendar.assumptions, lag_remark(calendar)
    heading += [line(tinted("warning", lag))] if lag else []
    return page(
        [*heading, *map(line, calendar.caveats)],
        _tasks(calendar),
        outcome_lines(calendar),
        *month_grids(calendar.period, _Cells(calendar).of),
        _legend(calendar),
        [*made_up(assumptions), *assumed_tasks(assumptions, qualified=False)],
        closing(counted(len(calendar), "run"), assumptions),
    )


def _title(calendar: CalendarResult) -> str:
    schedule, period = calendar.dag.schedule, calendar.period
    basis = "firing" if period.by_fire_time else "with a ds"
    runs = f"{counted(len(calendar), 'run')} {basis} from {period.first} to {period.last}"
    return line(bold(calendar.dag.dag_id), f" ({schedule.summary}, {schedule.timezone}): {runs}")


def _tasks(calendar: CalendarResult) -> Iterator[str]:
    alike: dict[tuple[frozenset[RunResult], int], list[str]] = {}
    for task_id in calendar.task_ids:
        started = frozenset(calendar.runs_where(task_id, *STARTED))
        alike.setdefault((started, len(calendar.runs_where(task_id, State.UNKNOWN))), []).append(task_id)
    yield line(bold("When each task runs"))
    yield from table(
        [(listing(task_ids, 3), _how_often(calendar, *runs)) for runs, task_ids in alike.items()]
    )


def _how_often(calendar: CalendarResult, runs: frozenset[RunResult], unknown: int) -> str:
    unit = "day" if len({calendar.day(run) for run in calendar}) == len(calendar) else "run"
    if unknown:
        return f"unknown on {counted(unknown, unit)}" + (f", runs on {len(runs):,}" if runs else "")
    if len(runs) in (0, len(calendar)):
        return "every run" if runs else "never"
    weekdays = {day.weekday(): f"{day:%a}" for day in map(calendar.day, runs)}
    on_those = [run for run in calendar if calendar.day(run).weekday() in weekdays]
    if len(runs) == len(on_those) > 2 * len(weekdays):
        return (
            f"{counted(len(runs), unit)}: every {', '.join(weekdays[number] for number in sorted(weekdays))}"
        )
    if len(runs) <= DAYS_NAMED and unit == "day":
        return ", ".join(_both_days(calendar.period, run) for run in sorted(runs, key=calendar.day))
    return counted(len(runs), unit)


def _both_days(period: Period, run: RunResult) -> str:
    month = "%b" if period.first.year == period.last.year else "%b %Y"
    ds, fires = (f"{day.day} {day:{month}}" for day in (day_of(run.model), firing_time(run.model)))
    if ds == fires:
        return ds
    return f"{fires} (ds {ds})" if period.by_fire_time else f"{ds} (fires {fires})"


def outcome_lines(calendar: CalendarResult) -> Iterator[str]:
    yield line(bold("Outcomes"))
    for mark, outcome in zip(MARKS, calendar.outcomes, strict=False):
        label = Ink(mark or "-", _colour(outcome, mark))
        yield line(
            label, f" {counted(len(outcome.runs), 'run')}, ", tinted(outcome.state), *_ends(outcome), indent=2
        )
        listed = outcome.runs[: RUNS_LISTED if mark else 1]
        yield from table([_run_row(calendar, run) for run in listed], indent=6)
        if rest := len(outcome.runs) - len(listed):
            yield line(dim(f"and {rest:,} more"), indent=6)
    if rest := len(calendar.outcomes[len(MARKS) :]):
        yield line(f"# {rest:,} rarer outcomes, which `--format csv` lists", indent=2)


def _ends(outcome: RunGroup) -> Iterator[Part]:
    for state, task_ids in unsuccessful_tasks(outcome).items():
        yield from ("; ", tinted(state), f": {listing(task_ids, 5)}")


def _run_row(calendar: CalendarResult, run: RunResult) -> tuple[Part, ...]:
    holiday = holiday_remark(calendar, run)
    return f"ds {run.ds}", f"fires {clock(firing_time(run.model))}", holiday or ""


def _colour(outcome: RunGroup, mark: str) -> str:
    return MEANINGS[outcome.state] if outcome.state is not State.SUCCESS else "cyan" if mark else ""


class _Cells:
    def __init__(self, calendar: CalendarResult) -> None:
        self._holidays = calendar.holidays
        self._marks: dict[date, Ink] = {}  # of a day's rarest outcome
        for rank, outcome in enumerate(calendar.outcomes):
            mark = MARKS[rank] if rank < len(MARKS) else "#"
            self._marks |= dict.fromkeys(map(calendar.day, outcome.runs), Ink(mark, _colour(outcome, mark)))

    def of(self, day: date) -> Ink:
        star = "*" if day in self._holidays else ""
        if (mark := self._marks.get(day)) is None:
            return dim(f" .{star}")
        return Ink(f"{day.day:2}{mark.text}{star}", mark.style or ("yellow" if star else ""))


def _legend(calendar: CalendarResult) -> Iterator[str]:
    period = calendar.period
    days = "local firing days" if period.by_fire_time else "ds (--by fire-time: local firing days)"
    keys = [f"Days are {days}"]
    if len(calendar.outcomes) > 1:
        keys.append("a letter is an outcome")
    if any(period.first <= day <= period.last for day in calendar.holidays):
        keys.append("* is a holiday")
    if len({calendar.day(run) for run in calendar}) <= (period.last - period.first).days:
        keys.append(". has no run")
    yield line(dim("; ".join(keys)))
