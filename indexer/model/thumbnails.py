"""A page's image on its way to a thumbnail, and the address at which that is served."""

from collections.abc import Iterable

from msgspec import Struct

from indexer.model.page import Visibility
from indexer.urls.identity import fingerprint

MAX_IMAGE_BYTES = 16 << 20


class ImageAddress(Struct, frozen=True, array_like=True):
    """An address that was asked for an image."""

    url: str
    file: str | None = None
    """The `file:` URL, if the image was read from a folder."""
    had_credentials: bool = False


class WantedImage(Struct, frozen=True):
    id: int
    url: str
    pages_seen_by: frozenset[Visibility]
    """Who may see each of the searchable pages that have this image."""
    last_address: ImageAddress | None = None
    """Where its redirects ended last time. The validators hold only there, and for the same visitor."""
    etag: str | None = None
    last_modified: str | None = None


class ImageAnswer(Struct, frozen=True):
    """The result of asking for an image."""

    addresses: tuple[ImageAddress, ...] = ()
    """Its own, and each one that it redirected to."""
    thumbnail: bytes | None = None
    problem: str = ""
    keeps_thumbnail: bool = False
    """What the store has will do: the image is unchanged, or its server has failed."""
    is_settled: bool = False
    """Asking again soon would only bring the same bytes."""
    etag: str | None = None
    last_modified: str | None = None


def image_refusal(seen_by: Visibility, pages_seen_by: Iterable[Visibility]) -> str:
    """Why an image may be shown for none of these pages; empty if it may for one."""
    if seen_by.hidden_because or any(map(seen_by.covers, pages_seen_by)):
        return seen_by.hidden_because
    return "not everyone who may see the page may see the image"


def max_image_bytes(max_size_mb: float) -> int:
    return min(MAX_IMAGE_BYTES, int(max_size_mb * 2**20))


def image_id(url: str) -> int:
    return fingerprint(url.encode())


def thumbnail_path(page_id: int, digest: int) -> str:
    """It names the page, whose privacy it has. The thumbnail's digest makes browsers ask for a changed one."""
    return f"/thumbnail/{page_id % 2**64:016x}-{digest % 2**32:08x}.webp"


def page_id_in(name: str) -> int:
    """Reads the page's id from the last part of a `thumbnail_path`."""
    return int.from_bytes(bytes.fromhex(name[:16]), signed=True)
