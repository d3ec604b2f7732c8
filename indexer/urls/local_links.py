"""Resolves links between local files, which `indexer.urls.identity.resolve` refuses."""

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes

from indexer.errors import InputError
from indexer.urls.identity import resolve

_FILE = "file://"
_STAND_IN = "http://local.invalid"


def resolve_link(href: str, base: str, is_local: bool) -> str | None:
    """Resolves a link. Only one in a local file (`is_local`) can lead to a local file, whatever its base."""
    if not (is_local and base.startswith(_FILE + "/")):
        return resolve(href, base)
    target = resolve(
        *(_STAND_IN + url[len(_FILE) :] if url.startswith(_FILE + "/") else url for url in (href, base))
    )
    if target is None or not target.startswith(_STAND_IN + "/"):
        return target
    return _FILE + target[len(_STAND_IN) :].partition("?")[0]


def path_of(url: str) -> str:
    """The path that a `file:` URL names, without a final slash."""
    return os.fsdecode(unquote_to_bytes(url.removeprefix(_FILE))).rstrip("/") or "/"


def parent_of(url: str) -> str:
    """The folder that a `file:` URL lies in, with a final slash. The root lies in itself."""
    return url if url == _FILE + "/" else url.removesuffix("/").rpartition("/")[0] + "/"


def real_url(typed: str) -> str:
    """A `file:` URL that the operator typed, as files are stored: escaped, and without symbolic links.

    The full path of a file or folder that exists counts as such a URL; any other URL stays as it is. This looks
    at the disk, so it is not for what visitors type.
    """
    if typed.startswith("/") and typed.strip("/") and os.path.lexists(typed):
        typed = Path(typed).as_uri() + ("/" if os.path.isdir(typed) else "")  # noqa: PTH112 (never raises)
    if not typed.startswith(_FILE + "/"):
        return typed
    if "\0" in (path := path_of(typed)):
        raise InputError(f"{typed[:200]!r} is not the address of a file.")
    url = Path(os.path.realpath(path)).as_uri().replace("%2A", "*")
    return url.removesuffix("/") + "/" if typed.endswith("/") else url
