"""Walking a project's folders, around what is not its source."""

import ast
import os
import re
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from dagcheck.config.ignore import IGNORE_FILE, IgnorePattern, IgnoreSyntax, is_ignored
from dagcheck.model.environments import is_environment
from dagcheck.model.regex import regex

NEVER_SOURCE = frozenset({".git", "__pycache__", "node_modules", "site-packages", ".dagcheck_cache"})
ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
TEST_FOLDERS = frozenset({"test", "tests"})
BUILD_FOLDERS = frozenset({"build", "dist"})
BUILD_FILES = (".git", "pyproject.toml", "setup.py", "setup.cfg", "package.json", "Makefile")
AIRFLOW_LOG_FOLDER = regex(r"scheduler|dag_processor.*|dag_id=.*")
TEST_FILE = regex(r"(test_.*|.*_test|conftest|setup)\.py")
TEST_TOOLS = frozenset({"pytest", "unittest", "DagBag"})
BUILDS_DAG = regex(
    rb"DAG\s*\(|@dag\b|@asset\b|globals\(\)"
    rb"|^(?:[\w.]+ *= *)?[\w.]*(?:dags?|Dag)\(",  # a factory's call
    re.MULTILINE,
)


def _is_hidden_or_generated(path: str, is_folder: bool) -> bool:
    """A team may keep DAGs about builds or logs in folders of those names, so the name does not decide."""
    parent, name = os.path.split(path)
    if is_folder and name in BUILD_FOLDERS:
        return any(os.path.exists(os.path.join(parent, file)) for file in BUILD_FILES)
    if is_folder and name == "logs":
        return any(map(AIRFLOW_LOG_FOLDER.fullmatch, names_in(Path(path))))
    return name.startswith(".")


def is_test(path: str, is_folder: bool) -> bool:
    """Whether it is a test or a folder of tests. Some DAGs are named like tests, so the content decides."""
    name = os.path.basename(path)
    if is_folder:
        return name in TEST_FOLDERS and not is_test_environment(Path(path))
    if not TEST_FILE.fullmatch(name):
        return False
    return not BUILDS_DAG.search(read_source(path)) or _has_tests(syntax_of(path))


def is_test_environment(folder: Path) -> bool:
    """Whether a folder is `test` as in `dev`, `test` and `prod`: it holds DAGs to deploy, and no tests."""
    if folder.name != "test" or not any(map(is_environment, (folder.parent.name, *names_in(folder.parent)))):
        return False
    files = [file for file in walk(folder, [HIDDEN]) if file.endswith(".py")]
    return not any(is_test(file, is_folder=False) for file in files) and any(map(builds_dag, files))


def _has_tests(module: ast.Module) -> bool:
    """Whether it imports a tool for tests, or has a `test_` function that only pytest would call."""
    if not TEST_TOOLS.isdisjoint(imported_names(module)):
        return True
    used = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
    functions = (
        node for node in module.body if isinstance(node, ast.FunctionDef) and not node.decorator_list
    )
    return any(function.name.startswith("test_") and function.name not in used for function in functions)


HIDDEN = IgnorePattern(lambda path, _: os.path.basename(path).startswith("."))
HIDDEN_OR_GENERATED = IgnorePattern(_is_hidden_or_generated)
NOT_DEPLOYED = (HIDDEN_OR_GENERATED, IgnorePattern(is_test))  # left out wherever the DAG folder is a guess
SUBFOLDERS = IgnorePattern(lambda _, is_folder: is_folder)


def read_source(path: str | Path) -> bytes:
    """A file that cannot be read is passed over, as Airflow does."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def searchable_bytes(path: Path) -> bytes:
    """A file's bytes without NULs, so that a search for ASCII words finds them in UTF-16 too."""
    return read_source(path).replace(b"\0", b"")


def syntax_of(path: str | Path) -> ast.Module:
    """The syntax tree of a Python file. It is empty if the file does not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(read_source(path))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def imported_names(module: ast.Module) -> set[str]:
    """Every part of every dotted name in a module's import statements."""
    names = [node.name for node in ast.walk(module) if isinstance(node, ast.alias)]
    names += [node.module or "" for node in ast.walk(module) if isinstance(node, ast.ImportFrom)]
    return {part for name in names for part in name.split(".")}


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def builds_dag(path: str | Path) -> bool:
    source = read_source(path)
    return b"airflow" in source.lower() and bool(BUILDS_DAG.search(source))


def walk(top: Path, skip: Sequence[IgnorePattern] = (), syntax: IgnoreSyntax | None = None) -> Iterator[str]:
    """The files below `top`, each folder once. With a `syntax`, `.airflowignore` files apply."""
    seen: set[str] = set()
    pending: deque[tuple[str, list[IgnorePattern]]] = deque([(str(top), [])])
    while pending:
        folder, ignored = pending.popleft()
        entries = _first_visit(folder, seen)
        names = {entry.name for entry in entries}
        if names & ENVIRONMENT_MARKERS and folder != str(top):
            continue
        if syntax and IGNORE_FILE in names:
            ignored = [*ignored, *syntax.rules(folder, str(top))]
        for entry in entries:
            is_link = entry.is_symlink()  # `entry` would raise on a link that points to itself
            is_folder = os.path.isdir(entry) if is_link else entry.is_dir()
            if entry.name in NEVER_SOURCE or any(
                is_ignored(rules, entry.path, is_folder) for rules in (ignored, skip) if rules
            ):
                continue
            if is_folder:  # links wait until last, so that a folder goes by its own name
                (pending.append if is_link else pending.appendleft)((entry.path, ignored))
            elif os.path.isfile(entry) if is_link else entry.is_file():
                yield entry.path


def _first_visit(folder: str, seen: set[str]) -> list[os.DirEntry[str]]:
    if (real := os.path.realpath(folder)) in seen:
        return []
    seen.add(real)
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return []
