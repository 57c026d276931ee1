"""`dagcheck list`."""

from typing import Any

import click

from dagcheck.cli.options import examples, format_option, open_project, project_options
from dagcheck.cli.output import finish, report


@click.command("list", epilog=examples("dagcheck list", "dagcheck list dags/sales --format json"))
@format_option("list")
@project_options
def list_dags(format_name: str, **options: Any) -> None:
    """List the DAGs, and the files that do not load."""
    project = open_project(**options)
    if not any(loaded.dags or loaded.failure for loaded in project.files):
        raise project.nothing_found()
    report(project, format_name)
    finish(not any(loaded.failure for loaded in project.files))
