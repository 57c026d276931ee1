"""A set of files with fixes applied to them in memory."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from difflib import SequenceMatcher
from pathlib import Path

from msgspec.structs import replace

from dagcheck.fixes.document import Document
from dagcheck.model.fix import Edit, Fix
from dagcheck.model.grouping import grouped

DAG_WORDS = "# Airflow looks for DAGs only in files that have the words airflow and dag."


class Revision:
    """Edits to a project. Only files that really lie below `root` are edited, whatever links lead to them."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.originals: dict[Path, bytes] = {}
        self._contents: dict[Path, bytes] = {}
        self._is_lossless: dict[Path, bool] = {}

    @property
    def changed(self) -> dict[Path, bytes]:
        """The new content of each file that differs, by its real path."""
        contents = sorted(self._contents.items())
        return {path: content for path, content in contents if content != self.originals[path]}

    def read(self, file: str | Path) -> bytes:
        path = Path(file).resolve()
        if path not in self._contents:
            self._contents[path] = self.originals[path] = path.read_bytes()
        return self._contents[path]

    def obstacle(self, file: str) -> str | None:
        """Why a file must not be edited. None if it may be."""
        path = Path(file).resolve()
        if not (path.is_file() and path.is_relative_to(self.root)):
            return "this file is in an archive or outside the project"
        if path not in self._is_lossless:
            # Some encodings, such as cp932, have two spellings for one character.
            document = Document(file, content := self.read(path))
            self._is_lossless[path] = document.encoded(document.text) == content
        return None if self._is_lossless[path] else "saving this file in its encoding would alter other lines"

    def apply(self, fixes: Iterable[Fix]) -> list[Fix]:
        """Apply the fixes that fit together, and return them. Look for the others again in the result.

        Of two fixes that touch the same text, the earlier one is applied. A fix is left out if a Python file
        would not parse after it.
        """
        allowed = (fix for fix in fixes if not any(self.obstacle(edit.file) for edit in fix.edits))
        chosen = compatible(map(_with_real_paths, allowed))
        if (contents := self._after(chosen)) is None:
            candidates, chosen = chosen, []
            for fix in candidates:
                files = {edit.file for edit in fix.edits}
                beside = [each for each in chosen if not files.isdisjoint(edit.file for edit in each.edits)]
                chosen += [fix] if self._after([*beside, fix]) is not None else []
            contents = self._after(chosen)
        self._contents.update(contents or {})
        return chosen if contents else []

    def tidy(self) -> None:
        """Join the imports that the fixes split or added, and remove those that they left unused."""
        from dagcheck.fixes.tidying import with_tidy_imports

        for path, content in self.changed.items():
            if path.suffix == ".py":
                old, new = Document(str(path), self.originals[path]), Document(str(path), content)
                tidied = new.encoded(with_tidy_imports(old.text, new.text))
                content = tidied if _compiles(tidied) else content
                if _has_dag_words(self.originals[path]) and not _has_dag_words(content):
                    ending = new.newline * (not new.text.endswith(("\n", "\r")))
                    content += f"{ending}{DAG_WORDS}{new.newline}".encode()
                self._contents[path] = content

    def original_line(self, file: str, line: int) -> int:
        """The line of the file as it is on disk that became this line of the result."""
        path = Path(file).resolve()
        if path not in self.changed:
            return line
        matcher = SequenceMatcher(None, self.originals[path].splitlines(), self._contents[path].splitlines())
        for _, old_start, old_end, start, end in matcher.get_opcodes():
            if start < line <= end:
                return max(1, min(old_start + line - start, old_end))
        return line

    def _after(self, fixes: list[Fix]) -> dict[Path, bytes] | None:
        """The contents of the edited files, or None if one of them is broken."""
        try:
            contents = {
                path: Document(str(path), self.read(path)).edited(edits)
                for path, edits in _by_file(fixes).items()
            }
        except UnicodeEncodeError:
            return None
        return contents if all(_compiles(c) for path, c in contents.items() if path.suffix == ".py") else None


def compatible(fixes: Iterable[Fix]) -> list[Fix]:
    """The fixes that do not touch the text of an earlier one."""
    chosen: list[Fix] = []
    edits: dict[str, list[Edit]] = {}
    for fix in dict.fromkeys(fixes):
        if not any(_clash(new, old) for new in fix.edits for old in edits.get(new.file, ())):
            chosen.append(fix)
            for edit in fix.edits:
                edits.setdefault(edit.file, []).append(edit)
    return chosen


def _with_real_paths(fix: Fix) -> Fix:
    """Links may lead to one file under several names."""
    return replace(fix, edits=tuple(replace(edit, file=os.path.realpath(edit.file)) for edit in fix.edits))


def _by_file(fixes: list[Fix]) -> dict[Path, list[Edit]]:
    """An edit that several fixes share, such as an import that they all need, is made once."""
    return grouped(dict.fromkeys(edit for fix in fixes for edit in fix.edits), lambda edit: Path(edit.file))


def _clash(one: Edit, other: Edit) -> bool:
    """Edits that merely touch clash too, since each may rely on a comma that the other removes."""
    if one == other:
        return False
    if one.start == one.end == other.start == other.end:
        return not (one.text.endswith(("\n", "\r")) and other.text.endswith(("\n", "\r")))
    return one.start <= other.end and other.start <= one.end


def _has_dag_words(content: bytes) -> bool:
    return b"airflow" in content.lower() and b"dag" in content.lower()


def _compiles(content: bytes) -> bool:
    """Compiling also finds what a parser lets by, such as a repeated keyword."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(content, "<edited>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return False
    return True
