"""What a store in SQLite needs of the machine. It is checked before anything is written."""

import re
import sqlite3
from pathlib import Path

from indexer.errors import ScavoError

OLDEST_SQLITE = (3, 34)
"""That of RHEL 9 and Debian 11. So the store uses neither RETURNING nor DROP COLUMN, which came with 3.35."""

_MOUNTS = Path("/proc/self/mounts")
_NETWORK_FILE_SYSTEMS = (
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afs", "ceph", "lustre"),
    *("fuse.ceph-fuse", "fuse.glusterfs", "fuse.sshfs", "fuse.rclone", "fuse.s3fs", "fuse.gcsfuse"),
)


def check_version() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise ScavoError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Scavo needs "
            f"{'.'.join(map(str, OLDEST_SQLITE))} or later. Use a Python that brings its own SQLite, such as "
            "conda's or uv's, or keep the store in PostgreSQL (SCAVO_STORE_URL)."
        )


def check_disk(store_file: Path) -> None:
    """Refuses a network share. SQLite's write-ahead log relies on shared memory, which no share provides."""
    if (kind := _file_system_of(store_file.resolve())) in _NETWORK_FILE_SYSTEMS:
        raise ScavoError(
            f"{store_file} lies on a network share ({kind}), where SQLite can lose or damage data. Move the "
            "data folder to a local disk and name it with --home or SCAVO_HOME, or keep the store in "
            "PostgreSQL. The folders that you index may stay on the share."
        )


def _file_system_of(path: Path) -> str:
    """The type of the closest mount above a path. Only Linux lists them, so elsewhere it is empty."""
    if not _MOUNTS.exists():
        return ""
    kinds = {}
    for line in _MOUNTS.read_text(errors="surrogateescape").rstrip("\n").split("\n"):
        _, escaped, kind, *_ = line.split(" ")
        # A later mount covers an earlier one at the same place.
        kinds[re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), escaped)] = kind
    return next((kinds[str(place)] for place in (path, *path.parents) if str(place) in kinds), "")
