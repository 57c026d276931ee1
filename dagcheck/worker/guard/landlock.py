"""Landlock decides which files can be read and changed. See landlock(7)."""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress

from dagcheck.fakes.files import Host, Zone
from dagcheck.worker.guard.libc import syscall

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # the same on every architecture
ASK_VERSION = RULE_PATH_BENEATH = 1

EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, TRUNCATE = 1 << 0, 1 << 1, 1 << 2, 1 << 3, 1 << 14
OF_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE  # the others apply to folders alone
RIGHTS_BY_VERSION = {1: (1 << 13) - 1, 2: (1 << 14) - 1, 3: (1 << 15) - 1}

SEMAPHORES = "/dev/shm"  # where the locks of `multiprocessing` live, which its thread pool uses too


def confine(host: Host) -> None:
    version = syscall(CREATE_RULESET, None, 0, ASK_VERSION)
    handled = RIGHTS_BY_VERSION[min(version, max(RIGHTS_BY_VERSION))]
    ruleset = syscall(CREATE_RULESET, struct.pack("Q", handled), 8, 0)
    try:
        for path, rights in _grants(host):
            with suppress(OSError):  # it does not exist here, or is a pipe
                _allow(ruleset, path, rights & handled)
        syscall(RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _grants(host: Host) -> Iterator[tuple[str, int]]:
    hidden = [
        path for path in host.paths(Zone.HIDDEN) if os.path.exists(path) and not path.startswith("/proc")
    ]
    for path in host.paths(Zone.PROJECT, Zone.LIBRARY):
        yield from _readable(path, hidden)
    for path in (*host.paths(Zone.SCRATCH, Zone.DEVICE), SEMAPHORES):
        if not os.path.islink(path):  # /dev/stdout may lead to any file
            yield path, ~EXECUTE


def _readable(path: str, hidden: list[str]) -> Iterator[tuple[str, int]]:
    """A right holds for everything below its folder, so one that holds credentials is granted piecemeal."""
    if any(secret.startswith(os.path.join(path, "")) for secret in hidden):
        yield path, READ_DIR
        for entry in os.scandir(path):
            if not entry.is_symlink():
                yield from _readable(entry.path, hidden)
    elif path not in hidden:
        yield path, READ_FILE | READ_DIR


def _allow(ruleset: int, path: str, rights: int) -> None:
    descriptor = os.open(path, os.O_PATH)
    try:
        rule = struct.pack("=Qi", rights if os.path.isdir(path) else rights & OF_FILES, descriptor)
        syscall(ADD_RULE, ruleset, RULE_PATH_BENEATH, rule, 0)
    finally:
        os.close(descriptor)
