"""Code that would wait for ever on something made up is let go, and costs no worker."""

import pytest

TOP = """
import multiprocessing, queue, threading, requests
from concurrent.futures import ThreadPoolExecutor, as_completed

def fetch():
    while True:
        try:
            try:
                return requests.get("https://shop.test/orders")
            except:
                pass
        except:
            pass

def retry():
    while True:
        try:
            return fetch()
        except:
            continue
"""


def run_task(with_dag, body):
    project = with_dag(f"@task\ndef load():\n    {body}\nload()", TOP, timeout=600)
    return project.dag("d").simulate("2024-03-05").model.tasks[0]


@pytest.mark.parametrize(
    "wait", ["retry()", "queue.Queue().get()", "multiprocessing.Queue().get()", "threading.Event().wait()"]
)
def test_the_task_is_assumed(with_dag, wait):
    assert run_task(with_dag, f"Variable.get('size'); {wait}").how == "assumed"


def test_a_wait_for_a_thread_that_works_is_kept(with_dag):
    work = "ThreadPoolExecutor().submit(lambda: time.sleep(3600) or 7)"
    result = run_task(with_dag, f"Variable.get('size'); return next(as_completed([{work}])).result()")
    assert result.xcom == {"return_value": 7}


@pytest.mark.parametrize(
    "loop",
    [
        "for line in iter(stream.readline, b''): count += 1",
        "while stream.readline() != '': count += 1",
    ],
)
def test_a_file_that_reads_a_made_up_stream_to_its_end_gives_its_dag(with_dag, loop):
    top = f"import acme\nstream, count = acme.open(), 0\n{loop}"
    project = with_dag("@task\ndef load():\n    return count\nload()", top)
    (result,) = project.dag("d").simulate("2024-03-05").model.tasks
    assert 0 < result.xcom["return_value"] < 200
