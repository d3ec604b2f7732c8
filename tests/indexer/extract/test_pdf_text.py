"""PDFs: broken and letter-spaced words, forms, damaged parts, and which pages are scans."""

import pytest

from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.model.content import unpack_content
from tests.support.pdfs import BROKEN_PAGE, PICTURE, drawn, typed
from tests.support.product import ORIGIN

HALF_A_PAIR = "<FEFF0046006500650073D83D>"
FIELD = "<</Type/Annot/Subtype/Widget/Rect[20 20 200 40]{}>>"


def visit(body):
    return extract(Source(f"{ORIGIN}/a.pdf", body, "application/pdf"))


def content(body):
    return unpack_content(visit(body).copy.content)


def text(body):
    return "\n".join(passage.text for passage in content(body).passages)


def spaced(words, letter_gap, word_gap=600):
    """Gaps are in thousandths of the font's size."""
    glyphs = f" -{word_gap} ".join(f" -{letter_gap} ".join(f"({c})" for c in word) for word in words.split())
    return f"BT /F 20 Tf 10 50 Td [{glyphs}] TJ ET"


def test_a_word_broken_at_a_hyphen_is_found_whole_and_by_its_parts(scavo):
    scavo.index(
        {"/a.pdf": drawn(typed("The lift is wheelchair-", "accessible after its refur-", "bishment."))}
    )
    for query in ("wheelchair", "accessible lift", "wheelchair-accessible", "refurbishment", "refurbished"):
        assert scavo.found(query) == {"/a.pdf"}, query
    assert "its refurbishment." in scavo.search("lift").hits[0].snippet


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (("It is well-", "known, as well-known as any."), "is well-known, as"),
        (("Our manage-", "ment is the management."), "Our management is"),
        (("Its state-of-", "the-art hall"), "state-of-the-art"),
        (("The Anglo-", "Saxon hall"), "Anglo-Saxon"),
        (("Send an e-", "mail today"), "e-mail"),
    ],
)
def test_the_rest_of_the_text_tells_whose_hyphen_it_is(lines, expected):
    assert expected in text(drawn(typed(*lines)))
    assert content(drawn(typed(*lines))).unquoted == ""


@pytest.mark.parametrize(("letter_gap", "word_gap"), [(250, 600), (400, 900), (700, 1500)])
@pytest.mark.parametrize("words", ["OPEN DAY 2027", "Annual Report"])
def test_letter_spaced_words_are_words(words, letter_gap, word_gap):
    assert text(drawn(spaced(words, letter_gap, word_gap))) == words


def test_a_letter_spaced_heading_is_the_heading():
    page = spaced("OPEN DAY", 300, 800) + typed("Meet at the gate.", "Bring a coat.")
    assert content(drawn(page)).headings == "OPEN DAY"


@pytest.mark.parametrize("page", [spaced("ABCDE", 2000), typed("A B C D E")])
def test_letters_in_cells_or_with_typed_spaces_stay_apart(page):
    assert text(drawn(page)) == "A B C D E"


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("/T(a)/FT/Tx/V(Marquee)", "Marquee"),
        ("/T(a)/FT/Tx/V<FEFF005A00FC0072006900630068>", "Zürich"),
        ("/Parent 7 0 R", "Inherited"),
        ("/T(a)/FT/Ch/Ff 131072/Opt[[(1)(Tent)][(2)(Stage)]]/V(2)", "Stage"),
        ("/T(a)/FT/Tx/F 2/V(Hidden)", ""),
        ("/T(a)/FT/Tx/Ff 8192/V(Password)", ""),
        ("/T(a)/FT/Btn/V/Off", ""),
    ],
)
def test_what_a_reader_sees_in_a_form_is_text(field, expected):
    more = FIELD.format(field), "<</T(b)/FT/Tx/V(Inherited)/Kids[6 0 R]>>"
    form = f"/AcroForm<</Fields[{7 if 'Parent' in field else 6} 0 R]>>"
    body = drawn(typed("Permit"), annotations="6 0 R", catalogue=form, more=more)
    assert text(body) == f"Permit\n{expected}".strip()


def test_text_typed_onto_a_page_is_read_and_comments_are_not():
    note = "<</Type/Annot/Rect[20 20 200 40]/Subtype{}/Contents({})>>"
    notes = [("/FreeText/IT/FreeTextTypeWriter", "Gazebo"), ("/FreeText", "Wrong"), ("/Text", "Check")]
    assert (
        text(drawn(typed("Permit"), annotations="".join(note.format(*n) for n in notes))) == "Permit\nGazebo"
    )


@pytest.mark.parametrize("broken", [0, 1])
def test_a_page_that_does_not_load_costs_only_itself(broken):
    pages = [typed("first"), typed("second"), typed("third")]
    pages[broken] = BROKEN_PAGE
    passages = content(drawn(*pages)).passages
    assert (len(passages), passages[-1].anchor, passages[-1].text) == (2, "page=3", "third")
    assert visit(drawn(*pages)).reason == "1 of its 3 pages cannot be read"


@pytest.mark.parametrize("key", ["Title", "Subject", "Keywords", "Producer", "CreationDate"])
def test_half_a_surrogate_pair_in_a_property_is_dropped(key):
    read = content(drawn(typed("tuition"), properties=f"/{key}{HALF_A_PAIR}"))
    assert (read.passages[0].text, read.title) == ("tuition", "Fees" if key == "Title" else "")


def test_half_a_surrogate_pair_in_a_bookmark_is_dropped():
    more = "<</First 7 0 R/Last 7 0 R>>", f"<</Title{HALF_A_PAIR}/Parent 6 0 R>>"
    assert content(drawn(typed("tuition"), catalogue="/Outlines 6 0 R", more=more)).headings == "Fees"


def test_only_pages_that_are_pictures_with_no_text_of_their_own_are_scans():
    pages = {
        typed("A page of text"): False,
        PICTURE: True,
        "": False,
        PICTURE + typed("Archive no. 00412"): True,
        PICTURE + typed(*["A caption that says a good deal about the picture."] * 2): False,
        f"{PICTURE} 3 Tr {typed('Read before')}": False,
        "q 40 0 0 10 0 0 cm /I Do Q " + typed("A logo"): False,
        "0 0 9 9 re f " * 40: True,
    }
    scans = {scan.page for scan in content(drawn(*pages)).scans}
    assert [number + 1 in scans for number in range(len(pages))] == list(pages.values())
