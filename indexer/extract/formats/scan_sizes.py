"""Chooses the size at which a scanned page is given to OCR."""

from statistics import median

MAX_MEGAPIXELS = 35
_DOTS_PER_INCH = 300
_USUAL_PIXELS = 2480 * 3508
"""Those of A4."""


def pixels_for_ocr(own_pixels: int, square_inches: float) -> float:
    """Tesseract reads best at 300 dpi. But many scans state a wrong size, so a large one must have the pixels too."""
    return min(median([square_inches * _DOTS_PER_INCH**2, own_pixels, _USUAL_PIXELS]), MAX_MEGAPIXELS * 1e6)
