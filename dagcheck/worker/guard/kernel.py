"""The layer that confines native code too, where the kernel supports that."""

import sys
from contextlib import suppress
from functools import partial

from dagcheck.fakes.files import Host

PR_SET_NO_NEW_PRIVS = 38


def confine(host: Host) -> list[str]:
    """Confine this thread and those it starts, and name the mechanisms that took effect."""
    if sys.platform != "linux":
        return []
    from dagcheck.worker.guard import landlock, libc, seccomp

    try:
        libc.prctl(PR_SET_NO_NEW_PRIVS, 1)  # lets a process without privileges use both
    except OSError:
        return []
    layers = []
    for name, apply in (("Landlock", partial(landlock.confine, host)), ("seccomp", seccomp.confine)):
        with suppress(OSError):
            apply()
            layers.append(name)
    return layers
