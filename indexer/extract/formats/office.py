"""Extracts Word, Excel and PowerPoint files, old and new."""

import re
from itertools import chain
from typing import Any, cast

from msgspec import Raw, Struct, json
from office_oxide import Document, OfficeOxideError
from turbohtml import parse

from indexer.errors import UnreadableError
from indexer.extract.formats.cut_files import check_compound_file
from indexer.extract.formats.document_links import document_links
from indexer.extract.formats.office_comments import Block, comments_among, letters, without_comments
from indexer.extract.formats.office_links import links_in_text, links_on_objects
from indexer.extract.formats.zip_packages import open_package
from indexer.extract.metadata import parse_date
from indexer.extract.source import ENCRYPTED, Extraction, Source, document


class _Metadata(Struct):
    title: str | None = None
    subject: str | None = None
    description: str | None = None
    keywords: list[str] = []
    modified: str | None = None
    """`created` is often the date of the document's template, so it is not used."""


class _Section(Struct):
    elements: list[Raw] = []


class _Summary(Struct):
    metadata: _Metadata
    sections: list[_Section] = []


def extract_office(source: Source, file_type: str) -> Extraction:
    if source.body.startswith(b"PK"):
        open_package(source.body).close()
    try:
        office = Document.from_bytes(source.body, cast(Any, file_type))
    except OfficeOxideError as error:
        if re.search("encrypt|password", str(error), re.IGNORECASE):
            raise UnreadableError(ENCRYPTED) from None
        raise
    check_compound_file(source.body)
    summary = json.decode(office.to_ir_json(), type=_Summary)
    metadata, text = summary.metadata, office.plain_text()
    # A workbook's headings would be the names of its sheets.
    html = parse("" if office.format.startswith("xls") else office.to_html())
    headings = [heading.text for heading in html.select("h1, h2, h3, h4, h5, h6")]
    elements = [element for section in summary.sections for element in section.elements]
    blocks = [json.decode(element, type=Block) for element in elements]
    if comments := comments_among(blocks, office.format):
        text = without_comments(text, comments, office.format)
        kept, kept_lines = letters(text), set(map(letters, text.split("\n")))
        # Most headings are whole lines, which spares a search of the text for each.
        headings = [each for each in headings if letters(each) in kept_lines or letters(each) in kept]
    is_comment = set(map(id, comments))
    shown = (bytes(raw) for raw, block in zip(elements, blocks, strict=True) if id(block) not in is_comment)
    return document(
        office.format,
        text,
        title=metadata.title or "",
        description=metadata.description or metadata.subject or "",
        keywords=", ".join(metadata.keywords),
        headings=headings,
        date=parse_date(metadata.modified),
        links=document_links(source.url, chain(links_in_text(shown), links_on_objects(source.body))),
    )
