"""What the stand-in saw while code ran, for a rule to judge: a lookup, a deprecated name."""

from enum import StrEnum

from msgspec import Struct

from dagcheck.model.location import Location


class Observed(StrEnum):
    VARIABLE = "variable"
    CONNECTION = "connection"
    FILE_READ = "file-read"
    ASSET_UPDATE = "asset-update"
    DEPRECATED = "deprecated"
    REFUSED_BY_NEWER_RELEASE = "refused-by-newer-release"
    UNLISTED_OPERATION = "unlisted-operation"  # of a boto3 client; it may be newer than the catalog
    MISSING_PACKAGE = "missing-package"
    FAKED_PACKAGE = "faked-package"  # It is missing too, and only the team's own fakes stand for it.
    SHADOWED_MODULE = "shadowed-module"
    BROKEN_PLUGIN = "broken-plugin"
    IGNORED_ARGUMENT = "ignored-argument"
    DUPLICATE_TASK_ID = "duplicate-task-id"
    DUPLICATE_DAG_ID = "duplicate-dag-id"
    TASK_WITHOUT_DAG = "task-without-dag"
    UNREGISTERED_DAG = "unregistered-dag"
    UNCALLED_DAG_FUNCTION = "uncalled-dag-function"
    XCOM_PULL = "xcom-pull"
    FOREIGN_XCOM_PULL = "foreign-xcom-pull"
    XCOM_ARGUMENT = "xcom-argument"
    SHAPED_BY_UNKNOWN = "shaped-by-unknown"
    SPREAD_UNKNOWN = "spread-unknown"
    GUESSED_RESULT = "guessed-result"
    UNFINISHED_CALLBACK = "unfinished-callback"


class Observation(Struct, frozen=True, omit_defaults=True):
    kind: Observed
    subject: str
    location: Location | None = None
    detail: str | None = None
