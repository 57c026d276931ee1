"""`check --watch`: the time from a save to its findings, and the memory after many saves."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

import psutil

from ci.benchmark import workload
from ci.benchmark.contenders import BIN, VERSION
from ci.benchmark.measuring import MEGABYTE, Row, limited

TIMED_SAVES, MANY_SAVES = 20, 1000
WARM_UP_SAVES = 450  # By then the further workers that only the first check needed are gone.
PAUSE = 0.05  # seconds between two timed saves


class Session:
    """Each save either misspells a macro in one file or mends it, and no two save the same text."""

    def __init__(self, project: Path) -> None:
        self._file = project / "dags" / "team_0" / "feed_0.py"
        self._source = self._file.read_text()
        self._saves = 0
        command = [BIN / "dagcheck", "check", "--static", "--watch", "--airflow", VERSION]
        self._process = subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True)
        self._read_until("Watching")

    def save(self) -> float:
        """Return the seconds until the verdict, which must be the right one."""
        self._saves += 1
        breaks = self._saves % 2
        source = self._source.replace("{{ ds }}", "{{ dss }}", breaks) + f"# {self._saves}\n"
        started = time.perf_counter()
        self._file.write_text(source)
        self._read_until("Failed: " if breaks else "Passed: ")
        return time.perf_counter() - started

    def megabytes(self) -> float:
        root = psutil.Process(self._process.pid)
        return sum(each.memory_info().rss for each in (root, *root.children(recursive=True))) / MEGABYTE

    def close(self) -> None:
        self._process.terminate()
        self._process.communicate()
        self._file.write_text(self._source)

    def _read_until(self, proof: str) -> None:
        if not any(proof in line for line in self._process.stdout):
            raise SystemExit(f"`check --watch` ended before it said {proof!r}")


def rows(scratch: Path) -> Iterator[Row]:
    for count in (100, 1000):
        with closing(Session(workload.project(scratch, count))) as session:
            times = []
            for _ in range(TIMED_SAVES):
                time.sleep(PAUSE)
                times.append(1000 * session.save())
        measure = f"from saving one of {count:,} files to its findings"
        yield limited(measure, median(times), "{:.0f} ms", limit=150, goal=50)
    with closing(Session(workload.project(scratch, 20))) as session:
        sizes = []
        for saves in (WARM_UP_SAVES, MANY_SAVES):
            for _ in range(saves):
                session.save()
            sizes.append(session.megabytes())
    yield limited(f"memory after {WARM_UP_SAVES} saves", sizes[0], "{:.0f} MB")
    yield limited(f"after {MANY_SAVES:,} more, against that", sizes[1] / sizes[0], "{:.2f}x", limit=1.1)
