"""Lets Python cache the bytecode of libraries, which it would otherwise compile anew in every worker."""

from importlib.machinery import SourceFileLoader
from typing import Any

from dagcheck.fakes import outside
from dagcheck.fakes.files import Host, Zone


def install(host: Host) -> None:
    set_data = SourceFileLoader.set_data

    def set_library_data(loader: SourceFileLoader, path: str, data: bytes, **options: Any) -> None:
        if host.zone(path) in (Zone.LIBRARY, Zone.SCRATCH):
            outside.call(set_data, loader, path, data, **options)

    SourceFileLoader.set_data = set_library_data  # type: ignore[assignment,method-assign]
