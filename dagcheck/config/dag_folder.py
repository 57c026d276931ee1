"""Finding the DAG folder from the paths that the user named."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dagcheck.config.airflow_cfg import find_airflow_cfg, local_folder, read_airflow_cfg
from dagcheck.config.deployed_folder import deployed_folder
from dagcheck.config.ignore import IgnorePattern
from dagcheck.config.walk import (
    NOT_DEPLOYED,
    SUBFOLDERS,
    TEST_FOLDERS,
    builds_dag,
    imported_names,
    is_test,
    is_test_environment,
    read_source,
    syntax_of,
    walk,
)
from dagcheck.model.environments import is_environment

USUAL_NAME = "dags"
CODE = (".py", ".zip")
WORLD_FILES = ("dagcheck.yml", "dagcheck.yaml", ".dagcheck.yml", ".dagcheck.yaml")
PROJECT_MARKERS = (".git", "pyproject.toml", "setup.py", "setup.cfg", "airflow.cfg", ".astro", *WORLD_FILES)
# These are also met inside DAG folders.
WEAK_MARKERS = ("requirements.txt", "Dockerfile", "docker-compose.yaml", "docker-compose.yml")
SUPPORT_FOLDERS = TEST_FOLDERS | {"plugins", "include", "config"}
PROJECT_REACH = 3  # The most folders between a DAG folder and its project, as in `src/package/dags`.


class DagFolder(NamedTuple):
    path: Path
    parts: tuple[Path, ...] = ()  # if it stands for several separate DAG folders below it
    skip: tuple[IgnorePattern, ...] = ()

    @property
    def folders(self) -> tuple[Path, ...]:
        return self.parts or (self.path,)


def upwards(folder: Path) -> Iterator[Path]:
    """The folders from this one up to the top of its repository."""
    for place in (folder, *folder.parents):
        yield place
        if os.path.exists(place / ".git"):
            return


def common_folder(paths: Iterable[Path]) -> Path:
    return Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))


def is_project(folder: Path, markers: Iterable[str] = PROJECT_MARKERS + WEAK_MARKERS) -> bool:
    return any(os.path.exists(folder / marker) for marker in markers)


def project_around(folder: Path) -> Path | None:
    """Find the nearest project. A `dags` folder counts as one only if it is a whole repository."""
    near = [place for place in upwards(folder) if place.name != USUAL_NAME or is_project(place, [".git"])]
    return next(filter(is_project, near[: PROJECT_REACH + (folder in near)]), None)


def find_dag_folder(targets: Sequence[Path], configured: Path | None) -> DagFolder:
    """A target may be a project, a DAG folder, part of one, or something beside one, such as tests."""
    start = common_folder(targets)
    if configured and any(configured.is_relative_to(t) or t.is_relative_to(configured) for t in targets):
        return DagFolder(configured)
    if named := list(dict.fromkeys(filter(None, map(_named_around, targets)))):
        return _joined(named)
    project = project_around(start)
    if own := [target for target in targets if _is_own_folder(target, project)]:
        usual = configured or _usual_above(start)
        if usual and not (own := [target for target in own if not _is_imported(target, usual)]):
            return DagFolder(usual)
        return _of_targets(own, project)
    return DagFolder(configured) if configured else _below(project or start)


def _usual_above(start: Path) -> Path | None:
    """Find the DAG folder of the project around a folder, by its name or by `airflow.cfg`."""
    for folder in list(upwards(start))[: PROJECT_REACH + 1]:
        named = [folder / USUAL_NAME, folder / "airflow" / USUAL_NAME]
        if found := _declared_in(folder) or next(filter(_has_code, named), None):
            return found
    return None


def _is_imported(target: Path, dag_folder: Path) -> bool:
    """Whether a file or folder outside the DAG folder is a helper: the DAG folder's code imports it."""
    if dag_folder.is_relative_to(target) or is_project(target, PROJECT_MARKERS):
        return False
    name = target.parent.name if target.name == "__init__.py" else target.stem
    files = (file for file in walk(dag_folder) if file.endswith(".py"))
    is_named = any(
        os.fsencode(name) in read_source(f) and name in imported_names(syntax_of(f)) for f in files
    )
    return is_named and not any(os.path.exists(dag_folder / own) for own in (name, f"{name}.py"))


def _named_around(target: Path) -> Path | None:
    """Find the DAG folder that a target lies in, by its name or by the project's settings."""
    if _has_code(target / USUAL_NAME):
        return None
    for folder in upwards(common_folder([target])):
        if folder.name == USUAL_NAME and not _has_code(folder / USUAL_NAME):
            # `tests/dags` usually holds the tests of the DAGs.
            is_deployed = folder.parent.name not in TEST_FOLDERS or _has_dags(folder)
            return _outermost_in_project(folder) if is_deployed else None
        if is_project(folder, PROJECT_MARKERS):
            declared = _declared_in(folder)
            return declared if declared and target.is_relative_to(declared) else None
    return None


def _outermost_in_project(folder: Path) -> Path:
    """Take the outermost `dags` folder, since a package inside it may have a `dags` of its own."""
    project = next(filter(is_project, upwards(folder)), folder)
    return _outermost_named(folder, project) or folder


def _is_own_folder(target: Path, project: Path | None) -> bool:
    """Whether a target outside the project's DAG folder is, or lies in, a DAG folder of its own."""
    supports = project is not None and _in_support_folder(target, project)
    if target.is_dir():
        return target.parent != project and _has_dags(target) if supports else _has_code(target)
    if supports or target.suffix not in CODE or is_test(str(target), is_folder=False):
        return False
    return project is None or target.suffix == ".zip" or builds_dag(target)


def _of_targets(targets: Sequence[Path], project: Path | None) -> DagFolder:
    if all(target.is_dir() for target in targets):
        found = [_below(target) for target in targets]
        return found[0] if len(found) == 1 else _joined([path for each in found for path in each.folders])
    folder = common_folder(targets)
    # A stray file's folder may be a home or a temporary one, with anything below it.
    stray = project is None and all(target.parent == folder and target.is_file() for target in targets)
    return DagFolder(folder, skip=(*NOT_DEPLOYED, SUBFOLDERS) if stray else NOT_DEPLOYED)


def _below(top: Path) -> DagFolder:
    """Find the DAG folder in or below a folder."""
    if declared := _declared_in(top):
        return DagFolder(declared)
    if _has_code(top / USUAL_NAME):
        return DagFolder(top / USUAL_NAME)
    files = [file for file in walk(top, NOT_DEPLOYED) if file.endswith(CODE)]
    named = {folder: _outermost_named(Path(folder), top) for folder in set(map(os.path.dirname, files))}
    outside = [file for file in files if not named[os.path.dirname(file)]]
    if len(outside) == len(files) and not is_project(top):
        return DagFolder(top, skip=NOT_DEPLOYED)
    loose = [Path(file) for file in outside if not _in_support_folder(Path(file), top) and builds_dag(file)]
    usual = list(filter(None, named.values()))
    if len(files) - len(outside) >= max(1, len(loose)):
        return _joined(usual)
    deployed = [folder for folder in usual if is_project(folder.parent, ("plugins", *WEAK_MARKERS))]
    if deployed and not any(common_folder(loose) in folder.parents for folder in deployed):
        return _joined([*deployed, common_folder(loose)])
    return _around(loose) if loose and is_project(top) else DagFolder(top, skip=NOT_DEPLOYED)


def _around(dag_files: Sequence[Path]) -> DagFolder:
    """The common folder of the DAG files, without the subfolders that hold none, such as scripts.

    If its subfolders are `dev`, `prod` and the like, each is the DAG folder of its own Airflow.
    """
    top = Path(os.path.commonpath([file.parent for file in dag_files]))
    kept = {file.relative_to(top).parts[0] for file in dag_files}
    if len(kept) > 1 and all(is_environment(name) or is_test_environment(top / name) for name in kept):
        return DagFolder(top, tuple(top / name for name in sorted(kept)), NOT_DEPLOYED)

    def is_other(path: str, is_folder: bool) -> bool:
        parent, name = os.path.split(path)
        return is_folder and parent == str(top) and name not in kept and name != USUAL_NAME

    return DagFolder(top, skip=(*NOT_DEPLOYED, IgnorePattern(is_other)))


def _in_support_folder(file: Path, project: Path) -> bool:
    below = file.relative_to(project)
    supports = (project / each for each in (below, *below.parents) if each.name in SUPPORT_FOLDERS)
    return not all(map(is_test_environment, supports))


def _declared_in(folder: Path) -> Path | None:
    file = find_airflow_cfg([folder])
    deployed = read_airflow_cfg(file).get("core", {}).get("dags_folder") if file else None
    if declared := local_folder(deployed, folder) if deployed else None:
        return declared
    mounted = None if os.path.isdir(folder / USUAL_NAME) else deployed_folder(folder)
    return mounted if mounted and _has_code(mounted) else None


def _outermost_named(folder: Path, top: Path) -> Path | None:
    parts = folder.relative_to(top).parts
    return top.joinpath(*parts[: parts.index(USUAL_NAME) + 1]) if USUAL_NAME in parts else None


def _has_code(folder: Path) -> bool:
    skip = () if folder.name == USUAL_NAME else NOT_DEPLOYED
    return folder.is_dir() and any(file.endswith(CODE) for file in walk(folder, skip))


def _has_dags(folder: Path) -> bool:
    return any(file.endswith(".py") and builds_dag(file) for file in walk(folder, NOT_DEPLOYED))


def _joined(folders: Sequence[Path]) -> DagFolder:
    outer = sorted({folder for folder in folders if not any(other in folder.parents for other in folders)})
    return DagFolder(outer[0]) if len(outer) == 1 else DagFolder(common_folder(outer), tuple(outer))
