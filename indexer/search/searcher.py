"""Searches a data folder, following its index and its settings as they change. Safe to share between threads."""

import logging
from datetime import UTC, date, datetime
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock

from cachetools import LRUCache
from msgspec.structs import replace

from indexer.config.home import Home
from indexer.config.meaning import OFF
from indexer.config.ranking import FuzzySettings, RankingSettings
from indexer.config.reloading import FileSignature, file_signature
from indexer.config.settings import Settings, load_settings, read_text
from indexer.embedding.models import QUERY_SECONDS, Model, model_folder
from indexer.engines.protocol import FilteredReader, Index
from indexer.engines.registry import open_index
from indexer.errors import ScavoError
from indexer.kernels import compiling
from indexer.model.filters import Access
from indexer.query.parse import QueryOptions
from indexer.query.site_synonyms import site_forms
from indexer.query.wordlists import (
    Synonyms,
    by_stems,
    default_common_words,
    main_languages,
    read_common_words,
    read_synonyms,
)
from indexer.search.answer import Answer
from indexer.search.catalog import Catalog
from indexer.search.completion import completions
from indexer.search.facets import FacetedSearch
from indexer.search.meaning import Meanings
from indexer.search.page_text import DEFAULT_LIMIT, PageText, page_text
from indexer.search.promotions import current_pins
from indexer.search.request import Request
from indexer.search.results import RankExplanation, Results

CACHED_HITS = 10_000
"""The cache holds results up to so many hits in all: about 10 MB."""

logger = logging.getLogger(__name__)
_LOADING = Lock()


class SearchSettings:
    """The operator's files, read together."""

    def __init__(self, home: Home, earlier: "SearchSettings | None" = None) -> None:
        """If a word list has a mistake, the `earlier` lists stay, so that changed settings still take effect."""
        self.settings: Settings = load_settings(home)
        try:
            self.synonyms: Synonyms = read_synonyms(read_text(home.synonyms_file) or "")
            listed = read_text(home.common_words_file)
            self.common_words: frozenset[str] | None = None if listed is None else read_common_words(listed)
        except ScavoError as error:
            if earlier is None:
                raise
            logger.error("Keeping the earlier word lists. %s", error)
            self.synonyms, self.common_words = earlier.synonyms, earlier.common_words
        self.stemmed_synonyms = lru_cache(maxsize=4)(partial(by_stems, self.synonyms))
        """Given the pages' main languages."""
        self.site_synonyms = site_forms(self.settings.synonym)
        self.stemmed_site_synonyms = lru_cache(maxsize=4)(partial(by_stems, self.site_synonyms))


class _Edition:
    """Everything that holds until the index, the operator's files or the day change."""

    def __init__(
        self, home: Home, index: Index, rules: SearchSettings, today: date, cached_hits: int
    ) -> None:
        self.index, self.rules, self.today = index, rules, today
        is_wanted = index.model and rules.settings.meaning.chosen != OFF
        self._model_folder = model_folder(home, index.model) if is_wanted else None
        self._installation = self._current_installation()
        self._readers: dict[Access, tuple[FilteredReader, QueryOptions]] = {}
        self._catalogs: dict[Access, Catalog] = {}
        self._cache, self._cache_lock = LRUCache[Request, Results](cached_hits, getsizeof=_size), Lock()

    def _current_installation(self) -> FileSignature | None:
        return file_signature(self._model_folder) if self._model_folder else None

    def has_other_model(self) -> bool:
        """A cluster's node may get the model after the index's vectors, and a damaged one is installed again."""
        return self._current_installation() != self._installation

    def model(self) -> Model | None:
        """Loads it when a query first needs it."""
        with _LOADING:
            return _load_model(self._model_folder, self._installation) if self._installation else None

    def search(self, request: Request) -> Results:
        with self._cache_lock:
            if (results := self._cache.get(request)) is not None:
                return results
        try:
            search = self.faceted(request)
            results = search.results()
        except ScavoError:
            raise
        except Exception:
            self.index.verify()  # if damage is the cause, this says so
            raise
        if not search.is_degraded and _size(results) <= self._cache.maxsize:
            with self._cache_lock:
                self._cache[request] = results
        return results

    def faceted(self, request: Request, settings: Settings | None = None) -> FacetedSearch:
        reader = self.new_reader(request.private, settings) if settings else self.reader(request.private)
        meanings: Meanings = {}
        return FacetedSearch(
            self.catalog(request.private), lambda each: Answer(*reader, each, self.model, meanings), request
        )

    def answer(self, request: Request) -> Answer:
        return Answer(*self.reader(request.private), self.resolved(request), self.model)

    def resolved(self, request: Request) -> Request:
        return self.catalog(request.private).resolved(request)

    def catalog(self, private: Access) -> Catalog:
        if private not in self._catalogs:
            self._catalogs[private] = Catalog(self.reader(private)[0], self.rules.settings)
        return self._catalogs[private]

    def reader(self, private: Access) -> tuple[FilteredReader, QueryOptions]:
        if private not in self._readers:
            self._readers[private] = self.new_reader(private, self.rules.settings)
        return self._readers[private]

    def new_reader(self, private: Access, settings: Settings) -> tuple[FilteredReader, QueryOptions]:
        reader, rules = self.index.reader(private, settings, self.today), self.rules
        common_words, languages = rules.common_words, tuple(main_languages(reader.languages))
        if common_words is None:
            common_words = default_common_words(languages)
        named = reader.statistics.layout.named
        pins = current_pins(settings, self.index, private, self.today, languages)
        stemmed = rules.stemmed_synonyms(languages) if settings.fuzzy.endings else {}
        return reader, QueryOptions(
            common_words,
            rules.synonyms,
            settings.fuzzy.synonyms,
            named,
            pins,
            languages,
            stemmed,
            rules.site_synonyms,
            rules.stemmed_site_synonyms(languages) if settings.fuzzy.endings else {},
        )


class Searcher:
    def __init__(self, home: Home, cached_hits: int = CACHED_HITS) -> None:
        self._home, self._cached_hits = home, cached_hits
        self._files = [str(path) for path in (home.settings_file, home.synonyms_file, home.common_words_file)]
        compiling.keep_in(home.compiled_path)
        self._lock = Lock()
        self._signatures: object = None
        self._rules: SearchSettings | None = None
        self._edition: _Edition | None = None

    def search(self, request: Request) -> Results:
        return self._current().search(request)

    def trial(self, request: Request, ranking: RankingSettings, fuzzy: FuzzySettings) -> Results:
        """What the request would find under other weights."""
        edition = self._current()
        settings = replace(edition.rules.settings, ranking=ranking, fuzzy=fuzzy)
        return edition.faceted(request, settings).results()

    def standing(self, request: Request, url: str) -> RankExplanation | None:
        """Where a page ranks in the order of scores, and why. None if the page is not in the index."""
        by_score = replace(request, sort="score", reverse=False)
        return self._current().answer(by_score).rank_of(url)

    def index(self) -> Index:
        return self._current().index

    def complete(self, request: Request, count: int = 8) -> list[str]:
        edition = self._current()
        return completions(*edition.reader(request.private), edition.resolved(request), count)

    def page(self, url: str, private: Access, offset: int = 0, limit: int = DEFAULT_LIMIT) -> PageText | None:
        """A page with a part of its text. None if no search with this access could find it."""
        edition = self._current()
        return page_text(edition.reader(private)[0], edition.catalog(private).site_names, url, offset, limit)

    def catalog(self, private: Access) -> Catalog:
        return self._current().catalog(private)

    def query_options(self, private: Access) -> QueryOptions:
        """The word lists and fields by which queries are read."""
        return self._current().reader(private)[1]

    def page_count(self, private: Access) -> int:
        return self._current().reader(private)[0].statistics.page_count

    def settings(self) -> Settings:
        """The current settings, even while the index is unavailable."""
        return self._current_rules().settings

    def _current_rules(self) -> SearchSettings:
        signatures = [file_signature(path) for path in self._files]
        with self._lock:
            if self._rules is None or signatures != self._signatures:
                try:
                    self._rules = SearchSettings(self._home, self._rules)
                except ScavoError as error:
                    if self._rules is None:
                        raise
                    logger.error("Keeping the earlier settings. %s", error)
                self._signatures = signatures
            return self._rules

    def _current(self) -> _Edition:
        """The latest edition. No lock is held while the index is asked, since a server may be slow."""
        rules, today = self._current_rules(), datetime.now(UTC).date()
        earlier = self._edition
        if earlier and earlier.has_other_model():
            earlier = self._edition = None
        if earlier and earlier.rules is rules and earlier.today == today and earlier.index.is_latest():
            return earlier
        index = open_index(self._home, rules.settings, earlier.index if earlier else None)
        with self._lock:
            latest = self._edition
            # Threads that met the same change share one edition, and with it what has been worked out.
            if not latest or (latest.rules, latest.today, latest.index.state) != (rules, today, index.state):
                latest = self._edition = _Edition(self._home, index, rules, today, self._cached_hits)
            return latest


@lru_cache(maxsize=1)
def _load_model(folder: Path, _installation: FileSignature) -> Model | None:
    try:
        return Model.load(folder, QUERY_SECONDS)
    except ScavoError as error:
        logger.error("Searching by words alone. %s", error)
        return None


def _size(results: Results) -> int:
    values = sum(map(len, (results.facets or {}).values()))
    hits = (*results.hits, *(results.closest or ()))
    return 5 + sum(1 + 2 * len(hit.passages) for hit in hits) + values // 5
