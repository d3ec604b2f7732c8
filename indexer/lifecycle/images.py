"""Chooses the images that a crawl asks for, and saves what comes of them."""

from collections.abc import Callable, Collection
from functools import cache

from msgspec import Struct, msgpack

from indexer.lifecycle.rules import load_rules
from indexer.lifecycle.thumbnails import image_visibility
from indexer.model.page import Visibility
from indexer.model.thumbnails import ImageAnswer, WantedImage, image_id
from indexer.store import documents, thumbnails
from indexer.store.database import Connection


class _SharedImages(Struct):
    """The one field of `indexer.extract.boilerplate.Boilerplate` that is needed here."""

    images: frozenset[str] = frozenset()


def due_images(connection: Connection, crawl_id: int, everything: bool) -> list[int]:
    """The ids of those that are due, of the pages that the crawl came to."""
    shared, due = _shared_images(connection), thumbnails.due(connection, crawl_id, everything)
    return list(dict.fromkeys(key for key, host, seen_by in due if key not in shared(host, seen_by)))


def due_image_urls(connection: Connection, page_ids: Collection[int]) -> set[str]:
    """The addresses of those that are due, of a few hundred pages."""
    shared, due = _shared_images(connection), thumbnails.due_urls(connection, page_ids)
    return {url for url, host, seen_by in due if image_id(url) not in shared(host, seen_by)}


def _shared_images(connection: Connection) -> Callable[[str, Visibility], set[int]]:
    """Looks up the ids of the images that many pages of a host share. A site's logo is no page's image."""

    @cache
    def shared(host: str, seen_by: Visibility) -> set[int]:
        packed = documents.site_boilerplate(connection, host, seen_by)
        return set(map(image_id, msgpack.decode(packed, type=_SharedImages).images)) if packed else set()

    return shared


def save_image(
    connection: Connection, image: WantedImage, answer: ImageAnswer, is_awaited: bool = False
) -> None:
    seen_by = image_visibility(load_rules(connection), answer.addresses)
    thumbnails.save(connection, image, answer, seen_by, is_awaited)


def summary_lines(made: int, unusable: int, left: int = 0) -> list[str]:
    lines = [f"Thumbnails made: {made:,}."] if made else []
    if unusable:
        lines.append(
            f"Images that could not be used: {unusable:,}. `scavo why` with a page's URL gives the cause."
        )
    if left:
        lines.append(f"Images left for the next crawl: {left:,}.")
    return lines
