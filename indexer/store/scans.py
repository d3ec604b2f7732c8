"""What OCR has read on scanned pages. It is kept by a hash of the file, so that it outlives any page's copy.

It is shown only through a copy that has that hash, so the rules of a page's life hold for it too.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, func, select

from indexer.store.database import now, upsert
from indexer.store.enrichment_tables import scan_texts
from indexer.store.tables import pages
from indexer.store.versions import REMOVED_DAYS

KIND = "scans"
_IS_SEARCHABLE_SCAN = pages.c.scans_id.is_not(None), pages.c.digest.is_not(None)


class ScanText(NamedTuple):
    tool: str
    image: int | None = None
    """A hash of the picture that was read."""
    text: str = ""
    lacking: str = ""
    """Tesseract's name for the page's language, if its data was not installed."""
    problem: str = ""


class Waiting(NamedTuple):
    scans_id: int
    pages: int


class Faults(NamedTuple):
    failed: int
    """Pages that could not be read."""
    example: str
    """Why one of them could not."""
    lacking: list[str]


def waiting(connection: Connection, tools: Collection[str] | None, only: int | None = None) -> list[Waiting]:
    """The searchable files with pages that none of these tools has read; given None, that no tool has."""
    read = select(func.count(scan_texts.c.position.distinct())).where(
        scan_texts.c.scans_id == pages.c.scans_id
    )
    if tools is not None:
        read = read.where(scan_texts.c.tool.in_(tools))
    left = pages.c.scan_count - read.scalar_subquery()
    query = select(pages.c.scans_id, left).where(*_searchable(only), left > 0).distinct()
    return [Waiting(*row) for row in connection.execute(query)]


def _searchable(only: int | None) -> Sequence[ColumnElement[bool]]:
    return _IS_SEARCHABLE_SCAN if only is None else (*_IS_SEARCHABLE_SCAN, pages.c.scans_id == only)


def holders(connection: Connection, scans_id: int) -> dict[int, int]:
    """The searchable pages that are this file: their digests by their ids."""
    return dict(connection.execute(select(pages.c.id, pages.c.digest).where(*_searchable(scans_id))).all())


def positions_read(connection: Connection, scans_id: int, tools: Collection[str]) -> set[int]:
    its = scan_texts.c.scans_id == scans_id, scan_texts.c.tool.in_(tools)
    return set(connection.scalars(select(scan_texts.c.position).where(*its)))


def of_image(connection: Connection, image: int, tools: Collection[str]) -> ScanText | None:
    """What was read on the same picture, in whatever file."""
    query = select(*(scan_texts.c[name] for name in ScanText._fields))
    query = query.where(scan_texts.c.image == image, scan_texts.c.tool.in_(tools))
    row = connection.execute(query.limit(1)).first()
    return ScanText(*row) if row else None


def save(connection: Connection, scans_id: int, position: int, read: ScanText) -> None:
    """Other tools' results stay, or two nodes with different versions would overwrite each other without end."""
    row = {"scans_id": scans_id, "position": position, "read_at": now(connection), "unused_since": None}
    upsert(connection, scan_texts, [row | read._asdict()])


def texts(connection: Connection, scans_id: int) -> dict[int, str]:
    """The newest text of each page that has been read, by position."""
    query = select(scan_texts.c.position, scan_texts.c.text)
    query = query.where(scan_texts.c.scans_id == scans_id, scan_texts.c.problem == "")
    return dict(connection.execute(query.order_by(scan_texts.c.position, scan_texts.c.read_at)).all())


def faults(connection: Connection, tools: Collection[str], only: int | None = None) -> Faults:
    """What went wrong when these tools read the searchable files."""
    query = select(scan_texts.c.problem, scan_texts.c.lacking, func.count()).where(
        scan_texts.c.scans_id.in_(select(pages.c.scans_id).where(*_searchable(only))),
        scan_texts.c.tool.in_(tools),
    )
    rows = connection.execute(query.group_by(scan_texts.c.problem, scan_texts.c.lacking)).all()
    return Faults(
        sum(count for problem, _, count in rows if problem),
        max((problem for problem, _, _ in rows), default=""),
        sorted({lacking for _, lacking, _ in rows if lacking}),
    )


def has_any(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(*_IS_SEARCHABLE_SCAN))))


def forget_failures(connection: Connection) -> None:
    connection.execute(scan_texts.delete().where(scan_texts.c.problem != ""))


def expire(connection: Connection, moment: float) -> None:
    """Deletes the texts of files that no page has had for as long as `undo` could bring one back."""
    is_used, since = exists().where(pages.c.scans_id == scan_texts.c.scans_id), scan_texts.c.unused_since
    connection.execute(scan_texts.update().where(since.is_not(None), is_used).values(unused_since=None))
    connection.execute(scan_texts.update().where(since.is_(None), ~is_used).values(unused_since=moment))
    connection.execute(scan_texts.delete().where(since < moment - REMOVED_DAYS * 86400))
