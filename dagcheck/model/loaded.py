"""What loading and checking one DAG file gave."""

from msgspec import Struct, field

from dagcheck.model.dag import Dag
from dagcheck.model.finding import Finding
from dagcheck.model.location import Location
from dagcheck.model.run import Effect, Failure, Run
from dagcheck.model.unknown import Unknown


class Observation(Struct, frozen=True, omit_defaults=True):
    """Something the stand-in saw while code ran, for a rule to judge: a lookup, a deprecated name."""

    kind: str
    subject: str
    location: Location | None = None
    detail: str | None = None


class Inputs(Struct, omit_defaults=True):
    """The real paths that a result depends on, whether they exist or not."""

    files: set[str] = set()
    folders: set[str] = set()  # whose listing was read


class LoadedFile(Struct, omit_defaults=True):
    file: str
    dags: list[Dag] = []  # those that Airflow would register
    failure: Failure | None = None  # why it did not load
    unknowns: list[Unknown] = []
    effects: list[Effect] = []  # work done while it was parsed
    observations: list[Observation] = []
    inputs: Inputs = field(default_factory=Inputs)


class CheckedFile(Struct, omit_defaults=True):
    loaded: LoadedFile
    findings: list[Finding] = []  # secrets are masked already
    dry_runs: list[Run] = []  # likewise
    rule_crashes: list[str] = []
