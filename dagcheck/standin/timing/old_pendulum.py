"""Makes pendulum 3 act as the older one that an Airflow has: its dates, and the functions since dropped."""

import sys
from collections.abc import Callable
from datetime import datetime, tzinfo
from functools import wraps
from types import ModuleType
from typing import Any

import pendulum
from pendulum import DateTime

from dagcheck.model.versions import AirflowVersion
from dagcheck.templates.pendulums import DATE_CLASSES, Pendulum1
from dagcheck.templates.versions import PENDULUM

_from_format = pendulum.from_format
# Pendulum's other functions, such as `today` and `parse`, make their dates through these.
_MAKERS: tuple[Callable[..., Any], ...] = (pendulum.now, pendulum.datetime, pendulum.instance, pendulum.naive)


def install(airflow: AirflowVersion) -> None:
    """Patch pendulum. A worker calls this once."""
    if PENDULUM[airflow] in DROPPED:
        kind = DATE_CLASSES[PENDULUM[airflow]]
        vars(pendulum).update({maker.__name__: _returning(kind, maker) for maker in _MAKERS})
        sys.modules["pendulum.tz.timezone"].__class__ = _CallableZoneModule
    for last_to_have_them, names in DROPPED.items():
        if PENDULUM[airflow] <= last_to_have_them:
            vars(pendulum).update(names)


def _returning(kind: type[DateTime], maker: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(maker)
    def make(*args: Any, **kwargs: Any) -> Any:
        made = maker(*args, **kwargs)
        if type(made) is not DateTime:
            return made
        return kind(*made.timetuple()[:6], made.microsecond, made.tzinfo, fold=made.fold)

    return make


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
