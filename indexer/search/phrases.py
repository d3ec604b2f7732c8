"""Finds the titles and headings that hold some typed words, as their pages spell them."""

from collections.abc import Iterator, Sequence

from indexer.analysis.variants import unaccented
from indexer.analysis.words import name_lines, terms
from indexer.engines.protocol import Candidates
from indexer.index.preamble import title_parts

_PAGES = 40
_LONGEST = 80
_TITLE_WEIGHT = 2.0
_UNLINKED = 0.2
"""The score of a page that nothing links to. Links add up to 1."""
_EXTRA_WORD = 0.9
"""What each word that is still to be typed leaves of a phrase's score."""


def folded(text: str) -> str:
    return unaccented(text.casefold())


def phrases(pages: Candidates, words: Sequence[str], is_open: bool) -> Iterator[str]:
    """Those that begin with the words come first. If `is_open`, the last word may go on."""
    typed = " " + _key(" ".join(words)) + ("" if is_open else " ")
    probe = max(map(folded, words), key=len)
    found: dict[str, tuple[bool, float, str]] = {}
    for phrase, score in _names(pages, probe):
        key = f" {_key(phrase)} "
        if (at := key.find(typed)) >= 0 and (is_open or key != typed):
            rank = at > 0, -score * _EXTRA_WORD ** key.count(" "), phrase
            found[key] = min(rank, found.get(key, rank))
    return (phrase for *_, phrase in sorted(found.values()))


def _key(text: str) -> str:
    return unaccented(" ".join(terms(text)))


def _names(pages: Candidates, probe: str) -> Iterator[tuple[str, float]]:
    """The names on the best pages that have this text, without section numbers; each with a score."""
    context, documents = pages.matching.context, pages.documents[:_PAGES]
    # The pages that most others link to are those that most people look for.
    scores = _UNLINKED + context.popularity(documents) / (context.ranking.backlinks or 1)
    for document, score in zip(documents.tolist(), scores.tolist(), strict=True):
        page = context.snapshot.stored(document)
        record = page.record()
        names = [(part, _TITLE_WEIGHT) for part in title_parts(record.title) if probe in folded(part)]
        if record.max_snippet != 0:
            headings, longest = page.headings(), record.max_snippet or _LONGEST
            lines = zip(headings.split("\n"), folded(headings).split("\n"), strict=True)
            names += [(line, 1.0) for line, plain in lines if probe in plain and len(line) <= longest]
        for name, weight in names:
            phrase = name_lines(name).rpartition("\n")[2].rstrip(":. ")
            if len(phrase) <= _LONGEST:
                yield phrase, weight * score
