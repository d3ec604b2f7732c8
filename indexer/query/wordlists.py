"""The operator's synonyms and common words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from indexer.analysis.variants import stems, unaccented
from indexer.analysis.words import clean, terms
from indexer.errors import InputError

Words = tuple[str, ...]
Synonyms = Mapping[Words, tuple[Words, ...]]
T = TypeVar("T")

MAX_SYNONYMS = 200
"""On one line, where each entry is paired with every other."""
_MAIN_LANGUAGE_SHARE = 0.2

# Articles, conjunctions and the commonest prepositions: words that a page about the subject may well lack.
_COMMON = {
    "de": "am an auf das dem den der des die ein eine einer für im in ist mit oder und vom von wie zu zum zur",
    "en": "a an and are as at be by do does for from how i in is of on or that the to was were what with",
    "es": "a al como cómo con de del el en es la las lo los o para por que qué un una y",
    "fr": "à au aux avec comment dans de des du en est et la le les ou par pour que sur un une",
    "he": "או איך אל את גם הוא היא זה כי מה עם על של",
    "it": "a al alla che come con da dei del della delle di e è gli i il in la le lo nel o per su un una uno",
    "nl": "aan de een en het hoe in is met of op te van voor",
    "pt": "a ao as com como da das de do dos e é em na no o os ou para por que um uma",
}


def main_languages(page_counts: Mapping[str, int]) -> list[str]:
    """The languages that a good share of the pages are in, among those whose language is known."""
    known = {code: count for code, count in page_counts.items() if code and count}
    return [code for code, count in known.items() if count >= _MAIN_LANGUAGE_SHARE * sum(known.values())]


def default_common_words(languages: Iterable[str]) -> frozenset[str]:
    return frozenset(word for language in languages for word in _COMMON.get(language, "").split())


def read_common_words(text: str) -> frozenset[str]:
    return frozenset(term for _, line in _lines(text) for term in terms(line))


def read_synonyms(text: str) -> Synonyms:
    """A line lists entries that stand for each other; `a => b` works in one direction only.

    Commas, semicolons or tabs separate entries. A line with none is ht://Dig's kind: each word an entry.
    """
    synonyms: defaultdict[Words, dict[Words, None]] = defaultdict(dict)
    for number, line in _lines(text):
        sources, targets = _sides(line)
        if max(len(sources), len(targets)) > MAX_SYNONYMS:
            raise _mistake(number, line, f"has more than {MAX_SYNONYMS} entries")
        for source in sources:
            synonyms[synonym_key(source)].update(dict.fromkeys(words for words in targets if words != source))
    return {source: tuple(targets) for source, targets in synonyms.items()}


def check_synonyms_take_effect(text: str) -> None:
    """Refuses a line that pairs nothing. Reading passes over such lines, so that they stop no server."""
    for number, line in _lines(text):
        sources, targets = _sides(line)
        is_empty_row = not line.strip(",; \t")  # as a spreadsheet saves one
        if not (is_empty_row or (sources and targets and len({*sources, *targets}) > 1)):
            raise _mistake(number, line, "needs two entries that differ in more than case and punctuation")


def _sides(line: str) -> tuple[list[Words], list[Words]]:
    """The entries that a query may hold, and those that they then also find."""
    left, arrow, right = line.partition("=>")
    separator = r"[,;\t=，、،]" if arrow or re.search(r"[,;\t=，、،]", line) else r"\s+"
    sources, targets = (
        [words for entry in re.split(separator, side) if (words := tuple(terms(entry)))]
        for side in (left, right if arrow else left)
    )
    return sources, targets


def _mistake(number: int, line: str, problem: str) -> InputError:
    return InputError(f"synonyms.txt: The line that begins “{line[:40]}” {problem} (at line {number}).")


def synonym_key(words: Iterable[str]) -> Words:
    return tuple(map(unaccented, words))


def stem_keys(words: Words, languages: Sequence[str]) -> Iterator[Words]:
    """For each language: its code, and the words' stems. A very short word, such as IT, is no stem of another."""
    for language in languages or ("",):
        stemmed = (min(sorted(stems(word, language)), key=len, default=word) for word in words)
        yield language, *(stem if len(stem) > 2 else word for word, stem in zip(words, stemmed, strict=True))


def by_stems(
    synonyms: Mapping[Words, tuple[T, ...]], languages: Sequence[str]
) -> Mapping[Words, tuple[T, ...]]:
    stemmed: defaultdict[Words, dict[T, None]] = defaultdict(dict)
    for source, targets in synonyms.items():
        for key in stem_keys(source, languages):
            stemmed[key].update(dict.fromkeys(targets))
    return {key: tuple(targets) for key, targets in stemmed.items()}


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that hold more than a comment, with their numbers."""
    for number, raw in enumerate(clean(text).splitlines(), 1):
        if line := re.sub(r"(^|\s)#.*", "", raw).strip():
            yield number, line
