"""Maps each file type to its extractor."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name

from indexer.extract.source import Extraction, Source

Extractor = Callable[[Source, str], Extraction]
"""Takes a file and its type."""

CONVERTED = "converted"
"""Stands for any type for which the operator has set a converter."""

_EXTRACTORS = {
    "html": "html:extract_html",
    "md": "plain:extract_markdown",
    **dict.fromkeys(("txt", "csv"), "plain:extract_plain"),
    "pdf": "pdf:extract_pdf",
    "ps": "converters:extract_postscript",
    "rtf": "rtf:extract_rtf",
    **dict.fromkeys(("doc", "xls", "ppt", "docx", "xlsx", "pptx"), "office:extract_office"),
    "xml": "xml_formats:extract_xml",
    "epub": "xml_formats:extract_epub",
    **dict.fromkeys(("odt", "ods", "odp"), "xml_formats:extract_open_document"),
    "tiff": "tiff:extract_tiff",
    CONVERTED: "converters:extract_with_converter",
}
_BUNDLES = ("zip", "eml", "msg")


@cache
def extractor_for(file_type: str) -> Extractor:
    """Imports the extractor when it is first needed, since most sites have few types of document."""
    name = "unpacking:extract_bundle" if file_type in _BUNDLES else f"formats.{_EXTRACTORS[file_type]}"
    extractor: Extractor = resolve_name(f"indexer.extract.{name}")
    return extractor
