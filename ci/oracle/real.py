"""A real Airflow in another interpreter, and a store of the answers that it has given."""

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, Self

Json = dict[str, Any]
ORDERS = ("waves", "first", "last")
INSIDE = Path(__file__).with_name("inside")


class AirflowError(Exception):
    """Real Airflow could not answer."""


class RealAirflow:
    """`home` keeps an empty database and the stored answers between calls."""

    def __init__(self, version: str, python: Path, home: Path) -> None:
        self.version = version
        self.python = python
        self._home = home.resolve() / version
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def ask(self, question: str, folder: Path, **details: Any) -> Any:
        """Put a question about a DAG folder: "run", "calendar" or "graphs"."""
        worker = self._worker
        assert worker.stdin
        assert worker.stdout
        job = {"question": question, "folder": str(folder.resolve()), **details}
        print(json.dumps(job), file=worker.stdin, flush=True)
        line = worker.stdout.readline()
        if not line:
            raise SystemExit(f"Airflow {self.version} stopped; see {self._home / 'airflow.log'}")
        reply = json.loads(line)
        if "error" in reply:
            raise AirflowError(reply["error"])
        return reply["answer"]

    def ask_once(self, subject: str, question: str, folder: Path, **details: Any) -> Any:
        """Like `ask`, but reuse the stored answer. `subject` stands for the folder's content."""
        key = hashlib.sha256(json.dumps([subject, question, details]).encode()).hexdigest()
        stored = self._home / "answers" / f"{key}.json"
        if not stored.exists():
            stored.parent.mkdir(parents=True, exist_ok=True)
            stored.write_text(json.dumps(self.ask(question, folder, **details)))
        return json.loads(stored.read_text())

    @cached_property
    def _worker(self) -> subprocess.Popen[str]:
        keep = self._resources.enter_context
        self._home.mkdir(parents=True, exist_ok=True)
        scratch = Path(keep(tempfile.TemporaryDirectory(prefix="oracle-")))
        (scratch / "dags").mkdir()
        log = keep((self._home / "airflow.log").open("w"))
        process: Json = {"env": _environment(scratch), "cwd": scratch, "stderr": log}
        empty_database = self._home / "airflow.db"
        if empty_database.exists():
            shutil.copy(empty_database, scratch)
        else:
            create = "init" if self.version == "1.10" else "migrate"
            subprocess.run(
                [self.python.with_name("airflow"), "db", create], stdout=log, check=True, **process
            )
            shutil.copy(scratch / "airflow.db", empty_database)
        command = [str(self.python), str(INSIDE / "main.py"), self.version]
        return keep(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **process)
        )


def _environment(airflow_home: Path) -> dict[str, str]:
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")},
        "AIRFLOW_HOME": str(airflow_home),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__FERNET_KEY": "",  # a throwaway database needs no encryption
        "PYTHONDONTWRITEBYTECODE": "1",
        "TZ": "UTC",
    }
