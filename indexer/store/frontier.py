"""A crawl's URLs: queued, leased to a crawler, or done.

"Save the page, queue its links, release its lease" is one transaction, so a crawl that is killed resumes
with nothing lost.
"""

import os
import socket
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from sqlalchemy import ColumnElement, Connection, bindparam, func, select

from indexer.store.database import insert_new
from indexer.store.tables import crawls, frontier
from indexer.visits import Lead, Outcome

LEASE_SECONDS = 60
QUEUED, LEASED = "queued", "leased"


@dataclass(frozen=True)
class Frontier:
    crawl_id: int
    owner: str = field(default_factory=lambda: f"{os.getpid()}@{socket.gethostname()}")

    @classmethod
    def join(cls, connection: Connection, spider: str, options: str) -> Self:
        """The unfinished crawl with these options, or else a new one."""
        same = (crawls.c.spider == spider) & (crawls.c.options == options) & crawls.c.finished_at.is_(None)
        crawl_id = connection.scalar(select(crawls.c.id).where(same))
        if crawl_id is None:
            new = crawls.insert().values(spider=spider, options=options, started_at=time.time())
            crawl_id = connection.execute(new.returning(crawls.c.id)).scalar_one()
        return cls(crawl_id)

    def add(self, connection: Connection, leads: Sequence[Lead]) -> None:
        """URLs that the crawl knows already are passed over."""
        if leads:
            rows = [
                {
                    "crawl_id": self.crawl_id,
                    "page_id": key,
                    "url": url,
                    "root": root,
                    "depth": depth,
                    "redirects": hops,
                }
                for key, url, root, depth, hops in leads
            ]
            connection.execute(insert_new(frontier), rows)

    def lease(self, connection: Connection, count: int, by_level: bool) -> list[Lead]:
        """The shallowest queued URLs. `by_level` waits until the level above is done, which makes depths exact."""
        columns = [frontier.c.page_id, *(frontier.c[name] for name in Lead._fields[1:])]
        query = (
            select(*columns).where(self._in(QUEUED)).order_by(frontier.c.depth, frontier.c.id).limit(count)
        )
        leads = [Lead(*row) for row in connection.execute(query)]
        if by_level and leads:
            level = connection.scalar(select(func.min(frontier.c.depth)).where(self._in(LEASED)))
            level = leads[0].depth if level is None else min(level, leads[0].depth)
            leads = [lead for lead in leads if lead.depth == level]
        if leads:
            connection.execute(
                frontier.update()
                .where(
                    frontier.c.crawl_id == self.crawl_id, frontier.c.page_id.in_([lead.id for lead in leads])
                )
                .values(state=LEASED, owner=self.owner, leased_until=time.time() + LEASE_SECONDS)
            )
        return leads

    def complete(self, connection: Connection, outcomes: Iterable[tuple[int, Outcome]]) -> None:
        if rows := [{"page": key, "outcome": outcome.value} for key, outcome in outcomes]:
            this_page = (frontier.c.crawl_id == self.crawl_id) & (frontier.c.page_id == bindparam("page"))
            connection.execute(frontier.update().where(this_page).values(state=bindparam("outcome")), rows)

    def renew(self, connection: Connection) -> None:
        """Extends this crawler's leases, and queues again those of crawlers that are dead or silent."""
        leased, now = frontier.update().where(self._in(LEASED)), time.time()
        connection.execute(
            leased.where(frontier.c.owner == self.owner).values(leased_until=now + LEASE_SECONDS)
        )
        owners = connection.scalars(select(frontier.c.owner).where(self._in(LEASED)).distinct())
        lapsed = (frontier.c.leased_until < now) | frontier.c.owner.in_(list(filter(_is_dead, owners)))
        connection.execute(leased.where(lapsed).values(state=QUEUED))

    def release(self, connection: Connection) -> None:
        """Queues again whatever this crawler holds."""
        held = self._in(LEASED) & (frontier.c.owner == self.owner)
        connection.execute(frontier.update().where(held).values(state=QUEUED))

    def counts(self, connection: Connection) -> dict[str, int]:
        """URLs by state; for a finished crawl, as they were at its end."""
        query = select(frontier.c.state, func.count()).where(frontier.c.crawl_id == self.crawl_id)
        counts = dict(connection.execute(query.group_by(frontier.c.state)).all())
        return (
            counts or connection.scalar(select(crawls.c.outcomes).where(crawls.c.id == self.crawl_id)) or {}
        )

    def finish(self, connection: Connection) -> None:
        ended = {"finished_at": time.time(), "outcomes": self.counts(connection)}
        connection.execute(crawls.update().where(crawls.c.id == self.crawl_id).values(ended))
        connection.execute(frontier.delete().where(frontier.c.crawl_id == self.crawl_id))

    def _in(self, state: str) -> ColumnElement[bool]:
        return (frontier.c.crawl_id == self.crawl_id) & (frontier.c.state == state)


def _is_dead(owner: str) -> bool:
    """Known for sure only of a process on this machine."""
    pid, _, machine = owner.partition("@")
    if machine == socket.gethostname():
        with suppress(PermissionError):
            try:
                os.kill(int(pid), 0)
            except ProcessLookupError:
                return True
    return False
