"""Fills in, or verifies, the `expect` of recorded cases."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ci.oracle.real import AirflowError, Json, RealAirflow


class Unrecordable(Exception):
    """Airflow's answer is not one that a case can hold."""


def record(airflow: RealAirflow, paths: Iterable[Path], orders: Sequence[str], check: bool) -> Iterator[str]:
    """Yields what is wrong. With `check` nothing is written."""
    for file in (file for path in paths for file in sorted(path.rglob("case.json"))):
        case = json.loads(file.read_text(encoding="utf-8"))
        for entry in (*case.get("runs", ()), *case.get("calendars", ())):
            if entry["airflow"] != airflow.version:
                continue
            try:
                expect = _expectation(airflow, file.with_name("dags"), entry, orders)
            except (AirflowError, Unrecordable) as problem:
                yield f"{file.parent.name}: {problem}"
                continue
            if expect != entry.get("expect") and check:
                yield f"{file.parent.name}: real Airflow answers {json.dumps(expect)}"
            elif expect != entry.get("expect"):
                entry["expect"] = expect
                file.write_text(json.dumps(case, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def _expectation(airflow: RealAirflow, folder: Path, entry: Json, orders: Sequence[str]) -> object:
    if "from" in entry:
        return airflow.ask("calendar", folder, **entry)
    results = [airflow.ask("run", folder, **entry, order=order) for order in orders]
    first, *others = [_selected(entry.get("expect", {}), result) for result in results]
    if other := next((other for other in others if other != first), None):
        raise Unrecordable(f"it depends on the order of its tasks:\n  {first}\n  {other}")
    if "<not JSON" in json.dumps(first):
        raise Unrecordable(f"it holds a value that is not JSON: {first}")
    if None in first["tasks"].values():
        raise Unrecordable(f"it ended with unfinished tasks: {first}")
    return first


def _selected(wanted: Json, result: Json) -> Json:
    """All states, and those tries, XComs and rendered fields that the case names."""

    def named(section: str) -> Iterator[tuple[str, Json, Json]]:
        names = wanted.get(section, {})
        for task in result["tasks"]:
            name = next((name for name in (task, task.split("[")[0], "*") if name in names), None)
            if name and task in result[section]:
                yield task, result[section][task], names[name]

    expect = {
        "state": result["state"],
        "tasks": result["tasks"],
        "tries": {task: tries for task, tries, _ in named("tries")},
        "xcom": {task: dict(sorted(values.items())) for task, values, _ in named("xcom")},
        "rendered": {task: {f: values[f] for f in fields} for task, values, fields in named("rendered")},
    }
    return {key: value for key, value in expect.items() if value}
