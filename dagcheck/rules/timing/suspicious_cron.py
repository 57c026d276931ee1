from collections.abc import Iterator

from dagcheck.model.regex import regex
from dagcheck.rules import Dag, Evidence, Finding, finding, rule
from dagcheck.rules.analysis.roles import has_a_decider
from dagcheck.rules.analysis.schedules import schedule_argument

ANY = ("*", "?")
WEEK_OF_MONTH = regex(r"(\d+)-(\d+)")
STEP = regex(r"(?:\*|0)/(\d+)")
CYCLES = (("minute", 60), ("hour", 24), ("day", 31))


@rule("suspicious-cron")
def suspicious_cron(file: Evidence) -> Iterator[Finding]:
    """A cron expression is valid, but hardly means what it seems to.

    A `*` in the minute field fires sixty times an hour. A sixth field is read as seconds, so Quartz's order
    is shifted by one. A day of the month and a day of the week are joined by "or". A step cannot be longer
    than its field.

    Bad:
        with DAG("digest", start_date=START, schedule="* 6 * * *", catchup=False):
            EmptyOperator(task_id="send")

    Good:
        with DAG("digest", start_date=START, schedule="0 6 * * *", catchup=False):
            EmptyOperator(task_id="send")
    """
    for dag in file.dags:
        for cron in dag.schedule.recurrence.crons:
            if surprise := _surprise(dag, cron.split()):
                message = f"the cron schedule {cron!r} of DAG {dag.dag_id!r} {surprise[0]}"
                yield finding(dag, None, message, surprise[1], at=schedule_argument(dag))


def _surprise(dag: Dag, fields: list[str]) -> tuple[str, str] | None:
    if len(fields) < 5:
        return None
    minute, hour, day, _, weekday, *seconds = fields
    if seconds and (seconds[0] in ANY or any(field.endswith(",") for field in fields)):
        return "has six fields, and Airflow reads the last one, not the first, as seconds", "use five fields"
    if minute == "*" and hour != "*" and "-" not in hour:
        return "fires every minute of those hours", f"write {' '.join(['0', *fields[1:]])!r}"
    if hour == "*" and minute.isdigit() and (day.isdigit() or day.startswith("*/")):
        return "fires every hour of those days", f"write {' '.join([minute, '0', *fields[2:]])!r}"
    week = WEEK_OF_MONTH.fullmatch(day)
    names_both = weekday not in ANY and (day.isdigit() or (week and int(week[2]) - int(week[1]) <= 6))
    # A branch or a short circuit may be there to tell the two kinds of day apart.
    if names_both and not has_a_decider(dag):
        hint = "for the first Monday of the month, write '1#1' as the day of the week and '*' as the day"
        return "fires on those days of the month and also on those days of the week", hint
    for field, (unit, cycle) in zip(fields, CYCLES, strict=False):
        if (step := STEP.fullmatch(field)) and int(step[1]) > cycle:
            hint = f"use schedule=timedelta({unit}s={step[1]})"
            return f"does not fire every {step[1]} {unit}s, since a step starts again after {cycle}", hint
    return None
