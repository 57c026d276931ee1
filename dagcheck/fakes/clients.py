"""Installed clients that would look for credentials, or connect from C, give unknowns instead."""

from functools import partial, wraps
from importlib import import_module
from types import ModuleType
from typing import Any

from dagcheck.fakes.imports import when_imported
from dagcheck.fakes.partial import unmodelled

# By module: the functions and classes that give a placeholder when called.
ENTRY_POINTS = {
    "cx_Oracle": ("connect", "SessionPool"),
    "confluent_kafka": ("Consumer", "Producer"),
    "docker.client": ("DockerClient",),
    "gcsfs.core": ("GCSFileSystem",),
    "google.cloud.client": ("Client",),
    "grpc": ("insecure_channel", "secure_channel"),
    "grpc.aio": ("insecure_channel", "secure_channel"),
    "kubernetes.client.api_client": ("ApiClient",),
    "kubernetes.config": ("load_config", "load_incluster_config", "load_kube_config"),
    "oracledb": ("connect", "create_pool"),
    "pyarrow.fs": ("AzureFileSystem", "GcsFileSystem", "HadoopFileSystem", "S3FileSystem"),
    "pycurl": ("Curl",),
    "pyodbc": ("connect",),
    "s3fs.core": ("S3FileSystem",),
}
NO_REPOSITORY = "/no-extensions-in-a-dry-run"
HEAP_TYPE, IMMUTABLE_TYPE = 1 << 9, 1 << 8


def install() -> None:
    for library, names in ENTRY_POINTS.items():
        when_imported(library, partial(_replace_entry_points, names))
    when_imported("google.auth", _hide_google_credentials)
    when_imported("duckdb", _keep_duckdb_offline)


def _replace_entry_points(names: tuple[str, ...], module: ModuleType) -> None:
    for name in filter(vars(module).__contains__, names):
        entry_point, label = getattr(module, name), f"{module.__name__}.{name}"
        if not isinstance(entry_point, type):
            setattr(module, name, partial(_unknown, label))
        elif entry_point.__flags__ & (HEAP_TYPE | IMMUTABLE_TYPE) == HEAP_TYPE:
            entry_point.__new__ = _unknown_instance  # type: ignore[method-assign]
        else:  # written in C; other modules may still want to subclass it
            setattr(
                module, name, type(name, (), {"__new__": _unknown_instance, "__module__": module.__name__})
            )


def _unknown(label: str, /, *_: object, **__: object) -> Any:
    return unmodelled(label)


def _unknown_instance(cls: type, /, *_: object, **__: object) -> Any:
    return unmodelled(f"{cls.__module__}.{cls.__name__}")


def _keep_duckdb_offline(duckdb: ModuleType) -> None:
    """Stop DuckDB from downloading the extensions that a query needs, which it would retry for seconds."""
    real = duckdb.connect

    @wraps(real)
    def connect(database: object = ":memory:", read_only: bool = False, config: Any = None) -> Any:
        return real(database, read_only, {**(config or {}), "custom_extension_repository": NO_REPOSITORY})

    vars(duckdb)["connect"] = connect
    duckdb.execute(f"SET custom_extension_repository = '{NO_REPOSITORY}'")  # for `duckdb.sql(...)`


def _hide_google_credentials(auth: ModuleType) -> None:
    def default(*_: object, **__: object) -> tuple[Any, str]:
        project = str(unmodelled("Google Cloud credentials"))
        return import_module("google.auth.credentials").AnonymousCredentials(), project

    vars(auth)["default"] = default
