""" "Did you mean": corrects the words of a query that no visible page has, from the index's own words."""

import re
from collections.abc import Iterable, Sequence
from math import log

from indexer.analysis.variants import sounds, stems, unaccented
from indexer.analysis.words import is_unspaced, normalize, word_pattern
from indexer.embedding.models import Model
from indexer.engines.protocol import FilteredReader
from indexer.query.tree import Form, Query, Term

_MAX_CORRECTIONS = 6
_MAX_COST = 16.0
_MAX_COST_A_LETTER = 2.6
"""Little is left of a short word after two slips: `fafsa` is not `farsi`."""
_MAX_COST_IF_FOUND = 6.5
"""A word that finds pages by its ending is likely meant, and so is an acronym. Only a plain slip is corrected."""
_MAX_COST_IF_SURE, _MAX_COST_IF_SURE_AND_SHORT = 6.5, 4.0
"""For a correction that is searched unasked. One slip turns many a word of four letters into another word."""
_DOUBLES = re.compile(r"(.)\1+")
_NO_VOWELS = str.maketrans("", "", "aeiouy")


def corrected(
    reader: FilteredReader, query: str, doc_freqs: Iterable[tuple[Term, int]], only_sure: bool = False
) -> str | None:
    """The query with its unknown words replaced, and all else as it was typed."""
    unknown = [
        (word, _sure_cost(word[0]) if only_sure else _suggested_cost(word[0], doc_freq))
        for term, doc_freq in doc_freqs
        if term.forms[0].match in ("word", "exact") and not term.common
        for word in word_pattern(query).finditer(query, *term.span)
        if _may_be_misspelt(word[0]) and not reader.knows(normalize(word[0]))
        if not (doc_freq and _finds_by_other_words(reader, term))
        # What makes a slip plain is known for Latin letters only.
        if sounds(normalize(word[0])) or not doc_freq
        if not (doc_freq and _is_written_apart(reader, normalize(word[0])))
    ]
    if not unknown:
        return None
    corrections = {word.span(): (word[0], most) for word, most in unknown}
    fixed = query
    for (start, stop), (word, most) in sorted(corrections.items(), reverse=True)[-_MAX_CORRECTIONS:]:
        fixed = fixed[:start] + (_correction(reader, normalize(word), most) or word) + fixed[stop:]
    return fixed if fixed != query else None


def is_real_word(word: str, model: Model, languages: Sequence[str]) -> bool:
    """Whether the model knows it. Its vocabulary lacks many plurals, so an ending of one letter may be left off."""
    has_ending = any(word[:-1] in stems(word, language) for language in languages or ("",))
    return model.knows(word) or (has_ending and model.knows(word[:-1]))


def _is_acronym(word: str) -> bool:
    return len(word) <= 5 and word.isupper()


def _suggested_cost(word: str, doc_freq: int) -> float:
    return _MAX_COST_IF_FOUND if doc_freq or _is_acronym(word) else _MAX_COST


def _sure_cost(word: str) -> float:
    """A code with another digit, or an acronym with another letter, is another thing."""
    if not word.replace("_", "").isalpha() or _is_acronym(word) or len(word) < 4:
        return 0.0
    return _MAX_COST_IF_SURE if len(word) > 4 else _MAX_COST_IF_SURE_AND_SHORT


def _may_be_misspelt(word: str) -> bool:
    return len(word) >= 3 and not word.isdigit() and not is_unspaced(word)


def _finds_by_other_words(reader: FilteredReader, term: Term) -> bool:
    """Whether a page has a synonym of it, or what it is the acronym of. Then it is meant, whatever it looks like."""
    spellings = ["".join(form.words).replace("_", "") for form in term.forms]
    others = tuple(  # the rest are the same letters, joined or split in another way
        form
        for form, letters in zip(term.forms, spellings, strict=True)
        if letters not in spellings[0] and spellings[0] not in letters
    )
    return bool(others) and reader.match(Query(Term(others), terms=())).any()


def _is_written_apart(reader: FilteredReader, word: str) -> bool:
    """Whether a page has a word that no page has whole: `wifi` is no slip for `wife` where there is Wi-Fi."""
    return reader.match(Query(Term((Form((word,), "exact"),)), terms=())).any()


def _correction(reader: FilteredReader, word: str, max_cost: float) -> str | None:
    edits = 1 if len(word) < 4 else 2 if len(word) < 7 else 3
    max_cost = min(max_cost, _MAX_COST_A_LETTER * len(word))
    neighbours = reader.neighbours(word, edits).items()
    costs = [(_cost(word, candidate), candidate, count) for candidate, count in neighbours]
    likely = [(cost - 0.4 * log(count), candidate) for cost, candidate, count in costs if cost <= max_cost]
    return min(likely)[1] if likely else None


def _cost(typed: str, meant: str) -> float:
    """How unlikely the slip is. People double letters, confuse vowels, swap letters and leave them out; they
    seldom get the first or last letter wrong, or the sound."""
    from rapidfuzz.distance import OSA, Indel  # slow to load, and most searches have no use for it

    typed, meant = unaccented(typed) or typed, unaccented(meant) or meant
    single, other = _DOUBLES.sub(r"\1", typed), _DOUBLES.sub(r"\1", meant)
    return (
        OSA.distance(typed, meant)
        + OSA.distance(single, other)
        + OSA.distance(single.translate(_NO_VOWELS), other.translate(_NO_VOWELS))
        + 1.3 * Indel.distance(sorted(typed), sorted(meant))
        + 0.4 * Indel.distance(typed, meant)
        + 1.8 * (len(meant) < len(typed))
        + 1.3 * (typed[0] != meant[0])
        + 0.7 * (typed[-1] != meant[-1])
        + 0.9 * (sounds(typed).get("metaphone") != sounds(meant).get("metaphone"))
    )
