import struct
import zlib
from io import BytesIO

import pytest
from PIL import ExifTags, Image, ImageCms

from indexer.errors import UnreadableError
from indexer.extract.thumbnails import make_thumbnail
from tests.support.images import colour_of, encoded, picture


def opened(body):
    return Image.open(BytesIO(make_thumbnail(body)))


def claiming(width, height):
    """A PNG whose header states this size."""
    header = b"IHDR" + struct.pack(">II", width, height) + picture()[24:29]
    return picture()[:12] + header + struct.pack(">I", zlib.crc32(header)) + picture()[33:]


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("JPEG", "RGB"), ("JPEG", "CMYK"), ("PNG", "P"), ("GIF", "P"), ("WEBP", "RGBA"), ("AVIF", "RGB")],
)
def test_an_image_shrinks_and_keeps_its_shape_and_colour(kind, mode):
    body = encoded(Image.new("RGB", (640, 400), "red").convert(mode), kind)
    assert (opened(body).format, opened(body).size, colour_of(make_thumbnail(body))) == (
        "WEBP",
        (320, 200),
        "red",
    )


def test_a_small_image_is_not_enlarged():
    assert opened(picture()).size == (64, 48)


def test_sixteen_bits_of_grey_stay_grey():
    assert colour_of(make_thumbnail(encoded(Image.new("I;16", (64, 64), 2**15)))) == "grey"


@pytest.mark.parametrize(
    ("mode", "options"),
    [("RGBA", {}), ("LA", {}), ("P", {"transparency": 0}), ("RGB", {"transparency": (0, 0, 0)})],
)
def test_what_is_transparent_turns_white(mode, options):
    assert colour_of(make_thumbnail(encoded(Image.new(mode, (64, 64)), **options))) == "white"


def test_a_photo_is_turned_upright_and_loses_its_metadata():
    photo, exif = Image.new("RGB", (800, 400), "blue"), Image.Exif()
    photo.paste("red", (0, 0, 400, 400))
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Artist: "Ann Secret"})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    body = encoded(photo, "JPEG", exif=exif, icc_profile=profile, xmp=b"<x>Secret</x>", comment="Secret")
    thumbnail = make_thumbnail(body)
    assert (opened(body).size, colour_of(thumbnail), colour_of(thumbnail, (5, 310))) == (
        (160, 320),
        "red",
        "blue",
    )
    assert b"Secret" not in thumbnail
    assert {"exif", "xmp", "icc_profile"}.isdisjoint(opened(body).info)


def test_damaged_metadata_does_not_cost_the_picture():
    body = encoded(
        Image.new("RGB", (64, 64), "red"), "JPEG", exif=b"Exif\0\0nonsense", icc_profile=b"nonsense"
    )
    assert colour_of(make_thumbnail(body)) == "red"


REFUSED = {
    "svg": (b'<svg xmlns="http://www.w3.org/2000/svg" width="99" height="99"/>', "is no JPEG"),
    "postscript": (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 99 99\n", "is no JPEG"),
    "empty": (b"", "is no JPEG"),
    "cut": (picture()[:60], "damaged"),
    "counter": (picture(size=(1, 1)), "less than 32"),
    "large": (claiming(10_000, 10_000), "more than 50 million"),
    "bomb": (claiming(100_000, 100_000), "more than 50 million"),
}


@pytest.mark.parametrize(("body", "cause"), REFUSED.values(), ids=REFUSED)
def test_what_is_no_usable_image_is_refused_with_the_cause(body, cause):
    with pytest.raises(UnreadableError, match=cause):
        make_thumbnail(body)
