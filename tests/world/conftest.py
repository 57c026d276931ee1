"""The guard cannot be taken off again, so these tests run their functions in a process that has it."""

import inspect
import json
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

from dagcheck.model.setup import Setup
from dagcheck.model.versions import AirflowVersion

PROJECT_FILES = {"dags/lib/helper.py": "ANSWER = 42\n", "data/kept.txt": "kept", "data/sub/deep.txt": "deep"}


class Guarded:
    def __init__(self, process, root):
        self._process = process
        self.root = root
        self.layers = process.stdout.readline().strip()

    def __call__(self, function, *arguments, opaque_upstream=None, **world):
        """`function` travels as source, so it imports what it needs itself."""
        request = {
            "source": textwrap.dedent(inspect.getsource(function)),
            "name": function.__name__,
            "arguments": arguments,
            "world": {"mounts": {"/opt/airflow": str(self.root)}, **world},
            "opaque_upstream": opaque_upstream,
        }
        print(json.dumps(request, default=str), file=self._process.stdin, flush=True)
        return SimpleNamespace(**json.loads(self._process.stdout.readline()))

    def certain(self, function, *arguments, **world):
        """The outcome of a function that must neither raise nor rest on an unknown."""
        outcome = self(function, *arguments, **world)
        assert (outcome.error, outcome.unknowns) == (None, [])
        return outcome


@contextmanager
def _guarded(folder, layers):
    root, scratch = folder / "project", folder / "scratch"
    for name, text in PROJECT_FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (scratch / "home").mkdir(parents=True)
    setup = Setup(str(root), str(root / "dags"), AirflowVersion(3, 3), pythonpath=[str(root / "dags")])
    script = Path(__file__).with_name("guarded_process.py")
    command = [sys.executable, "-P", script, msgspec.json.encode(setup), scratch, layers]
    environment = {"HOME": str(scratch / "home"), "TZ": "UTC", "PYTHONUTF8": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, cwd=root, text=True, **pipes) as process:
        yield Guarded(process, root)


@pytest.fixture(scope="session")
def guarded(tmp_path_factory):
    with _guarded(tmp_path_factory.mktemp("guarded"), "all") as process:
        yield process


@pytest.fixture(scope="session")
def portable(tmp_path_factory):
    """The same without the kernel layer, as on macOS and Windows."""
    with _guarded(tmp_path_factory.mktemp("portable"), "portable") as process:
        yield process
