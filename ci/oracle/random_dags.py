"""Seeded random DAGs, as blueprints that `blueprint_dag.py` builds."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from random import Random
from typing import NamedTuple, TypeVar

from ci.oracle.real import Json

T = TypeVar("T")
DAG_FILE = Path(__file__).with_name("blueprint_dag.py")
DATE = "2024-01-02T00:00:00+00:00"


class Dialect(NamedTuple):
    rules: list[str]
    schedule: str
    fail_fast: str | None  # None in the version that has no groups, mapping or teardowns either


_OLD_RULES = ["all_failed", "all_done", "one_success", "one_failed", "none_failed", "none_skipped"]
_RULES = [*_OLD_RULES, "none_failed_min_one_success", "all_skipped", "one_done", "always"]
DIALECTS = {
    "1.10": Dialect([*_OLD_RULES, "none_failed_or_skipped", "dummy"], "schedule_interval", None),
    "2.11": Dialect(_RULES, "schedule", "fail_stop"),
    "3.3": Dialect([*_RULES, "all_done_min_one_success"], "schedule", "fail_fast"),
}
ATTEMPTS = {
    ("success",): 12,
    ("fail",): 3,
    ("skip",): 2,
    ("fail", "success"): 1,
    ("fail", "skip"): 0.3,
    ("fail_for_good",): 0.5,
}
KINDS = {"python": 9, "empty": 6, "branch": 3, "short_circuit": 1.5}


def write(blueprint: Json, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(DAG_FILE, folder / "dag.py")
    (folder / "blueprint.json").write_text(json.dumps(blueprint, indent=1))


def blueprint(version: str, seed: int, mapped_groups: bool = False) -> Json:
    """With `mapped_groups`, most tasks lie in a mapped group, where the scheduler has most corners."""
    return _Generator(version, seed, mapped_groups).blueprint()


class _Generator:
    """Each DAG mixes only some features, so that it stays small and its features meet."""

    def __init__(self, version: str, seed: int, mapped_groups: bool) -> None:
        self.version = version
        self.dialect = DIALECTS[version]
        self.random = Random(f"{version} {seed}")
        modern = self.dialect.fail_fast is not None
        self.mapping = modern and self.chance(0.45)
        self.groups = modern and self.chance(0.6 if self.mapping else 0.2)
        self.teardowns = modern and self.chance(0.3)
        self.fail_fast = modern and self.chance(0.05)
        self.big_groups = modern and mapped_groups
        self.mapping |= self.big_groups
        self.tasks: list[Json] = []
        self.sources: list[str] = []
        self.mapped_over: set[str] = set()
        self.plain: list[Json] = []  # neither mapped nor in a mapped group

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, weights: Mapping[T, float]) -> T:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def blueprint(self) -> Json:
        size = self.random.randint(4, 8)
        nodes = []
        while len(self.tasks) < size:
            nodes.append(self.node("", mapped=False))
        if self.teardowns:
            self.add_teardowns()
        for task in self.tasks:
            if task["kind"] == "branch":
                self.choose_branches(task)
        dag: Json = {self.dialect.schedule: "@daily"}
        if self.dialect.fail_fast and self.fail_fast:
            dag[self.dialect.fail_fast] = True
        retry_delay = self.random.choice([0, 90])
        if self.chance(0.05):
            self.random.choice(self.tasks)["starts_later"] = True
        return {"airflow": self.version, "dag": dag, "retry_delay": retry_delay, "nodes": nodes}

    def node(self, prefix: str, mapped: bool) -> Json:
        if self.big_groups and self.tasks and not prefix and self.chance(0.6):
            return self.group(prefix, mapped)
        if self.groups and prefix.count(".") < 2 and self.chance(0.12 if prefix else 0.3):
            return self.group(prefix, mapped)
        return self.task(prefix, mapped)

    def group(self, prefix: str, mapped: bool) -> Json:
        group: Json = {"kind": "group", "name": f"{'ghi'[prefix.count('.')]}{len(self.tasks)}"}
        if self.mapping and self.chance(0.8):
            group["over"] = self.items()
        inner = f"{prefix}{group['name']}."
        size = self.random.randint(3, 5) if self.big_groups and not prefix else self.random.randint(1, 3)
        return {**group, "children": [self.node(inner, mapped or "over" in group) for _ in range(size)]}

    def task(self, prefix: str, mapped: bool) -> Json:
        name = f"t{len(self.tasks)}"
        kind = self.pick(KINDS)
        task: Json = {"kind": kind, "name": name, "id": prefix + name, "upstream": self.parents()}
        if self.mapping and not mapped and kind != "empty" and self.chance(0.35 if kind == "python" else 0.1):
            task["over"] = self.items()
        task["arguments"] = self.arguments(task, mapped or "over" in task)
        task["scripts"] = [self.script(task) for _ in range(2 if mapped or "over" in task else 1)]
        if not mapped and "over" not in task:
            self.plain.append(task)
        if kind == "python" and not mapped:
            self.sources.append(task["id"])
        self.tasks.append(task)
        return task

    def parents(self) -> list[str]:
        recent = [task["id"] for task in self.tasks[-4:]]
        count = min(self.random.choice([0, 1, 1, 1, 1, 2, 2, 2, 3]), len(recent))
        return sorted(self.random.sample(recent, count))

    def items(self) -> object:
        if self.sources and self.chance(0.7):
            self.mapped_over.add(source := self.random.choice(self.sources))
            return source
        return [[n] for n in range(self.random.choice([0, 1, 2, 2, 2, 2]))]

    def arguments(self, task: Json, mapped: bool) -> Json:
        arguments: Json = {}
        if not self.fail_fast and self.chance(0.45):
            rules = [rule for rule in self.dialect.rules if not (mapped and rule == "always")]
            arguments["trigger_rule"] = self.random.choice(rules)
        if task["kind"] != "empty" and self.chance(0.25):
            arguments["retries"] = 1
        if task["kind"] == "short_circuit" and self.version != "1.10" and self.chance(0.4):
            arguments["ignore_downstream_trigger_rules"] = False
        return arguments

    def script(self, task: Json) -> Json:
        returns: object = self.chance(0.3)
        if task["kind"] == "python":
            length = self.random.choice([0, 1, 2, 2, 2, 2])
            returns = [[n] for n in range(length)]
            if "over" not in task and self.chance(0.05):
                returns = self.random.choice([None, "text"])
        return {"attempts": self.pick(ATTEMPTS), "returns": returns}

    def choose_branches(self, branch: Json) -> None:
        children = [task["id"] for task in self.tasks if branch["id"] in task["upstream"]]
        for script in branch["scripts"]:
            script["returns"] = self.random.sample(
                children, min(self.random.choice([0, 1, 1, 1, 2]), len(children))
            )

    def add_teardowns(self) -> None:
        free = list(self.plain)
        for _ in range(self.random.choice([1, 1, 2])):
            if len(free) < 2:
                return
            teardown = free.pop(self.random.randrange(max(1, len(free) // 2), len(free)))
            earlier = [task for task in free if self.tasks.index(task) < self.tasks.index(teardown)]
            earlier = [task for task in earlier if task["id"] not in self.mapped_over]
            setups = self.random.sample(earlier, min(self.random.choice([0, 1, 1, 1, 1, 2]), len(earlier)))
            teardown["teardown"] = {"setups": [task["id"] for task in setups], "fails_run": self.chance(0.3)}
            free = [task for task in free if task not in setups]
            for setup in setups:
                for task in self.tasks:
                    if setup["id"] in task["upstream"]:  # Airflow allows no other rule below a setup
                        task["arguments"].pop("trigger_rule", None)
