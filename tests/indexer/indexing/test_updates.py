"""The index follows the store: by updates, and during a rebuild."""

import json
import tempfile
import threading
from pathlib import Path
from unittest.mock import patch

import msgspec
import psutil
from hypothesis import given, settings
from hypothesis import strategies as st
from whoosh.index import open_dir
from whoosh.qparser import QueryParser

from indexer.index import build, merge, postings
from indexer.indexing import writers
from indexer.indexing.update import compact, rebuild, update, update_during_crawl
from indexer.model.visit import Outcome, Visit
from indexer.store.database import Store
from tests.support.loopback import page
from tests.support.product import ORIGIN, Product

PATHS = [f"/{folder}/{n}" for folder in "ab" for n in range(4)]
WORDS = ["fees", "fee", "exam", "rules", "library"]

words = st.lists(st.sampled_from(WORDS), max_size=3).map(" ".join)
paths = st.sampled_from(PATHS)
pages = st.builds(
    lambda title, text, menu, links: page(
        title,
        f"<div>{menu}</div><p>{text}</p>" + "".join(f'<p><a href="{to}">{label}</a>' for to, label in links),
    ),
    words,
    words,
    st.sampled_from(["Campus menu", "Campus menu", ""]),
    st.lists(st.tuples(paths, words), max_size=2),
)


def visits(path):
    url = ORIGIN + path
    return st.one_of(
        pages,
        pages,
        st.just(page("Duplicate", "library rules")),
        paths.map(lambda to: Visit(url, Outcome.REDIRECT, redirect=ORIGIN + to)),
        st.sampled_from([Visit(url, Outcome.GONE), Visit(url, Outcome.FAILED)]),
    )


rounds = st.fixed_dictionaries({}, optional={path: visits(path) for path in PATHS})


def answers(scavo):
    """Scores are rounded: segments sum them in different orders."""
    asked = [(word, {}) for word in [*WORDS, "campus", "exam rules", '"library rules"', "fess"]]
    asked += [
        ("fees or not exam", {"mode": "boolean", "sort": sort, "facets": 1}) for sort in ("title", "date")
    ]
    asked.append(("library", {"under": ORIGIN + "/b"}))
    results = msgspec.json.encode([scavo.search(q, **parameters) for q, parameters in asked])
    return json.loads(results, parse_float=lambda number: round(float(number), 6))


@settings(max_examples=30)
@given(
    st.fixed_dictionaries(dict.fromkeys(PATHS, pages)),
    st.lists(
        st.tuples(rounds, st.sampled_from([update, update, update_during_crawl, None])),
        min_size=1,
        max_size=4,
    ),
)
def test_an_updated_index_answers_as_a_rebuilt_one(first, history):
    with tempfile.TemporaryDirectory() as folder, patch("os.fsync"):
        scavo = Product(Path(folder))
        scavo.index(first)
        for visited, indexing in history:
            scavo.save(visited)
            if indexing:
                indexing(scavo.store, scavo.settings)
        update(scavo.store, scavo.settings)
        updated = answers(scavo)
        rebuild(scavo.store, scavo.settings)
        assert updated == answers(scavo)


def test_identical_pages_are_one_result_shown_in_the_subtree_asked_for(scavo):
    scavo.index(dict.fromkeys(["/library/index.html", "/library", "/old/books"], page("Library", "books")))
    assert scavo.ranked("books") == ["/library"]
    assert scavo.ranked("books", under=ORIGIN + "/old") == ["/old/books"]
    scavo.index({"/library": Visit(ORIGIN + "/library", Outcome.GONE)})
    assert scavo.ranked("books") == ["/old/books"]


def test_link_text_follows_redirects_and_goes_with_its_link(scavo):
    moved = Visit(ORIGIN + "/old", Outcome.REDIRECT, redirect=ORIGIN + "/new")
    scavo.index({"/": page("Top", '<a href="/old">bursary</a>'), "/old": moved, "/new": page("Money")})
    assert scavo.found("bursary") == {"/", "/new"}
    scavo.index({"/": page("Top")})
    assert scavo.found("bursary") == set()


def test_segments_stay_few(scavo):
    for n in range(25):
        scavo.index({f"/{n}": page(f"Page {n}", f"word{n}")})
        assert len(scavo.searcher.index().snapshot.segments) <= 3


def test_compacting_leaves_one_segment_and_drops_unused_words(scavo):
    scavo.index({f"/{n}": page(f"Page {n}", f"word{n}") for n in range(24)})
    scavo.index({"/24": page("Page 24", "word24")})
    scavo.index({"/3": Visit(ORIGIN + "/3", Outcome.GONE)})
    assert compact(scavo.store, scavo.settings) == 24
    (segment,) = scavo.searcher.index().snapshot.segments
    assert b"word4" in list(segment.vocabulary)
    assert b"word3" not in list(segment.vocabulary)


def test_a_full_segment_is_followed_by_another(scavo):
    with patch.multiple(build, _BATCH_BYTES=1, _MAX_POSITIONS=20), patch("indexer.index.merge._MAX_BYTES", 0):
        scavo.index({f"/{n}": page(f"Page {n}", f"common word{n}") for n in range(12)})
    assert len(scavo.searcher.index().snapshot.segments) > 2
    assert scavo.search("common").total == 12
    assert [hit.title for hit in scavo.search("common", sort="title", per_page=3).hits] == [
        "Page 0",
        "Page 1",
        "Page 2",
    ]


def test_a_build_on_several_cores_answers_as_one_on_a_single_core(scavo):
    scavo.index({f"/a/{n}": page(f"Page {n}", " ".join(WORDS[n % 4 :])) for n in range(12)})
    alone = answers(scavo)
    with (
        patch.multiple(writers, _LEAST_SHARE=4, cores=lambda: 3, can_fork=lambda: True),
        patch.object(merge, "_TERMS_AT_ONCE", 3),
        patch.object(postings, "_SLAB", 20),
    ):
        assert rebuild(scavo.store, scavo.settings) == 12
    assert answers(scavo) == alone


def test_a_build_forks_with_no_connection_to_the_store_open(scavo):
    scavo.index({f"/a/{n}": page(f"Page {n}", "fees") for n in range(4)})
    open_at_fork = []

    def in_turn(tasks):
        if len(tasks) > 1:
            open_at_fork.append([file.path for file in psutil.Process().open_files()])
        return [task() for task in tasks]

    with (
        Store(scavo.store.home) as other,
        patch.multiple(writers, _LEAST_SHARE=4, cores=lambda: 2, can_fork=lambda: True, in_parallel=in_turn),
    ):
        assert rebuild(scavo.store, scavo.settings) == 4
        assert other.size()
    [paths] = open_at_fork
    assert str(scavo.store.home.store_file) not in paths


def test_searching_never_stops_during_rebuilds(scavo):
    scavo.index({f"/{n}": page(f"Page {n}", f"common word{n}") for n in range(50)})
    rebuilding = threading.Thread(target=lambda: [scavo.scavo("rebuild") for _ in range(2)])
    rebuilding.start()
    totals, states = set(), set()
    while rebuilding.is_alive():
        totals.add(scavo.search("common").total)
        states.add(scavo.searcher.index().snapshot.state)
    assert totals == {50}
    assert len(states) > 1


def test_whoosh_opens_the_index_that_status_names(scavo):
    scavo.index({"/a": page("Exam rules", "Late Fees apply"), "/b": page("Other", "fees, late or not")})
    status = json.loads(scavo.scavo("status", "--json").stdout)
    with open_dir(status["index_path"]).searcher() as searcher:
        parse = QueryParser("body", searcher.schema).parse
        assert searcher.doc_count() == status["pages"] == 2
        assert [dict(hit) for hit in searcher.search(parse('"late FEES"'))] == [
            {"url": ORIGIN + "/a", "title": "Exam rules"}
        ]
        assert len(searcher.search(parse("fe* AND (title:exam OR title:other)"))) == 2
        assert list(searcher.lexicon("title")) == [b"exam", b"other", b"rules"]
