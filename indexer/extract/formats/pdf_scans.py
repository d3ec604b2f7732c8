"""Tells which pages of a PDF are pictures of text, and draws them for OCR."""

from contextlib import closing
from itertools import islice
from math import prod, sqrt
from typing import TYPE_CHECKING

from pypdfium2 import PdfDocument, PdfPage, raw

from indexer.extract.formats.scan_sizes import pixels_for_ocr

if TYPE_CHECKING:
    from PIL.Image import Image

_STAMP_CHARACTERS = 80
"""Scanners and archives print a name or a number on a scan. That is not the page's text."""
_STAMPED_SHARE = 0.7
"""Of a page with a stamp, a scan covers at least so much."""
_LEAST_OUTLINES = 30
"""A page with so many drawn shapes may hold letters that were turned into outlines."""
_OBJECTS_SEEN = 2000


def is_scan(page: PdfPage, text: str) -> bool:
    """Whether it has something to read, and no text of its own but a stamp."""
    if len(text := text.strip()) > _STAMP_CHARACTERS:
        return False
    objects = list(islice(page.get_objects(), _OBJECTS_SEEN))
    images = [each for each in objects if each.type == raw.FPDF_PAGEOBJ_IMAGE]
    if not text:
        return bool(images) or len(objects) >= _LEAST_OUTLINES
    modes = (raw.FPDFTextObj_GetTextRenderMode(each) for each in objects)
    if raw.FPDF_TEXTRENDERMODE_INVISIBLE in modes:  # it has been through OCR
        return False
    bounds = (image.get_bounds() for image in images)
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered >= _STAMPED_SHARE * prod(page.get_size()))


def draw_page(body: bytes, number: int) -> "Image":
    """In grey. Annotations are left out, as comments are from a page's text."""
    with closing(PdfDocument(body)) as pdf, closing(pdf[number - 1]) as page:
        images = islice(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]), _OBJECTS_SEEN)
        area, own_pixels = (
            prod(page.get_size()),
            max((prod(each.get_px_size()) for each in images), default=0),
        )
        scale = sqrt(pixels_for_ocr(own_pixels, square_inches=area / 72**2) / area)
        image: Image = page.render(scale, grayscale=True, draw_annots=False).to_pil().copy()
    return image
