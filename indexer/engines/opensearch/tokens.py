"""Spells a page's words as the tokens that the server indexes, and describes each token for the vocabulary.

A token is a language, a sign and a term: `en:running` for a word, `en;run` for a piece of a name. So a query
can ask for a word's other forms in just the languages in which they are that. The vocabulary has one entry
for each token of public pages, and another for each token of private ones. It only ever grows: what it lists may
be on no page any more. A mark on a word (`indexer.analysis.gaps`) is a token of the language `~`.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from indexer.analysis import compounds
from indexer.analysis.variants import sounds, stems, unaccented
from indexer.engines.opensearch.client import Json, Write
from indexer.engines.opensearch.mapping import PACKED, STACK, text_field
from indexer.engines.opensearch.packed_pages import AnalysedPage, analysed, pack
from indexer.index.arrays import Array
from indexer.index.lexicon import Lexicon
from indexer.index.vocabulary import LABEL, MARK, PIECE
from indexer.model.document import Document
from indexer.model.filters import PRIVATE
from indexer.model.positions import LINE_SHIFT
from indexer.schema import Layout

_MAX_REMEMBERED = 500_000
_ANY_LANGUAGE = "\0"
_SEPARATORS = np.array([STACK, " ", "\n"], object)
"""Before a token that is at the same position as the last, at the next one, or on another line."""
_BLANK = "\xa0"
"""Stands for the blanks that a few ligatures unfold into. The server does not split at it."""


class Token(NamedTuple):
    language: str
    is_piece: bool
    term: str

    def __str__(self) -> str:
        return f"{self.language}{';' if self.is_piece else ':'}{self.term.replace(' ', _BLANK)}"

    @classmethod
    def read(cls, text: str) -> "Token":
        language = text.partition(":")[0].partition(";")[0]
        return cls(language, text[len(language)] == ";", text[len(language) + 1 :].replace(_BLANK, " "))

    @classmethod
    def of(cls, text: str, language: str) -> "Token":
        """From a term as the embedded index writes it."""
        if text.startswith(LABEL):
            return mark_token(text.removeprefix(LABEL + MARK))
        return cls(language, text.endswith(PIECE), text.removesuffix(PIECE))

    @property
    def text(self) -> str:
        """Its term as the embedded index writes it."""
        if self.language == MARK:
            return LABEL + MARK + self.term
        return self.term + PIECE if self.is_piece else self.term


def mark_token(mark: str) -> Token:
    return Token(MARK, False, mark)


def stem_keys(term: str, language: str) -> list[str]:
    return [f"{language} {stem}" for stem in stems(term, language)]


def trigram_keys(text: str, language: str) -> set[str]:
    """They find the compounds that may hold some letters, where a wildcard would read the whole vocabulary."""
    return {f"{language}3 {text[n : n + 3]}" for n in range(len(text) - 2)}


def sound_keys(term: str) -> dict[str, str]:
    return {algorithm: f"{algorithm} {code}" for algorithm, code in sounds(term).items()}


class Speller:
    """Remembers the words that it has met, up to a limit, so that each is analysed and listed about once."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._line_shifts = np.where(layout.has_names, LINE_SHIFT, 32)
        self._entries: list[Write] = []
        self._forget()

    def _forget(self) -> None:
        self._lexicon = Lexicon()
        self._tokens = np.zeros(0, object)
        """By term of the lexicon, with _ANY_LANGUAGE for the language."""
        self._listed: defaultdict[tuple[str, bool], set[int]] = defaultdict(set)
        """The terms that have an entry, by language and by whether it is private."""

    def spelled(self, documents: list[Document]) -> Iterator[tuple[AnalysedPage, Json]]:
        """Each page, with the fields that hold its text."""
        if len(self._lexicon) + sum(map(len, self._listed.values())) > _MAX_REMEMBERED:
            self._forget()
        pages = list(analysed(documents, self._layout, self._lexicon))
        texts = self._lexicon.texts()
        new = [str(Token.of(text, _ANY_LANGUAGE)) for text in texts[len(self._tokens) :]]
        self._tokens = np.append(self._tokens, np.array(new, object))
        for page in pages:
            language, private = page.document.record.language, PRIVATE in page.document.labels
            listed = self._listed[language, private]
            unlisted = [term for term in page.distinct if term not in listed]
            listed.update(unlisted)
            self._entries += [_entry(Token.of(texts[term], language), private) for term in unlisted]
            yield page, self._lines(page.terms, page.places, language) | {PACKED: pack(page, texts)}

    def _lines(self, terms: Array, places: Array, language: str) -> Json:
        """The lines of each field. No phrase crosses from one to the next."""
        fields = places >> 32
        shifts = self._line_shifts[fields]
        starts_line = np.diff(places >> shifts << shifts, prepend=-1) > 0
        pieces = np.empty((len(terms), 2), object)
        starts_position = np.diff(places, prepend=-1) > 0
        pieces[:, 0] = _SEPARATORS[np.where(starts_line, 2, starts_position)]
        pieces[:, 1] = self._tokens[terms]
        lines = "".join(pieces.ravel().tolist()).replace(_ANY_LANGUAGE, language).split("\n")[1:]
        by_field = defaultdict(list)
        for number, line in zip(fields[starts_line].tolist(), lines, strict=True):
            by_field[text_field(number)].append(line)
        return by_field

    def new_entries(self) -> list[Write]:
        """For the tokens spelled since the last call."""
        entries, self._entries = self._entries, []
        return entries


def _entry(token: Token, private: bool) -> Write:
    kind, text = "piece" if token.is_piece else "word", str(token)
    entry = {"token": text, "private": private, "keys": [text]}
    if token.language != MARK:
        plain = unaccented(token.term)
        keys = [*stem_keys(token.term, token.language), *sound_keys(token.term).values()]
        if not token.is_piece and compounds.may_be_compound(plain, token.language):
            keys += trigram_keys(plain, token.language)
        entry |= {kind: token.term, f"plain_{kind}": plain, "keys": keys}
    return Write(f"private {text}" if private else text, entry)
