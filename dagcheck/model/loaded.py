"""What loading and checking one DAG file gave."""

from msgspec import Struct, field

from dagcheck.model.dag import Dag
from dagcheck.model.finding import Finding
from dagcheck.model.observation import Observation
from dagcheck.model.run import Effect, Failure, Run, TaskResult
from dagcheck.model.schedule import Slot
from dagcheck.model.unknown import Unknown


class Inputs(Struct, omit_defaults=True):
    """The real paths that a result depends on, whether they exist or not."""

    files: set[str] = set()
    folders: set[str] = set()  # whose listing was read
    searched: set[str] = set()  # folders that only dagcheck listed, to look for a misspelt module or template
    complete: bool = True  # false if it may depend on more, which nothing could watch

    def update(self, other: "Inputs") -> None:
        self.files |= other.files
        self.folders |= other.folders
        self.searched |= other.searched
        self.complete &= other.complete


class LoadedFile(Struct, omit_defaults=True):
    file: str
    dags: list[Dag] = []  # those that Airflow would register
    failure: Failure | None = None  # why it did not load, or why Airflow rejects one of its DAGs
    further_failures: list[Failure] = []  # of its other rejected DAGs
    unknowns: list[Unknown] = []
    effects: list[Effect] = []  # work done while it was parsed
    observations: list[Observation] = []
    inputs: Inputs = field(default_factory=Inputs)


class TaskCode(Struct, frozen=True):
    """The statements of one file that tasks can run, by their first lines."""

    file: str
    lines: list[int]
    reached: list[int]


class CheckedFile(Struct, omit_defaults=True):
    loaded: LoadedFile
    findings: list[Finding] = []  # with the secrets masked
    dry_runs: list[Run] = []  # with the secrets masked
    previews: dict[str, list[TaskResult]] = {}  # by DAG id, if the job asked for them
    task_code: list[TaskCode] = []  # none in a static check
    slots: dict[str, Slot] = {}  # by DAG id: the run that templates were rendered for
    crashes: list[str] = []  # tracebacks: of a rule, or of dagcheck itself
