from collections.abc import Iterator

from msgspec.structs import replace

from dagcheck.rules import Evidence, Finding, rule
from dagcheck.rules.analysis.failures import failures
from dagcheck.rules.analysis.places import argument_place
from dagcheck.rules.analysis.schedules import SCHEDULE_ARGUMENTS


@rule("invalid-schedule", "error")
def invalid_schedule(file: Evidence) -> Iterator[Finding]:
    """A DAG's schedule, or one of its dates, is not one that Airflow accepts.

    Airflow rejects the DAG.

    Bad:
        with DAG("prices", start_date=START, schedule="0 25 * * *", catchup=False):
            EmptyOperator(task_id="refresh")

    Good:
        with DAG("prices", start_date=START, schedule="0 23 * * *", catchup=False):
            EmptyOperator(task_id="refresh")
    """
    for found in failures(file, "invalid-schedule"):
        dates = [name for name in ("start_date", "end_date") if name in found.message]
        places = (argument_place(found.location, name) for name in dates or SCHEDULE_ARGUMENTS)
        yield replace(
            found, location=next((place for place in places if place != found.location), found.location)
        )
