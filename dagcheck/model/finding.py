"""Something wrong with a DAG."""

from enum import StrEnum
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from dagcheck.model.fix import Fix
from dagcheck.model.location import Location


class Severity(StrEnum):
    ERROR = "error"  # it will break
    WARNING = "warning"  # it very likely does not do what was meant, or it burdens the scheduler
    NOTE = "note"

    @property
    def rank(self) -> int:
        """The gravest severity has the lowest rank."""
        return list(Severity).index(self)


class Finding(Struct, frozen=True, omit_defaults=True):
    location: Location
    message: str
    hint: str | None = None
    dag_id: str | None = None
    task_id: str | None = None
    witness: dict[str, dict[str, Any]] | None = None  # the world's `tasks` entries that replay it
    rule: str = ""  # the runner fills this in
    severity: Severity = Severity.ERROR
    related_dags: tuple[str, ...] = ()  # the other DAGs whose change can bring or clear it
    fix: Fix | None = None
    fails_at: Location | None = None  # where the mistake raises, if that is a later line


def downgraded(finding: Finding, hint: str | None) -> Finding:
    """Turn an error into a warning, if the hint gives a reason to doubt it. Its fix is then in doubt too."""
    is_doubted = hint and finding.severity is Severity.ERROR
    return replace(finding, severity=Severity.WARNING, hint=hint, fix=None) if is_doubted else finding
