"""`simulate --save`: turns a run into a scenario that passes."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dagcheck.config import Options, configure
from dagcheck.config.scenario_writer import ScenarioWriter
from dagcheck.config.scenarios import scenarios_in
from dagcheck.model.errors import UsageError
from dagcheck.model.masking import MASK, Masker, masked
from dagcheck.model.run import State, TaskResult
from dagcheck.model.scenario import RUNS
from dagcheck.project.runs.run import RunResult
from dagcheck.project.scenarios.running import run_scenario
from dagcheck.project.workspace import Workspace
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT

Entry = dict[str, Any]

VALUE_KEYS = ("rendered", "xcom")
LONGEST_VALUE = 4000  # Nobody would review an expectation of more characters than this.


def save_scenario(
    run: RunResult, when: Mapping[str, Any], stubs: Mapping[str, Any], writer: ScenarioWriter
) -> str:
    """Add the run to a scenario file, and give the name of its entry.

    The entry is tried first, in new workers and without the flags that it replaces. A value that comes
    out differently there, such as a fresh UUID, is left out.
    """
    configuration, dag_id = run.dag.project.configuration, run.dag.dag_id
    day = when.get("on") or run.ds or run.run_after.date()
    name = writer.free_name(f"{dag_id} on {day}" + _stubs_in_words(stubs))
    inputs = Masker(run.model.secrets).value(_inputs(when, stubs, configuration.options, writer.file))
    expect = _expectations(RunResult(run.dag, masked(run.model)))
    entry = {**inputs, "expect": expect}
    replaced: Options = {"world": None, "var": None, "no_cache": True, "show_secrets": False}
    with Workspace(configure(configuration.targets, **(configuration.options | replaced))) as project:
        document = writer.parse(writer.text_with(name, dag_id, entry))
        scenario = next(each for each in scenarios_in(document, project.configuration) if each.name == name)
        mismatches = run_scenario(project, scenario).mismatches
    values = {
        expected.location: (key, task, field)
        for key in VALUE_KEYS
        for task, fields in getattr(scenario.expect, key).items()
        for field, expected in fields.items()
    }
    for mismatch in mismatches:
        if mismatch.location not in values:
            hint = "put test values for its secrets in the world file, or save to a new file"
            raise UsageError(
                f"the run is not saved, as its scenario would fail: {mismatch.message}", hint=hint
            )
        key, task, field = values[mismatch.location]
        expect[key][task].pop(field, None)
    for key in VALUE_KEYS:
        expect[key] = _filled(expect.get(key, {}))
    writer.write(writer.text_with(name, dag_id, {**inputs, "expect": _filled(expect)}))
    return name


def _inputs(when: Mapping[str, Any], stubs: Mapping[str, Any], options: Options, file: Path) -> Entry:
    worlds: Any = options.get("world") or ()
    return _filled(
        {
            **when,
            "conf": json.loads(when.get("conf") or "{}"),
            "include": [{"world": Path(os.path.relpath(each, file.parent)).as_posix()} for each in worlds],
            "variables": dict(each.split("=", 1) for each in options.get("var") or ()),
            "tasks": dict(stubs),
        }
    )


def _expectations(run: RunResult) -> Entry:
    known = {str(task.instance): task for task in run.tasks if task.state is not State.UNKNOWN}
    states = {str(instance): RUNS for instance in run.unfinished} | {
        name: task.state.value for name, task in known.items()
    }
    if not states:
        raise UsageError("the run is not saved, as no task of it has a known state")
    expect = {
        "state": None if run.state is State.UNKNOWN else run.state.value,
        "tasks": {name: states[name] for name in run.states if name in states},
        "tries": {name: task.tries for name, task in known.items() if task.tries > 1},
    }
    root = run.dag.project.setup.root
    for key in VALUE_KEYS:
        expect[key] = _filled({name: _lasting_values(task, key, root) for name, task in known.items()})
    return _filled(expect)


def _lasting_values(task: TaskResult, key: str, root: str) -> Entry:
    """A task's values, without those that are empty, secret, made up, or true only of this checkout."""

    def lasts(value: object) -> bool:
        text = json.dumps(value, ensure_ascii=False)
        is_own = MASK not in text and root not in text and not UNKNOWN_TEXT.search(text)
        return is_own and len(text) <= LONGEST_VALUE and value not in (None, "", [], {})

    # A number or a flag does not show that it was made up.
    if key in task.guessed or (key == "xcom" and task.unknowns):
        return {}
    return {name: value for name, value in getattr(task, key).items() if lasts(value)}


def _stubs_in_words(stubs: Mapping[str, Any]) -> str:
    return f", with {' and '.join(stubs)} stubbed" if stubs else ""


def _filled(mapping: Mapping[str, Any]) -> Entry:
    return {key: value for key, value in mapping.items() if value}
