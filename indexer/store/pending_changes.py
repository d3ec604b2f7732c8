"""Visits that would replace or remove a page's text, while they wait for their run's judgement or in a hold."""

from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import NamedTuple

from msgspec import msgpack
from sqlalchemy import Connection, exists, func, select

from indexer.batching import batches
from indexer.model.visit import Outcome, Visit
from indexer.store import counters
from indexer.store.counters import CounterKind
from indexer.store.crawl_tables import holds
from indexer.store.crawl_tables import pending_changes as pending
from indexer.store.database import insert_one, now, upsert
from indexer.store.tables import pages
from indexer.urls.identity import page_id

_VISIT = msgpack.Decoder(Visit)


class Harm(IntEnum):
    NONE = 0
    """A plain edit."""
    SLIGHT = 3
    """A larger edit. It matters only if other pages have come to say the same."""
    DOUBTFUL = 1
    """Little of the old page is left. It waits if its site is held, but is seldom the reason for a hold."""
    LOSS = 2


class PendingChange(NamedTuple):
    page_id: int
    url: str
    outcome: Outcome
    harm: Harm
    reason: str
    redirect_id: int | None
    is_held: bool


def save(connection: Connection, crawl_id: int, changes: Sequence[tuple[int, str, Harm, str, Visit]]) -> None:
    """Saves a page's id, its part of a site, the harm, a reason and the visit. A page that is held stays so."""
    rows = [
        {
            "page_id": key,
            "crawl_id": crawl_id,
            "part": part,
            "harm": harm,
            "reason": reason,
            "outcome": visit.outcome.value,
            "redirect_id": page_id(visit.redirect) if visit.redirect else None,
            "visit": msgpack.encode(visit),
        }
        for key, part, harm, reason, visit in changes
    ]
    upsert(connection, pending, rows)


def delete(connection: Connection, keys: Collection[int], crawl_id: int | None = None) -> None:
    """Forgets what waits for these pages; with `crawl_id`, only what that crawl has found and no hold has."""
    if keys:
        only_its = () if crawl_id is None else (pending.c.crawl_id == crawl_id, pending.c.hold_id.is_(None))
        connection.execute(pending.delete().where(pending.c.page_id.in_(keys), *only_its))


def harmed_parts(connection: Connection, crawl_id: int) -> list[str]:
    query = select(pending.c.part).where(pending.c.crawl_id == crawl_id, pending.c.harm != Harm.NONE)
    return sorted(connection.scalars(query.distinct()))


def harmful(connection: Connection, crawl_id: int, part: str) -> list[PendingChange]:
    columns = (pending.c[name] for name in ("outcome", "harm", "reason", "redirect_id", "hold_id"))
    query = select(pending.c.page_id, pages.c.url, *columns).where(
        pages.c.id == pending.c.page_id,
        pending.c.crawl_id == crawl_id,
        pending.c.part == part,
        pending.c.harm != Harm.NONE,
    )
    return [
        PendingChange(key, url, Outcome(outcome), Harm(harm), reason, redirect_id, hold_id is not None)
        for key, url, outcome, harm, reason, redirect_id, hold_id in connection.execute(query).all()
    ]


def new_content(connection: Connection, key: int) -> bytes:
    """The packed `Content` that waits for a page."""
    visit = _VISIT.decode(
        connection.execute(select(pending.c.visit).where(pending.c.page_id == key)).scalar_one()
    )
    return visit.copy.content if visit.copy else b""


def of_other_runs(connection: Connection, crawl_id: int, part: str) -> tuple[int, int]:
    """The losses that other runs have found in a part of a site and not applied, and among how many pages."""
    others = pending.c.crawl_id != crawl_id, pending.c.part == part, pending.c.harm == Harm.LOSS
    query = select(pending.c.crawl_id, func.count()).where(*others).group_by(pending.c.crawl_id)
    lost = examined = 0
    for other, count in connection.execute(query).all():
        lost += count
        examined += max(count, counters.read(connection, other, CounterKind.HOST_EXAMINED, [part])[part])
    return lost, examined


def sound_duplicates(connection: Connection, key: int, since: float) -> list[str]:
    """The URLs of a page's duplicates that a run has reached since then, and for which no change waits."""
    document = select(pages.c.digest).where(pages.c.id == key).correlate(None).scalar_subquery()
    is_pending = exists().where(pending.c.page_id == pages.c.id)
    query = select(pages.c.url).where(pages.c.digest == document, pages.c.reached_at >= since, ~is_pending)
    return list(connection.scalars(query))


def release(connection: Connection, crawl_id: int) -> None:
    """Takes a crawl's changes out of the holds of earlier crawls."""
    its = pending.c.crawl_id == crawl_id, pending.c.hold_id.is_not(None)
    connection.execute(pending.update().where(*its).values(hold_id=None))


def hold(connection: Connection, crawl_id: int, site: str, reason: str, keys: Collection[int]) -> None:
    new = holds.insert().values(crawl_id=crawl_id, site=site, reason=reason, at=now(connection))
    hold_id = insert_one(connection, new)
    for batch in batches(keys):
        connection.execute(pending.update().where(pending.c.page_id.in_(batch)).values(hold_id=hold_id))


def was_held(connection: Connection, crawl_id: int) -> bool:
    return bool(connection.scalar(select(exists().where(holds.c.crawl_id == crawl_id))))


def note_approved(connection: Connection, hold_id: int) -> None:
    connection.execute(holds.update().where(holds.c.id == hold_id).values(approved=True))


def approved_holds(connection: Connection) -> list[int]:
    """The holds that were approved, and still have changes to apply."""
    query = select(holds.c.id).where(holds.c.approved, exists().where(pending.c.hold_id == holds.c.id))
    return list(connection.scalars(query))


def drop_hold(connection: Connection, hold_id: int) -> None:
    connection.execute(pending.delete().where(pending.c.hold_id == hold_id))


def drop_crawl(connection: Connection, crawl_id: int) -> None:
    connection.execute(pending.delete().where(pending.c.crawl_id == crawl_id))


def take(
    connection: Connection, crawl_id: int | None, hold_id: int | None, limit: int
) -> list[tuple[int, int, Visit]]:
    """Removes and returns some changes of a hold, or those of a crawl that no hold has: crawl, page and visit."""
    query = select(pending.c.crawl_id, pending.c.page_id, pending.c.visit).where(pending.c.hold_id == hold_id)
    if crawl_id is not None:
        query = query.where(pending.c.crawl_id == crawl_id)
    rows = connection.execute(query.limit(limit)).all()
    delete(connection, [row.page_id for row in rows])
    return [
        (run_id, key, _VISIT.decode(visit)) for run_id, key, visit in sorted(rows, key=lambda row: row[0])
    ]
