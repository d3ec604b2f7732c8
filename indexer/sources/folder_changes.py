"""Compares a folder with what the store knows of it, and opens no file."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from msgspec import msgpack

from indexer.config.settings import Settings, Site
from indexer.extract import file_types
from indexer.extract.file_types import Handling
from indexer.extract.local_files import LocalFile
from indexer.extract.source import Source
from indexer.extract.version import extractor_version
from indexer.lifecycle.visibility import Rules
from indexer.model.rules import FolderRule
from indexer.model.visit import Outcome, Visit
from indexer.sources.folder_listing import entries
from indexer.store.folder_files import StoredFile
from indexer.urls.identity import fingerprint
from indexer.urls.local_links import parent_of, path_of

_INDEX_FILES = ("/index.html", "/index.htm")


class FolderScan:
    """A file's ETag holds all that decides how it is read: if that is as it was, so is the page.

    A folder inside this one that has a rule of its own is left out, and is indexed by its own run.
    """

    def __init__(self, folder: FolderRule, settings: Settings, rules: Rules) -> None:
        self.folder, self._settings, self._rules = folder, settings, rules
        self._max_size = settings.crawl.max_size_mb * (1 << 20)
        self._settings_hashes: dict[int, tuple[Site, int]] = {}
        self.changed: list[LocalFile] = []
        self.unchanged: list[str] = []
        self.forwards: list[Visit] = []
        """New redirects from folders to their index pages, by which link text reaches those."""
        self.missing: list[str] = []
        self.unlisted: dict[str, OSError] = {}
        """The parts that could not be listed, by URL with a final slash."""
        self.out_of_sight: list[tuple[StoredFile, OSError]] = []
        """The known files in those parts."""
        self.left_out: Counter[str] = Counter()
        """By extension."""
        self.excluded = 0
        self._with_files: set[str] = set()

    def walk(self, stored: Iterable[StoredFile], home: Path) -> None:
        folder, rules = self.folder, self._rules
        inner = tuple(path for path in rules.folders if path != folder.path and path.startswith(folder.path))
        known = {file.url: file for file in stored if not file.file.startswith(inner)}
        top = path_of(folder.path)
        start = len(top.rstrip("/")) + 1
        met = set()
        for path, status in entries(top, leave_out={str(home), *map(path_of, inner)}):
            relative = quote(os.fsencode(path[start:]))
            url, file = folder.root + relative, folder.path + relative
            self._with_files.add(parent_of(file))
            if isinstance(status, OSError):
                self.unlisted[url.removesuffix("/") + "/"] = status
            elif rules.exclusion(url, file):
                self.excluded += 1
            elif self._meet(path, url, file, status, known.get(url)):
                met.add(url)
                if url.endswith(_INDEX_FILES):
                    parent = url.rpartition("/")[0] + "/"
                    met.add(parent)
                    if parent not in known or known[parent].file != file.rpartition("/")[0] + "/":
                        self.forwards.append(self._forward(parent, url, file))
        for url in known.keys() - met:
            error = next(
                (error for part, error in self.unlisted.items() if (url + "/").startswith(part)), None
            )
            if error:
                self.out_of_sight.append((known[url], error))
            elif known[url].etag or known[url].has_text:
                self.missing.append(url)

    def subfolders(self) -> set[str]:
        """The `file:` URLs of those that hold a file or have a rule, and of those above them."""
        return self._with_parents([*self._with_files, *self._rules.folders])

    def new_subfolders(self) -> list[str]:
        """Those in which no file is as it was."""
        files = (self.folder.path + url.removeprefix(self.folder.root) for url in self.unchanged)
        return sorted(self._with_parents(self._with_files) - self._with_parents(map(parent_of, files)))

    def _with_parents(self, paths: Iterable[str]) -> set[str]:
        found = {self.folder.path}
        for path in paths:
            while path.startswith(self.folder.path) and path not in found:
                found.add(path)
                path = parent_of(path)
        return found

    def closures(self) -> list[Visit]:
        """The visits that hide files in folders which may no longer be entered. Other errors prove nothing."""
        return [
            Visit(stored.url, Outcome.CLOSED, str(error.strerror), file=stored.file)
            for stored, error in self.out_of_sight
            if isinstance(error, PermissionError) and stored.has_text and not stored.is_closed
        ]

    def unread(self) -> Iterator[Visit]:
        """What is to be saved of the files that need no reading, once the others are saved."""
        yield from (Visit(url, Outcome.UNCHANGED) for url in self.unchanged)
        yield from self.forwards
        yield from (Visit(url, Outcome.UNREACHED, "the file is gone") for url in self.missing)

    def _meet(
        self, path: str, url: str, file: str, status: os.stat_result, before: StoredFile | None
    ) -> bool:
        """Sorts a file among the changed, the unchanged or those left out. Returns whether it is one to index."""
        site = self._settings.site_of(url, file)
        # The change time gives away a file that was replaced by one of the same size and date.
        etag = (
            f"file {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {self._settings_hash(site):x}"
        )
        if before and (before.etag, before.file) == (etag, file) and not before.is_closed:
            self.unchanged.append(url)
            return True
        handling = file_types.handling_on_disk(url, site.text, self._settings.reading)
        if handling is Handling.SKIP:
            self.left_out[file_types.extension(url)] += 1
            return False
        private = not self.folder.public
        source = Source(url, b"", "", site.text, etag=etag, private=private, file=file, size=status.st_size)
        needs_body = handling is Handling.READ and status.st_size <= self._max_size
        self.changed.append(LocalFile(path, source, status.st_mtime, needs_body))
        return True

    def _settings_hash(self, site: Site) -> int:
        if id(site) not in self._settings_hashes:
            reading = self._settings.reading
            limits = self._max_size, reading.seconds, reading.memory_mb
            given = extractor_version(site.text, reading), not self.folder.public, *limits
            self._settings_hashes[id(site)] = site, fingerprint(msgpack.encode(given))
        return self._settings_hashes[id(site)][1]

    def _forward(self, parent: str, url: str, file: str) -> Visit:
        reason, folder = "the folder has an index page", file.rpartition("/")[0] + "/"
        private = not self.folder.public
        return Visit(
            parent, Outcome.REDIRECT, reason, etag="file ", redirect=url, private=private, file=folder
        )
