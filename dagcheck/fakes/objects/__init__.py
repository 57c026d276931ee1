"""Object stores, and the client libraries that reach them."""

from dagcheck.fakes.imports import deferred, supply, when_imported
from dagcheck.fakes.objects.store import ObjectStore, StoredObject, store

__all__ = ["ObjectStore", "StoredObject", "install", "store"]

PATCHES = {
    "boto3.session": "boto:patch_boto3",
    "botocore.session": "boto:patch_botocore",
    "pandas.io.common": "frames:patch_handles",
    "pandas.io.parquet": "frames:patch_parquet",
}
WHEN_MISSING = {
    "boto3": "boto:fill_boto3",
    "boto3.session": "boto:fill_boto3",
    "botocore": "boto:fill_botocore",
    "botocore.exceptions": "boto:fill_exceptions",
}


def install() -> None:
    for library, patch in PATCHES.items():
        when_imported(library, deferred(f"{__name__}.{patch}"))
    for library, fill in WHEN_MISSING.items():
        supply(library, deferred(f"{__name__}.{fill}"))
