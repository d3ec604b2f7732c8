"""Holds a run for the sites that it would wreck. Memory does not grow with the pages that merely changed."""

from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, func, select

from indexer.batching import batches
from indexer.model.similarity import PageText
from indexer.store import counters
from indexer.store import pages as stored
from indexer.store.counters import CounterKind
from indexer.store.crawl_runs import CrawlRun, Harm
from indexer.store.crawl_tables import holds, pending_changes
from indexer.store.database import now, streamed
from indexer.store.tables import pages

_FEW = 3
"""So many pages may go on top of the share that a site may lose, or a small site could never lose any."""
_REDIRECT_HOPS = 5
_SAME = "it shows the same text as other pages"
_ASTRAY = "it redirects, but not to its own text"


def judge(connection: Connection, run: CrawlRun, covered: set[str], share: float) -> None:
    """`covered` are the hosts that the run went through in full, and `share` is what a site may lose."""
    if share >= 1:
        return
    its = pending_changes.c.crawl_id == run.id
    texts = pending_changes.c.host, pending_changes.c.new_stamp
    merged = select(*texts).where(its, pending_changes.c.new_stamp.is_not(None)).group_by(*texts)
    stamps = set(
        map(tuple, connection.execute(merged.having(func.count(pending_changes.c.old_stamp.distinct()) > 1)))
    )
    columns = [
        pending_changes.c[name] for name in ("host", "page_id", "harm", "reason", "new_stamp", "redirect_id")
    ]
    rows = streamed(connection, select(*columns).where(its).order_by(pending_changes.c.host))
    causes = {
        host: Counter(_losses(connection, group, stamps))
        for host, group in groupby(rows, lambda row: row.host)
    }
    examined = counters.read(connection, run.id, CounterKind.HOST_EXAMINED, causes)
    new = counters.read(connection, run.id, CounterKind.HOST_NEW, causes)
    for host, losses in causes.items():
        lost = losses.total()
        # All that was looked at is lost, and nothing came in its place. A refresh may look at a page or two,
        # which prove that only of a site that has no more, or if they have come to say the same.
        is_wiped = (lost >= examined[host] and lost > new[host]) and (
            host in covered or _SAME in losses or lost >= _FEW or lost >= searchable_on(connection, [host])
        )
        if is_wiped or lost > _FEW + share * examined[host]:
            listed = "; ".join(f"{cause} ({n:,})" for cause, n in losses.most_common(3))
            reason = f"{lost:,} of {examined[host]:,} pages would be lost: {listed}"
            _hold(connection, run, host, reason, [stamp for its_host, stamp in stamps if its_host == host])


def _hold(connection: Connection, run: CrawlRun, host: str, reason: str, stamps: list[int]) -> None:
    hold = holds.insert().values(
        crawl_id=run.id, site=host or "local files", reason=reason, at=now(connection)
    )
    hold_id = connection.execute(hold.returning(holds.c.id)).scalar_one()
    held = (
        pending_changes.update()
        .where(pending_changes.c.crawl_id == run.id, pending_changes.c.host == host)
        .values(hold_id=hold_id)
    )
    connection.execute(held.where(pending_changes.c.harm != Harm.NONE))
    for batch in batches(stamps, 10_000):
        connection.execute(held.where(pending_changes.c.new_stamp.in_(batch)))


def _losses(connection: Connection, rows: Iterable[Any], stamps: set[tuple[str, int]]) -> Iterator[str]:
    """A cause for each page of one host whose text could no longer be found.

    `stamps` are the texts that pages which used to differ have come to share.
    """

    def text_of(key: int) -> PageText:
        return PageText.of(stored.content(connection, key))

    starts, ends = array("q"), array("q")  # of the redirects that arrive at a searchable page
    for row in rows:
        if (row.host, row.new_stamp) in stamps:
            yield _SAME
        elif row.redirect_id is None:
            if row.harm == Harm.LOSS:
                yield row.reason
        elif (end := _end(connection, row.redirect_id)) is None:
            yield _ASTRAY
        else:
            starts.append(row.page_id)
            ends.append(end)
    arrivals = Counter(ends)
    for start, end in zip(starts, ends, strict=True):
        if arrivals[end] > 2 or not text_of(start).survives_in(text_of(end)):
            yield _ASTRAY


def _end(connection: Connection, key: int | None) -> int | None:
    """The searchable page at which redirects end."""
    for _ in range(_REDIRECT_HOPS):
        row = connection.execute(select(pages.c.digest, pages.c.redirect_id).where(pages.c.id == key)).first()
        if row is None or row.digest is not None:
            return key if row else None
        key = row.redirect_id
    return None


def searchable_on(connection: Connection, hosts: Collection[str]) -> int:
    query = select(func.count(pages.c.digest.distinct()))
    return sum(connection.scalar(query.where(pages.c.host.in_(some))) or 0 for some in batches(hosts))
