"""Bash commands, which are rendered and recorded but never run."""

from __future__ import annotations

import os
from collections.abc import Container
from functools import partial
from typing import TYPE_CHECKING, Any

from dagcheck.model.cause import Cause
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.exceptions import (
    AirflowException,
    AirflowFailException,
    AirflowSkipException,
    NotModelled,
    mistake,
)
from dagcheck.standin.operators.sensor import BaseSensorOperator
from dagcheck.standin.runtime.current import instance_for_bookkeeping
from dagcheck.standin.runtime.execution import context_variables
from dagcheck.unknowns.placeholder import unknown_of

if TYPE_CHECKING:
    from dagcheck.standin.operators.shell import Result


def _record(task: Any, context: Context) -> Result | None:
    """Record the command. Give its result if the world states it or the command is trivial."""
    from dagcheck.standin.operators.shell import Result, predict  # A static check starts sooner without it.

    command = str(task.bash_command)
    first_line = next(
        (line for line in command.splitlines() if line.strip() and not line.startswith("#!")), ""
    )
    sandbox = current()
    sandbox.record("bash", first_line.strip(), command=command, env=task.env, cwd=getattr(task, "cwd", None))
    _require_text(task)
    ti = instance_for_bookkeeping(context)
    if (stub := ti.stub) and stub.exit_code is not None:
        return Result(stub.exit_code)
    result = predict(command, partial(_variable, task, ti))
    if result:
        task.dagcheck_opaque = False
        sandbox.clock.sleep(result.seconds)
    return result


def _require_text(task: Any) -> None:
    env = task.env if type(task.env) is dict else {}
    entries = (("env", f"env[{name!r}]", each) for name, each in env.items())
    for field, label, value in (("bash_command", "bash_command", task.bash_command), *entries):
        if not (isinstance(value, str | bytes | os.PathLike) or unknown_of(value)):
            error = TypeError(f"{label} takes only text, not {type(value).__name__}")
            raise mistake(error, Cause.INVALID_ARGUMENT, "convert it with str()", subject=field)


def _variable(task: Any, ti: Any, name: str) -> str | None:
    """Give an environment variable's value, or None if only the deployment knows it."""
    given = task.env if type(task.env) is dict else {}
    value = {**given, **context_variables(ti)}.get(name)
    return value if type(value) is str else None


class Bash(BaseOperator):
    dagcheck_opaque = True

    bash_command: Any
    env: Any = None

    def execute(self, context: Context) -> Any:
        result = _record(self, context)
        if result is None:
            return None
        if result.exit_code in self._skip_codes():
            raise AirflowSkipException(f"the command exited with {result.exit_code}")
        if result.exit_code:
            raise AirflowException(f"the command exited with {result.exit_code}")
        pushes = versions.BASH_PUSHES_UNASKED[current().airflow] or vars(self).get("xcom_push_flag")
        if self.dagcheck_opaque or not pushes:
            return None
        last_line = "".join(result.output.splitlines()[-1:]).rstrip()
        return (vars(self).get("output_processor") or str)(last_line)

    def _skip_codes(self) -> Container[Any]:
        given = vars(self)
        default = versions.BASH_SKIP_CODE[current().airflow]
        codes = given.get("skip_exit_code") or given.get("skip_on_exit_code", default)
        return codes if isinstance(codes, Container) and not unknown_of(codes) else [codes]


class BashCheck(BaseSensorOperator):
    bash_command: Any
    env: Any = None
    retry_exit_code: int | None = None

    def poke(self, context: Context) -> bool:
        result = _record(self, context)
        if result is None:
            raise NotModelled(
                f"its command is not run; settle it with tasks: {{{self.task_id}: {{exit_code: 0}}}}"
            )
        if result.exit_code and self.retry_exit_code not in (None, result.exit_code):
            raise AirflowFailException(f"the command exited with {result.exit_code}")
        return result.exit_code == 0
