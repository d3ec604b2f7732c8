"""Makes PDFs whose pages are spelled out, and scans."""

import zlib
from io import BytesIO

from PIL import Image, ImageDraw, ImageFont

from tests.support.samples import pdf_of

BROKEN_PAGE = object()


def drawn(*pages, annotations="", catalogue="", properties="", more=(), picture=None):
    """Each page is its content stream, in which /F is a font and /I the picture. `more` are objects 6 and on."""
    first = 6 + len(more)
    kids = " ".join(f"{first + 2 * number} 0 R" for number in range(len(pages)))
    picture = picture or Image.new("L", (1, 1))
    pixels = zlib.compress(picture.tobytes()).decode("latin-1")
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalogue}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        f"<<{properties}>>",
        f"<</Subtype/Image/Width {picture.width}/Height {picture.height}/ColorSpace/DeviceGray"
        f"/BitsPerComponent 8/Filter/FlateDecode/Length {len(pixels)}>>stream\n{pixels}\nendstream",
        *more,
    ]
    for stream in pages:
        if stream is BROKEN_PAGE:
            objects += ["7", "7"]
            continue
        resources = "/MediaBox[0 0 400 100]/Resources<</Font<</F 3 0 R>>/XObject<</I 5 0 R>>>>"
        objects.append(
            f"<</Type/Page/Parent 2 0 R{resources}/Annots[{annotations}]/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    return pdf_of(objects)


def typed(*lines):
    return "BT /F 10 Tf 12 TL 20 80 Td " + " T* ".join(f"({line}) Tj" for line in lines) + " ET"


PICTURE = "q 400 0 0 100 0 0 cm /I Do Q"
"""Fills the page with the picture."""


def picture_of(text):
    picture = Image.new("L", (1200, 300), "white")
    ImageDraw.Draw(picture).text((40, 60), text, font=ImageFont.load_default(44), spacing=16)
    return picture


def scanned_pdf(text, **options):
    return drawn(PICTURE, picture=picture_of(text), **options)


def tiff(*pictures, **options):
    first, *others = pictures
    first.save(
        file := BytesIO(), "TIFF", save_all=True, append_images=others, **{"dpi": (200, 200)} | options
    )
    return file.getvalue()
