"""Decides which of the operator's pins a query sets off."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from indexer.analysis.variants import stems, unaccented
from indexer.analysis.words import clean, is_unspaced, terms
from indexer.config.pins import Pin, is_contact
from indexer.model.filters import page_label
from indexer.query.wordlists import Words, synonym_key
from indexer.urls.subtrees import typed_subtree


class Pinned(NamedTuple):
    """One address that comes first."""

    label: str
    """That of its page; for a mail address or a phone number, the address itself."""
    address: str = ""
    title: str = ""
    text: str = ""
    is_link: bool = False
    """It is no page of the index, so the pin is all that is shown of it."""
    site: str = ""
    """It comes first only in searches of this site or folder."""


def pin_words(query: str) -> Words:
    """Two queries are the same to a pin if these are."""
    return synonym_key(terms(clean(query)))


def pin_label(address: str) -> str:
    return address if is_contact(address) else page_label(typed_subtree(address))


class Pins:
    def __init__(
        self, pins: Iterable[Pin] = (), links: Collection[str] = (), languages: Sequence[str] = ()
    ) -> None:
        """`links` are the addresses that are shown although they are not indexed. `languages` give the endings."""
        self._languages = languages or ("",)
        self._by_query: defaultdict[Words, list[Pinned]] = defaultdict(list)
        self._by_first_word: defaultdict[str, list[tuple[int, Words, list[Pinned]]]] = defaultdict(list)
        self._queries: dict[Words, str] = {}
        for number, pin in enumerate(pins):
            words, title, text = pin_words(pin.query), _one_line(pin.title), _one_line(pin.text)
            pinned = [
                Pinned(pin_label(url), url, title, text, bool(title) and url in links, pin.site)
                for url in pin.urls
            ]
            self._by_query[words] += pinned
            if not pin.site:  # completions are offered on every site
                self._queries.setdefault(words, _one_line(pin.query))
            for key in self._keys(words[0]) if words and pin.match == "words" else ():
                self._by_first_word[key].append((number, words, pinned))

    def __bool__(self) -> bool:
        return bool(self._by_query)

    def set_off_by(self, query: str, whole_only: bool) -> tuple[Pinned, ...]:
        """The pins of the whole query come first, and then those with the most words.

        Those for all sites come before any for one site. No address comes twice.
        """
        words = pin_words(query)
        found = list(self._by_query.get(words, ()))
        if self._by_first_word and not whole_only:
            keys = list(map(self._keys, words))
            candidates = {
                (-len(wanted), number): (wanted, pinned)
                for key in set().union(*keys)
                for number, wanted, pinned in self._by_first_word.get(key, ())
            }
            for _, (wanted, pinned) in sorted(candidates.items()):
                if self._has_all(words, keys, wanted):
                    found += pinned
        first: dict[str, Pinned] = {}
        for each in sorted(found, key=lambda each: bool(each.site)):
            first.setdefault(each.label, each)
        return tuple(first.values())

    def queries_starting(self, typed: str) -> list[str]:
        """The pins' queries that begin with what is typed, the shortest first."""
        start = " ".join(pin_words(typed)) + (" " if typed[-1:].isspace() else "")
        found = [query for words, query in self._queries.items() if f"{' '.join(words)} ".startswith(start)]
        return sorted(found, key=len) if start.strip() else []

    def _has_all(self, words: Words, keys: list[set[str]], wanted: Words) -> bool:
        """In any order and with any ending. The characters of Chinese or Thai must follow each other."""
        if any(map(is_unspaced, wanted)):
            return f" {' '.join(wanted)} " in f" {' '.join(words)} "
        held = set().union(*keys)
        return all(not held.isdisjoint(self._keys(word)) for word in wanted)

    def _keys(self, word: str) -> set[str]:
        return {unaccented(word)}.union(*(stems(word, language) for language in self._languages))


def _one_line(text: str) -> str:
    return " ".join(clean(text).split())
