"""Indexes a local folder. Scrapy has nothing to add here, so files go straight to the readers."""

import asyncio
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.errors import ScavoError
from indexer.extract.readers import Readers
from indexer.extract.source import Source
from indexer.jobs.indexing import update
from indexer.store import pages
from indexer.store.database import Store, batches
from indexer.urls.identity import typed_url
from indexer.visits import Outcome, Visit

_SUFFIXES = (".htm", ".html", ".xhtml", ".md", ".markdown", ".txt")


def index_folder(home: Home, folder: Path, url: str | None, public: bool) -> tuple[int, int]:
    """Returns the number of files read, and of searchable pages."""
    folder = folder.resolve()
    root = (typed_url(url) if url else folder.as_uri()).rstrip("/") + "/"
    files = {root + quote(os.fsencode(path.relative_to(folder))): path for path in _files(folder)}
    if not files:
        raise ScavoError(f"{folder} holds no file that Scavo reads.")
    with Store(home) as store:
        asyncio.run(_read(home, store, files, private=not (url or public)))
        with store.writing() as connection:
            gone = pages.validators_under(connection, root).keys() - files.keys()
            pages.save(connection, [Visit(address, Outcome.GONE, "the file is gone") for address in gone])
    return len(files), update(home)


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            if path.suffix.lower() in _SUFFIXES and path.is_file() and not path.is_symlink():
                yield path


async def _read(home: Home, store: Store, files: dict[str, Path], private: bool) -> None:
    settings = load_settings(home)

    async def visit(url: str) -> Visit:
        try:
            body = files[url].read_bytes()
        except OSError as error:
            return Visit(url, Outcome.FAILED, str(error.strerror))
        return await readers.read(Source(url, body, "", settings.site_of(url).text, private=private))

    async with Readers() as readers:
        for batch in batches(files, 100):
            visits = await asyncio.gather(*map(visit, batch))
            with store.writing() as connection:
                pages.save(connection, visits)
