"""Which of a node's files a cluster shares, and in what form. A name is a path within the data folder."""

from pathlib import PurePath
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from indexer.config.directory import load_directory
from indexer.config.home import Home
from indexer.config.reloading import FileSignature, signatures_under
from indexer.config.saving import replace_file
from indexer.config.settings import SERVER_VARIABLES, load_settings, read_text
from indexer.errors import ScavoError

MAX_FILE_BYTES = 20 << 20


def signatures(home: Home) -> dict[str, FileSignature]:
    found = signatures_under(*home.operators_files, home.accounts_file)
    return {path.removeprefix(f"{home.path}/"): signature for path, signature in found.items()}


def is_shared(home: Home, name: str) -> bool:
    """Whether this is one of the shared files. A name from the store must lead nowhere else on a node."""
    tops = [*home.operators_files, home.accounts_file]
    return ".." not in PurePath(name).parts and any((home.path / name).is_relative_to(top) for top in tops)


def read(home: Home, name: str) -> bytes | None:
    """The file as other nodes get it, or None if there is none. Raises if it is too large or has a mistake."""
    path = home.path / name
    if not path.is_file():
        return None
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ScavoError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB.")
    if path == home.settings_file:
        load_settings(home)
        document = tomlkit.parse(read_text(path) or "")
        _take_urls(document)
        return f"{text}\n".encode() if (text := tomlkit.dumps(document).strip()) else None
    if path == home.directory_file:
        load_directory(home)
    elif path in (home.synonyms_file, home.common_words_file):
        read_text(path)
    return path.read_bytes()


def write(home: Home, name: str, content: bytes | None) -> None:
    """Saves the file, or deletes it if given None. Call it under `locked`. The node keeps its servers' URLs."""
    path = home.path / name
    if path == home.settings_file and (urls := _own_urls(home)):
        document: Any = tomlkit.parse(content or b"")
        for table, url in urls.items():
            document.setdefault(table, {})
            document[table]["url"] = url
        content = tomlkit.dumps(document).encode()
    if content is None:
        path.unlink(missing_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content)


def _own_urls(home: Home) -> dict[str, str]:
    try:
        return _take_urls(tomlkit.parse(read_text(home.settings_file) or ""))
    except (TOMLKitError, ScavoError):
        return {}


def _take_urls(document: Any) -> dict[str, str]:
    """Removes the servers' URLs and returns them. They may hold passwords, and differ from node to node."""
    urls = {}
    for table in SERVER_VARIABLES:
        if isinstance(document.get(table), dict) and "url" in document[table]:
            urls[table] = str(document[table].pop("url"))
            if not document[table]:
                del document[table]
    return urls
