"""Names the crawler processes that hold leases and slots, and tells which of them are dead."""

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
    """Names this machine. Clones and containers can share a host name; Linux tells if they share process ids too."""
    with suppress(OSError):
        boot, processes = Path("/proc/sys/kernel/random/boot_id"), Path("/proc/self/ns/pid")
        return (
            f"{socket.gethostname()}/{fingerprint(boot.read_bytes() + bytes(processes.readlink())) % 2**32:x}"
        )
    return socket.gethostname()


def this_process() -> str:
    return f"{os.getpid()}@{_machine()}"


def is_on_this_machine(owner: str) -> bool:
    return owner.partition("@")[2] == _machine()


def is_dead(owner: str) -> bool:
    """Whether the owner is known to have ended, which it can be only if it ran on this machine."""
    if is_on_this_machine(owner):
        with suppress(PermissionError):
            try:
                os.kill(int(owner.partition("@")[0]), 0)
            except ProcessLookupError:
                return True
    return False
