"""Findings that a team has accepted for now, kept without their lines so that code can move."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

import msgspec

from dagcheck.model.errors import UsageError
from dagcheck.model.finding import Finding
from dagcheck.model.location import Location
from dagcheck.project.names import relative, without_folder

LINE_NUMBER = re.compile(r"(\.\w+:|\blines? )\d+")


class Entry(msgspec.Struct, frozen=True, order=True, omit_defaults=True):
    file: str  # from the project's root
    rule: str
    message: str
    dag_id: str = ""
    task_id: str = ""


def entry_of(finding: Finding, root: Path) -> Entry:
    file = Path(os.path.relpath(finding.location.file, root)).as_posix()
    message = LINE_NUMBER.sub(r"\1N", without_folder(finding.message, root))
    return Entry(file, finding.rule, message, finding.dag_id or "", finding.task_id or "")


class _Document(msgspec.Struct):
    version: Literal[1]
    findings: list[Entry]


class Baseline:
    def __init__(self, path: Path, root: Path) -> None:
        self.path = path
        self._root = root

    def new(self, findings: Iterable[Finding]) -> list[Finding]:
        """Each entry excuses one finding, so a second copy of an old mistake is new."""
        unused = Counter(self._read())
        fresh = []
        for finding in findings:
            entry = entry_of(finding, self._root)
            if unused[entry]:
                unused[entry] -= 1
            else:
                fresh.append(finding)
        return fresh

    def write(self, findings: list[Finding], was_checked: Callable[[str], bool]) -> None:
        """Entries for files that were not checked this time stay."""
        entries = [entry_of(finding, self._root) for finding in findings]
        earlier = self._read() if self.path.exists() else []
        entries += [e for e in earlier if not was_checked(str(self._root / e.file)) and e not in entries]
        text = msgspec.json.format(msgspec.json.encode(_Document(1, sorted(entries))))
        try:
            self.path.write_bytes(text + b"\n")
        except OSError as error:
            raise UsageError(f"cannot write the baseline {relative(self.path)}: {error.strerror}") from None

    def _read(self) -> list[Entry]:
        hint = f"write it with `dagcheck check --baseline {relative(self.path)} --update-baseline`"
        try:
            return msgspec.json.decode(self.path.read_text("utf-8-sig"), type=_Document).findings
        except OSError as error:
            raise UsageError(
                f"cannot read the baseline {relative(self.path)}: {error.strerror}", hint=hint
            ) from None
        except (msgspec.DecodeError, UnicodeError) as error:
            message = f"this is not a baseline of format version 1: {error}"
            raise UsageError(message, Location(str(self.path)), f"delete it, then {hint}") from None
