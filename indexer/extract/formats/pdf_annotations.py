"""Reads what lies on top of a PDF's page: what is typed into its form, and its links."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

from pypdfium2 import PdfPage, PdfTextPage, raw

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)


def _filled_buffer(function: Callable[..., int], arguments: tuple[object, ...]) -> bytes:
    """Calls one of PDFium's functions that tell the size of their answer, and then fill a buffer."""
    size = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    function(*arguments, ctypes.cast(buffer, function.argtypes[-2]), size)  # type: ignore[attr-defined]
    return buffer.raw


def wide_string(function: Callable[..., int], *arguments: object) -> str:
    """An answer in UTF-16. pypdfium2's own helpers raise an error for half a surrogate pair."""
    return _filled_buffer(function, arguments).decode("utf-16-le", "ignore").rstrip("\0")


def filled_in(page: PdfPage) -> Iterator[str]:
    """The values that a reader sees in form fields, or that were typed onto the page. Comments are left out."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            if raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                continue
            if kind == raw.FPDF_ANNOT_WIDGET and page.formenv:
                yield from _field_values(page.formenv, annotation)
            elif kind == raw.FPDF_ANNOT_FREETEXT:
                intent = wide_string(raw.FPDFAnnot_GetStringValue, annotation, b"IT")
                if intent.lower() == "freetexttypewriter":
                    yield wide_string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _field_values(form: Any, field: Any) -> list[str]:
    kind = raw.FPDFAnnot_GetFormFieldType(form, field)
    if kind in _CHOICES:
        options = range(raw.FPDFAnnot_GetOptionCount(form, field))
        if chosen := [each for each in options if raw.FPDFAnnot_IsOptionSelected(form, field, each)]:
            return [wide_string(raw.FPDFAnnot_GetOptionLabel, form, field, each) for each in chosen]
    elif (
        kind != raw.FPDF_FORMFIELD_TEXTFIELD
        or raw.FPDFAnnot_GetFormFieldFlags(form, field) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    ):
        return []
    return [wide_string(raw.FPDFAnnot_GetFormFieldValue, form, field)]


def links(page: PdfPage, glyphs: PdfTextPage) -> Iterator[tuple[str, str]]:
    """The address and the text of each link that leads out of the file."""
    position, link, area = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, link):
        if not (action := raw.FPDFLink_GetAction(link)):
            continue
        address = _filled_buffer(raw.FPDFAction_GetURIPath, (page.pdf.raw, action))
        if raw.FPDFAction_GetType(action) == raw.PDFACTION_REMOTEGOTO:
            address = _filled_buffer(raw.FPDFAction_GetFilePath, (action,))
        if address and raw.FPDFLink_GetAnnotRect(link, area):
            (left, right), (bottom, top) = sorted((area.left, area.right)), sorted((area.bottom, area.top))
            # A letter counts if it touches the area, and many links touch the lines above and below.
            margin = min((top - bottom) / 3, 3)
            text = glyphs.get_text_bounded(left + 1, bottom + margin, right - 1, top - margin)
            yield address.rstrip(b"\0").decode(errors="replace"), text
