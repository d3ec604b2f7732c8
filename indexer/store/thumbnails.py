"""Keeps one thumbnail for each image that some page has, or why there is none."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from msgspec import msgpack
from msgspec.structs import asdict, replace
from sqlalchemy import ColumnElement, Connection, case, exists, func, select, true

from indexer.model.content import unpack_content
from indexer.model.page import PageSource, Visibility
from indexer.model.thumbnails import ImageAddress, ImageAnswer, WantedImage, image_refusal
from indexer.store import outbox
from indexer.store.database import insert_new, now, streamed
from indexer.store.outbox import Change
from indexer.store.tables import copies, pages, thumbnails
from indexer.urls.identity import fingerprint

RECHECK_DAYS = 7

_ADDRESSES = msgpack.Decoder(tuple[ImageAddress, ...])
_SEEN_BY = [thumbnails.c[name] for name in Visibility.__struct_fields__]
# On the bare digest, the planner might use that column's index, which lists all searchable pages.
_HAS_IMAGE = (pages.c.image_id.is_not(None), (pages.c.digest + 0).is_not(None))
_ITS_IMAGE = thumbnails.c.id == pages.c.image_id
_DUE_AT = func.coalesce(thumbnails.c.due_at, 0)


class Thumbnail(NamedTuple):
    webp: bytes | None
    problem: str
    """Of the last try. There may still be a thumbnail from an earlier one."""
    addresses: tuple[ImageAddress, ...]


def reached_any(connection: Connection, crawl_id: int) -> bool:
    """Whether the crawl has come to a searchable page that has an image."""
    return bool(connection.scalar(select(exists().where(*_HAS_IMAGE, pages.c.crawl_id == crawl_id))))


def due(connection: Connection, crawl_id: int, everything: bool) -> Iterator[tuple[int, str, Visibility]]:
    """The due images of the pages that a crawl came to, each with such a page's host and visibility.

    Those that were never asked for come first.
    """
    query = select(pages.c.image_id, pages.c.host, pages.c.private, pages.c.audience)
    query = query.outerjoin(thumbnails, _ITS_IMAGE).where(*_HAS_IMAGE, pages.c.crawl_id == crawl_id)
    if not everything:
        query = query.where(_is_due(connection))
    for key, host, *seen_by in streamed(connection, query.order_by(_DUE_AT)):
        yield key, host, Visibility(*seen_by)


def due_urls(connection: Connection, page_ids: Collection[int]) -> Iterator[tuple[str, str, Visibility]]:
    """As `due`, for a few hundred pages, and with each image's URL."""
    query = select(copies.c.content, pages.c.host, pages.c.private, pages.c.audience).select_from(pages)
    query = query.join(copies, copies.c.page_id == pages.c.id).outerjoin(thumbnails, _ITS_IMAGE)
    query = query.where(pages.c.id.in_(page_ids), *_HAS_IMAGE, _is_due(connection))
    for packed, host, *seen_by in connection.execute(query).all():
        if facts := unpack_content(packed).facts:
            yield facts.image, host, Visibility(*seen_by)


def _is_due(connection: Connection) -> ColumnElement[bool]:
    """A page that has turned public needs its image as the public gets it."""
    return (now(connection) >= _DUE_AT) | (thumbnails.c.private & ~pages.c.private)


def of_folder(connection: Connection, path: str) -> list[tuple[int, str | None, str | None]]:
    """The images of a folder's pages, each with its URL and tag if it has been read before."""
    query = select(pages.c.image_id, thumbnails.c.url, thumbnails.c.etag).outerjoin(thumbnails, _ITS_IMAGE)
    in_folder = (pages.c.source == PageSource.FOLDER, func.substr(pages.c.file, 1, len(path)) == path)
    return [(*row,) for row in connection.execute(query.where(*_HAS_IMAGE, *in_folder).distinct())]


def wanted(connection: Connection, key: int) -> WantedImage | None:
    """None if no searchable page has the image any more."""
    has_it = (pages.c.image_id == key, *_HAS_IMAGE)
    packed = connection.scalar(
        select(copies.c.content).where(*has_it, copies.c.page_id == pages.c.id).limit(1)
    )
    if not (packed and (facts := unpack_content(packed).facts)):
        return None
    seen_by = connection.execute(select(pages.c.private, pages.c.audience).where(*has_it).distinct()).all()
    image = WantedImage(key, facts.image, frozenset(Visibility(*row) for row in seen_by))
    query = select(thumbnails.c.addresses, thumbnails.c.etag, thumbnails.c.last_modified)
    row = connection.execute(query.where(thumbnails.c.id == key)).first()
    if row and (row.etag or row.last_modified):
        last = _ADDRESSES.decode(row.addresses)[-1]
        return replace(image, last_address=last, etag=row.etag, last_modified=row.last_modified)
    return image


def claim(connection: Connection, key: int, crawl_id: int) -> WantedImage | None:
    """As `wanted`, but only for the first of a crawl's processes that asks."""
    if (image := wanted(connection, key)) is None:
        return None
    _add(connection, image)
    is_free = (thumbnails.c.id == key, thumbnails.c.crawl_id.is_distinct_from(crawl_id))
    claimed = connection.execute(thumbnails.update().where(*is_free).values(crawl_id=crawl_id))
    return image if claimed.rowcount else None


def _add(connection: Connection, image: WantedImage) -> None:
    insert_new(connection, thumbnails, [{"id": image.id, "url": image.url, "addresses": msgpack.encode(())}])


def save(
    connection: Connection, image: WantedImage, answer: ImageAnswer, seen_by: Visibility, is_awaited: bool
) -> None:
    """`seen_by` is what today's rules say of the answer's addresses."""
    values: dict[str, Any] = {"due_at": now(connection) + (RECHECK_DAYS * 86400 if answer.is_settled else 0)}
    if answer.problem or not answer.keeps_thumbnail:
        values["problem"] = answer.problem
    else:  # unchanged: an earlier failure is over, but an unusable image stays so
        values["problem"] = case((thumbnails.c.digest.is_(None), thumbnails.c.problem), else_="")
    if answer.is_settled or not answer.keeps_thumbnail:
        values |= asdict(seen_by) | {"addresses": msgpack.encode(answer.addresses)}
    if not answer.keeps_thumbnail:
        digest = fingerprint(answer.thumbnail) if answer.thumbnail else None
        values |= {"etag": answer.etag, "last_modified": answer.last_modified}
        values |= {"digest": digest, "webp": answer.thumbnail}
    _add(connection, image)
    _update(connection, image.id, values, is_awaited)
    drop_unused(connection, [image.id])


def save_visibility(connection: Connection, key: int, seen_by: Visibility) -> None:
    """Also makes the image due, since its server may answer otherwise with or without credentials."""
    _update(connection, key, asdict(seen_by) | {"due_at": 0})


def _update(connection: Connection, key: int, values: dict[str, Any], is_awaited: bool = False) -> None:
    """Has the image's pages indexed again if they would now show something else."""
    looks = select(thumbnails.c.digest, *_SEEN_BY).where(thumbnails.c.id == key)
    before = connection.execute(looks).first()
    connection.execute(thumbnails.update().where(thumbnails.c.id == key).values(values))
    if connection.execute(looks).first() != before:
        documents = select(pages.c.digest).where(pages.c.image_id == key, *_HAS_IMAGE)
        outbox.note(
            connection, Change.AWAITED if is_awaited else Change.DOCUMENTS, set(connection.scalars(documents))
        )


def visibilities(
    connection: Connection, keys: Collection[int] | None = None
) -> Iterator[tuple[int, tuple[ImageAddress, ...], Visibility]]:
    """For these images, or for all: the addresses, and what the rules last said of them."""
    query = select(thumbnails.c.id, thumbnails.c.addresses, *_SEEN_BY).where(_among(keys))
    for key, packed, *seen_by in streamed(connection, query):
        yield key, _ADDRESSES.decode(packed), Visibility(*seen_by)


def shown(connection: Connection, digests: Collection[int]) -> dict[int, int]:
    """For the pages of a few hundred documents, by id: the digest of a thumbnail that all their readers may see."""
    query = select(pages.c.id, thumbnails.c.digest, pages.c.private, pages.c.audience, *_SEEN_BY).where(
        pages.c.digest.in_(digests), _ITS_IMAGE, thumbnails.c.digest.is_not(None)
    )
    return {
        key: digest
        for key, digest, private, audience, *seen_by in connection.execute(query)
        if not image_refusal(Visibility(*seen_by), [Visibility(private, audience)])
    }


def of_page(connection: Connection, key: int) -> Thumbnail | None:
    """Whoever may see it."""
    query = select(thumbnails.c.webp, thumbnails.c.problem, thumbnails.c.addresses)
    row = connection.execute(query.where(pages.c.id == key, _ITS_IMAGE)).first()
    return Thumbnail(row.webp, row.problem, _ADDRESSES.decode(row.addresses)) if row else None


def drop_unused(connection: Connection, keys: Collection[int] | None = None) -> None:
    """Deletes those of these images, or of all, that no page has. A hidden page keeps its own."""
    if keys is None or keys:
        connection.execute(thumbnails.delete().where(_among(keys), ~exists().where(_ITS_IMAGE)))


def _among(keys: Collection[int] | None) -> ColumnElement[bool]:
    return true() if keys is None else thumbnails.c.id.in_(keys)
