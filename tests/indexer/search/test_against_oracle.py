"""The array index against the oracle, and against Whoosh's own searcher, after any updates and deletions."""

import shutil
import tempfile
from collections import Counter
from contextlib import contextmanager, nullcontext
from datetime import date
from pathlib import Path
from random import Random
from typing import NamedTuple
from unittest.mock import patch

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from whoosh import query as stock
from whoosh.index import open_dir

from indexer.analysis.words import normalize
from indexer.config.ranking import FuzzySettings, RankingSettings
from indexer.config.settings import Settings
from indexer.engines.embedded import matches
from indexer.engines.embedded.index import EmbeddedIndex
from indexer.index import arrays, build, merge, postings, vocabulary
from indexer.index.snapshot import Snapshot
from indexer.index.writer import IndexWriter, write_segments
from indexer.model.document import Document, Record
from indexer.model.facts import Facts
from indexer.model.filters import ARCHIVE, LISTING, PRIVATE, SIDE_PAGE
from indexer.query.tree import All, Either, Form, Label, Not, Query, Term, sought
from indexer.schema import FIELDS, Layout
from indexer.scoring import term_frequencies
from indexer.search import rerank
from indexer.search.hits import hits_of
from indexer.search.ranking import Ranking
from indexer.search.request import Request
from tests.support.kernels import interpreted
from tests.support.loopback import prose
from tests.support.oracle import Oracle, in_order

TODAY = date(2027, 1, 1)
WRITTEN = [
    "run",
    "Runs",
    "running",
    "città",
    "citta",
    "cat",
    "kat",
    "run_cat",
    "catRun",
    "C++",
    "図",
    "書",
    "7",
    "770",
    "Katzenrun",
]
TYPED = ["run", "runs", "citta", "città", "cat", "run_cat", "c++", "c", "図", "書", "un", "7", "absent"]
TYPED += ["runcat", "catruns", "cittarun", "cat7", "770770", "7770770", "katze"]

texts = st.lists(
    st.tuples(st.sampled_from(WRITTEN), st.sampled_from([" ", " ", ", ", "\n", "-", "’", "” ", " — "])),
    max_size=9,
).map(lambda words: "".join(map("".join, words)))


@st.composite
def documents(draw, key):
    fields = draw(
        st.dictionaries(st.sampled_from(["title", "headings", "alt", "link_text"]), texts, max_size=2)
    )
    record = Record(
        (f"https://example.org/{key}",), "", language=draw(st.sampled_from(["en", "it", "de", "ja", ""]))
    )
    starts = draw(st.sampled_from(["", "", "2026-12-31", "2027-01-01"]))
    record = msgspec.structs.replace(record, facts=Facts("event", starts=starts))
    labels = draw(st.frozensets(st.sampled_from(["site:a", "site:b", LISTING, ARCHIVE, SIDE_PAGE])))
    return Document(key, record, fields | {"body": draw(texts)}, labels, backlinks=draw(st.integers(0, 30)))


ids = st.integers(-4, 7)
histories = st.lists(
    st.tuples(st.lists(ids.flatmap(documents), max_size=7), st.sets(ids, max_size=3), st.booleans()),
    min_size=1,
    max_size=4,
)
words = st.sampled_from(TYPED)
forms = st.one_of(
    st.builds(Form, st.tuples(words), st.sampled_from(["word", "word", "exact", "prefix", "part"])),
    st.builds(
        Form,
        st.lists(words, min_size=2, max_size=3).map(tuple),
        st.sampled_from(["word", "exact", "prefix", "part"]),
        st.just(0.8),
    ),
    st.builds(Form, st.just(("run", "cat")) | st.tuples(words, words), st.just("pieces")),
)
terms = st.builds(
    Term, st.lists(forms, min_size=1, max_size=2).map(tuple), st.sampled_from([None, None, None, "title"])
)


def branches(children):
    some = st.lists(children, min_size=1, max_size=3).map(tuple)
    optional = st.lists(children, max_size=1).map(tuple)
    return st.one_of(st.builds(All, some, optional), st.builds(Either, some), st.builds(Not, children))


trees = st.recursive(st.one_of(terms, terms, st.just(Label(("site:a",)))), branches, max_leaves=5)


@contextmanager
def indexed(history):
    """Tiny batches and slabs, so that a dozen documents go through all the joining that millions do."""
    with (
        tempfile.TemporaryDirectory() as name,
        patch.object(build, "_BATCH_BYTES", 1200),
        patch.object(postings, "_SLAB", 16),
        patch.object(vocabulary, "_AT_ONCE", 20),
        patch("os.fsync"),
    ):
        folder, live = Path(name), {}
        for added, deleted, merges in history:
            changed = {document.id: document for document in added if document.id not in deleted}
            live = {key: document for key, document in live.items() if key not in deleted} | changed
            with IndexWriter(folder, Layout()) as writer, patch.object(merge, "_GROWTH", 4 * merges):
                writer.delete(changed.keys() | deleted)
                writer.add(write_segments(folder, Layout(), changed.values()))
                writer.commit()
        yield folder, list(live.values())


class Thresholds(NamedTuple):
    """Low enough that a few dozen documents take the short cuts that a million do."""

    few_postings: float
    many_postings: int
    look_up: float
    is_compiled: bool
    sample_step: int
    window: tuple[int, int, float]

    @contextmanager
    def in_force(self):
        least, most, budget = self.window
        with (
            nullcontext() if self.is_compiled else interpreted(),
            patch.multiple(
                term_frequencies,
                _FEW_POSTINGS=self.few_postings,
                _MANY_POSTINGS=self.many_postings,
                _LOOK_UP=self.look_up,
            ),
            patch.multiple(arrays, SAMPLE_STEP=self.sample_step),
            patch.multiple(matches, MAX_CANDIDATES=most),
            patch.multiple(rerank, MIN_WINDOW=least, WINDOW_BUDGET=budget),
        ):
            yield


def thresholds(*windows):
    choices = [(40, 0.01, 3), (0, 20_000), (0, 12), (True, False), (2, 32), windows]
    return st.builds(Thresholds, *map(st.sampled_from, choices))


def query_of(tree, **options):
    return Query(tree, tuple(dict.fromkeys(sought(tree))), **options)


def reader_of(folder, private=True, **sections):
    return EmbeddedIndex(folder).reader(private, Settings(**sections), TODAY)


def hits_between(reader, query, request, start, stop, pins=()):
    """With the total. Each call ranks anew, as each page of results does."""
    ranking = Ranking(reader.match(query), request, pins)
    if start >= ranking.total:
        return [], ranking.total
    return hits_of(ranking.between(start, stop), ranking, query, explained=True), ranking.total


@settings(max_examples=120)
@given(
    histories,
    st.lists(trees, min_size=4, max_size=6),
    st.sampled_from([{}, {"title": 0.0, "alt": 9.0}]),
    st.sampled_from(
        [
            {},
            {"soundex": 0.1, "metaphone": 0.2},
            {"prefix": 0.8, "substring": 0.15, "spelling": 0.25},
        ]
    ),
    thresholds((20, 200, 400.0)),
)
def test_matches_totals_and_scores_equal_the_oracles(history, queries, weights, algorithms, lowered):
    ranking, fuzzy = RankingSettings(weights=weights), FuzzySettings(**algorithms)
    with indexed(history) as (folder, live), lowered.in_force():
        reader = reader_of(folder, ranking=ranking, fuzzy=fuzzy)
        oracle = Oracle(live, ranking, fuzzy, TODAY)
        for query in map(query_of, queries):
            hits, total = hits_between(reader, query, Request("", fold=False), 0, 100)
            expected = {r.document.record.urls[0]: r.score for r in oracle.results(query, lowered.window)}
            assert total == len(expected)
            assert {hit.url: hit.score for hit in hits} == pytest.approx(expected, rel=1e-5)
            for hit in hits:
                assert sum(part.score for part in hit.explanation) == pytest.approx(hit.score)


def library_page(number, random):
    """Many tie in score, title or date. Those with a description are near-duplicates of all that share it."""
    title = random.choice(["Run", "run cat", "Città", "cat", "Zebra"])
    body = " ".join(random.choices(["run", "cat", "runs", "x"], k=random.choice([1, 2, 2, 5])))
    group = random.choice(["", "", "", "", "one", "two", "three"])
    if group:
        title, body = (
            f"Copy {group}",
            f"{prose(len(group) + ord(group[0]), 200)} {random.choice(['run', 'run cat'])}",
        )
    dated = random.choice([None, 1_500_000_000, 1_790_000_000, 1_790_000_000, 1_790_000_000, 1_900_000_000])
    record = Record((f"https://example.org/{number}/",), title, group, language="en", date=dated)
    labels = {f"page:{number}", random.choice(["site:a", "site:b"]), random.choice([PRIVATE, *"uvwxy"])}
    labels.update(f"host:{host}" for host in random.sample("abc", random.randint(0, 2)))
    key, backlinks = number * 7919 % 101 - 50, random.choice([0, 0, 7])
    return Document(key, record, {"title": title, "body": body}, frozenset(labels), backlinks=backlinks)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Several segments, with deletions and replaced pages."""
    random = Random(5)
    batches = [(range(40), ()), (range(35, 60), (-50, -9)), (range(60, 70), (32,))]
    history = [([library_page(n, random) for n in numbers], set(gone), False) for numbers, gone in batches]
    with indexed(history) as (folder, live):
        kept = shutil.copytree(folder, tmp_path_factory.mktemp("library") / "index")
    assert len(Snapshot.open(kept).segments) > 2
    return kept, live


RUN, CAT = Term((Form(("run",)),)), Term((Form(("cat",)),))
library_queries = st.builds(
    query_of,
    st.sampled_from(
        [
            RUN,
            All((RUN, CAT)),
            Either((RUN, CAT)),
            All((RUN,), (Term(CAT.forms, common=True),)),
            Term((Form(("run", "cat"), "exact"),)),
            Term((Form(("zebra",)),)),
            Not(CAT),
        ]
    ),
    is_sentence=st.booleans(),
    dates=st.sampled_from([None, None, None, (1_500_000_000, 1_900_000_000)]),
    restrict=st.sampled_from([(), (), (), ("/1", "/2", "/4")]),
    exclude=st.sampled_from([(), (), ("3/",)]),
    preferred=st.sampled_from([(), ("site:b",)]),
)
requests = st.builds(
    Request,
    st.just(""),
    sort=st.sampled_from(["score", "score", "date", "title"]),
    reverse=st.booleans(),
    fold=st.booleans(),
    private=st.sampled_from([True, False, ("site:a",)]),
)
pinned_labels = st.lists(st.integers(0, 75).map("page:{}".format), max_size=4)
small_windows = thresholds((2, 8, 23.3), (3, 12, 0.0), (1, 5, 400.0))


def expected_results(live, query, request, pins, window):
    def may_see(document):
        private = request.private
        return private is True or PRIVATE not in document.labels or document.labels & set(private or ())

    def group_of(document):
        return document.record.description or document.id

    oracle = Oracle(filter(may_see, live), RankingSettings(), FuzzySettings(), TODAY, query.is_sentence)
    results = oracle.results(
        query, window, group_of if request.fold else None, pins if request.sort == "score" else ()
    )
    return in_order(results, request.sort, request.reverse)


@settings(max_examples=100)
@given(library_queries, requests, pinned_labels, small_windows)
def test_each_page_of_results_is_a_slice_of_the_oracles_order(library, query, request_, pins, lowered):
    folder, live = library
    expected = expected_results(live, query, request_, pins, lowered.window)
    with lowered.in_force():
        reader = reader_of(folder, request_.private)
        for start, stop in [(0, 3), (3, 6), (6, 9), (9, 12), (12, 15), (0, 100)]:
            hits, total = hits_between(reader, query, request_, start, stop, pins)
            assert total == len(expected)
            assert [(hit.url, hit.score, hit.similar, hit.pinned) for hit in hits] == [
                (each.document.record.urls[0], pytest.approx(each.score, rel=1e-5), each.similar, each.pinned)
                for each in expected[start:stop]
            ]
            for hit in hits:
                assert sum(part.score for part in hit.explanation) == pytest.approx(hit.score)


@settings(max_examples=15)
@given(library_queries, requests)
def test_facets_count_the_oracles_results(library, query, request_):
    folder, live = library
    expected = expected_results(live, query, request_, (), (0, 0, 0))
    labels = Counter(label for result in expected for label in result.document.labels)
    found = reader_of(folder, request_.private).match(query)
    Ranking(found, request_, ())
    assert found.facets({"host": "host"})["host"] == {
        host: labels[f"host:{host}"] for host in "abc" if labels[f"host:{host}"]
    }


@settings(max_examples=15)
@given(library_queries, pinned_labels, small_windows)
def test_a_page_is_located_at_its_place_in_the_oracles_order(library, query, pins, lowered):
    folder, live = library
    request = Request("", fold=False, private=True)
    expected = expected_results(live, query, request, pins, lowered.window)
    places = {result.document.id: place for place, result in enumerate(expected)}
    with lowered.in_force():
        reader, snapshot = reader_of(folder), Snapshot.open(folder)
        for number in snapshot.live.nonzero()[0].tolist():
            located = Ranking(reader.match(query), request, pins).locate(number)
            assert (located and located[0]) == places.get(snapshot.ids[number])


def stock_trees(children):
    some = st.lists(children, min_size=1, max_size=3)
    return st.one_of(
        some.map(lambda pairs: (stock.And([a for a, _ in pairs]), All(tuple(b for _, b in pairs)))),
        some.map(lambda pairs: (stock.Or([a for a, _ in pairs]), Either(tuple(b for _, b in pairs)))),
    )


@st.composite
def stock_leaves(draw):
    field = draw(st.sampled_from(["body", "body", "title"]))
    phrase = draw(st.lists(st.sampled_from([*map(normalize, WRITTEN), "absent"]), min_size=1, max_size=2))
    theirs = stock.Phrase(field, phrase) if len(phrase) > 1 else stock.Term(field, phrase[0])
    return theirs, Term((Form(tuple(phrase), "exact"),), field)


@settings(max_examples=60)
@given(histories, st.lists(st.recursive(stock_leaves(), stock_trees, max_leaves=4), min_size=5, max_size=8))
def test_whooshs_own_searcher_finds_the_same_pages(history, pairs):
    with indexed(history) as (folder, live), open_dir(str(folder)).searcher() as searcher:
        reader = reader_of(folder, fuzzy=FuzzySettings(accents=0))
        assert searcher.doc_count() == len(live)
        assert {field.name for field in FIELDS} < set(searcher.schema.names())
        for theirs, ours in pairs:
            hits, _ = hits_between(reader, query_of(ours), Request("", fold=False), 0, 100)
            expected = sorted(hit.url for hit in hits)
            assert sorted(hit["url"] for hit in searcher.search(theirs, limit=None)) == expected
            assert len(searcher.search(theirs, limit=2)) == len(expected)
