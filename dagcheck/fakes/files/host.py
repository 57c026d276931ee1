"""Which of the host's real files a dry run may see."""

from __future__ import annotations

import os
import sys
from enum import Enum, auto
from functools import lru_cache

from dagcheck.model.setup import Setup
from dagcheck.sandbox.user_code import DAGCHECK


class Zone(Enum):
    SCRATCH = auto()  # really read and written
    DEVICE = auto()  # really opened, but never removed or otherwise changed
    PROJECT = auto()  # read, and noted for the cache
    LIBRARY = auto()  # read
    HIDDEN = auto()  # as if it did not exist


TEMPORARY = os.path.abspath("/tmp")
DEVICES = tuple(f"/dev/{name}" for name in ("null", "zero", "random", "urandom", "stdout", "stderr"))
PREFIXES = ("/", "/usr", "/usr/local", sys.prefix, sys.base_prefix)
UNDER_PREFIXES = ("lib", "lib64", "share", "ssl", "pyvenv.cfg")
SYSTEM = (
    *("/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf"),
    *("/etc/pki/ca-trust", "/etc/pki/tls/certs"),
    *("/etc/localtime", "/etc/timezone", "/etc/mime.types", "/etc/os-release", "/etc/fonts"),
    *("/etc/ld.so.cache", "/etc/nsswitch.conf", "/etc/passwd", "/etc/group"),
    *("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys"),
    *("/nix/store", "/opt/homebrew", "/System"),
)
CREDENTIALS = (
    *(".aws", ".azure", ".config/gcloud", ".docker/config.json", ".gnupg", ".kube", ".ssh"),
    *(".git-credentials", ".netrc", ".pgpass"),
)


@lru_cache(maxsize=8192)
def lineage(path: str) -> tuple[str, ...]:
    """Give the path, then each folder above it. It is cached, because every file operation needs it."""
    paths = [path]
    while (parent := os.path.dirname(paths[-1])) != paths[-1]:
        paths.append(parent)
    return tuple(paths)


class Host:
    """The nearest listed path at or above a file decides its zone."""

    def __init__(self, setup: Setup, scratch: str) -> None:
        self.scratch = scratch
        self.home = os.path.expanduser("~")
        self.own_folders = (self.home, os.environ.get("TMPDIR", TEMPORARY), TEMPORARY)
        self.zones = {
            spelling: zone
            for zone, paths in (
                (Zone.LIBRARY, _libraries()),
                (Zone.PROJECT, _project(setup)),
                (Zone.SCRATCH, [scratch]),
                (Zone.HIDDEN, _credentials(setup)),
            )
            for path in paths
            for spelling in (os.path.abspath(path), os.path.realpath(path))
        }
        self.zones.update(dict.fromkeys((*DEVICES, os.path.abspath(os.devnull)), Zone.DEVICE))
        self.zones["/proc/self/environ"] = self.zones[f"/proc/{os.getpid()}/environ"] = Zone.HIDDEN
        for folder in self.own_folders:
            if self.zone(folder) is Zone.SCRATCH:  # else one run would find what another left there
                self.zones[folder] = Zone.HIDDEN

    def zone(self, path: str) -> Zone:
        return next(filter(None, map(self.zones.get, lineage(path))), Zone.HIDDEN)

    def paths(self, *zones: Zone) -> list[str]:
        return [path for path, zone in self.zones.items() if zone in zones]


def _libraries() -> list[str]:
    installed = [os.path.join(prefix, name) for prefix in PREFIXES for name in UNDER_PREFIXES]
    editable = [
        path
        for name, module in sys.modules.items()
        if name.startswith("__editable__")  # setuptools keeps these off `sys.path`
        for path in getattr(module, "MAPPING", {}).values()
    ]
    return [
        *SYSTEM,
        *installed,
        *editable,
        *filter(None, (*sys.path, sys.pycache_prefix, sys.executable)),
        DAGCHECK,
    ]


def _project(setup: Setup) -> list[str]:
    folders = {setup.root, setup.dag_folder, setup.plugins_folder or setup.root, *setup.pythonpath}
    linked = [
        entry.path
        for folder in filter(os.path.isdir, folders)
        for entry in os.scandir(folder)
        if entry.is_symlink() and not entry.name.startswith(".")
    ]
    return [*folders, *linked, *setup.fakes, *setup.rules.custom]


def _credentials(setup: Setup) -> list[str]:
    """List the usual files of credentials. A project may be the user's home, or hold copies of them."""
    return [os.path.join(folder, name) for folder in {setup.root, *setup.pythonpath} for name in CREDENTIALS]
