"""Findings that a team has accepted for now, kept without their lines so that code can move."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from operator import eq
from pathlib import Path
from typing import Literal

import msgspec

from dagcheck.atomic import replace_file
from dagcheck.model.errors import UsageError
from dagcheck.model.finding import Finding
from dagcheck.model.location import Location
from dagcheck.model.regex import regex
from dagcheck.project.check import rewording
from dagcheck.project.names import relative, without_folder

LINE_NUMBER = regex(r"(\.\w+:|\blines? )\d+")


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


class _Document(msgspec.Struct, omit_defaults=True):
    version: Literal[1]
    findings: list[Entry]
    written_by: str = ""  # This is the oldest release of dagcheck that worded one of the entries.
    static: bool = False  # Static checks have found all the entries.


class Baseline:
    def __init__(self, path: Path, root: Path) -> None:
        self.path = path
        self._root = root

    def new(self, findings: Iterable[Finding]) -> list[Finding]:
        """Each entry excuses one finding, so a second copy of an old mistake is new."""
        return self._match(self._read(), findings)[0]

    def write(
        self,
        findings: list[Finding],
        was_checked: Callable[[str], bool],
        was_applied: Callable[[str], bool] = lambda rule: True,
        static: bool = False,
    ) -> None:
        """Accept these findings. An old entry goes only if this check could have found it again.

        That takes its file to be checked and its rule to be applied. Any rule may draw on the dry runs, so
        a static check cannot find again what a full one has found.
        """
        old = self._read() if self.path.exists() else _Document(version=1, findings=[])
        kept = [
            entry
            for entry in self._match(old, findings)[1]
            if (static and not old.static)
            or not (was_checked(str(self._root / entry.file)) and was_applied(entry.rule))
        ]
        document = _Document(
            version=1,
            written_by=old.written_by if kept else _release(),
            static=static and (old.static or not kept),
            findings=sorted([*kept, *(entry_of(finding, self._root) for finding in findings)]),
        )
        try:
            replace_file(self.path, msgspec.json.format(msgspec.json.encode(document)) + b"\n")
        except OSError as error:
            raise UsageError(f"cannot write the baseline {relative(self.path)}: {error.strerror}") from None

    def _match(self, document: _Document, findings: Iterable[Finding]) -> tuple[list[Finding], list[Entry]]:
        """The findings that no entry excuses, and the entries that excuse no finding."""
        unused: defaultdict[Entry, list[Entry]] = defaultdict(list)
        for entry in document.findings:
            unused[_without_message(entry)].append(entry)
        unexcused = [(finding, entry_of(finding, self._root)) for finding in findings]
        may_be_reworded = document.written_by != _release()
        # Equal messages are paired first, so that a new finding cannot take the entry of an old one.
        tests = [eq, _is_masked_differently, *([_is_reworded] if may_be_reworded else [])]
        for matches in tests:
            unexcused = [
                (finding, entry)
                for finding, entry in unexcused
                if not _take(unused[_without_message(entry)], entry, matches)
            ]
        if may_be_reworded:
            unexcused = [(finding, entry) for finding, entry in unexcused if not _take_failure(unused, entry)]
        return [finding for finding, _ in unexcused], [entry for rest in unused.values() for entry in rest]

    def _read(self) -> _Document:
        hint = f"write it with `dagcheck check --baseline {relative(self.path)} --update-baseline`"
        try:
            return msgspec.json.decode(self.path.read_text("utf-8-sig"), type=_Document)
        except OSError as error:
            raise UsageError(
                f"cannot read the baseline {relative(self.path)}: {error.strerror}", hint=hint
            ) from None
        except (msgspec.DecodeError, UnicodeError) as error:
            message = f"this is not a baseline of format version 1: {error}"
            raise UsageError(message, Location(str(self.path)), f"delete it, then {hint}") from None


def _release() -> str:
    from importlib.metadata import version  # Importing it takes time, and most checks have no baseline.

    return version("pytest-dagcheck")


def _without_message(entry: Entry) -> Entry:
    return msgspec.structs.replace(entry, message="")


def _take(entries: list[Entry], wanted: Entry, matches: Callable[[Entry, Entry], bool]) -> bool:
    """Remove the first entry that matches, and say whether there was one."""
    found = next((entry for entry in entries if matches(entry, wanted)), None)
    if found:
        entries.remove(found)
    return found is not None


def _is_masked_differently(old: Entry, new: Entry) -> bool:
    return rewording.is_masked_differently(old.message, new.message)


def _is_reworded(old: Entry, new: Entry) -> bool:
    return rewording.is_reworded(old.message, new.message, (new.dag_id, new.task_id))


def _take_failure(unused: defaultdict[Entry, list[Entry]], entry: Entry) -> bool:
    """Use up the entry of a failure of the same task, which a more precise rule now reports."""
    return any(
        _take(unused[_without_message(msgspec.structs.replace(entry, rule=rule))], entry, _is_symptom)
        for rule in ("task-failure", "callback-failure")
    )


def _is_symptom(old: Entry, new: Entry) -> bool:
    return rewording.is_symptom(old.message, new.rule, new.message)
