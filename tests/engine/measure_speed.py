"""Prints the processor time of the engine alone, with tasks that do nothing. It is not a test.

Run it with `python -m tests.engine.measure_speed`.
"""

import time
from random import Random

from dagcheck.engine import explore
from dagcheck.model.dag import Expansion
from dagcheck.model.world import TaskStub
from tests.engine.sketch import BRANCH, play, rule, sketch

JOIN = rule("none_failed_min_one_success")
MANY = [f"t{n}" for n in range(5000)]


def typical():
    random = Random(1)
    steps = ";".join(f"s{random.randrange(n)} > s{n}" for n in range(1, 12))
    return sketch(f"ready > pick > a b > s0; {steps}", pick=BRANCH, s0=JOIN)


def branches_in_a_row(count):
    edges = ";".join(f"join{n} > pick{n} > a{n} b{n} > join{n + 1}" for n in range(count))
    fields = {f"pick{n}": BRANCH for n in range(count)} | {f"join{n}": JOIN for n in range(count)}
    return sketch(edges, **fields, **{f"join{count}": rule("all_done")})


def ask_everything(dag):
    exploration = explore(dag)
    skips = [exploration.skip(task_id) for task_id, task in dag.tasks.items() if len(task.upstream) > 1]
    return skips, exploration.never_run(), exploration.hidden_failures(), exploration.races()


def a_year(dag):
    return [play(dag, {"pick": TaskStub(follow=["a"])}) for _ in range(365)]


def measure(label, make_dag, work):
    seconds = []
    for dag in [make_dag() for _ in range(5)]:
        started = time.process_time()
        work(dag)
        seconds.append(time.process_time() - started)
    print(f"{label:45} {min(seconds) * 1000:7.1f} ms")


if __name__ == "__main__":
    mapped = {"each": {"expansion": Expansion(length=1024)}}
    measure("simulate a chain of 5,000", lambda: sketch(">".join(MANY)), play)
    measure("simulate a fan of 5,000", lambda: sketch(f"a > {' '.join(MANY)} > z"), play)
    measure("simulate a task mapped 1,024 times", lambda: sketch("a > each > z", **mapped), play)
    measure("simulate 365 runs of 16 tasks", typical, a_year)
    measure("explore 16 tasks", typical, ask_everything)
    measure("explore 40 branches in a row", lambda: branches_in_a_row(40), ask_everything)
    measure(
        "explore a chain of 5,000", lambda: sketch(">".join(MANY), t4999=rule("all_done")), ask_everything
    )
