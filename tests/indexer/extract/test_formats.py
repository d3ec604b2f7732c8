"""What is extracted from each format, and what happens to files that cannot be read."""

import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from office_oxide import XlsxWriter
from turbohtml import parse

from indexer.config.reading import ReadingSettings, SiteTextSettings
from indexer.extract import truncation
from indexer.extract.extractor import extract
from indexer.extract.file_types import Handling, handling
from indexer.extract.formats import html_tree, zip_packages
from indexer.extract.source import Source
from indexer.model.content import unpack_content
from indexer.model.visit import Outcome
from tests.support.loopback import page
from tests.support.product import ORIGIN, outside_data
from tests.support.samples import archive, odt, pdf


def visit_of(name, body, content_type=""):
    return extract(Source(f"{ORIGIN}/{name}", body, content_type))


def content_of(name, body, content_type=""):
    return unpack_content(visit_of(name, body, content_type).copy.content)


def text_of(name, body, content_type=""):
    return "\n".join(passage.text for passage in content_of(name, body, content_type).passages)


def test_the_html5lib_encoding_cases_are_decoded_as_expected(monkeypatch):
    parsed = []
    monkeypatch.setattr(html_tree, "parse", lambda *a, **k: parsed.append(parse(*a, **k)) or parsed[-1])
    cases = [
        case
        for file in sorted(outside_data("data/encoding").glob("*.dat"))
        for case in re.findall(rb"#data\n(.*?)\n#encoding\n(\S+)", file.read_bytes(), re.DOTALL)
    ]
    assert len(cases) == 82
    for body, expected in cases:
        visit_of("a.html", body, "text/html")
        assert parsed[-1].encoding.lower() == expected.decode().lower(), body[:200]


def test_the_header_beats_a_wrong_meta_charset(scavo):
    body = page("Guida", "La città vecchia").encode("latin-1")
    scavo.index({"/a": body}, content_type="text/html; charset=ISO-8859-1")
    assert scavo.search("città").hits[0].snippet == "La città vecchia"


def test_hebrew_in_an_undeclared_encoding_is_found(scavo):
    scavo.index({"/a": "<title>ספרייה</title><p>שעות הפתיחה של הספרייה המרכזית באוניברסיטה".encode("cp1255")})
    assert scavo.found("הפתיחה") == {"/a"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_text_reads_alike_however_it_was_saved(encoding, newline):
    text = "# Größe\n\nDie Straße ist für Fußgänger. `<meta charset=koi8-r>`\n".replace("\n", newline)
    assert content_of("a.md", text.encode(encoding)).title == "Größe"
    for name in ("a.txt", "a.CSV"):
        assert text_of(name, text.encode(encoding)).startswith("# Größe\nDie Straße ist für Fußgänger.")


@pytest.mark.parametrize(
    "content_type", ["", "application/octet-stream", "text/html", "text/plain", "application/x-download"]
)
def test_a_wrong_content_type_loses_no_document(content_type):
    for body, file_type in (
        (pdf("quince"), "pdf"),
        (odt("<text:p>quince</text:p>"), "odt"),
        (b"{\\rtf1 quince}", "rtf"),
    ):
        content = content_of("download?id=1", body, content_type)
        assert (content.type, content.passages[0].text) == (file_type, "quince")


def test_a_web_page_at_a_documents_address_is_a_web_page():
    assert content_of("a.pdf", page("Sign in").encode(), "application/pdf").type == "html"


@pytest.mark.parametrize(
    ("name", "content_type", "rules", "expected"),
    [
        ("a.PDF", "", {}, Handling.READ),
        ("a.pdf", "image/png", {}, Handling.READ),
        ("get?id=1", "application/zip", {}, Handling.READ),
        ("wiki/Node.js", "", {}, Handling.READ),
        ("a.js", "text/javascript", {}, Handling.SKIP),
        ("a.zip", "", {}, Handling.READ),
        ("a.7z", "", {}, Handling.SKIP),
        ("photo", "image/jpeg", {}, Handling.SKIP),
        ("a.7z", "", {"catalogue": True}, Handling.LIST),
        ("a.dwg", "", {"catalogue": (".DWG",)}, Handling.LIST),
        ("a.png", "", {"catalogue": ("zip",)}, Handling.SKIP),
        ("a.pdf", "", {"skip_types": ("*.pdf",)}, Handling.SKIP),
        ("a.doc", "", {"only_types": ("pdf",)}, Handling.SKIP),
        ("a.htm", "", {"only_types": ("pdf",)}, Handling.READ),
    ],
)
def test_what_is_downloaded(name, content_type, rules, expected):
    assert (
        handling(f"{ORIGIN}/{name}", content_type, SiteTextSettings(**rules), ReadingSettings()) is expected
    )


def test_a_pdf_hit_opens_at_its_page(scavo):
    scavo.index({"/a.pdf": pdf("apples", "", "quince", created="D:20190304120000")})
    (hit,) = scavo.search("quince").hits
    assert (hit.link, hit.type, hit.date[:10]) == (f"{ORIGIN}/a.pdf#page=3", "pdf", "2019-03-04")


def test_a_title_is_the_best_of_metadata_link_text_heading_and_name(scavo):
    links = {"a": "Exam rules 2026 (PDF, 80 kB)", "b": "Fees", "c": "Download here", "d": "d.pdf"}
    scavo.index(
        {
            "/": page("Home", "".join(f"<a href={name}.pdf>{text}</a>" for name, text in links.items())),
            "/a.pdf": pdf("quince a", title="Microsoft Word - draft3.doc", heading="Rules"),
            "/b.pdf": pdf("quince b", title="Tuition fees for 2026"),
            "/c.pdf": pdf("quince c", title="Untitled-1", heading="Library hours"),
            "/d.pdf": pdf("quince d", title="Presentation1"),
        }
    )
    titles = [hit.title for hit in sorted(scavo.search("quince").hits, key=lambda hit: hit.url)]
    assert titles == ["Exam rules 2026", "Tuition fees for 2026", "Library hours", "d.pdf"]


def test_a_stated_date_beats_the_header_and_a_future_one_is_none(scavo):
    def dated(name, day):
        return page(name, "news", head=f'<meta property="article:published_time" content="{day}">')

    pages = {"/a": dated("A", "2011-05-01"), "/b": dated("B", "2024-05-01"), "/c": dated("C", "2099-05-01")}
    scavo.index(pages, last_modified="Thu, 01 Jan 2026 00:00:00 GMT")
    hits = scavo.search("news", sort="date").hits
    assert [(hit.title, hit.date and hit.date[:4]) for hit in hits] == [
        ("B", "2024"),
        ("A", "2011"),
        ("C", None),
    ]


@pytest.mark.parametrize(
    ("name", "body", "reason"),
    [
        ("budget.pdf", pdf(""), "no text"),
        ("budget.pdf", b"%PDF-1.4 and no more", "damaged"),
        ("budget.pdf", b"", "empty"),
        ("budget.docx", b"PK\x03\x04 and no more", "damaged"),
        ("budget.odt", odt("", **{"META-INF/manifest.xml": "<encryption-data/>"}), "encrypted"),
        ("budget.xml", b"<a><b></a>", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_document_has_a_reason_and_is_found_by_name_and_link(scavo, name, body, reason):
    visit = visit_of(name, body)
    assert visit.outcome == Outcome.KEPT
    assert reason in visit.reason
    scavo.index({"/": page("Home", f"<a href={name}>Spending plan</a>"), visit.url: visit})
    assert scavo.found("budget") == scavo.found("spending") - {"/"} == {f"/{name}"}


def test_files_without_text_stay_apart(scavo):
    files = {
        "/a.pdf": pdf(""),
        "/b.pdf": pdf(""),
        "/x/a.pdf": pdf("", ""),
        "/a.htm": "<img>",
        "/b.htm": "<img>",
    }
    scavo.index(files)
    assert scavo.everything() == set(files)


def test_catalogued_files_are_found_by_type_and_keep_their_size_in_a_rebuild(scavo):
    scavo.configure(f'[[site]]\nurl = "{ORIGIN}"\ntext.catalogue = true')
    scavo.index({"/": page("Home", "<a href=x200.zip>Printer driver</a>")})
    scavo.index({"/x200.zip": b"", "/old/x200.zip": b""}, content_type="application/zip", size=5000)
    scavo.configure(f'[[site]]\nurl = "{ORIGIN}"\ntext.catalogue = ["zip"]')
    scavo.scavo("rebuild")
    assert [(hit.title, hit.size) for hit in scavo.search("type:zip driver").hits] == [
        ("Printer driver", 5000)
    ]
    assert scavo.found("x200") == {"/x200.zip", "/old/x200.zip"}


def test_a_text_of_too_many_different_words_is_cut():
    numbered = " ".join(f"w{n}" for n in range(400_000)).encode()
    assert "first 300,000 different words" in visit_of("a.txt", numbered).reason
    assert 300_000 < len(text_of("a.txt", numbered).split()) < 320_000


def test_a_long_text_of_few_different_words_stays_whole():
    repeated = "the same 東京 words\n" * 50_000 + "end"
    assert text_of("a.txt", repeated.encode()) == repeated
    assert visit_of("a.txt", repeated.encode()).reason == ""


def test_a_huge_word_is_shortened():
    text = text_of("a.txt", b"a" * 2_000_000 + b" end")
    assert len(text) < 50_000
    assert text.endswith(" end")


def test_a_package_that_unpacks_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(zip_packages, "MAX_UNPACKED_MB", 1)
    assert "unpacks to more" in visit_of("a.odt", odt(" " * 2_000_000)).reason


def test_a_text_of_too_many_characters_is_cut(monkeypatch):
    monkeypatch.setattr(truncation, "MAX_CHARACTERS", 7)
    assert "only its first 7" in visit_of("a.txt", b"one two three").reason
    assert text_of("a.txt", b"one two three") == "one two"


def test_open_document_keeps_words_whole_and_cells_apart():
    body = odt(
        "<text:tracked-changes><text:p>deleted</text:p></text:tracked-changes><text:h>Fees</text:h>"
        "<text:p><text:span>Uni</text:span>versity<text:s/>fees<text:tab/>now</text:p>"
        "<table:table-cell><text:p>a</text:p></table:table-cell><table:table-cell><text:p>b</text:p></table:table-cell>"
    )
    assert text_of("a.odt", body) == "Fees\nUniversity fees now\na\nb"
    assert content_of("a.odt", body).headings == "Fees"


def test_the_last_row_of_a_long_sheet_is_read():
    workbook = XlsxWriter()
    sheet = workbook.add_sheet("Rooms")
    for row in range(20_000):
        workbook.set_cell(sheet, row, 0, f"room{row}")
    assert text_of("a.xlsx", workbook.to_bytes()).endswith("room19999")


def test_xml_is_read_in_its_encoding():
    xml = '<?xml version="1.0" encoding="Shift_JIS"?><a><title>図書館</title><p>Uni<b>versity</b></p></a>'
    assert text_of("a.xml", xml.encode("shift_jis")) == "図書館\nUniversity"


def test_xml_loads_no_external_entity(tmp_path):
    (tmp_path / "pay").write_text("salaries")
    entity = f'<!DOCTYPE a [<!ENTITY x SYSTEM "{(tmp_path / "pay").as_uri()}">]><a>&x;</a>'
    assert text_of("a.xml", entity.encode()) == ""


def test_xml_for_programs_is_skipped():
    assert visit_of("feed.xml", b"<rss><title>News</title></rss>").outcome is Outcome.SKIPPED


def test_postscript_without_ghostscript_says_so(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    assert "needs Ghostscript" in visit_of("a.ps", b"%!PS\nshowpage").reason


def test_htdigs_meta_tags_add_keywords_and_hide_pages(scavo):
    scavo.index(
        {
            "/a": page("A", "staff", head='<meta name="htdig-keywords" content="telephone">'),
            "/b": page("B", "staff", head='<META NAME="htdig-noindex">'),
        }
    )
    assert scavo.found("staff") == scavo.found("telephone") == {"/a"}


@settings(max_examples=150)
@given(
    st.sampled_from(
        [pdf("a b", heading="Head"), odt("<text:p>a</text:p>"), b"{\\rtf1 \\u-10179?a}", archive({"a": "b"})]
    ),
    st.sampled_from(["a.pdf", "a.odt", "a.rtf", "a.docx", "a.epub", "a.xls", "a.xml", "a.txt", "a"]),
    st.integers(0, 700),
    st.binary(max_size=20),
)
def test_damage_ends_in_text_or_a_reason(body, name, place, noise):
    visit = visit_of(name, body[:place] + noise + body[place + len(noise) :])
    assert visit.reason or unpack_content(visit.copy.content).passages or name == "a"


def test_a_saved_logs_colours_are_no_part_of_its_words():
    assert text_of("a.txt", b"\x1b[1;32mlate\x1b[0m fees") == "late fees"


def test_rtf_keeps_its_fonts_encodings_and_its_links_texts_however_many_there_are():
    fonts = r"{\fonttbl{\f0\fswiss\fcharset204 Arial;}" + r"\f1\fcharset0 " * 20_000 + "}"
    link = r'{\field{\*\fldinst{HYPERLINK "https://example.org/"}}{\fldrslt{link }}}'
    unclosed = r'{\field{\*\fldinst{HYPERLINK "a" ' * 5000
    text = text_of("a.rtf", (r"{\rtf1" + fonts + r"\f0 \'e4\'e0  " + link * 2 + unclosed).encode())
    assert text.split() == ["да", "link", "link"]
