"""Runs in real Airflow's interpreter: reads one job a line, and writes one answer a line."""

import contextlib
import gc
import importlib
import json
import logging
import os
import sys
import traceback
import warnings


@contextlib.contextmanager
def dags_folder(folder):
    """Put the folder on `sys.path`, as Airflow does, and forget its modules afterwards."""
    known = set(sys.modules)
    sys.path.append(folder)
    try:
        yield
    finally:
        sys.path.remove(folder)
        for name in set(sys.modules) - known:
            if str(getattr(sys.modules[name], "__dict__", {}).get("__file__")).startswith(folder):
                del sys.modules[name]


def answer(airflow, job):
    questions = {"run": airflow.run, "calendar": airflow.calendar, "graphs": airflow.graphs}
    try:
        with dags_folder(job["folder"]):
            return {"answer": questions[job["question"]](job)}
    except Exception:
        return {"error": traceback.format_exc()}


def main(version):
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what Airflow and the tasks print goes to the log
    jobs = os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    installed = importlib.import_module("airflow").__version__
    if not installed.startswith(version + "."):
        sys.exit(f"this interpreter has Airflow {installed}, not {version}")
    airflow = importlib.import_module(f"airflow{version[0]}").Airflow()
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    for line in jobs:
        print(json.dumps(answer(airflow, json.loads(line))), file=answers, flush=True)
        gc.freeze()  # scanning Airflow's long-lived objects again and again is much of a small run's time
    os._exit(0)  # Airflow 3's in-process API server leaves threads behind


if __name__ == "__main__":
    main(sys.argv[1])
