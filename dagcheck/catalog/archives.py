"""The catalog's files: one for Airflow, and one for each provider."""

from __future__ import annotations

import os
import zlib
from functools import cache

from msgspec import msgpack

from dagcheck.catalog.records import Archive, ModuleHistory

CORE = "apache-airflow"
PROVIDER_PREFIX = "apache-airflow-providers-"
FOLDER = os.path.join(os.path.dirname(__file__), "data")
SUFFIX = ".msgpack"


@cache
def distributions() -> frozenset[str]:
    return frozenset(name.removesuffix(SUFFIX) for name in os.listdir(FOLDER))


@cache
def read_archive(distribution: str) -> Archive:
    with open(os.path.join(FOLDER, distribution + SUFFIX), "rb") as file:
        return msgpack.decode(file.read(), type=Archive)


def write_archive(distribution: str, archive: Archive) -> None:
    with open(os.path.join(FOLDER, distribution + SUFFIX), "wb") as file:
        file.write(msgpack.encode(archive))


@cache
def read_module(distribution: str, module: str) -> ModuleHistory | None:
    packed = read_archive(distribution).modules.get(module)
    return msgpack.decode(zlib.decompress(packed), type=ModuleHistory) if packed else None


def pack_module(history: ModuleHistory) -> bytes:
    return zlib.compress(msgpack.encode(history), 9)


def owners(module: str) -> list[str]:
    """The distributions that may hold a module. Several share `airflow.providers.apache`."""
    parts = module.split(".")
    if parts[1:2] != ["providers"] or len(parts) == 2:
        return [CORE]
    names = [PROVIDER_PREFIX + "-".join(parts[2:end]).replace("_", "-") for end in (4, 3)]
    exact = [name for name in dict.fromkeys(names) if name in distributions()]
    return exact or sorted(name for name in distributions() if name.startswith(f"{names[0]}-"))
