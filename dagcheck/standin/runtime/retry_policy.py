"""Airflow 3.3's `retry_policy`, by which an exception decides whether a task is retried."""

from dataclasses import dataclass
from datetime import timedelta
from enum import Enum
from typing import Any, Self

from dagcheck.standin.definition.task_settings import as_list
from dagcheck.standin.runtime.helpers import import_string


class RetryAction(Enum):
    RETRY = "retry"
    FAIL = "fail"
    DEFAULT = "default"


@dataclass(frozen=True)
class RetryDecision:
    action: RetryAction = RetryAction.DEFAULT
    retry_delay: timedelta | None = None
    reason: str | None = None

    @classmethod
    def fail(cls, reason: str | None = None) -> Self:
        return cls(RetryAction.FAIL, None, reason)

    @classmethod
    def retry(cls, delay: timedelta | None = None, reason: str | None = None) -> Self:
        return cls(RetryAction.RETRY, delay, reason)

    @classmethod
    def default(cls) -> Self:
        return cls()


class RetryPolicy:
    def evaluate(
        self, exception: BaseException, try_number: int, max_tries: int, context: Any = None
    ) -> RetryDecision:
        raise NotImplementedError


@dataclass
class RetryRule:
    exception: Any
    action: RetryAction = RetryAction.RETRY
    retry_delay: timedelta | None = None
    reason: str | None = None
    match_subclasses: bool = True

    def matches(self, exc: BaseException) -> bool:
        kinds = [import_string(kind) if isinstance(kind, str) else kind for kind in as_list(self.exception)]
        return any(kind in (type(exc).__mro__ if self.match_subclasses else [type(exc)]) for kind in kinds)


@dataclass
class ExceptionRetryPolicy(RetryPolicy):
    rules: list[RetryRule]
    default: RetryAction = RetryAction.DEFAULT

    def evaluate(
        self, exception: BaseException, try_number: int, max_tries: int, context: Any = None
    ) -> RetryDecision:
        rule = next((rule for rule in self.rules if rule.matches(exception)), None)
        return (
            RetryDecision(rule.action, rule.retry_delay, rule.reason) if rule else RetryDecision(self.default)
        )
