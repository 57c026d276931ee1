"""`DagBag`: runs DAG files in the test's own process, so that its patches and its coverage apply."""

from __future__ import annotations

import os
import sys
import traceback
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from graphlib import CycleError, TopologicalSorter
from hashlib import sha1
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from dagcheck.config.discovery import ignore_syntax
from dagcheck.config.versions import SAFE_MODE
from dagcheck.config.walk import read_source, walk
from dagcheck.plugin.existing_tests import versions
from dagcheck.plugin.existing_tests.sandbox import refuse
from dagcheck.plugin.existing_tests.signatures import bound_arguments
from dagcheck.sandbox import current
from dagcheck.standin import versions as core_versions
from dagcheck.standin.definition.dag import DAG
from dagcheck.standin.definition.logs import LoggingMixin
from dagcheck.standin.definition.scope import scope
from dagcheck.standin.installed import airflow_class
from dagcheck.standin.loading.validation import accept
from dagcheck.standin.runtime.configuration import is_true, setting

Found = list[tuple[DAG, str]]  # Each DAG comes with its file.


class FileLoadStat(NamedTuple):
    file: str
    duration: timedelta
    dag_num: int
    task_num: int
    dags: str
    warning_num: int


def check_cycle(dag: DAG) -> None:
    try:
        TopologicalSorter({task.task_id: task.upstream_task_ids for task in dag.tasks}).prepare()
    except CycleError as error:
        name = "DAG" if core_versions.DAG_RUN_READS_DATABASE[current().airflow] else "Dag"
        message = f"Cycle detected in {name}: {dag.dag_id}. Faulty task: {error.args[1][-2]}"
        raise airflow_class("airflow.exceptions.AirflowDagCycleException")(message) from None


def list_py_file_paths(directory: Any, safe_mode: bool = True, **options: object) -> list[str]:
    if directory is None or os.path.isfile(directory):
        return [] if directory is None else [str(directory)]
    sandbox = current()
    files = walk(Path(directory), syntax=ignore_syntax(sandbox.airflow, sandbox.world.config))
    return [
        str(Path(file))
        for file in files
        if file.endswith(".zip") or (file.endswith(".py") and _may_hold_dags(read_source(file), safe_mode))
    ]


def _may_hold_dags(source: bytes, safe_mode: bool) -> bool:
    return not safe_mode or SAFE_MODE[current().airflow](source)


class DagBag(LoggingMixin):
    """Airflow's `DagBag`, without Airflow's example DAGs."""

    def __init__(self, *positional: Any, **named: Any) -> None:
        given = bound_arguments("airflow.models.DagBag", positional, named)
        if given.get("read_dags_from_db") or given.get("store_serialized_dags"):
            refuse("has no model of serialized DAGs", "Give the DagBag a folder instead")
        self.dag_folder = given.get("dag_folder") or current().setup.dag_folder
        self.bundle_path = given.get("bundle_path")
        self.dags: dict[str, DAG] = {}
        self.import_errors: dict[str, str] = {}
        self.captured_warnings: dict[str, tuple[str, ...]] = {}
        self.file_last_changed: dict[str, datetime] = {}
        self.dagbag_stats: list[FileLoadStat] = []
        if given.get("collect_dags", True):
            self.collect_dags(
                include_examples=given.get("include_examples"), safe_mode=given.get("safe_mode")
            )

    @property
    def dag_ids(self) -> list[str]:
        return list(self.dags)

    def size(self) -> int:
        return len(self.dags)

    def get_dag(self, dag_id: str, session: object = None) -> DAG | None:
        return self.dags.get(dag_id)

    def collect_dags(
        self,
        dag_folder: Any = None,
        only_if_updated: bool = True,
        include_examples: object = None,
        safe_mode: bool | None = None,
    ) -> None:
        if include_examples is True:
            warnings.warn("dagcheck's stand-in for Airflow has no example DAGs", stacklevel=2)
        if safe_mode is None:
            safe_mode = is_true(setting("core", "dag_discovery_safe_mode") or "true")
        stats = []
        for file in list_py_file_paths(dag_folder or self.dag_folder, safe_mode):
            started = datetime.now(UTC)
            dags = self.process_file(file, only_if_updated, safe_mode)
            stats.append(
                FileLoadStat(
                    file.replace(current().setup.dag_folder, ""),
                    datetime.now(UTC) - started,
                    len(dags),
                    sum(len(dag.tasks) for dag in dags),
                    str([dag.dag_id for dag in dags]),
                    len(self.captured_warnings.get(file, ())),
                )
            )
        self.dagbag_stats = sorted(stats, key=lambda stat: stat.duration, reverse=True)

    def process_file(self, filepath: Any, only_if_updated: bool = True, safe_mode: bool = True) -> list[DAG]:
        if filepath is None or not os.path.isfile(filepath):
            return []
        file, changed = os.fspath(filepath), datetime.fromtimestamp(os.path.getmtime(filepath))
        if only_if_updated and self.file_last_changed.get(file) == changed:
            return []
        self.file_last_changed[file] = changed
        with self._noting_warnings(file):
            found = self._in_archive(file, safe_mode) if _is_archive(file) else self._in_file(file, safe_mode)
        return [member for dag, place in found for member in self._bagged(dag, place)]

    def bag_dag(self, dag: DAG, *family: object, **named_family: object) -> list[DAG]:
        check_cycle(dag)
        accepted = accept(dag)
        for member in accepted:
            earlier = self.dags.get(member.dag_id, member)
            if earlier.fileloc != member.fileloc and versions.REFUSES_DUPLICATE_DAG_IDS[current().airflow]:
                duplicate = airflow_class("airflow.exceptions.AirflowDagDuplicatedIdException")
                error = duplicate(member.dag_id, member.fileloc, earlier.fileloc)
                error.args = (
                    f"Ignoring DAG {member.dag_id} from {member.fileloc} - also found in {earlier.fileloc}",
                )
                raise error
            self.dags[member.dag_id] = member
        return accepted

    def dagbag_report(self) -> str:
        tasks = sum(stat.task_num for stat in self.dagbag_stats)
        counts = f"Number of DAGs: {self.size()}\nTotal task number: {tasks}"
        return f"DagBag loading stats for {self.dag_folder}\n{counts}"

    def sync_to_db(self, *args: object, **options: object) -> None:
        """Do nothing, since a run needs no stored DAG here."""

    def _in_file(self, file: str, safe_mode: bool) -> Found:
        if not _may_hold_dags(read_source(file), safe_mode):
            return []
        digest = sha1(file.encode(), usedforsecurity=False).hexdigest()
        name = f"unusual_prefix_{digest}_{Path(file).stem.replace('.', '_').replace('-', '_')}"
        loader = SourceFileLoader(name, file)
        spec = spec_from_loader(name, loader)
        assert spec is not None

        def run() -> ModuleType:
            module = sys.modules[name] = module_from_spec(spec)
            loader.exec_module(module)
            return module

        return self._defined_by(run, file)

    def _in_archive(self, archive: str, safe_mode: bool) -> Found:
        found: Found = []
        sys.path.insert(0, archive)
        with zipfile.ZipFile(archive) as opened:
            members = [each for each in opened.namelist() if each.endswith(".py") and "/" not in each]
            for member in members:
                if _may_hold_dags(opened.read(member), safe_mode):
                    sys.modules.pop(name := member.removesuffix(".py"), None)
                    found += self._defined_by(partial(import_module, name), os.path.join(archive, member))
        return found

    def _defined_by(self, run: Callable[[], ModuleType], file: str) -> Found:
        state, airflow = scope(), current().airflow
        state.exited.clear()
        try:
            module = run()
        except Exception as error:
            self.log.exception("Failed to import: %s", file)
            with_traceback = versions.IMPORT_ERRORS_HAVE_TRACEBACKS[airflow]
            self._note_error(file, _traceback(error) if with_traceback else str(error))
            return []
        dags = [value for value in vars(module).values() if issubclass(type(value), DAG)]
        if core_versions.REGISTERS_DAGS_ON_EXIT[airflow]:
            dags += [dag for dag in state.exited if dag.auto_register]
        return [(dag, file) for dag in dict.fromkeys(dags)]

    def _bagged(self, dag: DAG, file: str) -> list[DAG]:
        dag.fileloc = file
        try:
            return self.bag_dag(dag)
        except Exception as error:
            self.log.exception("Failed to bag_dag: %s", file)
            names_type = versions.BAGGING_ERRORS_NAME_THEIR_TYPE[current().airflow]
            self._note_error(file, f"{type(error).__name__}: {error}" if names_type else str(error))
            return []

    def _note_error(self, file: str, text: str) -> None:
        self.import_errors[os.path.relpath(file, self.bundle_path) if self.bundle_path else file] = text

    @contextmanager
    def _noting_warnings(self, file: str) -> Iterator[None]:
        with warnings.catch_warnings(record=True) as caught:
            yield
        self.captured_warnings.pop(file, None)
        for each in caught:
            text = f"{each.filename}:{each.lineno}: {each.category.__name__}: {each.message}"
            self.captured_warnings[file] = (*self.captured_warnings.get(file, ()), text)
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)


def _is_archive(file: str) -> bool:
    return not file.endswith(".py") and zipfile.is_zipfile(file)


def _traceback(error: Exception) -> str:
    """Airflow shows the last two frames. Here they are the user's, which say more than the stand-in's."""
    described = traceback.TracebackException.from_exception(error)
    user_code = current().user_code
    theirs = [frame for frame in described.stack if frame.filename in user_code and frame.line]
    described.stack = traceback.StackSummary.from_list(theirs[-2:])
    return "".join(described.format())
