"""Links in PDF and Office files, and files that arrive unreadable."""

import pytest

from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.indexing.update import rebuild
from tests.support.commands import run
from tests.support.loopback import Reply, page
from tests.support.pdfs import drawn, typed
from tests.support.product import ORIGIN, outside_data
from tests.support.samples import docx, odt, pdf, with_parts

RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def links(name, body, **source):
    visit = extract(Source(f"{ORIGIN}/docs/{name}", body, "", **source))
    assert visit.reason == ""
    return [(link.url.removeprefix(ORIGIN), link.text) for link in visit.links]


def linking_pdf(action):
    link = f"<</Type/Annot/Subtype/Link/Rect[19 65 80 78]/A<<{action}>>>>"
    return drawn(typed("Read the", "Fee table", "before you pay"), annotations=link)


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (f"/S/URI/URI({ORIGIN}/fees#top)", ["/fees"]),
        ("/S/URI/URI(../fees.html)", ["/fees.html"]),
        ("/S/URI/URI(www.example.net/a)", ["http://www.example.net/a"]),
        ("/S/GoToR/F(fees.pdf)/D[0/Fit]", ["/docs/fees.pdf"]),
        ("/S/URI/URI(file:///etc/fees)", []),
        ("/S/URI/URI(mailto:ann@example.org)", []),
        ("/S/Launch/F(fees.exe)", []),
    ],
)
def test_a_pdfs_links_have_the_text_under_them(action, expected):
    assert links("a.pdf", linking_pdf(action)) == [(url, "Fee table") for url in expected]


def test_nofollow_holds_for_a_pdf():
    assert links("a.pdf", linking_pdf("/S/URI/URI(fees)"), robots="nofollow") == []


@pytest.mark.parametrize(
    "name", ["WORD_various.doc", "WORD_various.docx", "PPT_various.ppt", "PPT_various.pptx"]
)
def test_real_office_files_have_their_links(name):
    body = outside_data(f"data/documents/files/test{name}").read_bytes()
    assert links(name, body) == [("http://tika.apache.org/", "This is a hyperlink")]


def test_a_link_on_a_cell_is_found():
    book = outside_data("data/documents/files/testEXCEL.xlsx").read_bytes()
    linked = with_parts(book, "xl/worksheets/sheet1.xml", {"fees": (f"{RELATIONSHIPS}/hyperlink", "")})
    assert links("a.xlsx", linked) == [("/fees", "")]


def test_a_link_on_a_picture_in_word_is_found():
    text = docx("<w:p><w:r><w:t>Press the picture</w:t></w:r></w:p>")
    linked = with_parts(text, "word/document.xml", {"fees": (f"{RELATIONSHIPS}/hyperlink", "")})
    assert links("a.docx", linked) == [("/fees", "")]


def test_open_document_links_start_inside_the_package():
    link = '<text:a xmlns:x="http://www.w3.org/1999/xlink" x:href="../fees.pdf">Fee table</text:a>'
    assert links("a.odt", odt(f"<text:p>{link}</text:p>")) == [("/docs/fees.pdf", "Fee table")]


def test_rtf_links_are_found():
    body = rb'{\rtf1 {\field{\*\fldinst{HYPERLINK "fees.html"}}{\fldrslt Fees}}}'
    assert links("a.rtf", body) == [("/docs/fees.html", "")]


@pytest.mark.slow
def test_a_crawl_follows_a_pdfs_links_also_while_the_pdf_is_damaged(scavo, serve):
    whole = linking_pdf("/S/URI/URI(fees)")
    site = serve(
        {"/": page("Home", links=["/a.pdf"]), "/a.pdf": Reply(whole), "/fees": page("Fees", "tuition")}
    )
    scavo.crawl(site.url)
    site.pages["/a.pdf"] = Reply(whole[:100])
    assert "1 failed" in scavo.crawl(site.url)
    assert (scavo.found("tuition"), scavo.found("pay")) == ({"/fees"}, {"/a.pdf"})


TWO_PAGES = pdf("tuition", "parking")
GOOD = {
    "a.pdf": TWO_PAGES,
    "a.docx": docx("<w:p><w:r><w:t>tuition and parking</w:t></w:r></w:p>"),
    "a.rtf": rb"{\rtf1 tuition is due in the first week of the term, and so is the fee for parking}",
}


@pytest.mark.parametrize("name", GOOD)
@pytest.mark.parametrize("share", [0, 0.2, 0.6, 0.9])
def test_a_cut_file_does_not_replace_its_good_copy(scavo, name, share):
    scavo.index({f"/{name}": GOOD[name]})
    scavo.index({f"/{name}": GOOD[name][: int(share * len(GOOD[name]))]}, content_type="")
    assert scavo.found("tuition parking") == {f"/{name}"}
    assert "as its last good copy" in run(scavo, "why", f"{ORIGIN}/{name}")


def test_a_cut_file_in_a_folder_does_not_either_and_its_mended_version_does(scavo, tmp_path):
    (folder := tmp_path / "files").mkdir()
    for body, word in ((TWO_PAGES, "tuition"), (TWO_PAGES[:90], "tuition"), (pdf("housing"), "housing")):
        (folder / "a.pdf").write_bytes(body)
        assert not scavo.index_folder(folder, f"{ORIGIN}/").problem
        assert scavo.found(f"{word}") == {"/a.pdf"}


def test_junk_after_a_pdfs_end_does_not_make_it_cut(scavo):
    scavo.index({"/a.pdf": TWO_PAGES})
    scavo.index({"/a.pdf": pdf("housing") + b"<p>Thank you for downloading</p>" * 9})
    assert scavo.found("housing") == {"/a.pdf"}


def test_a_file_that_is_given_a_password_loses_its_text(scavo):
    locked = outside_data("data/documents/files/testPDF_no_extract_yes_accessibility_owner_user.pdf")
    scavo.index({"/a.pdf": TWO_PAGES})
    scavo.index({"/a.pdf": locked.read_bytes()})
    assert scavo.found("tuition") == set()


def test_a_rebuild_that_cannot_read_a_file_keeps_its_text(scavo):
    scavo.index({"/a.pdf": TWO_PAGES})
    scavo.configure('[[reading.converters]]\ntypes = ["pdf"]\ncommand = ["false"]')
    rebuild(scavo.store, scavo.settings)
    assert scavo.found("tuition") == {"/a.pdf"}
