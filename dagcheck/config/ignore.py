"""`.airflowignore` as Airflow reads it, and the `exclude` setting."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dagcheck.config.documents import read_text
from dagcheck.model.errors import UsageError
from dagcheck.model.regex import regex

IGNORE_FILE = ".airflowignore"
COMMENT = regex(r"\s*#.*")


class IgnorePattern(NamedTuple):
    matches: Callable[[str, bool], object]  # given an absolute path, and whether it is a folder
    ignores: bool = True  # False after a `!`


class IgnoreSyntax(NamedTuple):
    name: str
    sees_whole_path: bool
    marks_folders: bool

    def rules(self, folder: str, dag_folder: str) -> list[IgnorePattern]:
        """The rules of the ignore file in `folder`. Like Airflow, this passes over an invalid pattern."""
        # Airflow leaves a byte order mark in the first pattern, which then matches nothing.
        lines = read_text(Path(folder, IGNORE_FILE), encoding="utf-8").split("\n")
        rules = []
        for pattern in filter(None, (COMMENT.sub("", line) for line in lines)):
            with suppress(re.error, ValueError, OverflowError):
                if self.name == "glob":
                    rules += _glob(pattern, folder, self.marks_folders)
                else:
                    rules.append(self._regexp(pattern, dag_folder))
        return rules

    def _regexp(self, pattern: str, dag_folder: str) -> IgnorePattern:
        # The folders above are left out: they are the checkout's, not the deployment's.
        start = len(os.path.dirname(dag_folder)) if self.sees_whole_path else len(dag_folder) + 1
        search = re.compile(pattern).search
        return IgnorePattern(lambda path, _: search(path[start:].replace(os.sep, "/")))


def exclusions(patterns: Sequence[str], root: Path) -> list[IgnorePattern]:
    rules = []
    for pattern in patterns:
        try:
            rules += _glob(pattern.removeprefix("./"), str(root))
        except (re.error, ValueError):
            raise UsageError(
                f"exclude: {pattern!r} is not a valid pattern", hint="write it as in .gitignore"
            ) from None
    return rules


def is_ignored(rules: Sequence[IgnorePattern], path: str, is_folder: bool) -> bool:
    return next((rule.ignores for rule in reversed(rules) if rule.matches(path, is_folder)), False)


def _glob(pattern: str, folder: str, marks_folders: bool = True) -> list[IgnorePattern]:
    from pathspec import GitIgnoreSpec

    compiled = [found for found in GitIgnoreSpec.from_lines([pattern]).patterns if found.include is not None]
    if not compiled or pattern.strip() == "/":
        return []
    anchored, prefix = "/" in pattern.rstrip().rstrip("/"), os.path.join(folder, "")
    wants_folder = pattern.rstrip().endswith("/")

    def matches(path: str, is_folder: bool) -> object:
        if wants_folder and marks_folders and not is_folder:
            return False
        name = path.removeprefix(prefix).replace(os.sep, "/") if anchored else os.path.basename(path)
        return compiled[0].match_file(f"{name}/" if is_folder and (wants_folder or marks_folders) else name)

    return [IgnorePattern(matches, bool(compiled[0].include))]
