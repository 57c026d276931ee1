"""One task instance across its attempts: runs each, and judges how it ended."""

from __future__ import annotations

from datetime import datetime
from functools import partial

from msgspec.structs import replace

from dagcheck.engine import Attempt, AttemptResult, Ending
from dagcheck.model.dag import Role
from dagcheck.model.errors import UsageError
from dagcheck.model.plain import plain
from dagcheck.model.run import Failure, How, State, TaskResult
from dagcheck.sandbox import Journal, current
from dagcheck.standin import versions
from dagcheck.standin.definition.operator import Context
from dagcheck.standin.exceptions import (
    AirflowRescheduleException,
    Pause,
    TaskDeferred,
)
from dagcheck.standin.excuses import excuse
from dagcheck.standin.runtime import execution, stubs
from dagcheck.standin.runtime.assets import update_assets
from dagcheck.standin.runtime.callbacks import run_callbacks, send_alert
from dagcheck.standin.runtime.choices import alternatives
from dagcheck.standin.runtime.current import set_current_context
from dagcheck.standin.runtime.deferral import await_trigger
from dagcheck.standin.runtime.judging import Judgement, judge
from dagcheck.standin.runtime.presets import is_preset
from dagcheck.standin.runtime.provenance import inherit_marks, inherit_on_failure
from dagcheck.standin.runtime.results import add_attempt, add_stints
from dagcheck.standin.runtime.searching import follow_arguments, search
from dagcheck.standin.runtime.states import airflow_state
from dagcheck.standin.runtime.task_instance import TaskInstance
from dagcheck.standin.waits import no_blind_waits
from dagcheck.unknowns.errors import user_frames
from dagcheck.unknowns.reach import watching
from dagcheck.unknowns.tracer import is_tracing

STATES_LEFT = {Ending.SUCCESS: "success", Ending.SKIPPED: "skipped"}
# An operator hands its result to these functions of the user's, and an assumed one may have none.
ON_RESULT = frozenset(
    {"post_execute", "response_check", "response_filter", "handler", "check_fn", "success", "failure"}
)
# By the state that an attempt leaves: the callback, and the flag that asks for an e-mail.
REACTIONS = {
    "success": ("on_success_callback", None),
    "skipped": ("on_skipped_callback", None),
    "up_for_retry": ("on_retry_callback", "email_on_retry"),
    "failed": ("on_failure_callback", "email_on_failure"),
}


class TaskRun:
    def __init__(self, ti: TaskInstance) -> None:
        self.ti = ti
        self.run = ti.dagcheck_run
        self.model = self.run.loaded.model.tasks[ti.task_id]
        self.result = TaskResult(ti.task_id, ti.dagcheck_instance.map_index, State.NONE, "")
        self.has_functions = bool(self.model.functions) and not is_preset(ti.task, self.model)
        self._runs_user_code = self.model.runs_user_code
        self.is_paused = False  # between two pokes, in the same process
        self._resume: execution.Work | None = None
        self._since = current().clock.now  # what execution_timeout counts from
        self._deferred_at = self._since

    def attempt(self, attempt: Attempt) -> AttemptResult:
        sandbox, supervisor = current(), self.run.supervisor
        sandbox.clock.move_to(attempt.now)
        task_id = self.model.task_id
        journal = Journal(task_id=task_id, opaque_upstream=self.run.opaque_upstream.get(task_id))
        sandbox.journal = journal
        is_new_try = attempt.try_number != self.ti.dagcheck_tries
        self._start(attempt, is_new_try)
        if self.model.role is Role.EMPTY and self.ti.stub is None:
            self.result.how = How.FAKED
            return AttemptResult(Ending.SUCCESS, attempt.now)
        lost = supervisor.begin(f"task {task_id!r} of DAG {self.ti.dag_id!r}", self.model.location)
        with supervisor.captured() as output:
            outcome = self._conclude(lost or self._try_or_search(is_new_try), journal)
        add_attempt(self.result, self.ti, journal, output.text)
        if outcome.ended > attempt.now:
            journal.ended = None if outcome.ending is Ending.WAITING else outcome.ended
            add_stints(self.result, self.ti, attempt.now, outcome)
        return outcome

    def _start(self, attempt: Attempt, is_new_try: bool) -> None:
        ti, airflow = self.ti, current().airflow
        ti.dagcheck_tries = attempt.try_number
        ti.state = airflow_state("TaskInstanceState", "running")
        ti.end_date = ti.dagcheck_steering = None
        ti.dagcheck_last_try, ti.dagcheck_certain = attempt.last_try, attempt.certain
        if is_new_try:
            ti.start_date = attempt.now
            self.is_paused, self._resume = False, None
        if self.is_paused:
            return
        ti.task = self.run.dag.task_dict[ti.task_id]
        if not (self._resume and versions.EXECUTION_TIMEOUT_SPANS_DEFERRAL[airflow]):
            self._since = attempt.now
        if not self._resume:
            ti.dagcheck_xcoms = self.run.xcoms.start_instance(ti.dagcheck_instance)
            ti.dagcheck_xcoms.conditional = not attempt.certain

    def _try_or_search(self, is_new_try: bool) -> BaseException | None:
        if is_tracing() and not stubs.replaces_code(self.ti):
            attempt = partial(self._try, is_new_try)
            return search(self.ti, self.model, self.result, attempt, is_new_try=is_new_try)
        if not self._runs_user_code:
            return self._try(is_new_try)
        with watching(self.model):
            return self._try(is_new_try)

    def _try(self, is_new_try: bool) -> BaseException | None:
        try:
            if not self.is_paused:
                self.ti.dagcheck_context = self.run.context_for(self.ti)
            with set_current_context(self.ti.dagcheck_context), no_blind_waits():
                self._work(self.ti.dagcheck_context, is_new_try)
        except UsageError:
            raise
        except BaseException as error:
            excuse(error)
            if not stubs.replaces_code(self.ti):
                inherit_on_failure(error, self.model, self.run.loaded)
            return error
        return None

    def _work(self, context: Context, is_new_try: bool) -> None:
        ti = self.ti
        is_stubbed = stubs.replaces_code(ti)
        if not self.is_paused:
            self.result.rendered = execution.render(ti, context)
            if not is_stubbed:
                inherit_marks(self.model, self.result.rendered, self.run.loaded.bag)
            self.result.guessed = ["rendered"] if current().journal.has_tested_unknown else []
            if is_tracing():
                follow_arguments(ti, context)
            if self.has_functions:
                self.run.supervisor.set_variables(execution.context_variables(ti))
            ti.task.pre_execute(context=context)
            self._call_back("on_execute_callback")
        body = stubs.execute_stub if is_stubbed else self._resume

        def work(given: Context) -> object:
            if is_new_try and ti.stub:
                stubs.take_time(ti.stub)
            return body(given) if body else ti.task.execute(context=given)

        try:
            execution.perform(ti, context, work, self._since)
        except TaskDeferred as deferred:
            self._deferred_at = current().clock.now
            limit = versions.EXECUTION_TIMEOUT_SPANS_DEFERRAL[current().airflow] and ti.task.execution_timeout
            self._resume = await_trigger(
                deferred, ti, ti.start_date + limit if limit and ti.start_date else None
            )
            raise
        finally:
            if name := getattr(type(ti.task), "dagcheck_argument", None):  # its function has built it by now
                self.result.rendered[name] = plain(getattr(ti.task, name))
        if not is_stubbed:
            execution.name_map_index(ti.task, context)

    def _conclude(self, error: BaseException | Failure | None, journal: Journal) -> AttemptResult:
        ti, clock = self.ti, current().clock
        self.is_paused = isinstance(error, Pause)
        if wake := error is not None and _wake_time(error, clock.now):
            self.result.how = How.RAN if self._runs_user_code else How.FAKED
            is_deferred = isinstance(error, TaskDeferred)
            released = None if self.is_paused else self._deferred_at if is_deferred else clock.now
            return AttemptResult(Ending.WAITING, wake, released=released, is_deferred=is_deferred)
        _address_remedies(journal, ti.task_id)
        verdict = judge(error, ti, self.model, list(journal.unknowns.values()))
        self._record(verdict, journal, error)
        is_error = verdict.failure and not verdict.failure.excused_by
        if is_error and isinstance(error, BaseException) and not is_tracing():
            self.run.supervisor.post_mortem(error)
        choices = alternatives(self.run.loaded.model, ti.task) if verdict.is_undecided else ()
        ended = clock.now
        if verdict.ending is Ending.SUCCESS and ti.task.outlets:
            update_assets(ti, is_known=verdict.how is not How.STUBBED and not journal.unknowns)
        if not isinstance(error, Failure):
            self._react(verdict, error)
        steering = None if choices else ti.dagcheck_steering
        return AttemptResult(
            verdict.ending, ended, verdict.reason, steering, choices, retry_delay=verdict.retry_delay
        )

    def _record(self, verdict: Judgement, journal: Journal, error: object) -> None:
        ti = self.ti
        self.result.how = verdict.how
        self.result.unfinished = self._is_unfinished(verdict, journal, error)
        if (journal.has_tested_unknown or journal.has_placeholder) and verdict.how is not How.STUBBED:
            ti.dagcheck_xcoms.author = Journal()  # What its callbacks test later changes no XCom.
            ti.dagcheck_xcoms.author.follow(journal)
            self.result.guessed = [*self.result.guessed, *(["xcom"] if journal.has_tested_unknown else [])]
        self.result.failure = verdict.failure or self.result.failure
        ti.dagcheck_xcoms.is_tainted = bool(journal.unknowns) and verdict.how is not How.STUBBED
        ti.dagcheck_xcoms.incomplete |= verdict.is_cut_short
        did_not_run = (
            verdict.is_cut_short or verdict.how in (How.STUBBED, How.ASSUMED) or ti.task.dagcheck_opaque
        )
        if did_not_run and verdict.ending is Ending.SUCCESS and self.model.role is not Role.BRANCH:
            self.run.mark_opaque(ti.task)
        if did_not_run and not self._runs_user_code:
            current().work_not_done[ti.task_id] = self.model.arguments
        elif (failure := self.result.failure) and failure.excused_by:
            current().work_not_done[ti.task_id] = failure.message

    def _is_unfinished(self, verdict: Judgement, journal: Journal, error: object) -> bool:
        ti = self.ti
        if verdict.how is How.RAN:  # The one item of an unknown list is a placeholder, which takes anything.
            return ti.map_index >= 0 and journal.has_placeholder and not ti.dagcheck_certain
        if verdict.how is not How.ASSUMED:
            return False
        if self._runs_user_code or ti.dagcheck_awaits_unfinished_code:
            return True
        if isinstance(error, BaseException) and user_frames(error):
            return True
        has_no_result = verdict.is_cut_short or ti.dagcheck_xcoms.incomplete
        return has_no_result and not ON_RESULT.isdisjoint(self.model.functions)

    def _react(self, verdict: Judgement, error: BaseException | None) -> None:
        ti = self.ti
        state = STATES_LEFT.get(verdict.ending, "failed")
        if verdict.ending is Ending.FAILED and not ti.dagcheck_last_try:
            state = "up_for_retry"
        ti.state = airflow_state("TaskInstanceState", state)
        ti.end_date = current().clock.now
        if not hasattr(ti, "dagcheck_context"):  # not even its context could be built
            return
        callback, alert = REACTIONS[state]
        if alert:
            ti.dagcheck_context["exception"] = error
            send_alert(ti.task, alert, ti.dagcheck_context)
        self._call_back(callback)
        if state == "skipped" and versions.SUCCESS_CALLBACK_FOLLOWS_A_SKIP[current().airflow]:
            self._call_back("on_success_callback")

    def _call_back(self, name: str) -> None:
        if getattr(self.ti.task, name):
            failures = run_callbacks(
                self.ti.task, name, self.ti.dagcheck_context, self.model.location, self.run.loaded.bag
            )
            self.result.callback_failures += [f for f in failures if f not in self.result.callback_failures]


def _address_remedies(journal: Journal, task_id: str) -> None:
    """A fake does not know which task called it."""
    for key, unknown in journal.unknowns.items():
        if unknown.remedy and "TASK_ID" in unknown.remedy:
            journal.unknowns[key] = replace(unknown, remedy=unknown.remedy.replace("TASK_ID", task_id))


def _wake_time(error: object, now: datetime) -> datetime | None:
    if isinstance(error, Pause):
        return error.until
    if isinstance(error, AirflowRescheduleException):
        return max(error.reschedule_date, now)
    return now if isinstance(error, TaskDeferred) else None
