"""A mistake in the command, the settings, the world or a scenario."""

from dagcheck.model.errors import UsageError
from dagcheck.project.names import place
from dagcheck.reports.terminal.ink import bold, dim, line, tinted


def error_text(error: UsageError) -> str:
    where = (bold(place(error.location)), ": ") if error.location else ()
    first, *rest = error.message.split("\n")
    hint = [line(dim("hint: "), error.hint, indent=2)] if error.hint else []
    return "\n".join(
        [line(*where, tinted("error"), ": ", first), *(line(row, indent=4) for row in rest), *hint]
    )
