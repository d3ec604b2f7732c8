"""Extracts RTF."""

import re

from msgspec.structs import replace
from striprtf.striprtf import font_table_group, rtf_to_text

from indexer.extract.formats.cut_files import CUT_SHORT
from indexer.extract.formats.document_links import document_links
from indexer.extract.source import Extraction, Source, document

_TITLE = re.compile(r"\{\\title\b ?((?:\\.|[^{}\\])*+)\}")
_CODE_PAGE = re.compile(r"\\ansicpg\d+")
_FONT = re.compile(r"(\\f\d{1,9})[^;]{0,200}?(\\fcharset\d{1,3})")
_HYPERLINK = re.compile(r'\\fldinst\b[^"]{0,300}?HYPERLINK\s{1,9}"([^"{}\\]{1,2000})"')
_FIELD = re.compile(r"\{\\field(?=\{)", re.IGNORECASE)


def extract_rtf(source: Source, file_type: str) -> Extraction:
    rtf = source.body.decode("latin-1")
    if not rtf.lstrip().startswith("{\\rtf"):
        raise ValueError("it does not start as RTF does")
    title, code_page = _TITLE.search(rtf), _CODE_PAGE.search(rtf)
    heading = f"{{\\rtf1{code_page[0] if code_page else ''} {title[1] if title else ''}}}"
    links = document_links(source.url, ((address, "") for address in _HYPERLINK.findall(rtf)))
    extraction = document(file_type, _text(_without_backtracking(rtf)), title=_text(heading), links=links)
    is_whole = rtf.rstrip(" \t\r\n\0").endswith("}")
    return extraction if is_whole else replace(extraction, remark=CUT_SHORT, is_cut=True)


def _without_backtracking(rtf: str) -> str:
    """The same text, spelled so that striprtf's patterns for fonts and hyperlinks cannot backtrack."""
    if table := font_table_group(rtf):  # type: ignore[no-untyped-call]
        fonts = "".join(f"{{{font}{charset} font;}}" for font, charset in _FONT.findall(table))
        rtf = rtf.replace(table, f"{{\\fonttbl{fonts}}}", 1)
    return _FIELD.sub(r"\g<0> ", rtf)


def _text(rtf: str) -> str:
    # RTF counts in UTF-16, so a character beyond its first plane arrives as two halves.
    text: str = rtf_to_text(rtf, errors="replace")  # type: ignore[no-untyped-call]
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
