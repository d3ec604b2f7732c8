"""Spells a page's words as the tokens that the server indexes, and describes each token for the vocabulary.

A token is a language, a sign and a term: `en:running` for a word, `en;run` for a piece of a name. So a query
can ask for a word's other forms in just the languages in which they are that. The vocabulary has one entry
for each token of public pages, and another for each token of private ones. It only ever grows: what it lists may
be on no page any more. A mark on a word (`indexer.analysis.gaps`) is a token of the language `~`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from indexer.analysis import compounds
from indexer.analysis.gaps import STOP, Gap, gap_of, tie
from indexer.analysis.variants import sounds, stems, unaccented
from indexer.analysis.words import name_lines, normalize, pieces, word_pattern
from indexer.engines.opensearch.client import Write
from indexer.engines.opensearch.mapping import STACK
from indexer.index.vocabulary import MARK
from indexer.schema import Field

_MAX_REMEMBERED = 300_000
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

    def __init__(self) -> None:
        self._stacks: dict[tuple[str, bool], dict[str, str]] = {}
        self._listed: set[tuple[Token, bool]] = set()
        self._unlisted: set[tuple[Token, bool]] = set()

    def lines(self, field: Field, text: str, language: str, private: bool) -> list[str]:
        """No phrase crosses from one to the next."""
        if not field.names:
            return [self._line(text, language, private)]
        text = text if field.name == "title" else name_lines(text)
        return [self._line(line, language, private) for line in text.split("\n")]

    def _line(self, text: str, language: str, private: bool) -> str:
        gaps_and_words = word_pattern(text).split(text)
        words = gaps_and_words[1::2]
        stacks = self._stacks.setdefault((language, private), {})
        for word in set(words).difference(stacks):
            tokens = [
                Token(language, False, normalize(word)),
                *(Token(language, True, each) for each in pieces(word)),
            ]
            stacks[word] = STACK.join(map(str, tokens))
            self._unlisted.update((token, private) for token in tokens)
        spelled = list(map(stacks.__getitem__, words))
        for n, between in enumerate(gaps_and_words[2:-1:2]):
            if between != " " and (gap := gap_of(between)) is not Gap.SPACE:
                token = mark_token(tie(*map(normalize, words[n : n + 2])) if gap is Gap.TIE else STOP)
                self._unlisted.add((token, private))
                spelled[n] += f"{STACK}{token}"
        return " ".join(spelled)

    def new_entries(self) -> Iterator[Write]:
        """For the tokens spelled since the last call."""
        new, self._unlisted = self._unlisted - self._listed, set()
        self._listed |= new
        if len(self._listed) > _MAX_REMEMBERED:
            self._stacks, self._listed = {}, set()
        return (_entry(token, private) for token, private in new)


def _entry(token: Token, private: bool) -> Write:
    kind = "piece" if token.is_piece else "word"
    entry = {"token": str(token), "private": private, "keys": [str(token)]}
    if token.language != MARK:
        plain = unaccented(token.term)
        keys = [*stem_keys(token.term, token.language), *sound_keys(token.term).values()]
        if not token.is_piece and compounds.may_be_compound(plain, token.language):
            keys += trigram_keys(plain, token.language)
        entry |= {kind: token.term, f"plain_{kind}": plain, "keys": keys}
    return Write("create", f"private {token}" if private else str(token), entry)
