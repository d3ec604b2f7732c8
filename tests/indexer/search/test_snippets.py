"""A hit's snippet, and the link that opens the page at it."""

import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.analysis.words import word_pattern
from indexer.index.stored_fields import StoredFields
from indexer.search import hits
from indexer.search.snippets import snippets
from indexer.search.word_spans import word_span
from tests.support.loopback import page
from tests.support.product import ORIGIN, Product
from tests.support.samples import pdf

FILLER = "Nothing of note stands here. " * 200
LONG = "And then " + "the tale goes on, " * 17 + "to its end."


def marks(hit):
    return [hit.snippet[start:stop] for start, stop in hit.highlights]


def only_hit(scavo, q, body, title="Notes", lang="en", **parameters):
    scavo.index({"/": page(title, body, lang=lang)})
    (hit,) = scavo.search(q, **parameters).hits
    return hit


def test_the_snippet_is_the_best_passage_and_its_link_leads_there(scavo):
    body = f"""<h2 id="first">One</h2><p>An exam. {FILLER}<section id="due dates"><h2>Two</h2>
        <p>Some rules. {FILLER} Read on. Late exams follow the well-known rules, as all do. {FILLER}</section>"""
    hit = only_hit(scavo, "exam rules", body, "The exam")
    assert hit.snippet.startswith("Late exams follow the well-known rules, as all do. Nothing")
    assert hit.snippet.endswith("stands here.")
    assert marks(hit) == ["exams", "rules"]
    assert hit.title_highlights == [(4, 8)]
    text = "Late%20exams%20follow%20the%20well%2Dknown%20rules%2C%20as%20all%20do.%20Nothing"
    assert (hit.url, hit.link) == (ORIGIN + "/", f"{ORIGIN}/#due%20dates:~:text={text}")


@pytest.mark.parametrize(
    ("lang", "q", "other", "sentence"),
    [
        ("en", "fee", LONG, "Dr. J. Smith, e.g. in the U.S. Army, pays a fee of 2.5 cents (see p. 4)."),
        ("en", "fee", LONG, "“The fee is waived.”"),
        ("de", "gebühr", LONG, "Am 13. Mai wird z. B. die Gebühr fällig."),
        ("zh", "学费", "这里没有什么值得注意的内容，" * 14 + "完。", "学生每年九月交学费，「不得拖延。」"),
        ("hi", "शुल्क", "यहाँ कुछ खास नहीं है, " * 14 + "बस।", "छात्र हर साल शुल्क देते हैं।"),
    ],
)
def test_a_snippet_is_whole_sentences(scavo, lang, q, other, sentence):
    gap = "" if lang == "zh" else " "
    hit = only_hit(scavo, q, gap.join([other, other, sentence, other]), lang=lang)
    assert hit.snippet == sentence


def test_a_sentence_that_is_too_long_is_cut_around_its_match(scavo):
    hit = only_hit(scavo, "fee", "It goes " + "on and " * 100 + "the fee " + "on and " * 100)
    assert (hit.snippet[:2], hit.snippet[-2:], marks(hit)) == ("… ", " …", ["fee"])
    assert 250 < len(hit.snippet) <= 320


def test_a_heading_comes_with_its_text_and_a_paragraph_without_the_next_heading(scavo):
    body = "<p>Welcome.<h2>Parking</h2><p>Use lot B.<h2>Meals</h2><p>Served at noon."
    assert only_hit(scavo, "parking", body).snippet == "Parking Use lot B."


def test_the_row_that_explains_a_rare_word_is_shown_before_a_mention_of_it(scavo):
    filler = "".join(f"<p>Paragraph number {n} of this long page says nothing." for n in range(200))
    table = "<table><tr><td>B17<td>Refund of a deposit, once the keys are back.</table>"
    scavo.index({"/": page("Forms", f"<p>Most people never need form B17 at all.{filler}{table}")})
    (hit,) = scavo.search("B17").hits
    assert hit.snippet.startswith("B17 Refund")
    assert hit.link == "https://example.org/#:~:text=B17,-Refund%20of%20a%20deposit%2C"


def test_a_word_of_the_title_counts_for_little_in_choosing_the_passage(scavo):
    filler = "".join(f"<p>Paragraph number {n} of this long page says nothing." for n in range(20))
    wanted = (
        "For guests, whoever they may be, the fee is ten euros a day, and it is paid at the gate on leaving."
    )
    scavo.index({"/": page("Parking", f"<p>Our parking fee has a long history.{filler}<p>{wanted}")})
    assert scavo.search("parking fee guests").hits[0].snippet == wanted


def test_a_rare_word_outweighs_common_ones(scavo):
    scavo.index({f"/{n}": page(f"P{n}", f"Students pay here, number {n}.") for n in range(9)})
    scavo.index({"/": page("Fees", f"<p>Students pay here. {FILLER}<p>The waiver is yearly.")})
    assert scavo.search("students pay waiver", mode="any").hits[0].snippet == "The waiver is yearly."


@pytest.mark.parametrize(
    "top",
    [
        "<h1>Hot standby</h1>",
        "<div>Home › Guides</div><h1>2.4. Hot Standby</h1>",
        "<h1>Hot standby</h1><b>Contents</b><ul><li><a href=#a>Hot standby limits</a><li><a href=#b>More</a></ul>",
    ],
)
def test_the_title_and_the_contents_are_not_shown_again(scavo, top):
    body = f"{top}<p>A hot standby answers queries.<h2 id=a>Hot standby limits</h2><p>Few.<h2>More</h2><p>No."
    hit = only_hit(scavo, "hot standby", body, "Hot standby | The Manual")
    assert hit.snippet == "A hot standby answers queries."


def test_a_page_that_has_the_words_only_in_its_title_shows_what_follows(scavo):
    hit = only_hit(scavo, "zebra", "<h1>Zebra</h1><p>It has stripes.", "Zebra")
    assert (hit.snippet, hit.link) == ("It has stripes.", ORIGIN + "/")


def test_a_word_that_weighs_next_to_nothing_chooses_no_passage(scavo):
    scavo.index({f"/{n}": page(f"P{n}", f"How it is, number {n}.") for n in range(9)})
    scavo.index({"/": page("Zebra", f"<p>It has stripes.<h2>More</h2><p>{FILLER}<p>See how.")})
    assert scavo.search("how zebra").hits[0].snippet == "It has stripes."


@pytest.mark.parametrize(
    "bar",
    [
        "<table><tr><td><a accesskey=p href=/a>Back</a><td><a href=/>Up</a><tr><td>Zebra care<td>Manual</table>",
        "<ul><li><a href=/a><b>« Previous</b></a><li>Zebra care</ul>",
        "<div><p>Next: <a rel=next href=/a>Zebra care</a>, Up: <a href=/b>Animals</a></div>",
        "<a rel=next href=/a>Zebra care</a>",
    ],
)
def test_a_previous_next_bar_is_never_the_snippet(scavo, bar):
    assert only_hit(scavo, "zebra", f"<p>Lions sleep.</p>{bar}").snippet == "Lions sleep."


def test_a_link_to_the_next_page_within_a_text_is_text(scavo):
    body = (
        "<p>When you have fed all the lions and locked their cage, read <a rel=next href=/a>Zebra care</a>."
    )
    assert only_hit(scavo, "zebra", body).snippet.endswith("cage, read Zebra care.")


def test_a_cell_is_linked_to_with_the_text_after_it(scavo):
    hit = only_hit(scavo, "mm", f"<p>{FILLER}<table><tr><td>MM<td>month & year</table>")
    assert hit.link == ORIGIN + "/#:~:text=MM,-month%20%26%20year"


def test_a_pdfs_sentence_runs_over_its_lines_and_is_linked_to_by_page(scavo):
    text = "Students who cannot pay at the start of the year may ask the\nDean for a waiver of the fee."
    scavo.index({"/a.pdf": pdf(text, title="Rules")})
    (hit,) = scavo.search("waiver").hits
    assert (hit.snippet, hit.link) == (text.replace("\n", " "), ORIGIN + "/a.pdf#page=1")


def test_the_passage_that_matches_by_meaning_is_shown_if_few_words_match(scavo, monkeypatch):
    meant = "Cars stay in lot B."
    body = f"A bus is free. {'Ünd sö gëht es wëiter. ' * 200}\n{meant}"
    scavo.index({"/": page("Travel", body.replace("\n", "<p>"))})
    span = len(body.encode()) - len(meant) - 1, len(body.encode()) - 1
    monkeypatch.setattr(hits, "snippets", lambda *given: snippets(*given[:4], [span]))
    shown = {q: scavo.search(q, mode="any").hits[0] for q in ("travel", "free parking garage", "free bus")}
    assert shown["travel"].snippet == shown["free parking garage"].snippet == meant
    assert shown["travel"].link.endswith(":~:text=Cars%20stay%20in%20lot%20B.")
    assert shown["free bus"].snippet.startswith("A bus is free.")


def test_a_passage_by_meaning_that_the_page_no_longer_has_is_passed_over(scavo, monkeypatch):
    monkeypatch.setattr(hits, "snippets", lambda *given: snippets(*given[:4], [(5000, 5400)]))
    assert only_hit(scavo, "travel", "A bus is free.", "Travel").snippet == "A bus is free."


@given(st.text("ab_ .\né²ª×—→#+図ʼ\u0301कि ｶﾞ😀𠀀"), st.integers(0, 4), st.integers(1, 3))
def test_words_are_counted_as_their_pattern_finds_them(text, passed, width):
    words = list(word_pattern(text).finditer(text))
    chosen = words[passed : passed + width]
    assert word_span(text, passed, width) == ((chosen[0].start(), chosen[-1].end()) if chosen else None)


def test_a_phrase_is_marked_only_where_it_stands_whole(scavo):
    scavo.index({"/": page("A", "late or early, late fees and other fees")})
    assert marks(scavo.search('"late fees"').hits[0]) == ["late fees"]


def test_a_match_outside_the_body_shows_the_description_or_the_opening(scavo):
    described = page("Zebra", "Body text.", head='<meta name="description" content="All about the zebra.">')
    scavo.index({"/1": described, "/2": page("Zebra", "Opening words."), "/3": page("Zebra")})
    assert {(hit.snippet, *marks(hit)) for hit in scavo.search("zebra").hits} == {
        ("All about the zebra.", "zebra"),
        ("Opening words.",),
        ("",),
    }


noise = st.lists(
    st.sampled_from(
        ["word ", "é" * 90 + " ", "図書館" * 40, "=" * 900, ". ", "<p>", "😀", "a_b-c ", "x" * 3000 + " "]
    ),
    max_size=25,
).map("".join)


@settings(max_examples=25)
@given(st.lists(st.tuples(noise, noise), min_size=4, max_size=8))
def test_a_snippet_is_short_and_marks_its_match_whatever_surrounds_it(surroundings):
    with tempfile.TemporaryDirectory() as folder, patch("os.fsync"):
        scavo = Product(Path(folder))
        scavo.index(
            {f"/{n}": page(f"T{n}", f"<main>{a} Zébra {b}</main>") for n, (a, b) in enumerate(surroundings)}
        )
        hits = scavo.search("zebra", fold=0).hits
    assert [marks(hit) for hit in hits] == [["Zébra"]] * len(surroundings)
    assert all(len(hit.snippet) <= 320 for hit in hits)


@pytest.mark.parametrize(
    ("q", "in_title", "in_text"),
    [
        ("the fees", [(4, 8)], ["fees"]),
        ('"the fees"', [(0, 8)], ["the fees"]),
        ("the", [(0, 3)], ["the", "the"]),
    ],
)
def test_a_common_word_is_marked_only_where_it_is_meant(scavo, q, in_title, in_text):
    hit = only_hit(scavo, q, "Pay the fees at the desk.", "The fees")
    assert (hit.title_highlights, marks(hit)) == (in_title, in_text)


@pytest.mark.parametrize("before", ["", "=" * 20_000], ids=["near its mark", "far from its mark"])
def test_a_snippet_reads_little_of_a_huge_word_after_its_match(scavo, monkeypatch, before):
    body, sizes = StoredFields.body, []

    def measured(stored, start, stop):
        sizes.append(stop - start)
        return body(stored, start, stop)

    scavo.index({"/": page("Gene", f"<p>See {before} its sequence: {'ACGT' * 100_000}")})
    monkeypatch.setattr(StoredFields, "body", measured)
    (hit,) = scavo.search("sequence").hits
    assert marks(hit) == ["sequence"]
    assert max(sizes) < 50_000
