"""Makes a thumbnail of an image. Runs in worker processes, whose time and memory are limited."""

import warnings
from contextlib import suppress
from io import BytesIO

from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from indexer.errors import UnreadableError

MAX_SIDE, MIN_SIDE = 320, 32
"""In pixels: of the thumbnail, and of the image. A smaller image is an icon, or counts visits."""
MAX_MEGAPIXELS = 50
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF")
"""Pillow knows dozens more, and would start Ghostscript for one of them."""
_TOO_LARGE = f"it has more than {MAX_MEGAPIXELS} million pixels"


def make_thumbnail(body: bytes) -> bytes:
    """The first frame as WebP: upright, in sRGB, on white, and with none of the image's metadata."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(BytesIO(body), formats=_FORMATS) as image:
            small = _shrunk(image)
    except UnidentifiedImageError:
        raise UnreadableError("it is no JPEG, PNG, GIF, WebP or AVIF image") from None
    except Image.DecompressionBombError:
        raise UnreadableError(_TOO_LARGE) from None
    except (OSError, ValueError, SyntaxError):
        raise UnreadableError("it is damaged") from None
    # A new image has no metadata. On white, a dark drawing shows on a dark page too.
    thumbnail = Image.new("RGB", small.size, "white")
    thumbnail.paste(small, mask=small)
    thumbnail.save(output := BytesIO(), "WEBP", quality=80)
    return output.getvalue()


def _shrunk(image: Image.Image) -> Image.Image:
    """In RGBA. The size is checked before any pixel is decoded."""
    if image.width * image.height > MAX_MEGAPIXELS * 1e6:
        raise UnreadableError(_TOO_LARGE)
    if min(image.size) < MIN_SIDE:
        raise UnreadableError(f"it is less than {MIN_SIDE} pixels wide or high")
    if image.mode == "I;16":  # converting would clip it to white
        image = image.point(lambda value: value / 256).convert("L")
    if image.mode in ("1", "P") or "transparency" in image.info:  # these cannot be scaled smoothly
        image = image.convert("RGBA")
    image.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.LANCZOS)
    with suppress(Exception):  # damaged EXIF data raises errors of many kinds, and the pixels are sound
        image = ImageOps.exif_transpose(image)
    return _in_srgb(image).convert("RGBA")


def _in_srgb(image: Image.Image) -> Image.Image:
    if profile := image.info.get("icc_profile"):
        mode = "RGBA" if image.has_transparency_data else "RGB"
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, BytesIO(profile), srgb, outputMode=mode) or image
    return image
