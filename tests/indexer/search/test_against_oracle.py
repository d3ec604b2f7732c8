"""The array index against the oracle, and against Whoosh's own searcher, after any updates and deletions."""

import tempfile
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from whoosh import query as stock
from whoosh.index import open_dir

from indexer.analysis.words import normalize
from indexer.config.ranking import FuzzySettings, RankingSettings
from indexer.engines.embedded import occurrences
from indexer.engines.embedded.matching import Matching
from indexer.engines.embedded.ranking import Ranking
from indexer.engines.embedded.scoring_context import ScoringContext
from indexer.index import build, merge, postings, vocabulary
from indexer.index.snapshot import Snapshot
from indexer.index.writer import IndexWriter, write_segments
from indexer.model.document import Document, Record
from indexer.query.tree import All, Either, Form, Label, Not, Term
from indexer.schema import FIELDS, Layout
from tests.support.oracle import Oracle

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
]
TYPED = ["run", "runs", "citta", "città", "cat", "run_cat", "c++", "c", "図", "書", "un", "7", "absent"]

texts = st.lists(
    st.tuples(st.sampled_from(WRITTEN), st.sampled_from([" ", " ", ", ", "\n", "-", "’"])), max_size=9
).map(lambda words: "".join(map("".join, words)))


@st.composite
def documents(draw, key):
    fields = draw(
        st.dictionaries(st.sampled_from(["title", "headings", "alt", "link_text"]), texts, max_size=2)
    )
    record = Record(
        (f"https://example.org/{key}",), "", language=draw(st.sampled_from(["en", "it", "ja", ""]))
    )
    labels = draw(st.frozensets(st.sampled_from(["site:a", "site:b"])))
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
        st.sampled_from(["word", "exact"]),
        st.just(0.8),
    ),
    st.builds(Form, st.tuples(words, words), st.just("pieces")),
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


@settings(max_examples=120)
@given(
    histories,
    st.lists(trees, min_size=4, max_size=6),
    st.sampled_from([{}, {"title": 0.0, "alt": 9.0}]),
    st.booleans(),
    st.sampled_from([0.01, 16]),
)
def test_matches_totals_and_scores_equal_the_oracles(history, queries, weights, by_sound, look_up):
    ranking, fuzzy = (
        RankingSettings(weights=weights),
        FuzzySettings(soundex=0.1 * by_sound, metaphone=0.2 * by_sound),
    )
    with indexed(history) as (folder, live), patch.object(occurrences, "_LOOK_UP", look_up):
        view = ScoringContext(Snapshot.open(folder), ranking, fuzzy, True, date(2027, 1, 1))
        oracle = Oracle(live, ranking, fuzzy)
        for tree in queries:
            matching = Matching(view, tree)
            ranked = Ranking(view, matching, matching.matches, fold=False)
            found = dict(
                zip(view.snapshot.ids[ranked.documents].tolist(), ranked.scores.tolist(), strict=True)
            )
            expected = oracle.scores(tree, matching.terms)
            assert len(ranked.documents) == len(expected)
            assert found == pytest.approx(expected, rel=1e-5)
            for document, score in zip(ranked.documents.tolist(), ranked.scores.tolist(), strict=True):
                assert sum(part.score for part in ranked.explain(document)) == pytest.approx(score)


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
        view = ScoringContext(
            Snapshot.open(folder), RankingSettings(), FuzzySettings(accents=0), True, date(2027, 1, 1)
        )
        assert searcher.doc_count() == len(live)
        assert {field.name for field in FIELDS} < set(searcher.schema.names())
        for theirs, ours in pairs:
            matches = Matching(view, ours).matches.nonzero()[0].tolist()
            expected = sorted(view.snapshot.stored(number).record().urls[0] for number in matches)
            assert sorted(hit["url"] for hit in searcher.search(theirs, limit=None)) == expected
            assert len(searcher.search(theirs, limit=2)) == len(expected)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(1, 3), st.integers(0, 2)), min_size=30, max_size=60), st.booleans())
def test_each_page_of_results_is_a_slice_of_the_whole_order(pages, reverse):
    """With samples so dense that a few dozen documents take the short cuts that a million do."""
    written = [
        Document(
            n * 7919 % 101, Record((f"http://a/{n}",), "xyz"[day], date=day or None), {"body": "a " * count}
        )
        for n, (count, day) in enumerate(pages)
    ]
    view = ScoringContext(
        Snapshot.of(Layout(), written), RankingSettings(), FuzzySettings(), True, date(2027, 1, 1)
    )
    matching = Matching(view, Term((Form(("a",)),)))
    with patch("indexer.engines.embedded.ranking._SAMPLE_STEP", 2):
        ranked = Ranking(view, matching, matching.matches, fold=False)
        for sort in ("score", "date", "title"):
            whole = ranked.rows(sort, reverse, 0, len(pages)).tolist()
            assert sorted(whole) == list(range(len(pages)))
            for start in range(0, 12, 3):
                assert ranked.rows(sort, reverse, start, start + 3).tolist() == whole[start : start + 3]
