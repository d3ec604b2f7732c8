"""Pages as a tree of folders: the searchable ones, from the index's `under:` labels, or any list of URLs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from indexer.engines.protocol import Index
from indexer.model.filters import page_label, under_label
from indexer.urls.subtrees import subtrees_of, typed_subtree

_MAX_DEPTH = 8


class Branch(NamedTuple):
    place: str
    """As `indexer.urls.subtrees.subtrees_of` spells it."""
    name: str
    pages: int
    """Searchable pages here and below."""
    url: str
    """The page's address if it is one; otherwise the folder's."""
    title: str | None
    """None unless it is a page."""

    @property
    def is_folder(self) -> bool:
        return self.title is None or self.pages > 1


def counts_below(index: Index, place: str | None) -> dict[str, int]:
    """Returns the places one step below `place`, or the hosts, with their numbers of pages. Folders come first."""
    counts = index.counts_below(place)
    return dict(sorted(counts.items(), key=lambda item: (item[1] == 1, item[0].casefold())))


def indexed_among(index: Index, urls: Iterable[str], private: bool = True) -> set[str]:
    """Returns the URLs that are searchable pages; only the public ones, unless `private`."""
    labels = {url: page_label(typed_subtree(url)) for url in urls}
    indexed = index.held(set(labels.values()), private)
    return {url for url, label in labels.items() if label in indexed}


def branch_at(index: Index, place: str) -> Branch | None:
    count, below = index.labelled(under_label(place))
    if below is None:
        return None
    _, itself = index.labelled(page_label(place))
    record = itself or below
    url = min((url for url in record.urls if place in subtrees_of(url)), key=len)
    places = subtrees_of(url)
    depth = places.index(place)
    name = place[len(places[depth - 1]) :].removeprefix("/") if depth else place or "Local files"
    if itself:
        return Branch(place, name, count, url, record.title)
    scheme, _, host, *steps = url.partition("?")[0].split("/")
    folder = "/".join([scheme, "", host, *list(filter(None, steps))[:depth], ""])
    return Branch(place, name, count, folder, None)


def branches(
    index: Index, place: str | None, start: int = 0, limit: int | None = 100
) -> tuple[list[Branch], int]:
    """Returns some of the branches one step below, and how many there are."""
    below = list(counts_below(index, place))
    found = (branch_at(index, each) for each in below[start:][:limit])
    return [branch for branch in found if branch], len(below)


@dataclass
class ExploredFolder:
    url: str
    pages: int = 0
    folders: dict[str, "ExploredFolder"] = field(default_factory=dict)

    def walk(self) -> Iterator["ExploredFolder"]:
        yield self
        for folder in self.folders.values():
            yield from folder.walk()


def folders_of(urls: Iterable[str]) -> list[ExploredFolder]:
    """Returns, for each origin, the deepest folder that holds all its URLs."""
    top = ExploredFolder("")
    for url in sorted(urls):
        scheme, _, host, *steps = url.partition("?")[0].split("/")
        folder = top
        for step in [f"{scheme}//{host}", *steps[:-1][:_MAX_DEPTH]]:
            if step not in folder.folders:
                folder.folders[step] = ExploredFolder(f"{folder.url}{step}/")
            folder = folder.folders[step]
            folder.pages += 1
    return [
        [folder for folder in origin.walk() if folder.pages == origin.pages][-1]
        for origin in top.folders.values()
    ]
