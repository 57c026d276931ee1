"""`--format json`. Scripts rely on these keys, so they are only ever added to."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Any

from dagcheck.model.dag import Dag
from dagcheck.model.location import Location
from dagcheck.model.run import Effect, Failure, Run, State, TaskResult
from dagcheck.model.schedule import Slot
from dagcheck.model.unknown import Unknown
from dagcheck.project.names import ds_of, relative
from dagcheck.project.runs.run import firing_time
from dagcheck.project.runs.states import task_states
from dagcheck.reports.json_text import json_text
from dagcheck.reports.no_dag import no_dag_error

if TYPE_CHECKING:
    from dagcheck.model.finding import Finding
    from dagcheck.model.fix import Fix
    from dagcheck.model.loaded import LoadedFile
    from dagcheck.project.check import CheckReport
    from dagcheck.project.diff import Diff
    from dagcheck.project.runs.calendar import CalendarResult
    from dagcheck.project.runs.rendering import Rendering
    from dagcheck.project.runs.run import RunResult
    from dagcheck.project.workspace import Workspace
    from dagcheck.rules import Manual

Json = dict[str, Any]


def check_json(report: CheckReport) -> str:
    error = no_dag_error(report)
    outcomes = ((result.scenario, result.passed) for result in report.scenarios)
    scenarios = [
        {"name": each.name, "dag_id": each.dag_id, **place_json(each.location), "passed": passed}
        for each, passed in outcomes
    ]
    return document(
        report.project,
        passed=report.passed,
        error=error and _finding(report, error),
        findings=[_finding(report, finding) for finding in report.findings],
        files=[_file(checked.loaded) for checked in report.files],
        dags=[_dag(dag, report.slots.get(dag.dag_id)) for dag in report.dags],
        scenarios=scenarios,
        unknowns=list(map(unknown_json, report.assumptions.unknowns)),
        assumed=[
            {"dag_id": d, "task_id": t, "reason": why} for (d, t), why in report.assumptions.tasks.items()
        ],
        in_baseline=report.accepted,
        task_lines=dict(zip(("reached", "total"), report.task_lines, strict=True)),
    )


def inventory_json(project: Workspace) -> str:
    dags = [_dag(dag, None) for loaded in project.files for dag in loaded.dags]
    return document(project, files=list(map(_file, project.files)), dags=dags)


def run_json(run: RunResult) -> str:
    return document(run.dag.project, **_run(run.shown), caveats=run.caveats)


def rendering_json(rendering: Rendering) -> str:
    run = rendering.run.shown
    tasks = [
        {"task_id": t.task_id, "map_index": t.map_index, "rendered": t.rendered, "error": _failure(failure)}
        for t, failure in rendering.tasks
    ]
    return document(rendering.run.dag.project, dag_id=run.dag_id, **_dates(run), tasks=tasks)


def calendar_json(calendar: CalendarResult) -> str:
    runs = [
        {
            **_dates(run.model),
            "state": state_json(run.model.state),
            "tasks": {task_id: state_json(state) for task_id, state in task_states(run.model).items()},
            "holiday": calendar.holidays.get(calendar.day(run)),
        }
        for run in calendar
    ]
    return document(calendar.dag.project, dag_id=calendar.dag.dag_id, runs=runs, caveats=calendar.caveats)


def diff_json(diff: Diff) -> str:
    return document(
        diff.project,
        against=diff.against,
        new_findings=list(map(finding_json, diff.new_findings)),
        cleared_findings=list(map(finding_json, diff.cleared_findings)),
        changes=diff.changes,
        unloaded=diff.unloaded,
        not_compared=diff.not_compared,
        same_results=diff.same_results,
    )


def rules_json(manuals: list[Manual]) -> str:
    keys = ("name", "group", "severity", "default", "summary", "text")
    return json_text({"rules": [{key: getattr(manual, key) for key in keys} for manual in manuals]})


def document(project: Workspace, **content: object) -> str:
    airflow, source, guard = project.header
    return json_text({"airflow": str(airflow), "airflow_source": source, "guard": guard, **content})


def _finding(report: CheckReport, finding: Finding) -> Json:
    from dagcheck.reports.replay import replay_command

    return {**finding_json(finding), "replay": replay_command(report, finding)}


def finding_json(finding: Finding) -> Json:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        **place_json(finding.location),
        "dag_id": finding.dag_id,
        "task_id": finding.task_id,
        "message": finding.message,
        "hint": finding.hint,
        "witness": finding.witness,
        "fix": finding.fix and _fix(finding.fix),
    }


def _fix(fix: Fix) -> Json:
    edits = [{"file": relative(e.file), "start": e.start, "end": e.end, "text": e.text} for e in fix.edits]
    return {"title": fix.title, "safe": fix.is_safe, "edits": edits}


def _file(loaded: LoadedFile) -> Json:
    return {"file": relative(loaded.file), "loaded": loaded.failure is None}


def _dag(dag: Dag, slot: Slot | None) -> Json:
    tasks = [
        {
            "task_id": t.task_id,
            "operator": t.operator,
            "trigger_rule": t.trigger_rule,
            "downstream": t.downstream,
        }
        for t in dag.tasks.values()
    ]
    return {
        "dag_id": dag.dag_id,
        "file": relative(dag.file),
        "certain": dag.certain,
        "schedule": dag.schedule.summary,
        "timezone": dag.schedule.timezone,
        **({"logical_date": time_json(slot.logical_date)} if slot else {}),
        "tasks": tasks,
    }


def _run(run: Run) -> Json:
    return {
        "dag_id": run.dag_id,
        "run_id": run.run_id,
        "state": state_json(run.state),
        "reason": run.reason,
        **_dates(run),
        "tasks": list(map(_task, run.tasks)),
        "races": run.races,
        "unknowns": list(map(unknown_json, run.unknowns)),
        "effects": list(map(_effect, run.effects)),
        "callback_errors": list(map(_failure, run.callback_failures)),
        "triggered": list(map(_run, run.triggered)),
    }


def _dates(run: Run) -> Json:
    return dates_json(run.slot, firing_time(run))


def dates_json(slot: Slot, fires: datetime) -> Json:
    return {
        "logical_date": time_json(slot.logical_date),
        "data_interval_start": time_json(slot.data_interval_start),
        "data_interval_end": time_json(slot.data_interval_end),
        "run_after": time_json(slot.run_after),
        "ds": ds_of(slot),
        "fires": time_json(fires),
    }


def _task(task: TaskResult) -> Json:
    return {
        "task_id": task.task_id,
        "map_index": task.map_index,
        "state": state_json(task.state),
        "tries": task.tries,
        "how": task.how,
        "reason": task.reason,
        "started": time_json(task.started),
        "ended": time_json(task.ended),
        "rendered": task.rendered,
        "xcom": task.xcom,
        "effects": list(map(_effect, task.effects)),
        "unknowns": list(map(unknown_json, task.unknowns)),
        "error": _failure(task.failure),
        "callback_errors": list(map(_failure, task.callback_failures)),
        "mistakes": [{**(_failure(each) or {}), "condition": each.condition} for each in task.mistakes],
        "log": task.log,
    }


def _effect(effect: Effect) -> Json:
    return {"kind": effect.kind, "summary": effect.summary, "sequence": effect.sequence} | effect.details


def _failure(failure: Failure | None) -> Json | None:
    if failure is None:
        return None
    where = place_json(failure.location)
    return {"type": failure.type, "message": failure.message, **where, "traceback": failure.traceback}


def unknown_json(unknown: Unknown) -> Json:
    return {
        "kind": unknown.kind,
        "name": unknown.name,
        "remedy": unknown.remedy,
        **place_json(unknown.location),
    }


def place_json(location: Location | None) -> Json:
    return {"file": location and relative(location.file), "line": location and location.line}


def state_json(state: State) -> State | None:
    """Airflow has no name for the state of a task that was never scheduled."""
    return None if state is State.NONE else state


def time_json(moment: datetime | None) -> str | None:
    return moment.isoformat() if moment else None
