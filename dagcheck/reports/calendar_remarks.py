"""What both the terminal and the page point out about a calendar."""

from dagcheck.model.grouping import grouped
from dagcheck.model.run import State
from dagcheck.model.schedule import ScheduleKind
from dagcheck.project.names import counted
from dagcheck.project.runs.calendar import CalendarResult, RunGroup
from dagcheck.project.runs.run import RunResult, day_of


def lag_remark(calendar: CalendarResult) -> str | None:
    """Say how far `ds` lies from the day on which a run fires. Holiday checks often get that wrong."""
    lags = {(day_of(run.model, by_fire_time=True) - day_of(run.model)).days for run in calendar}
    if lags <= {0}:
        return None
    low, high = min(lags), max(lags)
    span = counted(abs(high), "day") if low == high else f"{low} to {high} days"
    direction = "before" if low == high < 0 else "after"
    return f"A run fires {span} {direction} its ds, by the local calendar"


def holiday_remark(calendar: CalendarResult, run: RunResult) -> str | None:
    on_ds, on_firing = (calendar.holidays.get(day_of(run.model, firing)) for firing in (False, True))
    if on_firing:
        return f"fires on a holiday ({on_firing})"
    return f"only its ds is a holiday ({on_ds})" if on_ds else None


def schedule_remark(calendar: CalendarResult) -> str | None:
    if calendar.runs or calendar.dag.schedule.recurrence.kind is not ScheduleKind.NONE:
        return None
    return "It has no schedule: `dagcheck simulate` triggers one run"


def unsuccessful_tasks(group: RunGroup) -> dict[State, list[str]]:
    by_state = grouped(group.tasks, group.tasks.__getitem__)
    return {state: by_state[state] for state in State if state in by_state and state is not State.SUCCESS}
