"""Sample images, pages that name one, and thumbnails for tests that crawl nothing."""

from io import BytesIO

from PIL import Image

from indexer.extract.thumbnails import make_thumbnail
from indexer.indexing.update import update
from indexer.lifecycle.images import save_image
from indexer.model.thumbnails import ImageAddress, ImageAnswer, image_id
from indexer.store import thumbnails
from tests.support.loopback import page, prose

COLOURS = {"red": (255, 0, 0), "blue": (0, 0, 255), "white": (255, 255, 255), "grey": (128, 128, 128)}


def encoded(image, kind="PNG", **options):
    image.save(output := BytesIO(), kind, **options)
    return output.getvalue()


def picture(colour="red", size=(64, 48)):
    return encoded(Image.new("RGB", size, COLOURS[colour]))


def colour_of(thumbnail, at=(5, 5)):
    """The name of the colour at a point, give or take what compression does."""
    pixel = Image.open(BytesIO(thumbnail)).convert("RGB").getpixel(at)
    near = (
        name
        for name, each in COLOURS.items()
        if all(abs(a - b) < 20 for a, b in zip(pixel, each, strict=True))
    )
    return next(near, pixel)


def pictured(name, image, head="", links=()):
    """A page that is found by `name`, and by the word "portrait"."""
    return page(name, f"portrait {prose(name)}", links, f'<meta property="og:image" content="{image}">{head}')


def give_thumbnail(scavo, url, colour="red", had_credentials=False):
    """Saves and indexes what a crawl would for the image at this URL, which some page must name."""
    answer = ImageAnswer((ImageAddress(url, None, had_credentials),), make_thumbnail(picture(colour)))
    with scavo.store.writing() as connection:
        save_image(connection, thumbnails.wanted(connection, image_id(url)), answer)
    update(scavo.store, scavo.settings)


def thumbnail_paths(scavo, private=True):
    """By title, for the pages of `pictured` whose hits have one."""
    hits = scavo.search("portrait", private, per_page=100).hits
    return {hit.title: hit.thumbnail for hit in hits if hit.thumbnail}
