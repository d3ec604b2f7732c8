"""Review comments are no part of a document's text, and a file that lacks its end is not read in part."""

import shutil
import struct

import pytest

from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.model.content import unpack_content
from tests.support.product import ORIGIN, outside_data
from tests.support.samples import docx, odt, with_parts

SCHEMAS = "http://schemas.openxmlformats.org"
RELATIONSHIP = f"{SCHEMAS}/officeDocument/2006/relationships"
WORD = f'xmlns:w="{SCHEMAS}/wordprocessingml/2006/main"'
needs_ghostscript = pytest.mark.skipif(not shutil.which("gs"), reason="Ghostscript is not installed")


def read(name, body):
    """The words of the text, all that was extracted, and the reason."""
    visit = extract(Source(f"{ORIGIN}/{name}", body, ""))
    content = unpack_content(visit.copy.content)
    return " ".join(passage.text for passage in content.passages).split(), repr(content), visit.reason


def sample(name):
    return outside_data(f"data/documents/files/{name}").read_bytes()


def paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"


@pytest.mark.parametrize("author", ["Zorro", ""])
@pytest.mark.parametrize(
    "comment",
    [
        "<w:p/>",
        paragraph("Agreed"),
        paragraph("secret") + paragraph("Agreed"),
        paragraph("secret", '<w:outlineLvl w:val="0"/>'),
        paragraph("a") + paragraph("secret", '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>'),
        "<w:p><w:r><w:annotationRef/><w:t>a</w:t><w:tab/><w:t>b</w:t><w:br/><w:t>secret</w:t></w:r></w:p>",
        '<w:p><w:hyperlink w:anchor="top"><w:r><w:t>secret</w:t></w:r></w:hyperlink></w:p>',
        f"<w:tbl><w:tr><w:tc>{paragraph('a')}</w:tc><w:tc>{paragraph('secret')}</w:tc></w:tr></w:tbl>",
    ],
)
def test_words_comments_and_deletions_are_left_out_and_its_endnotes_kept(comment, author):
    body = paragraph("Agreed") + (
        '<w:p><w:del w:author="Zorro"><w:r><w:delText>secret</w:delText></w:r></w:del>'
        '<w:r><w:commentReference w:id="0"/><w:commentReference w:id="1"/><w:endnoteReference w:id="2"/></w:r></w:p>'
    )
    level = (
        '<w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>'
    )
    parts = {
        "endnotes": f'<w:endnote w:id="2">{paragraph("Ibidem")}</w:endnote>',
        "numbering": f'<w:abstractNum w:abstractNumId="0">{level}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>',
        "comments": "".join(
            f'<w:comment w:id="{n}" w:author="{author}">{comment}</w:comment>' for n in (0, 1)
        ),
    }
    members = {
        f"word/{name}.xml": (f"{RELATIONSHIP}/{name}", f"<w:{name} {WORD}>{xml}</w:{name}>")
        for name, xml in parts.items()
    }
    words, everything, _ = read("a.docx", with_parts(docx(body), "word/document.xml", members))
    assert [word for word in words if word.isalpha()] == ["Agreed", "Ibidem"]
    assert "secret" not in everything
    assert "Zorro" not in everything


@pytest.mark.parametrize(
    ("name", "owner", "kind", "xml"),
    [
        (
            "testEXCEL.xlsx",
            "xl/worksheets/sheet1.xml",
            f"{RELATIONSHIP}/comments",
            f'<comments xmlns="{SCHEMAS}/spreadsheetml/2006/main"><authors><author>Zorro</author></authors>'
            '<commentList><comment ref="A1" authorId="0"><text><t>Zorro:\nsecret</t></text></comment>'
            "</commentList></comments>",
        ),
        (
            "testEXCEL.xlsx",
            "xl/worksheets/sheet1.xml",
            "http://schemas.microsoft.com/office/2017/10/relationships/threadedComment",
            '<ThreadedComments xmlns="http://schemas.microsoft.com/office/spreadsheetml/2018/threadedcomments">'
            '<threadedComment ref="A1" id="1"><text>secret</text></threadedComment>'
            '<threadedComment ref="A1" id="2" parentId="1"><text>reply</text></threadedComment></ThreadedComments>',
        ),
        (
            "testPPT.pptx",
            "ppt/slides/slide1.xml",
            f"{RELATIONSHIP}/comments",
            f'<cmLst xmlns="{SCHEMAS}/presentationml/2006/main"><cm authorId="0"><text>secret</text></cm>'
            '<cm idx="2"><text>Banking</text></cm></cmLst>',
        ),
    ],
    ids=["note", "thread", "slide"],
)
def test_a_workbook_or_a_presentation_reads_the_same_with_comments(name, owner, kind, xml):
    commented = with_parts(sample(name), owner, {"review/comments1.xml": (kind, xml)})
    if name.endswith("pptx"):
        authors = (
            f"{RELATIONSHIP}/commentAuthors",
            '<cmAuthorLst><cmAuthor id="0" name="Zorro"/></cmAuthorLst>',
        )
        commented = with_parts(commented, "ppt/presentation.xml", {"ppt/commentAuthors.xml": authors})
    assert read(name, commented) == read(name, sample(name))


def test_an_old_word_files_comments_are_left_out():
    # The header has the lengths of the text, footnotes, headers, macros, comments, endnotes and text boxes.
    body = sample("testWORD_various.doc")
    box, comment = (struct.pack("<7i", 634, 24, 59, 0, *last) for last in ((0, 0, 21), (21, 0, 0)))
    words = read("a.doc", body.replace(box, comment))[0]
    assert [*words, "Here", "is", "a", "text", "box"] == read("a.doc", body)[0]


def test_open_documents_comments_are_left_out_and_split_no_word():
    comment = "<office:annotation><creator>Zorro</creator><text:h>secret</text:h></office:annotation>"
    words, everything, _ = read("a.odt", odt(f"<text:p>Ag{comment}re<office:annotation-end/>ed</text:p>"))
    assert words == ["Agreed"]
    assert "secret" not in everything


def test_rtfs_comments_are_left_out():
    assert read("a.rtf", rb"{\rtf1 Agreed{\*\atnid Z}{\*\atnauthor Zorro}{\*\annotation secret}}")[0] == [
        "Agreed"
    ]


@pytest.mark.parametrize("name", ["testPPT.ppt", "testPPT_various.ppt", "testEXCEL.xls", "testWORD.doc"])
def test_a_cut_office_file_is_refused_unless_nothing_is_lost(name):
    body = sample(name)
    whole = read(name, body)
    assert whole[0]
    for size in range(600, len(body), len(body) // 60):
        words, _, reason = read(name, body[:size])
        assert (not words and reason) or (words, reason) == (whole[0], ""), size


def postscript(header="", page_comment="", end_of_page="showpage", trailer=""):
    pages = (f"{page_comment}\n50 700 moveto ({word}) show\n{end_of_page}\n" for word in ("alpha", "omega"))
    prolog = "/Courier 12 selectfont /EP { showpage } def"
    return f"%!PS-Adobe-3.0\n{header}\n{prolog}\n{''.join(pages)}{trailer}".encode()


@needs_ghostscript
@pytest.mark.parametrize(
    ("body", "cut_before"),
    [
        (postscript("%%Pages: (atend)", "%%Page: 1 1", "EP", "%%Trailer\n%%EOF\n\x04"), b"%%Page:"),
        (postscript("%%EndComments", "%%Page: 1 1", trailer="%%EOF"), b"50 700"),
        (postscript("%%Pages: 2", "%%Page: 1 1"), b"%%Page:"),
        (postscript(), b"showpage"),
    ],
    ids=["trailer", "page begun", "page count", "no comments"],
)
def test_cut_postscript_is_refused(body, cut_before):
    assert read("a.ps", body)[0] == ["alpha", "omega"]
    words, _, reason = read("a.ps", body.rpartition(cut_before)[0])
    assert (words, reason) == ([], "it is cut short")
