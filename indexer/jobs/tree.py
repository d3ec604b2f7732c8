"""Pages as a tree of folders: the searchable ones, from the index's `under:` labels, or any list of URLs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from indexer.index.labels import page_label
from indexer.index.snapshot import Snapshot
from indexer.index.vocabulary import LABEL
from indexer.search.facets import postings_within
from indexer.urls.places import subtrees_of, typed_subtree

_UNDER = f"{LABEL}under:"
_STEP_END = re.compile("[/?]")
_MAX_DEPTH = 8


class Branch(NamedTuple):
    place: str
    """As `indexer.urls.places.subtrees_of` spells it."""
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


def counts_below(snapshot: Snapshot, place: str | None) -> dict[str, int]:
    """The places one step below `place`, or the hosts, with their numbers of pages. Folders come first."""
    counts: Counter[str] = Counter()
    for prefix in [_UNDER] if place is None else [f"{_UNDER}{place}/", f"{_UNDER}{place}?"]:
        for segment, base in zip(snapshot.segments, snapshot.bases, strict=False):
            vocabulary = segment.vocabulary
            terms = vocabulary.range_of(prefix)
            sizes = postings_within(segment, terms, snapshot.live[base:])
            term = terms.start
            while term < terms.stop:
                below = vocabulary[term].decode().removeprefix(_UNDER)
                # A place sorts before what lies under it. A question mark may also be part of a name.
                marks = _STEP_END.finditer(below, len(prefix) - len(_UNDER))
                if cut := next((mark for mark in marks if below[: mark.start()] in counts), None):
                    term = vocabulary.range_of(_UNDER + below[: cut.end()]).stop
                else:
                    counts[below] += int(sizes[term - terms.start])
                    term += 1
    return dict(sorted((+counts).items(), key=lambda item: (item[1] == 1, item[0].casefold())))


def is_page(snapshot: Snapshot, url: str) -> bool:
    return bool((snapshot.labelled([page_label(typed_subtree(url))]) & snapshot.live).any())


def branch_at(snapshot: Snapshot, place: str) -> Branch | None:
    below = (snapshot.labelled([f"under:{place}"]) & snapshot.live).nonzero()[0]
    if not len(below):
        return None
    itself = (snapshot.labelled([page_label(place)]) & snapshot.live).nonzero()[0]
    segment, number = snapshot.locate(int(itself[0] if len(itself) else below[0]))
    record = segment.stored(number).record()
    url = min((url for url in record.urls if place in subtrees_of(url)), key=len)
    places = subtrees_of(url)
    depth = places.index(place)
    name = place[len(places[depth - 1]) :].removeprefix("/") if depth else place or "Local files"
    if len(itself):
        return Branch(place, name, len(below), url, record.title)
    scheme, _, host, *steps = url.partition("?")[0].split("/")
    folder = "/".join([scheme, "", host, *list(filter(None, steps))[:depth], ""])
    return Branch(place, name, len(below), folder, None)


def branches(
    snapshot: Snapshot, place: str | None, start: int = 0, limit: int | None = 100
) -> tuple[list[Branch], int]:
    """Some of the branches one step below, and how many there are."""
    below = list(counts_below(snapshot, place))
    found = (branch_at(snapshot, each) for each in below[start:][:limit])
    return [branch for branch in found if branch], len(below)


@dataclass
class Folder:
    url: str
    pages: int = 0
    folders: dict[str, "Folder"] = field(default_factory=dict)

    def branch(self) -> Iterator["Folder"]:
        yield self
        for folder in self.folders.values():
            yield from folder.branch()


def folders_of(urls: Iterable[str]) -> list[Folder]:
    """For each origin, the deepest folder that holds all its URLs."""
    top = Folder("")
    for url in sorted(urls):
        scheme, _, host, *steps = url.partition("?")[0].split("/")
        folder = top
        for step in [f"{scheme}//{host}", *steps[:-1][:_MAX_DEPTH]]:
            if step not in folder.folders:
                folder.folders[step] = Folder(f"{folder.url}{step}/")
            folder = folder.folders[step]
            folder.pages += 1
    return [
        [folder for folder in origin.branch() if folder.pages == origin.pages][-1]
        for origin in top.folders.values()
    ]
