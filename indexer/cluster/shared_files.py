"""Which of a node's files a cluster shares, and in what form. A name is a path within the data folder."""

import tomllib
from pathlib import PurePath

from indexer import operator_files
from indexer.config.home import Home
from indexer.config.inheritance import Table
from indexer.config.reloading import FileSignature, signatures_under
from indexer.config.settings import SERVER_VARIABLES, decoded, read_text
from indexer.config.toml_editing import rewritten
from indexer.errors import ScavoError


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
    operator_files.check_size(path, path.stat().st_size)
    content = path.read_bytes()
    operator_files.check(home, path, content)
    if path == home.settings_file:
        text = decoded(path, content)
        _take_urls(tables := tomllib.loads(text))
        text = rewritten(text, tables, keep_comments=False).strip()
        return f"{text}\n".encode() if text else None
    return content


def write(home: Home, name: str, content: bytes | None) -> None:
    """Saves the file, or deletes it if given None. Call it under `locked`. The node keeps its servers' URLs.

    Raises InputError, and changes nothing, if the content has a mistake.
    """
    path = home.path / name
    if path == home.settings_file and (urls := _own_urls(home)):
        operator_files.check_new(home, path, content or b"")
        text = decoded(path, content or b"")
        tables = tomllib.loads(text)
        for table, url in urls.items():
            tables.setdefault(table, {})["url"] = url
        content = rewritten(text, tables).encode()
    elif path == home.settings_file and home.has_rules_file.exists():
        content = content or b""  # a missing file would count as lost
    operator_files.save(home, path, content)


def _own_urls(home: Home) -> dict[str, str]:
    try:
        return _take_urls(tomllib.loads(read_text(home.settings_file) or ""))
    except (tomllib.TOMLDecodeError, ScavoError):
        return {}


def _take_urls(tables: Table) -> dict[str, str]:
    """Removes the servers' URLs and returns them. They may hold passwords, and differ from node to node."""
    return {
        name: str(tables[name].pop("url"))
        for name in SERVER_VARIABLES
        if isinstance(tables.get(name), dict) and "url" in tables[name]
    }
