"""An operator from a package that is not installed. Its task keeps its place in the graph."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

from dagcheck.fakes.placeholder import Placeholder, used
from dagcheck.fakes.sandbox import current
from dagcheck.model.unknown import Unknown
from dagcheck.standin.definition.mapped import OperatorPartial
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.definition.signatures import parameters
from dagcheck.standin.definition.xcom_arg import outputs_in
from dagcheck.standin.exceptions import NotModelled


class _LenientPartial(OperatorPartial):
    def _check_names(self, names: Iterable[str]) -> None:
        """Any name may be right."""


class UnknownOperator(BaseOperator):
    dagcheck_package: Unknown

    def __init__(self, **arguments: Any) -> None:
        used(self.dagcheck_package)
        common = parameters("BaseOperator")
        super().__init__(**{name: value for name, value in arguments.items() if name in common})
        own = {name: value for name, value in arguments.items() if name not in common}
        vars(self).update(own | vars(self))
        # Which fields are templated is unknown, but another task's output is of no use in any other.
        self.set_upstream([output.operator for output in outputs_in(list(own.values()))])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or sys._getframe(1).f_code.co_filename not in current().user_code:
            raise AttributeError(name)
        return Placeholder(self.dagcheck_package)

    @classmethod
    def partial(cls, **arguments: Any) -> OperatorPartial:
        return _LenientPartial(cls, arguments)

    def execute(self, context: Context) -> Any:
        used(self.dagcheck_package)
        raise NotModelled(f"{self.task_type} comes from {self.dagcheck_package}, which is not installed")


@cache
def unknown_operator(path: str, package: Unknown) -> type:
    module, _, name = path.rpartition(".")
    return type(name, (UnknownOperator,), {"__module__": module, "dagcheck_package": package})
