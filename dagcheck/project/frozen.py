"""Lets a test's `freeze_time` set a run's clock, and keeps it away from dagcheck's own work."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType


def frozen_now() -> str | None:
    """The time that freezegun holds, as UTC in ISO form."""
    freezegun = _freezing()
    return freezegun.freeze_factories[-1]().isoformat() if freezegun else None


@contextmanager
def thawed() -> Iterator[None]:
    """Give dagcheck the real date classes back, since messages cannot carry freezegun's."""
    freezegun = _freezing()
    if freezegun is None:
        yield
        return
    ours = [m for name, m in list(sys.modules.items()) if name.partition(".")[0] in ("dagcheck", "datetime")]
    classes = [
        ("datetime", freezegun.FakeDatetime, freezegun.real_datetime),
        ("date", freezegun.FakeDate, freezegun.real_date),
    ]
    swaps = [(m, name, fake, real) for m in ours for name, fake, real in classes if vars(m).get(name) is fake]
    for module, name, _, real in swaps:
        setattr(module, name, real)
    try:
        yield
    finally:
        for module, name, fake, _ in swaps:
            setattr(module, name, fake)


def _freezing() -> ModuleType | None:
    freezegun = sys.modules.get("freezegun.api")
    return freezegun if freezegun and freezegun.freeze_factories else None
