"""The embedded index's vectors against a plain comparison of all of them, and the cutting of passages."""

from types import SimpleNamespace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.embedding.passages import MAX_PASSAGES, passages
from indexer.engines.embedded import nearest
from indexer.index.vector_files import VectorFiles
from indexer.model.document import Document, Record
from indexer.model.vectors import PageVectors, unit_length

WIDTH, PAGES = 100, 30


def _page(chance, key):
    count = chance.integers(1, 5)
    values = chance.integers(-60, 60, (count, WIDTH), np.int8)
    return PageVectors(key, np.arange(2 * count, dtype="<u4").tobytes(), values.tobytes())


def _find(folder, vector, among, count):
    snapshot = SimpleNamespace(documents_with=lambda ids: ids)
    return nearest.NearestPassages(snapshot, VectorFiles.open(folder)).find(vector, among, count)


@settings(max_examples=25)
@given(st.integers(0, 1000), st.lists(st.sets(st.integers(0, PAGES - 1), min_size=1), min_size=1, max_size=6))
def test_after_any_updates_the_nearest_pages_are_those_of_a_plain_scan(tmp_path_factory, seed, updates):
    folder, chance, stored = tmp_path_factory.mktemp("vectors"), np.random.default_rng(seed), {}
    for keys in updates:
        stored.update({key: _page(chance, key) for key in keys})
        VectorFiles.open(folder).update(keys, lambda ids: [stored[key] for key in ids])
    vector, among = chance.integers(-60, 60, WIDTH, np.int8), chance.random(PAGES) < 0.7
    products = {
        key: (np.frombuffer(page.values, np.int8).reshape(-1, WIDTH) @ vector.astype(int)).tolist()
        for key, page in stored.items()
        if among[key]
    }
    expected = [
        (key, max(own) / unit_length(WIDTH) ** 2, (2 * own.index(max(own)), 2 * own.index(max(own)) + 1))
        for key, own in sorted(products.items(), key=lambda item: (-max(item[1]), item[0]))
    ]
    assert _find(folder, vector, among, 10) == expected[:10]


def test_the_rough_scan_keeps_the_nearest_passage_among_the_pages_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr(nearest, "RESCORED", 3)
    chance = np.random.default_rng(1)
    pages = [_page(chance, key) for key in range(PAGES)]
    twin = pages[7]._replace(id=8)
    VectorFiles.open(tmp_path).replace("model", [*pages[:8], twin, *pages[9:]])
    vector = np.frombuffer(twin.values, np.int8)[:WIDTH]
    assert _find(tmp_path, vector, np.arange(PAGES) != 7, 1)[0].id == 8


def test_a_vector_of_another_width_is_near_nothing(tmp_path, caplog):
    VectorFiles.open(tmp_path).replace("model", [_page(np.random.default_rng(1), 0)])
    for width in (WIDTH // 2, WIDTH * 2):
        assert _find(tmp_path, np.ones(width, np.int8), np.ones(PAGES, bool), 1) == []
    assert "give the new model a new name" in caplog.text


@given(st.text(st.sampled_from("ab .\né字。"), max_size=3000))
def test_passages_cover_the_body_in_order(body):
    cut = passages(Document(1, Record(("u",), "Title"), {"body": body, "headings": "a"}))
    assert [each.start for each in cut] == [0, *(each.stop for each in cut[:-1])]
    assert "".join(body.encode()[each.start : each.stop].decode() for each in cut) == body


def test_a_huge_page_has_a_limited_number_of_passages():
    assert len(passages(Document(1, Record(("u",), "Title"), {"body": "word " * 500_000}))) == MAX_PASSAGES
