"""Names the crawler processes that hold leases and seats, and tells which of them are dead."""

import os
import socket
from contextlib import suppress
from functools import cache
from pathlib import Path

from indexer.urls.identity import fingerprint

LEASE_SECONDS = 60
"""How long what a silent crawler holds stays its own."""


@cache
def _machine() -> str:
    """Cloned machines and containers can share a name. Linux tells whether they share process ids too."""
    with suppress(OSError):
        boot, processes = Path("/proc/sys/kernel/random/boot_id"), Path("/proc/self/ns/pid")
        return (
            f"{socket.gethostname()}/{fingerprint(boot.read_bytes() + bytes(processes.readlink())) % 2**32:x}"
        )
    return socket.gethostname()


def this_process() -> str:
    return f"{os.getpid()}@{_machine()}"


def is_dead(owner: str) -> bool:
    """Known for sure only of a process on this machine."""
    pid, _, machine = owner.partition("@")
    if machine == _machine():
        with suppress(PermissionError):
            try:
                os.kill(int(pid), 0)
            except ProcessLookupError:
                return True
    return False
