"""`dagcheck calendar`."""

from typing import Any

import click

from dagcheck.cli.options import (
    dag_option,
    examples,
    format_option,
    open_project,
    project_options,
    strict_option,
)
from dagcheck.cli.output import finish, report
from dagcheck.cli.stubs import stub_options, take_stubs


@click.command(
    epilog=examples(
        "dagcheck calendar --dag orders --from 2027-01-01 --to 2027-12-31",
        "dagcheck calendar --dag orders --from 2027-01-01 --to 2027-03-31 --by fire-time --holidays KR",
    )
)
@dag_option
@click.option("--from", "first", metavar="DAY", required=True, help="The first day.")
@click.option("--to", "last", metavar="DAY", required=True, help="The last day, which is included.")
@click.option(
    "--by",
    type=click.Choice(["ds", "fire-time"]),
    default="ds",
    help="Whether a run's day is its ds or its local firing day.",
)
@click.option("--holidays", metavar="COUNTRY|FILE", help="Days to mark: KR, US-CA, or a file of dates.")
@stub_options
@strict_option
@format_option("calendar")
@project_options
def calendar(
    dag_id: str, first: str, last: str, by: str, holidays: str | None, format_name: str, **options: Any
) -> None:
    """Show when a DAG fires, and which tasks run each time.

    Simulates every run in the range, as if catchup were on.
    """
    from dagcheck.config import parse_period
    from dagcheck.project.runs.calendar_parts import start_workers_for

    stubs = take_stubs(options)
    project = open_project(**options)
    start_workers_for(parse_period(first, last, by), project.pool)
    dag = project.dag(dag_id)
    result = dag.calendar(first, last, by=by, holidays=holidays, detailed=format_name == "html", tasks=stubs)
    report(result, format_name)
    finish(result.passes_as_assumed)
