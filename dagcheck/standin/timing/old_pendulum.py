"""The functions that pendulum 3 dropped, for DAG files that run on an Airflow with an older one."""

import sys
from datetime import datetime, tzinfo
from types import ModuleType
from typing import Any

import pendulum
from pendulum import DateTime

from dagcheck.model.versions import AirflowVersion
from dagcheck.templates.pendulums import Pendulum1
from dagcheck.templates.versions import PENDULUM

_from_format = pendulum.from_format


def install(airflow: AirflowVersion) -> None:
    """Once for a worker's life. Dates made by `pendulum.now()` and its kin stay pendulum 3's."""
    for last_to_have_them, names in DROPPED.items():
        if PENDULUM[airflow] <= last_to_have_them:
            vars(pendulum).update(names)
    if PENDULUM[airflow] in DROPPED:
        sys.modules["pendulum.tz.timezone"].__class__ = _CallableZoneModule


class _CallableZoneModule(ModuleType):
    """`pendulum.tz.timezone` was a function, and is now a module."""

    def __call__(self, name: str | int) -> tzinfo:
        return pendulum.timezone(name)


def _datetime(*fields: Any, tzinfo: Any = None, **options: Any) -> DateTime:
    """Pendulum 1 calls the zone `tzinfo`."""
    if tzinfo:
        options["tz"] = tzinfo
    return Pendulum1.create(*fields, **options)


def _from_directives(string: str, fmt: str, tz: Any = "UTC", formatter: str = "classic") -> DateTime:
    parsed = datetime.strptime(string, fmt) if formatter == "classic" else _from_format(string, fmt, tz)
    return Pendulum1.instance(parsed, tz)


DROPPED: dict[int, dict[str, object]] = {
    2: {"Period": pendulum.Interval, "period": pendulum.interval},
    1: {
        "Pendulum": DateTime,
        "create": _datetime,
        "datetime": _datetime,
        "from_format": _from_directives,
        "fromtimestamp": pendulum.from_timestamp,
        "strptime": _from_directives,
        "utcfromtimestamp": pendulum.from_timestamp,
        "utcnow": lambda: Pendulum1.now("UTC"),
    },
}
