"""Lists the pages of a TIFF file, which are all scans, and draws them for OCR."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import count
from math import prod, sqrt

from PIL import Image, ImageOps, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from indexer.errors import UnreadableError
from indexer.extract.formats.cut_files import CUT_SHORT
from indexer.extract.formats.scan_sizes import pixels_for_ocr
from indexer.extract.source import Extraction, Source, document
from indexer.model.content import Scan

MAX_PAGES = 2000
MAX_MEGAPIXELS = 85
"""Just under the size at which Pillow warns of a bomb."""
_THUMBNAIL_OR_MASK = 0b101


def extract_tiff(source: Source, file_type: str) -> Extraction:
    with _opened(source.body) as image:
        title = image.tag_v2.get(Tag.DocumentName)
        scans = [Scan(number) for number in _page_numbers(image, len(source.body))]
    return document(file_type, "", title=title if isinstance(title, str) else "", scans=scans)


@contextmanager
def _opened(body: bytes) -> Iterator[TiffImagePlugin.TiffImageFile]:
    """Pillow warns of odd tags, which many scanners write."""
    with warnings.catch_warnings(action="ignore"), TiffImagePlugin.TiffImageFile(BytesIO(body)) as image:
        yield image


def _page_numbers(image: TiffImagePlugin.TiffImageFile, file_size: int) -> Iterator[int]:
    """Reads only the pages' tags, and no pixel."""
    for number in count(1):
        try:
            image.seek(number - 1)
        except EOFError:
            return
        tags = image.tag_v2
        if number > MAX_PAGES:
            raise UnreadableError(f"it has more than {MAX_PAGES:,} pages")
        if prod(image.size) > MAX_MEGAPIXELS * 1e6:
            raise UnreadableError(f"it has a page of more than {MAX_MEGAPIXELS} million pixels")
        starts = tags.get(Tag.StripOffsets) or tags.get(Tag.TileOffsets, ())
        sizes = tags.get(Tag.StripByteCounts) or tags.get(Tag.TileByteCounts, ())
        if any(start + size > file_size for start, size in zip(starts, sizes, strict=False)):
            raise UnreadableError(CUT_SHORT)
        if not tags.get(Tag.NewSubfileType, 0) & _THUMBNAIL_OR_MASK:
            yield number


def draw_page(body: bytes, number: int) -> Image.Image:
    """In grey, and with square pixels, which a fax does not have."""
    with _opened(body) as image:
        image.seek(number - 1)
        across, down = (float(each) for each in image.info.get("dpi", (0, 0)))
        grey = _grey(image)
    if not (across > 1 and down > 1):
        across = down = 72
    width, height = grey.width / across, grey.height / down
    dots_per_inch = sqrt(pixels_for_ocr(prod(grey.size), width * height) / (width * height))
    # A small picture that states no resolution gains nothing from growing to a whole page.
    dots_per_inch = min(dots_per_inch, 2 * max(across, down))
    return grey.resize((max(round(width * dots_per_inch), 1), max(round(height * dots_per_inch), 1)))


def _grey(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # a plain conversion would cut the values off at 255
        return ImageOps.autocontrast(image.convert("I").point(lambda value: value / 256).convert("L"))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.getchannel("L") if image.mode == "LAB" else image.convert("L")
