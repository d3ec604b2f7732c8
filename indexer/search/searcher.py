"""Searches a data folder, following its index and its settings as they change. Safe to share between threads."""

import logging
from collections import OrderedDict
from datetime import UTC, date, datetime
from threading import Lock

from indexer.analysis.words import clean, terms
from indexer.config.following import stamp_of
from indexer.config.home import Home
from indexer.config.ranking import FuzzySettings, RankingSettings
from indexer.config.settings import Settings, load_settings, read_text
from indexer.errors import ScavoError
from indexer.index.labels import page_label
from indexer.index.snapshot import Snapshot
from indexer.query.parse import Wording
from indexer.query.wordlists import (
    Synonyms,
    default_common_words,
    read_common_words,
    read_synonyms,
    synonym_key,
)
from indexer.search.answer import Answer
from indexer.search.completion import completions
from indexer.search.request import Access, Request
from indexer.search.results import Results
from indexer.search.standing import Standing, standing
from indexer.search.view import View
from indexer.urls.places import typed_subtree

CACHED_HITS = 10_000
"""The cache holds results up to so many hits in all: about 10 MB."""

logger = logging.getLogger(__name__)


class Rules:
    """The operator's files, read together."""

    def __init__(self, home: Home) -> None:
        self.settings: Settings = load_settings(home)
        self.synonyms: Synonyms = read_synonyms(read_text(home.synonyms_file) or "")
        listed = read_text(home.common_words_file)
        self.common_words = None if listed is None else read_common_words(listed)
        self.pins = {
            synonym_key(terms(clean(pin.query))): tuple(page_label(typed_subtree(url)) for url in pin.urls)
            for pin in self.settings.pin
        }


class _Edition:
    """Everything that holds until the index, the operator's files or the day change."""

    def __init__(self, snapshot: Snapshot, rules: Rules, today: date) -> None:
        self.snapshot, self.rules, self._today = snapshot, rules, today
        self._audiences: dict[Access, tuple[View, Wording]] = {}
        self.cache: OrderedDict[Request, Results] = OrderedDict()
        self.cached_hits = 0

    def seen_by(self, private: Access) -> tuple[View, Wording]:
        if private not in self._audiences:
            self._audiences[private] = self.weighed(
                private, self.rules.settings.ranking, self.rules.settings.fuzzy
            )
        return self._audiences[private]

    def weighed(
        self, private: Access, ranking: RankingSettings, fuzzy: FuzzySettings
    ) -> tuple[View, Wording]:
        view, rules = View(self.snapshot, ranking, fuzzy, private, self._today), self.rules
        common_words = (
            default_common_words(view.main_languages) if rules.common_words is None else rules.common_words
        )
        return view, Wording(common_words, rules.synonyms, fuzzy.synonyms, view.layout.named, rules.pins)


class Searcher:
    def __init__(self, home: Home, cached_hits: int = CACHED_HITS) -> None:
        self._home, self._cached_hits = home, cached_hits
        self._index_path = str(home.index_path)
        self._files = [str(path) for path in (home.settings_file, home.synonyms_file, home.common_words_file)]
        self._lock = Lock()
        self._state: object = None
        self._edition: _Edition | None = None

    def search(self, request: Request) -> Results:
        edition = self._current()
        with self._lock:
            if request in edition.cache:
                edition.cache.move_to_end(request)
                return edition.cache[request]
        results = Answer(*edition.seen_by(request.private), request).results()
        with self._lock:
            if edition.cache.setdefault(request, results) is results:
                edition.cached_hits += _size(results)
            while edition.cached_hits > self._cached_hits:
                edition.cached_hits -= _size(edition.cache.popitem(last=False)[1])
        return results

    def trial(self, request: Request, ranking: RankingSettings, fuzzy: FuzzySettings) -> Results:
        """What the request would find under other weights."""
        return Answer(*self._current().weighed(request.private, ranking, fuzzy), request).results()

    def standing(self, request: Request, url: str) -> Standing | None:
        """None if the page is not in the index."""
        return standing(*self._current().seen_by(request.private), request, url)

    def snapshot(self) -> Snapshot:
        return self._current().snapshot

    def complete(self, request: Request, count: int = 8) -> list[str]:
        return completions(*self._current().seen_by(request.private), request, count)

    def page_count(self, private: Access) -> int:
        return self._current().seen_by(private)[0].visible_count

    def settings(self) -> Settings:
        return self._current().rules.settings

    def _current(self) -> _Edition:
        today = datetime.now(UTC).date()
        state = [stamp_of(path) for path in self._files], today
        with self._lock:
            earlier = self._edition
            if earlier is not None and state == self._state and earlier.snapshot.is_latest(self._index_path):
                return earlier
            try:
                rules = Rules(self._home)
            except ScavoError as error:
                if earlier is None:
                    raise
                logger.error("Keeping the earlier settings. %s", error)
                rules = earlier.rules
            snapshot = Snapshot.open(self._home.index_path, earlier.snapshot if earlier else None)
            self._state, self._edition = state, _Edition(snapshot, rules, today)
            return self._edition


def _size(results: Results) -> int:
    return 5 + len(results.hits) + len(results.closest or ())
