"""`timeline --format html`: a Gantt chart by DAG, with each pool's load below it."""

from datetime import datetime

from msgspec import Struct

from dagcheck.model.run import State
from dagcheck.model.timeline import TimedRun, TimedTask, Wait
from dagcheck.project.timeline import TimelineResult, deadlines
from dagcheck.project.timeline.played import Played
from dagcheck.project.timeline.wording import name_of, wait_text
from dagcheck.reports.page.content import Badge, FindingCard, Page, airflow_of
from dagcheck.reports.page.dag_view import finding_card
from dagcheck.reports.page.document import document
from dagcheck.reports.terminal.ink import colourless
from dagcheck.reports.timeline.as_json import run_state
from dagcheck.reports.timeline.terminal import caveats, summary, verdict_line
from dagcheck.schedule import zone_name

Seconds = float  # since 1970. An end of None means that it never comes.


class Delay(Struct):
    start: Seconds
    end: Seconds | None
    text: str


class TaskBar(Struct):
    name: str
    state: State
    reason: str
    pool: str
    tries: int
    timing: str | None
    work: list[tuple[Seconds, Seconds | None]]
    waits: list[Delay]


class RunBar(Struct):
    dag: str
    id: str
    state: State
    word: str
    reason: str
    due: Seconds
    start: Seconds | None
    end: Seconds | None
    causes: list[str]
    waits: list[Delay]
    tasks: list[TaskBar]


class PoolChart(Struct):
    name: str
    slots: int | None
    peak: int
    load: list[tuple[Seconds, int]]


class DeadlineMark(Struct):
    dag: str
    name: str
    at: Seconds
    is_met: bool | None  # None if it is not decided.


class Gantt(Struct):
    start: Seconds
    end: Seconds
    zone: str
    utc_offset: Seconds  # at the start, which is enough to put the axis's ticks on round local times
    remarks: list[str]
    runs: list[RunBar]
    pools: list[PoolChart]
    deadlines: list[DeadlineMark]
    findings: list[FindingCard]


def timeline_html(result: TimelineResult) -> str:
    start = result.started
    offset = start.astimezone(result.zone).utcoffset()
    pools = [pool for pool in result.pools.values() if pool.peak]
    gantt = Gantt(
        start=start.timestamp(),
        end=(result.ended or result.last).timestamp(),
        zone=zone_name(result.zone),
        utc_offset=offset.total_seconds() if offset else 0,
        remarks=[text.strip() for text in (*summary(result), *caveats(result))],
        runs=[_run(result.played, run) for run in result.runs],
        pools=[PoolChart(p.name, p.slots, p.peak, [(at.timestamp(), n) for at, n in p.load]) for p in pools],
        deadlines=[
            DeadlineMark(target[0], deadlines.name_of(target), each.deadline.timestamp(), each.is_met)
            for target, arrivals in result.arrivals
            for each in arrivals
        ],
        findings=[finding_card(each, each.dag_id) for each in result.findings],
    )
    verdict = Badge(result.verdict, colourless(verdict_line(result)))
    return document(Page("Timeline", airflow_of(result.project), verdict, gantt), view="timeline/gantt.js")


def _run(played: Played, run: TimedRun) -> RunBar:
    return RunBar(
        dag=run.dag_id,
        id=run.run_id,
        state=run.state,
        word=run_state(run),
        reason=run.reason,
        due=run.due.timestamp(),
        start=_seconds(run.started),
        end=_seconds(run.ended),
        causes=[name_of(played, ref) for ref in run.triggered_by],
        waits=[_delay(played, wait) for wait in run.waits],
        tasks=[_task(played, task) for task in run.tasks],
    )


def _task(played: Played, task: TimedTask) -> TaskBar:
    work = [(start.timestamp(), _seconds(end)) for start, end in task.working_times()]
    waits = [_delay(played, wait) for wait in task.waits]
    return TaskBar(
        str(task.instance), task.state, task.reason, task.pool, task.tries, task.timing, work, waits
    )


def _delay(played: Played, wait: Wait) -> Delay:
    return Delay(wait.since.timestamp(), _seconds(wait.until), wait_text(played, wait))


def _seconds(moment: datetime | None) -> Seconds | None:
    return moment.timestamp() if moment else None
