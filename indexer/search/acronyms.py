"""Makes synonyms for a query out of the acronyms of the visible pages."""

from collections.abc import Sequence
from itertools import pairwise

from indexer.analysis.acronyms import MAX_LETTERS
from indexer.analysis.words import normalize, written_words
from indexer.engines.protocol import FilteredReader
from indexer.model.filters import DEFINED, INITIALS, SPELLED_OUT, acronym_label, read_acronym_label
from indexer.query.parse import QueryOptions
from indexer.query.tree import Form, Query, Term
from indexer.query.wordlists import Words, synonym_key

_MAX_MEANINGS = 2
_MAX_WORDS = 12
"""A longer query says enough without them."""


def with_acronyms(reader: FilteredReader, options: QueryOptions, query: str) -> QueryOptions:
    """Adds to the operator's synonyms: what the query's acronyms stand for, and the acronyms of its words."""
    typed = written_words(query)
    if len(typed) > _MAX_WORDS or not options.synonym_weight:
        return options
    meanings: dict[Words, list[Words]] = {}
    counts = reader.acronyms(_label_starts(reader, typed, options))
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        words, meaning = read_acronym_label(label)
        if meaning not in (known := meanings.setdefault(synonym_key(words), [])):
            known.append(meaning)
    learned = {
        words: (*options.synonyms.get(words, ()), *found[:_MAX_MEANINGS]) for words, found in meanings.items()
    }
    return options._replace(synonyms={**options.synonyms, **learned}) if learned else options


def _label_starts(reader: FilteredReader, typed: Sequence[str], options: QueryOptions) -> set[str]:
    words = list(map(normalize, typed))
    starts = {acronym_label(SPELLED_OUT, pair, ()).removesuffix("=") for pair in pairwise(words)}
    for written, word in zip(typed, words, strict=True):
        if not (word.isalpha() and 2 <= len(word) <= MAX_LETTERS) or word in options.common_words:
            continue
        starts.add(acronym_label(DEFINED, (word,), ()))
        # A title's initials are a guess, which must not turn `fee` into the Faculty of Electrical Engineering.
        if (
            written.isupper()
            or set(word).isdisjoint("aeiouy")
            or (len(word) <= 5 and not _is_found(reader, word))
        ):
            starts.add(acronym_label(INITIALS, (word,), ()))
    return starts


def _is_found(reader: FilteredReader, word: str) -> bool:
    return reader.match(Query(Term((Form((word,)),)), terms=())).any()
