"""Lists the files of a folder, without hidden ones and symbolic links."""

import os
import stat
from collections.abc import Collection, Iterator
from typing import NamedTuple

from indexer.extract.source import HIDDEN_NAMES


class FolderEntry(NamedTuple):
    path: str
    status: os.stat_result | OSError
    """An error stands for a file, or a folder and all that is in it."""


def entries(folder: str, leave_out: Collection[str]) -> Iterator[FolderEntry]:
    """Lists the regular files of a tree. A symbolic link's target is either listed anyway, or outside it."""
    folders = [folder]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(folder) as listing:
                found = [entry for entry in listing if not entry.name.startswith(HIDDEN_NAMES)]
        except FileNotFoundError:
            continue
        except OSError as error:
            yield FolderEntry(folder, error)
            continue
        for entry in found:
            try:
                status = entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
            except OSError as error:
                yield FolderEntry(entry.path, error)
                continue
            if stat.S_ISREG(status.st_mode):
                yield FolderEntry(entry.path, status)
            elif stat.S_ISDIR(status.st_mode) and entry.path not in leave_out:
                folders.append(entry.path)
