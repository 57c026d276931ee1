"""The commands that are timed: dagcheck's, pytest's and real Airflow's."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from ci.benchmark import workload
from ci.benchmark.measuring import Command

VERSION = "2.11"
BIN = Path(sys.executable).parent
INSIDE = Path(__file__).with_name("inside")


def dagcheck(arguments: str, project: Path, proof: str) -> Command:
    return Command([BIN / "dagcheck", *arguments.split(), "--airflow", VERSION], project, proof)


def static_check(project: Path, count: int, cached: bool = False) -> Command:
    arguments = "check --static" if cached else "check --static --no-cache"
    return dagcheck(arguments, project, f"Passed: {count:,} DAG")


def pytest(arguments: str, project: Path) -> Command:
    return Command([BIN / "pytest", "-p", "no:cacheprovider", *arguments.split()], project, " passed")


class Airflow:
    """A real one, with a SQLite database that is migrated before anything is timed."""

    def __init__(self, python: Path, home: Path) -> None:
        self._python = python
        self._warehouse = home / "warehouse.db"
        self._variables = {
            "AIRFLOW_HOME": str(home),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            "AIRFLOW_CONN_WAREHOUSE": json.dumps({"conn_type": "sqlite", "host": str(self._warehouse)}),
        }
        migrate = [str(python), "-m", "airflow", "db", "migrate"]
        subprocess.run(migrate, env=self._variables, capture_output=True, check=True)

    def load(self, project: Path, count: int) -> Command:
        return self._script("load_dags.py", project, f"{count} DAGs loaded, 0 errors")

    def run(self, project: Path, count: int) -> Command:
        with closing(sqlite3.connect(self._warehouse)) as warehouse:
            for step in (step for feed in workload.feeds(count) for step in feed.steps):
                warehouse.execute(f"CREATE TABLE IF NOT EXISTS {step.table} (day TEXT)")
        return self._script("run_dags.py", project, f"{count} runs succeeded")

    def _script(self, name: str, project: Path, proof: str) -> Command:
        variables = {**self._variables, "AIRFLOW__CORE__DAGS_FOLDER": str(project / "dags")}
        return Command([self._python, INSIDE / name], project, proof, variables)
