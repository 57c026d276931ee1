"""A finding's line of source, with a marker below it."""

import re
from collections.abc import Iterator
from importlib.util import decode_source

from dagcheck.model.finding import Finding
from dagcheck.model.masking import MASK
from dagcheck.model.regex import regex
from dagcheck.project.workspace import Workspace
from dagcheck.reports.source_secrets import SourceSecrets, known_secrets
from dagcheck.reports.terminal.ink import dim, line, printable, tinted, width_of
from dagcheck.source.module import Source

CODE = (".py", ".sql", ".hql", ".sh")  # Other files may hold nothing but settings and secrets.
LONGEST_LINE = 2000  # A longer one is data.
QUOTED = regex(r"'([^'\s]+)'|(\w+)\(\)")
GAP = "..."


def excerpt(finding: Finding, project: Workspace, width: int) -> Iterator[str]:
    """Nothing is shown for a line that cannot be read, or that cannot be shown safely."""
    text = printable(_source_line(finding, project).strip().expandtabs(4))
    if not text:
        return
    number = str(finding.location.line)
    text, start, end = _window(text, *_marked(finding, text), room=max(width - len(number) - 5, 20))
    marker = tinted(finding.severity, "^" * width_of(text[start:end]))
    yield line(dim(f"{number} | "), text, indent=2)
    yield line(dim("| "), " " * width_of(text[:start]), marker, indent=3 + len(number))


def _source_line(finding: Finding, project: Workspace) -> str:
    location = finding.location
    if not location.file.endswith(CODE):
        return ""
    try:
        text = decode_source(Source.of(location.file).content)
        row = text.split("\n")[location.line - 1]
    except (SyntaxError, UnicodeError, LookupError):
        return ""
    if len(row) > LONGEST_LINE:
        return ""
    if project.setup.show_secrets:
        return row
    if MASK in finding.message:  # The worker knew of a secret that this process may not know.
        return ""
    return SourceSecrets(text, known_secrets(project)).quotable(row)


def _marked(finding: Finding, text: str) -> tuple[int, int]:
    """A finding has no column. The marker goes below the one name that it quotes, or else the whole line."""
    names = {"".join(groups) for groups in QUOTED.findall(finding.message.partition("\n")[0])}
    patterns = [re.escape(name) for name in names - {finding.dag_id, finding.task_id}]
    for template in (r"(?<!\w){}(?!\w)", r"""(?<=["']){}(?=["'])"""):
        spans = [found.span() for each in patterns for found in re.finditer(template.format(each), text)]
        if len(spans) == 1:
            return spans[0]
    return 0, len(text)


def _window(text: str, start: int, end: int, room: int) -> tuple[str, int, int]:
    """Cut a long line down to the part around the marker."""
    if len(text) > room and end > room - len(GAP) and start > room // 3:
        dropped = min(start - room // 3 + len(GAP), len(text) - room + len(GAP), start)
        text, shift = GAP + text[dropped:], dropped - len(GAP)
        start, end = start - shift, end - shift
    if len(text) > room:
        text, end = text[: room - len(GAP)] + GAP, min(end, room - len(GAP))
    return text, start, end
