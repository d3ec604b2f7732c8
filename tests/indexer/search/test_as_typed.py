"""Searching while the last word is being typed."""

import pytest

from indexer.search.as_typed import search_as_typed
from indexer.search.request import Request
from tests.support.loopback import page
from tests.support.product import ORIGIN, Product


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    scavo = Product(tmp_path_factory.mktemp("typed"))
    pins = {"lab": "/safety", "reg": "/safety"}
    scavo.configure(
        "".join(f'[[pin]]\nquery = "{q}"\nurls = ["{ORIGIN}{path}"]\n' for q, path in pins.items())
    )
    scavo.home.synonyms_file.write_text("dorm, housing")
    scavo.index(
        {
            "/safety": page("Safety", "Goggles and gloves"),
            "/labs": page("Labs", "Our labs, and labs of others"),
            "/housing": page("Housing", "Rooms"),
            "/seeds": page("Seeds", "Dormant in winter"),
            "/lib": page("Build notes", "Copy it into lib"),
            "/registrar": page("Registrar", "Transcripts"),
            **{f"/library/{name}": page(f"Library {name}", f"About {name}") for name in ("hours", "fines")},
        }
    )
    return lambda q: search_as_typed(scavo.searcher, Request(q))


def paths(hits):
    return [hit.url.removeprefix(ORIGIN) for hit in hits]


@pytest.mark.parametrize(
    ("q", "searched"),
    [
        ("libr", "library"),
        ("goggl", "goggles"),
        ("library ho", "library hours"),
        ("Transcri", "transcripts"),
        ("zebra gogg", "zebra goggles"),
    ],
)
def test_an_unfinished_last_word_is_completed(typed, q, searched):
    found = typed(q)
    assert found.request.q == searched
    assert found.results.hits


@pytest.mark.parametrize("q", ["library -ho", "library site:exam", "libr*", '"library hours"', "zzz", ""])
def test_what_is_no_open_word_stays_as_typed(typed, q):
    assert typed(q).request.q == q


def test_a_whole_word_keeps_its_hits_and_its_pin(typed):
    assert paths(typed("lab").results.hits) == ["/safety", "/labs"]


def test_a_pinned_word_that_no_page_has_is_not_completed_away(typed):
    found = typed("reg")
    assert (paths(found.results.hits), paths(found.completion_hits)) == (["/safety"], ["/registrar"])


def test_a_rare_whole_word_is_followed_by_its_common_completion(typed):
    found = typed("lib")
    assert (paths(found.results.hits), found.completion) == (["/lib"], "library")
    assert set(paths(found.completion_hits)) == {"/library/hours", "/library/fines"}


def test_a_word_that_only_the_synonyms_have_is_whole(typed):
    assert paths(typed("dorm").results.hits) == ["/housing"]
