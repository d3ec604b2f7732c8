"""Compares a folder with what the store knows of it, and opens no file."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from msgspec import msgpack

from indexer.config.settings import Settings, Site
from indexer.errors import InputError
from indexer.extract import file_types
from indexer.extract.file_types import Handling
from indexer.extract.local_files import LocalFile, entries
from indexer.extract.source import Source
from indexer.extract.version import extractor_version
from indexer.model.visit import Outcome, Visit
from indexer.urls.identity import fingerprint, typed_url
from indexer.urls.scope import matches_any
from indexer.urls.subtrees import subtrees_of

if TYPE_CHECKING:
    from indexer.store.folder_files import StoredFile

_INDEX_FILES = ("/index.html", "/index.htm")


class FolderScan:
    """A file's ETag holds all that decides how it is read: if that is as it was, so is the page."""

    def __init__(self, folder: Path, url: str | None, public: bool, settings: Settings) -> None:
        self.folder, self._settings, self.private = folder, settings, not (url or public)
        self.root = (typed_url(url) if url else folder.as_uri()).removesuffix("/") + "/"
        if "?" in self.root:
            raise InputError(f"A folder cannot be published at {url}, which has a query.")
        # A published folder may share its addresses with crawled pages, and with other folders inside it.
        self._mark = f"file {fingerprint(self.root.encode()):x} " if url else "file "
        self._max_size = settings.crawl.max_size_mb * (1 << 20)
        self._settings_hashes: dict[str, int] = {}
        self.changed: list[LocalFile] = []
        self.unchanged: list[str] = []
        self.forwards: list[Visit] = []
        """New redirects from folders to their index pages, by which link text reaches those."""
        self.missing: dict[str, bool] = {}
        """With whether the store has a copy."""
        self.spared: list[str] = []
        """Known and not met, but not missing: another folder's, or in a part that could not be listed."""
        self.closed: dict[str, str] = {}
        """Why each such part could not be."""
        self.left_out: Counter[str] = Counter()
        """By extension."""

    def walk(self, known: dict[str, "StoredFile"], excluded: Collection[str], home: Path) -> None:
        start, met = len(str(self.folder).rstrip("/")) + 1, set()
        for path, status in entries(str(self.folder), str(home)):
            url = self.root + quote(os.fsencode(path[start:]))
            if isinstance(status, OSError):
                self.closed[url.removesuffix("/") + "/"] = str(status.strerror)
                continue
            site = self._settings.site_of(url)
            if site.crawl.exclude and matches_any(url, site.crawl.exclude):
                continue
            if excluded and any(place in excluded for place in subtrees_of(url)):
                continue
            if self._meet(path, url, status, site, known.get(url)):
                met.add(url)
                if url.endswith(_INDEX_FILES):
                    met.add(parent := url.rpartition("/")[0] + "/")
                    if parent not in known:
                        self.forwards.append(self._forward(parent, url))
        closed = tuple(self.closed)
        for url in known.keys() - met:
            if known[url].etag.startswith(self._mark) and not (url + "/").startswith(closed):
                self.missing[url] = known[url].has_copy
            elif known[url].etag.startswith("file ") and known[url].has_copy:
                self.spared.append(url)

    def unread(self) -> Iterator[Visit]:
        """What is to be saved of the files that need no reading."""
        # Settling finds the missing files that have a copy by itself.
        gone = (url for url, has_copy in self.missing.items() if not has_copy)
        yield from (Visit(url, Outcome.GONE, "the file is gone") for url in gone)
        yield from (Visit(url, Outcome.UNCHANGED) for url in self.unchanged + self.spared)
        yield from self.forwards

    def _meet(
        self, path: str, url: str, status: os.stat_result, site: Site, before: "StoredFile | None"
    ) -> bool:
        """Whether the file is one to index."""
        # The change time gives away a file that was replaced by one of the same size and date.
        etag = f"{self._mark}{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {self._settings_hash(site):x}"
        if before and before.etag == etag:
            self.unchanged.append(url)
            return True
        handling = file_types.handling_on_disk(url, site.text, self._settings.reading)
        if handling is Handling.SKIP:
            self.left_out[file_types.extension(url)] += 1
            return False
        source = Source(url, b"", "", site.text, etag=etag, private=self.private, size=status.st_size)
        needs_body = handling is Handling.READ and status.st_size <= self._max_size
        self.changed.append(LocalFile(path, source, status.st_mtime, needs_body))
        return True

    def _settings_hash(self, site: Site) -> int:
        if site.url not in self._settings_hashes:
            reading = self._settings.reading
            given = (
                extractor_version(site.text, reading),
                self.private,
                self._max_size,
                reading.seconds,
                reading.memory_mb,
            )
            self._settings_hashes[site.url] = fingerprint(msgpack.encode(given))
        return self._settings_hashes[site.url]

    def _forward(self, parent: str, url: str) -> Visit:
        reason = "the folder has an index page"
        return Visit(parent, Outcome.REDIRECT, reason, etag=self._mark, redirect=url, private=self.private)
