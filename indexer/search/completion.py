"""Completes what is being typed: with the queries of pins, with whole titles and headings, and then with single words.

All come from the pages that the searcher may see and that pass the request's filters.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from heapq import nsmallest
from itertools import chain, islice

from msgspec.structs import replace

from indexer.analysis.words import is_unspaced, normalize, word_pattern, written_words
from indexer.engines.protocol import FilteredReader
from indexer.errors import InputError
from indexer.query.parse import Mode, QueryOptions
from indexer.search.answer import Answer
from indexer.search.phrases import folded, phrases
from indexer.search.request import Request

_WORDS_LEFT_ROOM = 2
"""So many of the completions are single words, if there are any."""
_MAX_PINNED, _MAX_PINS_TRIED = 2, 10
_TYPED_WEIGHT = 4
"""What is typed may be the whole word already."""
_OPEN_QUOTE = re.compile(r'(?:[^"]*"[^"]*")*+(?:[^"]*[\s(:+-])?"(?=[^"]*$)')
_SYNTAX = re.compile(r'(?s:.*)(?:(?:^|\s)(?:[-+!]\S*|\w+:\S+|OR)(?:\s+|$)|["*()]\s*)')
_BOOLEAN_SYNTAX = re.compile(r"(?s:.*)(?:^|[\s(])(?:and|or|not|[&|!]+)\s+", re.IGNORECASE)
_PLAIN = re.compile(r"[\w ]+")


def completions(reader: FilteredReader, options: QueryOptions, request: Request, count: int) -> list[str]:
    """Whole queries that find something, the likeliest first."""
    completer = _Completer(reader, options, request)
    pinned = {folded(q): q for q in completer.pinned()}
    whole = list(
        islice(chain(pinned.values(), (q for q in completer.phrases() if folded(q) not in pinned)), count)
    )
    known = set(map(folded, whole))
    room = max(count - len(whole), min(_WORDS_LEFT_ROOM, count - 1))
    words = list(islice((q for q in completer.words(3 * count) if folded(q) not in known), room))
    return whole[: count - len(words)] + words


class _Completer:
    def __init__(self, reader: FilteredReader, options: QueryOptions, request: Request) -> None:
        self._reader, self._q = reader, request.q
        self._options = options._replace(named_fields=(*options.named_fields, "headings"))
        self._is_boolean = request.mode == "boolean"
        self._request = replace(request, match="word", fold=False, page=1, per_page=5)
        quote = _OPEN_QUOTE.match(request.q)
        self._quote_end = quote.end() if quote else 0
        self._closing = '"' if quote else ""

    def pinned(self) -> Iterator[str]:
        """The queries of pins that have something to show to this searcher. They may be no page's words."""
        is_plain = not (self._is_boolean or self._quote_end or _SYNTAX.match(self._q))
        queries = self._options.pins.queries_starting(self._q)[:_MAX_PINS_TRIED] if is_plain else []
        return islice((q for q in queries if self._answer(q).is_promoted()), _MAX_PINNED)

    def phrases(self) -> Iterator[str]:
        """Puts titles and headings in the place of the plain words at the end, or of an open quotation."""
        patterns = (_SYNTAX, _BOOLEAN_SYNTAX) if self._is_boolean else (_SYNTAX,)
        ends = [found.end() for pattern in patterns if (found := pattern.match(self._q))]
        start = self._quote_end or max(ends, default=0)
        head, typed = self._q[:start], self._q[start:]
        if not (words := written_words(typed)):
            return
        is_open = typed.endswith(words[-1])
        compound = ".".join(words) + "*" * is_open
        # An operator or a quotation mark that is left open would be a syntax error.
        before = head if head.endswith(" ") else head.rpartition(" ")[0]
        q = f"{'' if self._is_boolean else before} (title:{compound} or headings:{compound})"
        with suppress(InputError):
            pages = self._answer(q, "boolean").matches.best()
            for phrase in phrases(pages, words, is_open):
                whole = head + phrase + self._closing
                if (_PLAIN.fullmatch(whole) and not self._is_boolean) or self._finds(whole):
                    yield whole

    def words(self, most: int) -> Iterator[str]:
        """Completes the last word from the pages that match the rest."""
        words = list(word_pattern(self._q).finditer(self._q))
        if not words or words[-1].end() < len(self._q):
            return
        head, prefix = self._q[: words[-1].start()], normalize(words[-1][0])
        unquoted = self._q[: self._quote_end].removesuffix('"') + self._q[self._quote_end :]
        try:
            counts = self._answer(unquoted + "*").matches.words_starting(prefix)
        except InputError:
            return
        # A word that ends a compound or a phrase must also follow the start of that.
        is_sure = not (self._quote_end or self._is_boolean) and (not head or head[-1].isspace())
        common = self._options.common_words

        def rank(word: str) -> tuple[bool, float, str]:
            is_idle = word in common or (len(word) == 1 and not is_unspaced(word))
            return is_idle, -counts[word] * (_TYPED_WEIGHT if word == prefix else 1), word

        for word in nsmallest(most, counts, key=rank):
            if is_sure or self._finds(head + word + self._closing):
                yield head + self._spelled(word) + self._closing

    def _spelled(self, term: str) -> str:
        """The word in lower case. A term also has σ for the final ς, and ss for ß."""
        if "ss" in term and self._reader.languages.get("de"):
            hits = self._answer(f'"{term}"').results().hits
            words = (word for hit in hits for word in written_words(f"{hit.title} {hit.snippet}"))
            return next((word.lower() for word in words if normalize(word) == term), term)
        return term[:-1] + "ς" if len(term) > 1 and term.endswith("σ") else term

    def _finds(self, q: str) -> bool:
        try:
            return self._answer(q, "boolean" if self._is_boolean else "all").matches.any()
        except InputError:
            return False

    def _answer(self, q: str, mode: Mode = "all") -> Answer:
        return Answer(self._reader, self._options, replace(self._request, q=q, mode=mode))
