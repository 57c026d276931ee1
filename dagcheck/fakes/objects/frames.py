"""pandas reads and writes `s3://` and `gs://` paths in the store, with no need for s3fs or gcsfs."""

from types import ModuleType
from typing import Any

from dagcheck.fakes.files import overlay
from dagcheck.fakes.objects.store import store
from dagcheck.fakes.objects.streams import open_object
from dagcheck.fakes.refusal import refuse
from dagcheck.model.regex import regex

STORE_URL = regex(r"(?!(?:https?|ftp|file)://)[a-z][a-z0-9]*://")


def _is_in_store(path: object) -> bool:
    return isinstance(path, str) and STORE_URL.match(path) is not None


def _is_one_file(path: object) -> bool:
    return isinstance(path, str) and not overlay().is_folder(path)


def patch_handles(common: ModuleType) -> None:
    resolve = common._get_filepath_or_buffer

    def resolve_in_store(
        path: Any,
        encoding: str = "utf-8",
        compression: Any = None,
        mode: str = "r",
        storage_options: Any = None,
    ) -> Any:
        url = common.stringify_path(path)
        if not _is_in_store(url):
            return resolve(path, encoding, compression, mode, storage_options)
        method, options = common.get_compression_method(compression)
        options = {**options, "method": common.infer_compression(url, method)}
        binary = f"{mode[0]}b"
        return common.IOArgs(open_object(url, binary), encoding, binary, options, should_close=True)

    vars(common)["_get_filepath_or_buffer"] = resolve_in_store


def patch_parquet(parquet: ModuleType) -> None:
    """Left to itself, it would hand the path to pyarrow's native code."""
    resolve = parquet._get_path_or_handle

    def resolve_in_store(
        path: Any, fs: Any, storage_options: Any = None, mode: str = "rb", **rest: Any
    ) -> Any:
        url = parquet.stringify_path(path)
        if _is_in_store(url) and (rest.get("is_dir") or store().is_folder(url)):
            refuse(f"use the folder {url} as one Parquet table")
        if not _is_in_store(url) and (fs or rest.get("is_dir") or not _is_one_file(url)):
            return resolve(path, fs, storage_options, mode, **rest)
        handles = parquet.get_handle(url, mode, is_text=False)
        return handles.handle, handles, None

    vars(parquet)["_get_path_or_handle"] = resolve_in_store
