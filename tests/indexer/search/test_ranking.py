"""Which page comes first, and what the settings change about that."""

import json
from datetime import UTC, datetime

import pytest

from indexer.errors import ScavoError
from indexer.search.request import Request
from indexer.search.searcher import Searcher
from tests.support.loopback import page
from tests.support.product import ORIGIN

FILLER = " ".join(f"w{n}" for n in range(20))


def meta(name, content):
    return f'<meta name="{name}" content="{content}">'


@pytest.mark.parametrize(
    ("q", "better", "worse"),
    [
        ("fees", page("Fees", FILLER), page("Money", f"fees {FILLER}")),
        ("fees", page("A", f"<h2>Fees</h2>{FILLER}"), page("B", f"<p>Fees</p>{FILLER}")),
        ("fees", page("A", "fees"), page("B", "fee")),
        ("città", page("A", "città"), page("B", "citta")),
        ("name", page("A", "name"), page("B", "getName")),
        ("exam rules", page("A", f"exam rules {FILLER}"), page("B", f"exam {FILLER} rules")),
        ("exam rules", page("A", f"exam rules {FILLER}"), page("B", f"rules exam {FILLER}")),
        ("rules", page("Rules", FILLER), page("Rules of the exam", f"rules rules {FILLER}")),
        (
            "rules",
            page("A", "<h2>4.1. Rules</h2><h2>On exam days</h2>"),
            page("B", "<h2>Exam rules</h2><h2>4.1. On days</h2>"),
        ),
        ("avg", page("A", f"<dl><dt>avg(x)<dd>{FILLER}</dl>"), page("B", f"use avg, then avg {FILLER}")),
        ("the fees", page("A", "fees fees x the x x"), page("B", "fees x x the the the")),
        (
            "fees",
            page("A", "fees", head=meta("date", datetime.now(UTC).date())),
            page("B", "fees", head=meta("date", "2011-01-01")),
        ),
    ],
)
def test_the_better_page_comes_first(scavo, q, better, worse):
    scavo.index({"/1": better, "/2": worse})
    first, second = scavo.search(q).hits
    assert (first.url, first.score > second.score) == (ORIGIN + "/1", True)


def test_a_title_counts_for_less_in_a_long_query(scavo):
    scavo.index({"/": page("Fees", "one two three four five")})
    short, long = (
        scavo.search(q, explain=1).hits[0].explanation[0].score
        for q in ("fees", "fees one two three four five")
    )
    assert short > long > 0


def test_adjacent_words_win_among_a_hundred_equals(scavo):
    apart = {f"/{n}": page(f"T{n}", f"exam a{n} b{n} c{n} rules") for n in range(100)}
    scavo.index(apart | {"/near": page("T", "x y z exam rules")})
    assert scavo.ranked("exam rules")[0] == "/near"


def test_every_weight_takes_effect_with_no_rebuild(scavo):
    by_field = {
        "title": page("Zebra"),
        "headings": page("A", "<h2>zebra</h2>"),
        "description": page("B", head=meta("description", "zebra")),
        "keywords": page("C", head=meta("keywords", "zebra")),
        "alt": page("D", '<img alt="zebra">'),
        "body": page("E", '<a href="/link_text">zebra</a>'),
        "link_text": page("F"),
    }
    scavo.index({f"/{field}": html for field, html in by_field.items()} | {"/zebra": page("G")})
    for field in [*by_field.keys() - {"body"}, "url_words"]:
        scavo.configure(f"[ranking]\nsaturation = 50\n[ranking.weights]\n{field} = 1000\n")
        assert scavo.ranked("zebra")[0] == ("/zebra" if field == "url_words" else f"/{field}")


def test_a_field_with_no_weight_is_not_searched(scavo):
    scavo.index({"/alt": page("D", '<img alt="zebra">')})
    assert "/alt" in scavo.found("zebra")
    scavo.configure("[ranking.weights]\nalt = 0")
    assert "/alt" not in scavo.found("zebra")


def test_incoming_links_count_unless_switched_off(scavo):
    fans = {f"/fan{n}": page(f"Fan {n}", '<a href="/2"></a>') for n in range(3)}
    scavo.index(fans | {"/1": page("A", "fees"), "/2": page("B", "fees")})
    assert scavo.ranked("fees") == ["/2", "/1"]
    scavo.configure("[ranking]\nbacklinks = 0")
    assert len({hit.score for hit in scavo.search("fees").hits}) == 1


@pytest.mark.parametrize(
    ("algorithm", "q"),
    [
        ("soundex", "Rupert"),
        ("metaphone", "fonetik"),
        ("prefix", "phone"),
        ("substring", "onet"),
        ("spelling", "phonetci"),
    ],
)
def test_a_fuzzy_algorithm_is_chosen_in_the_settings_and_yields_to_the_exact_word(scavo, algorithm, q):
    scavo.index({"/variant": page("A", "Robert phonetic"), "/exact": page("B", f"{q} here")})
    assert scavo.ranked(q) == ["/exact"]
    scavo.configure(f"[fuzzy]\n{algorithm} = 0.3")
    assert scavo.ranked(q) == ["/exact", "/variant"]


@pytest.mark.parametrize(("algorithm", "q"), [("endings", "walks"), ("accents", "ete_x"), ("pieces", "name")])
def test_a_default_algorithm_can_be_switched_off(scavo, algorithm, q):
    scavo.index({"/": page("A", "walking été_x getName")})
    assert scavo.found(q) == {"/"}
    scavo.configure(f"[fuzzy]\n{algorithm} = 0")
    assert scavo.found(q) == set()


@pytest.mark.parametrize("mode", ["best", "all"])
def test_a_synonym_is_found_for_other_endings_of_its_entry(scavo, mode):
    scavo.index({"/housing": page("Housing", "Rooms"), "/forms": page("Forms"), "/desk": page("Computing")})
    scavo.home.synonyms_file.write_text("dorm, housing, residence hall\nIT => computing\n")
    results = scavo.search("dorms", mode=mode)
    assert ([hit.title for hit in results.hits], results.suggestion) == (["Housing"], None)
    assert scavo.found("residence halls", mode=mode) == {"/housing"}
    assert scavo.found("its", mode=mode) == scavo.found('"dorms"', mode=mode) == set()


def test_synonyms_widen_unquoted_words(scavo):
    bodies = {
        "/car": "a car",
        "/auto": "an automobile",
        "/motor": "motor vehicle",
        "/odd": "vehicle motor",
        "/tv": "tv",
    }
    scavo.index({path: page("·", body) for path, body in bodies.items()})
    scavo.home.synonyms_file.write_bytes(
        b"\xef\xbb\xbf# ours\r\n\r\nCar; automobile; motor vehicle\r\ntelly => tv\r\nbox tv\r\n"
    )
    assert scavo.ranked("car")[0] == "/car"
    assert scavo.found("car") == {"/car", "/auto", "/motor"}
    assert scavo.found("motor vehicle") == {"/car", "/auto", "/motor", "/odd"}
    assert scavo.found("telly") == scavo.found("box") == {"/tv"}
    assert scavo.found('"car"') == {"/car"}


def test_the_operators_common_words_replace_the_defaults(scavo):
    scavo.index({"/": page("A", "fees")})
    assert (scavo.found("the fees"), scavo.found("acme fees")) == ({"/"}, set())
    scavo.home.common_words_file.write_text("ACME, university\n")
    assert (scavo.found("the fees"), scavo.found("acme fees")) == (set(), {"/"})
    assert scavo.found("+acme fees") == set()


FEES_ON_TWO_SITES = {"/a": page("Fees"), "/b": page("Bursary"), "https://other.test/c": page("On fees")}


def test_a_preferred_site_comes_first(scavo):
    scavo.index(FEES_ON_TWO_SITES)
    assert scavo.ranked("fees") == ["/a", "/c"]
    assert scavo.ranked("fees", prefer_site="other.test") == ["/c", "/a"]


def test_a_pinned_page_comes_first_if_it_passes_the_filters(scavo):
    scavo.index(FEES_ON_TWO_SITES)
    scavo.configure('[[pin]]\nquery = "FEES"\nurls = ["example.org/b", "https://example.org/gone"]')
    assert scavo.ranked("fees") == ["/b", "/a", "/c"]
    assert scavo.ranked("fees", site="other.test") == ["/c"]


def test_a_pinned_page_is_not_collapsed_into_one_like_it(scavo):
    text = " ".join(f"word{n}" for n in range(200))
    scavo.index({"/a": page("Fees", f"fees {text}"), "/print": page("Fees print", f"fees {text} printed")})
    assert scavo.ranked("fees") == ["/a"]
    scavo.configure('[[pin]]\nquery = "fees"\nurls = ["example.org/print"]')
    assert scavo.ranked("fees") == ["/print", "/a"]


def test_explain_shows_parts_that_add_up(scavo):
    scavo.index({"/": page("Exam rules", "the exam rules")})
    (hit,) = json.loads(scavo.scavo("search", "exam", "rules", "--explain", "--json").stdout)["hits"]
    assert sum(part["score"] for part in hit["explanation"]) == pytest.approx(hit["score"])
    assert hit["explanation"][0]["fields"].keys() == {"title", "body"}
    assert "words near each other" in scavo.scavo("search", "exam rules", "--explain").stdout


def test_a_repeated_query_is_cached_until_the_index_changes(scavo):
    scavo.index({"/a": page("A", "fees")})
    assert scavo.search("fees") is scavo.search("fees")
    scavo.index({"/b": page("B", "fees")})
    assert scavo.search("fees").total == 2


def test_a_full_cache_drops_the_results_that_were_used_longest_ago(scavo):
    scavo.index({"/a": page("A", "fees")})
    searcher = Searcher(scavo.home, cached_hits=14)
    first = searcher.search(Request("fees"))
    assert searcher.search(Request("fees")) is first
    for other in ("x", "y"):
        searcher.search(Request(other))
    assert searcher.search(Request("fees")) is not first


def test_results_too_large_for_the_cache_are_still_given(scavo):
    scavo.index({"/a": page("A", "fees")})
    assert Searcher(scavo.home, cached_hits=0).search(Request("fees")).total == 1


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[ranking]\nproximty = 1", "proximty"),
        ("[ranking.weights]\ntitel = 1", "titel"),
        ("[fuzzy]\nsoundex = -1", "fuzzy.soundex"),
        ("[fuzzy\n", "line 1"),
    ],
)
def test_bad_settings_are_named_and_a_running_search_keeps_the_old_ones(scavo, toml, message):
    scavo.index({"/": page("Fees")})
    scavo.search("fees")
    scavo.configure(toml)
    assert scavo.found("fees") == {"/"}
    with pytest.raises(ScavoError, match=message):
        Searcher(scavo.home).search(Request("fees"))
