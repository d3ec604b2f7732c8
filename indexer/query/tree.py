"""The query that an engine is given: a tree of terms and labels, and what else narrows or weighs it."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import translate
from functools import lru_cache
from typing import Literal, TypeAlias

from msgspec import Struct

from indexer.urls.scope import glob_of

Match: TypeAlias = Literal["word", "prefix", "part", "exact", "pieces", "stem", "spaced", "tied"]


class Form(Struct, frozen=True):
    """One way to write what a term asks for: normalized words that follow each other."""

    words: tuple[str, ...]
    match: Match = "word"
    """`word` takes in variants, `exact` only other accents. `prefix` and `part` also let the last word go on,
    and `part` lets the first begin earlier. `pieces` finds the words inside one name, such as `a_b_c`."""
    weight: float = 1.0
    splits: bool = True
    """Whether each word is also looked for as several (`indexer.query.splitting`)."""
    matches: tuple[Match, ...] = ()
    """In a form that splitting made, how each word is matched. `stem` takes in other accents and endings.
    `spaced` is as `exact`, where only a space follows. A `tied` word is a mark: see `indexer.analysis.gaps`."""
    within: tuple[str, ...] = ()
    """If there are any, the form counts only in documents that have one of these labels."""

    def match_at(self, place: int) -> Match:
        """How the word at this place is matched."""
        if self.matches:
            return self.matches[place]
        is_last = place == len(self.words) - 1
        if self.match == "part" and place > 0:
            return "prefix" if is_last else "word"
        return "word" if self.match == "prefix" and not is_last else self.match


class Term(Struct, frozen=True):
    """Its forms are scored together, so a rare synonym cannot outweigh the word itself."""

    forms: tuple[Form, ...]
    """The first is what was typed."""
    field: str | None = None
    common: bool = False
    span: tuple[int, int] = (0, 0)
    """Where it stands in the typed text."""
    weight: float = 1.0

    @property
    def text(self) -> str:
        return " ".join(self.forms[0].words)


class Label(Struct, frozen=True):
    """Documents with any of these labels (`indexer.model.filters`)."""

    labels: tuple[str, ...]


class All(Struct, frozen=True):
    required: tuple["Node", ...]
    optional: tuple["Node", ...] = ()
    """They add to the score of what the others find."""


class Either(Struct, frozen=True):
    """With no choices, it finds nothing."""

    choices: tuple["Node", ...]


class Not(Struct, frozen=True):
    excluded: "Node"


class Enough(Struct, frozen=True):
    """Documents that have so many of the terms that their weights add up to `least`."""

    terms: tuple[Term, ...]
    weights: tuple[float, ...]
    least: float


class Pages(Struct, frozen=True):
    """The documents with these ids."""

    ids: tuple[int, ...]


Node: TypeAlias = Term | Label | All | Either | Not | Enough | Pages


class Query(Struct, frozen=True):
    """All that an engine is told of a request."""

    tree: Node
    terms: tuple[Term, ...]
    """The distinct terms that earn a score, in the order in which they were typed."""
    is_sentence: bool = False
    dates: tuple[int, int] | None = None
    """A page must be dated from the first second and before the other."""
    restrict: tuple[str, ...] = ()
    """This and the next two are as in `indexer.search.request.Request`."""
    exclude: tuple[str, ...] = ()
    preferred: tuple[str, ...] = ()
    meaning_scores: Mapping[int, float] = {}
    """By document id: what is added to the score of a page's words."""
    passages: Mapping[int, tuple[int, int]] = {}
    """For the same pages, the span of the passage that is nearest in meaning."""


@lru_cache(maxsize=64)
def url_pattern(texts: tuple[str, ...]) -> re.Pattern[str]:
    """Matches the URLs that contain any of the texts of `restrict` or `exclude`."""
    return re.compile("|".join(translate(glob_of(text)) for text in texts), re.IGNORECASE)


def sought(node: Node, negated: bool = False) -> Iterator[Term]:
    """The terms that a page earns a score by."""
    match node:
        case Term() if not negated:
            yield node
        case All() | Either():
            for child in node.choices if isinstance(node, Either) else node.required + node.optional:
                yield from sought(child, negated)
        case Enough() if not negated:
            yield from node.terms
        case Not():
            yield from sought(node.excluded, not negated)
