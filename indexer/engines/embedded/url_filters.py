"""Restricts a search by what its pages' URLs contain, and picks the address to show for a page with several."""

import re
from fnmatch import translate
from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from indexer.engines.embedded.scoring_context import ScoringContext
from indexer.index.arrays import Array
from indexer.model.document import Record
from indexer.model.filters import labels_of
from indexer.query.tree import All, Label, Node
from indexer.urls.scope import glob_of


@lru_cache(maxsize=64)
def _pattern(texts: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(translate(glob_of(text)) for text in texts), re.IGNORECASE)


def containing(view: ScoringContext, texts: tuple[str, ...]) -> Array:
    """Which documents have a URL that holds one of the texts. A form asks for the same ones every time."""
    if (found := view.recent_addresses.get(texts)) is None:
        matches = _pattern(texts).match
        lines = (line for segment in view.snapshot.segments for line in segment.urls())
        found = np.fromiter((any(map(matches, line.split(" "))) for line in lines), bool, view.snapshot.count)
        view.recent_addresses.put(texts, found, 1)
    return found


def shown_address(record: Record, tree: Node, restrict: tuple[str, ...]) -> str:
    """The first that lies in the sites and subtrees asked for."""
    if len(record.urls) > 1:
        for url in record.urls:
            labels = labels_of(replace(record, urls=(url,)), private=False)
            if _allows(tree, labels) and (not restrict or _pattern(restrict).match(url)):
                return url
    return record.urls[0]


def _allows(node: Node, labels: frozenset[str]) -> bool:
    if isinstance(node, All):
        return all(_allows(child, labels) for child in node.required)
    return not isinstance(node, Label) or not labels.isdisjoint(node.labels)
