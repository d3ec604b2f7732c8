"""Builds the web directory, and describes its sites from their crawled pages."""

from collections.abc import Iterator
from contextlib import contextmanager
from textwrap import shorten

from msgspec import json

from indexer import operator_files
from indexer.cluster.editing import editing
from indexer.config.directory import SEPARATOR, Category, Directory, DirectoryEntry, load_directory
from indexer.config.home import Home
from indexer.errors import InputError
from indexer.model.content import Content, quotable
from indexer.store.database import Store
from indexer.store.notices import public_page
from indexer.store.pages import redirect_chain
from indexer.urls.identity import has_scheme, page_id, typed_url

_MAX_DEPTH = 12
_MAX_CHARACTERS = {"name": 100, "title": 200, "description": 1000, "keywords": 1000}
_FILLED_CHARACTERS = 200
_PARAGRAPH_CHARACTERS = 80


@contextmanager
def _editing(home: Home) -> Iterator[Directory]:
    with editing(home):
        yield (directory := load_directory(home))
        if any(len(trail) > _MAX_DEPTH + 1 for trail in directory.trails()):
            raise InputError(f"Categories go at most {_MAX_DEPTH} deep.")
        for category in directory.root.branch():
            category.categories.sort(key=lambda child: child.name.casefold())
        operator_files.save(home, home.directory_file, json.format(json.encode(directory)))


def _tidy(what: str, text: str) -> str:
    if text.encode(errors="replace").decode() != text:
        raise InputError(f"The {what} has bytes that are not UTF-8.")
    if len(text := " ".join(text.split())) > _MAX_CHARACTERS[what]:
        raise InputError(f"The {what} may have at most {_MAX_CHARACTERS[what]:,} characters.")
    return text


def _free_name(parent: Category, typed: str) -> str:
    name = _tidy("name", typed)
    if not name or SEPARATOR in f" {name} ":
        raise InputError(f"A category needs a name, with no {SEPARATOR!r} in it.")
    if any(other.name.casefold() == name.casefold() for other in parent.categories):
        raise InputError(f"There is a category {name!r} there already.")
    return name


def _below_root(directory: Directory, category: int | str) -> tuple[Category, Category]:
    trail = directory.trail(category)
    if len(trail) < 2:
        raise InputError("Choose a category.")
    return trail[-2], trail[-1]


def add_category(home: Home, parent: int | str, name: str) -> int:
    with _editing(home) as directory:
        above = directory.trail(parent)[-1]
        directory.last_id += 1
        above.categories.append(Category(directory.last_id, _free_name(above, name)))
    return directory.last_id


def move_category(home: Home, category: int | str, parent: int | str, name: str) -> None:
    """Renames a category, moves it, or both."""
    with _editing(home) as directory:
        above, moved = _below_root(directory, category)
        trail = directory.trail(parent)
        if moved in trail:
            raise InputError("A category cannot move into itself.")
        above.categories.remove(moved)
        moved.name = _free_name(trail[-1], name)
        trail[-1].categories.append(moved)


def remove_category(home: Home, category: int | str) -> None:
    with _editing(home) as directory:
        above, removed = _below_root(directory, category)
        if removed.categories or removed.sites:
            raise InputError(f"{removed.name!r} is not empty. Remove what is in it first.")
        above.categories.remove(removed)


def list_site(store: Store, category: int | str, url: str) -> bool:
    """Lists a site in a category, and returns whether it is yet to be crawled."""
    address = typed_url(url)
    with _editing(store.home) as directory:
        sites = _below_root(directory, category)[1].sites
        if any(_is_same(entry, address) for entry in sites):
            raise InputError(f"{address} is listed there already.")
        sites.append(entry := DirectoryEntry(address, scheme_guessed=not has_scheme(url)))
        _describe(store, [entry])
    return not entry.found_at


def _is_same(entry: DirectoryEntry, url: str) -> bool:
    return entry.url.partition(":")[2] == url.partition(":")[2]


def _entry(directory: Directory, category: int | str, url: str) -> DirectoryEntry:
    for entry in directory.trail(category)[-1].sites:
        if _is_same(entry, typed_url(url)):
            return entry
    raise InputError(f"{url} is not listed there.")


def edit_site(home: Home, category: int | str, url: str, **texts: str | None) -> None:
    """Sets an entry's `title`, `description` or `keywords`. No later crawl overwrites them."""
    with _editing(home) as directory:
        entry = _entry(directory, category, url)
        for what, text in texts.items():
            # A form sends back the texts that were left alone, too. Those are still the page's.
            if text is not None and (tidy := _tidy(what, text)) != getattr(entry, what):
                setattr(entry, what, tidy)
                entry.written = sorted({*entry.written, what} if tidy else {*entry.written} - {what})


def unlist_site(home: Home, category: int | str, url: str) -> None:
    """Takes a site out of a category. Its pages stay searchable."""
    with _editing(home) as directory:
        directory.trail(category)[-1].sites.remove(_entry(directory, category, url))


def describe_new_sites(store: Store) -> None:
    def waiting(directory: Directory) -> list[DirectoryEntry]:
        return [entry for each in directory.root.branch() for entry in each.sites if not entry.found_at]

    if waiting(load_directory(store.home)):
        with _editing(store.home) as directory:
            _describe(store, waiting(directory))


def failure_reasons(store: Store, entries: list[DirectoryEntry]) -> dict[str, str]:
    """By an entry's address, why the crawler got no page there, such as a redirect that it did not follow."""
    with store.reading() as connection:
        return {
            entry.url: last.reason
            for entry in entries
            if not entry.found_at
            for url in _addresses(entry)
            for last in redirect_chain(connection, page_id(url))[-1:]
            if last.reason and not last.has_text
        }


def _addresses(entry: DirectoryEntry) -> list[str]:
    return [entry.url, entry.url.replace("https:", "http:", 1)] if entry.scheme_guessed else [entry.url]


def _describe(store: Store, entries: list[DirectoryEntry]) -> None:
    with store.reading() as connection:
        for entry in entries:
            for url in _addresses(entry):
                if not entry.found_at and (found := public_page(connection, url)):
                    entry.url = url
                    entry.found_at, content = found[0], quotable(found[1])
                    entry.title = entry.title or _short(content.title)
                    entry.description = entry.description or _short(content.description or _opening(content))
                    entry.keywords = entry.keywords or _short(content.keywords.replace("\n", ", "))


def _opening(content: Content) -> str:
    """The first paragraph that is more than a heading or a menu."""
    blocks = [block for passage in content.passages for block in passage.text.split("\n")]
    paragraphs = [block for block in blocks if len(block) >= _PARAGRAPH_CHARACTERS]
    return paragraphs[0] if paragraphs else max(blocks, key=len, default="")


def _short(text: str) -> str:
    short = shorten(text, _FILLED_CHARACTERS, placeholder="…")
    return text[: _FILLED_CHARACTERS - 1] + "…" if short == "…" else short  # Chinese has no spaces to cut at
