"""Extracts a PDF, with one passage for each page."""

import re
from contextlib import closing
from datetime import UTC, datetime
from itertools import dropwhile, islice, takewhile
from statistics import median

from pypdfium2 import PdfDocument, PdfiumError, PdfTextPage, raw

from indexer.errors import UnreadableError
from indexer.extract.source import ENCRYPTED, Extraction, Source, document

_MAX_BOOKMARKS = 2000
_LINES_FOR_HEADING = 40
_HEADING_SCALE = 1.2
"""How much taller than the first page's usual line its heading is, at least."""


def extract_pdf(source: Source, file_type: str) -> Extraction:
    try:
        pdf = PdfDocument(source.body)
    except PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError(ENCRYPTED) from None
        raise
    with closing(pdf):
        pages, heading = [], ""
        for number in range(len(pdf)):
            with closing(pdf[number]) as page, closing(page.get_textpage()) as text:
                pages.append((f"page={number + 1}", text.get_text_range()))
                if number == 0:
                    heading = _heading(text, pages[0][1])
        bookmarks = [bookmark.get_title() for bookmark in islice(pdf.get_toc(), _MAX_BOOKMARKS)]
        metadata = pdf.get_metadata_dict()
    return document(
        file_type,
        pages,
        title=metadata["Title"],
        description=metadata["Subject"],
        keywords=metadata["Keywords"],
        headings=[heading, *(bookmark for bookmark in bookmarks if bookmark != heading)],
        date=_date(metadata["CreationDate"] or metadata["ModDate"]),
    )


def _heading(page: PdfTextPage, text: str) -> str:
    """The first run of lines in the page's tallest letters, if those stand out."""
    lines = []
    for line in islice(re.finditer(r"\w[^\r\n]{2,}", text), _LINES_FOR_HEADING):
        # Not the first letter, which may be a drop capital.
        index = raw.FPDFText_GetCharIndexFromTextIndex(page, line.start() + 1)
        if index >= 0:
            _, bottom, _, top = page.get_charbox(index, loose=True)
            lines.append((top - bottom, line[0]))
    heights = [height for height, _ in lines]
    if not lines or max(heights) < _HEADING_SCALE * median(heights):
        return ""
    least = 0.95 * max(heights)
    run = takewhile(lambda line: line[0] >= least, dropwhile(lambda line: line[0] < least, lines))
    return " ".join(line for _, line in islice(run, 3))


def _date(text: str) -> datetime | None:
    """The day of `D:20260915120000+02'00'`."""
    try:
        return datetime.strptime(text.removeprefix("D:")[:8], "%Y%m%d").replace(tzinfo=UTC)
    except ValueError:
        return None
