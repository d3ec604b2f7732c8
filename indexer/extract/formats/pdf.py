"""Extracts a PDF, with one passage for each page. A page or a property that cannot be read costs only itself."""

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import dropwhile, islice, takewhile
from statistics import median
from typing import NamedTuple

from msgspec.structs import replace
from pypdfium2 import PdfDocument, PdfiumError, PdfTextPage, raw

from indexer.errors import UnreadableError
from indexer.extract.formats.cut_files import CUT_SHORT, is_cut_pdf
from indexer.extract.formats.document_links import document_links
from indexer.extract.formats.hyphens import join_broken_words
from indexer.extract.formats.pdf_annotations import filled_in, links, wide_string
from indexer.extract.formats.pdf_scans import is_scan
from indexer.extract.formats.pdf_spacing import without_letter_spacing
from indexer.extract.source import ENCRYPTED, Extraction, Source, document
from indexer.model.content import Scan

_MAX_BOOKMARKS = 2000
_LINES_FOR_HEADING = 40
_HEADING_SCALE = 1.2
"""How much taller than the first page's usual line its heading is, at least."""


class _Page(NamedTuple):
    text: str
    heading: str
    links: list[tuple[str, str]]
    is_scan: bool


def extract_pdf(source: Source, file_type: str) -> Extraction:
    with closing(_open(source.body)) as pdf:
        pages, page_count = dict(_pages(pdf)), len(pdf)
        if not pages:
            raise UnreadableError("it is damaged: none of its pages can be read")
        bookmarks = [
            wide_string(raw.FPDFBookmark_GetTitle, bookmark)
            for bookmark in islice(pdf.get_toc(), _MAX_BOOKMARKS)
        ]
        title, subject, keywords, created, modified = (
            wide_string(raw.FPDF_GetMetaText, pdf, key)
            for key in (b"Title", b"Subject", b"Keywords", b"CreationDate", b"ModDate")
        )
    heading = pages[1].heading if 1 in pages else ""
    texts, other_readings = join_broken_words([page.text for page in pages.values()])
    extraction = document(
        file_type,
        zip((f"page={number}" for number in pages), texts, strict=True),
        title=title,
        description=subject,
        keywords=keywords,
        headings=[heading, *(bookmark for bookmark in bookmarks if bookmark != heading)],
        date=_date(created or modified),
        scans=[Scan(number) for number, page in pages.items() if page.is_scan],
        links=document_links(source.url, (link for page in pages.values() for link in page.links)),
    )
    extraction = replace(extraction, content=replace(extraction.content, unquoted=other_readings))
    if is_cut_pdf(source.body):
        return replace(extraction, remark=CUT_SHORT, is_cut=True)
    if lost := page_count - len(pages):
        return replace(extraction, remark=f"{lost:,} of its {page_count:,} pages cannot be read")
    return extraction


def _open(body: bytes) -> PdfDocument:
    try:
        pdf = PdfDocument(body)
    except PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError(ENCRYPTED) from None
        raise
    if pdf.get_formtype() != raw.FORMTYPE_NONE:
        with suppress(PdfiumError):
            pdf.init_forms()
    return pdf


def _pages(pdf: PdfDocument) -> Iterator[tuple[int, _Page]]:
    """Those that load, with their numbers."""
    for index in range(len(pdf)):
        with suppress(PdfiumError), closing(pdf[index]) as page, closing(page.get_textpage()) as glyphs:
            printed = glyphs.get_text_range()
            text = "\n".join([without_letter_spacing(glyphs, printed, 0, len(printed)), *filled_in(page)])
            heading = "" if index else _heading(glyphs, printed)
            yield index + 1, _Page(text, heading, list(links(page, glyphs)), is_scan(page, printed))


def _heading(page: PdfTextPage, text: str) -> str:
    """The first run of lines in the page's tallest letters, if those stand out."""
    lines = []
    for line in islice(re.finditer(r"\w[^\r\n]{2,}", text), _LINES_FOR_HEADING):
        # Not the first letter, which may be a drop capital, nor a space, which may have no height.
        second = line.end() - len(line[0][1:].lstrip())
        if (index := raw.FPDFText_GetCharIndexFromTextIndex(page, second)) >= 0:
            with suppress(PdfiumError):
                _, bottom, _, top = page.get_charbox(index, loose=True)
                lines.append((top - bottom, line.span()))
    heights = [height for height, _ in lines]
    if not lines or max(heights) < _HEADING_SCALE * median(heights):
        return ""
    least = 0.95 * max(heights)
    run = takewhile(lambda line: line[0] >= least, dropwhile(lambda line: line[0] < least, lines))
    return " ".join(without_letter_spacing(page, text, *span) for _, span in islice(run, 3))


def _date(text: str) -> datetime | None:
    """The day of `D:20260915120000+02'00'`."""
    try:
        return datetime.strptime(text.removeprefix("D:")[:8], "%Y%m%d").replace(tzinfo=UTC)
    except ValueError:
        return None
