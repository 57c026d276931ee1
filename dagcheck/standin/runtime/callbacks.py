"""Callbacks and alert e-mails. What goes wrong in them changes no state."""

from __future__ import annotations

from typing import Any

from dagcheck.fakes.mail import record_email
from dagcheck.model.errors import UsageError
from dagcheck.model.location import Location
from dagcheck.model.observation import Observation, Observed
from dagcheck.model.run import Failure
from dagcheck.sandbox import Journal, current
from dagcheck.standin.definition.operator import Context
from dagcheck.standin.definition.task_settings import as_list
from dagcheck.standin.exceptions import NotModelled
from dagcheck.standin.excuses import excuse
from dagcheck.standin.failures import failure_of
from dagcheck.standin.loading.bag import Bag
from dagcheck.standin.runtime.provenance import with_condition_of_load
from dagcheck.unknowns.blame import blame


def run_callbacks(owner: Any, name: str, context: Context, location: Location, bag: Bag) -> list[Failure]:
    """Run callbacks. Their effects go to the current journal, but their unknowns do not mark it."""
    sandbox = current()
    outer = sandbox.journal
    failures = []
    for callback in as_list(getattr(owner, name)):
        sandbox.journal = Journal(outer.effects, {}, outer.observations, outer.opaque_upstream)
        sandbox.journal.caveats, sandbox.journal.task_id = outer.caveats, outer.task_id
        sandbox.journal.follow(outer)
        try:
            callback(context)
        except UsageError:
            raise
        except (Exception, NotModelled, SystemExit) as error:
            excuse(error)
            vars(error)["dagcheck_subject"] = name
            excuses = [*sandbox.journal.unknowns.values(), *outer.unknowns.values()]
            if isinstance(error, NotModelled):
                outer.observations.append(_cut_short(name, location, str(error)))
                continue
            verdict = with_condition_of_load(blame(error, excuses), error, bag)
            failures.append(failure := failure_of(error, location, verdict))
            if failure.excused_by:
                reason = f"the {failure.excused_by[-1]} is unknown"
                outer.observations.append(_cut_short(name, failure.location or location, reason))
        finally:
            outer.follow(sandbox.journal)
            sandbox.journal = outer
    return failures


def _cut_short(name: str, location: Location, reason: str) -> Observation:
    return Observation(Observed.UNFINISHED_CALLBACK, name, location, reason)


def send_alert(task: Any, flag: str, context: Context) -> None:
    if task.email and getattr(task, flag):
        record_email(task.email, f"Airflow alert: {context['ti']!r}", str(context["exception"]))
