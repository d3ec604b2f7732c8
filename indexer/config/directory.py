"""The web directory: a tree of categories with sites in them, kept in the data folder's directory.json."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from indexer.analysis.variants import unaccented
from indexer.analysis.words import clean, terms
from indexer.config.home import Home
from indexer.config.settings import read_text
from indexer.errors import InputError, ScavoError
from indexer.urls.identity import folder_of, origin_of, typed_url
from indexer.urls.subtrees import typed_subtree

SEPARATOR = " > "
"""Stands between the names of a category's path."""
TEXTS = ("title", "description", "keywords")
_FILE = re.compile(r"\.[a-z][a-z0-9]{1,4}$", re.IGNORECASE)
"""A file's extension. `3.12` and `2.x` are the names of folders."""


class DirectoryEntry(Struct, omit_defaults=True):
    url: str
    title: str = ""
    description: str = ""
    keywords: str = ""
    scheme_guessed: bool = False
    found_at: str = ""
    """Where the crawler found the page, after redirects. Empty until it has described the site."""
    written: list[str] = []
    """The names of the texts that the admin wrote. The others were taken from the page."""

    def __post_init__(self) -> None:
        try:  # the file may have been edited by hand
            self.url, self.found_at = typed_url(self.url), self.found_at and typed_url(self.found_at)
        except InputError as error:
            raise ValueError(error) from None

    def without_page_text(self) -> "DirectoryEntry":
        return replace(self, **{name: "" for name in TEXTS if name not in self.written})

    def places(self) -> set[str]:
        """The subtrees that hold the site's pages.

        A site whose address redirects to a page inside it, as `/` to `/en/home`, is still the whole site.
        """
        listed, found = _site_path(self.url), _site_path(self.found_at or self.url)
        if found.startswith(listed) and (found == listed or not _FILE.search(_path(self.url))):
            return {typed_subtree(origin_of(url) + listed) for url in (self.url, self.found_at) if url}
        return {typed_subtree(origin_of(self.found_at) + found)}

    def matches(self, query: str) -> bool:
        own = _words(f"{self.title} {self.description} {self.keywords}")
        return bool(asked := _words(query)) and asked <= own


def _path(url: str) -> str:
    return url.removeprefix(origin_of(url)).partition("?")[0]


def _site_path(url: str) -> str:
    """The folder that an address stands for: itself, unless it names a file."""
    path = _path(url)
    return folder_of(path) if _FILE.search(path) else path.removesuffix("/") + "/"


def _words(text: str) -> set[str]:
    return set(map(unaccented, terms(clean(text))))


class Category(Struct, omit_defaults=True):
    id: int
    name: str
    categories: list["Category"] = []
    sites: list[DirectoryEntry] = []

    def branch(self) -> Iterator["Category"]:
        yield self
        for category in self.categories:
            yield from category.branch()

    def entries(self) -> list[DirectoryEntry]:
        """The entries of the whole branch, each site once."""
        return list({entry.url: entry for category in self.branch() for entry in category.sites}.values())


class Directory(Struct):
    root: Category
    last_id: int = 0
    """Ids appear in visitors' links, so a deleted category's id is never used again."""

    @classmethod
    def empty(cls) -> "Directory":
        return cls(Category(0, ""))

    def trails(self) -> Iterator[list[Category]]:
        """For each category, the categories from the root down to it."""
        waiting = [[self.root]]
        while waiting:
            yield (trail := waiting.pop())
            waiting += [[*trail, category] for category in reversed(trail[-1].categories)]

    def trail(self, wanted: int | str) -> list[Category]:
        """A category's trail, by its id or by a path such as `Science > Physics`."""
        key = wanted if isinstance(wanted, int) else names_in(wanted.casefold())
        for trail in self.trails():
            if key in (trail[-1].id, names_in(path_of(trail).casefold())):
                return trail
        raise InputError(f"The directory has no category {wanted!r}.")

    def asked_for(self, parameter: str) -> list[Category]:
        return self.trail(int(parameter) if parameter.isdecimal() and len(parameter) < 12 else parameter)

    def places(self, parameter: str) -> list[str]:
        return sorted(
            {place for entry in self.asked_for(parameter)[-1].entries() for place in entry.places()}
        )


def path_of(trail: list[Category]) -> str:
    return SEPARATOR.join(category.name for category in trail[1:])


def names_in(path: str) -> list[str]:
    """Splits a category's path into names, however the separators are spaced."""
    return [" ".join(name.split()) for name in path.split(SEPARATOR.strip())]


def load_directory(home: Home) -> Directory:
    return parse_directory(home, read_text(home.directory_file) or "")


def parse_directory(home: Home, text: str) -> Directory:
    try:
        return json.decode(text, type=Directory) if text else Directory.empty()
    except DecodeError as error:
        raise ScavoError(f"{home.directory_file}: {error} (at line {_line_of_mistake(text)})") from None


def _line_of_mistake(text: str) -> int:
    """The decoder names no line, but it stops at the first mistake: so it is the last of the fewest that fail."""
    lines = text.rstrip().split("\n")

    def fails_within(count: int) -> bool:
        try:
            json.decode("\n".join(lines[:count]) + "\n", type=Directory)
        except DecodeError as error:
            return "truncated" not in str(error)
        return False

    return bisect_left(range(len(lines)), True, key=fails_within)
