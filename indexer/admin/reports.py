"""What is wrong on the crawled sites, as of each URL's last visit. `under` is a site or a branch."""

from collections.abc import Callable, Sequence

from indexer.store import reports
from indexer.store.database import Store
from indexer.store.reports import BrokenLink, Finding, Trap
from indexer.urls.subtrees import typed_subtree


def broken_links(store: Store, under: str | None = None, limit: int = 100) -> list[BrokenLink]:
    with store.reading() as connection:
        return reports.broken_links(connection, under and typed_subtree(under), limit)


def count_broken_links(store: Store, under: str | None = None) -> int:
    with store.reading() as connection:
        return reports.count_broken_links(connection, under and typed_subtree(under))


def failures(store: Store, under: str | None = None, limit: int = 100) -> list[Finding]:
    with store.reading() as connection:
        return reports.failures(connection, under and typed_subtree(under), limit)


def shells(store: Store, under: str | None = None, limit: int = 100) -> list[Finding]:
    with store.reading() as connection:
        return reports.shells(connection, under and typed_subtree(under), limit)


def traps(store: Store, under: str | None = None, limit: int = 100) -> list[Trap]:
    with store.reading() as connection:
        return reports.known_traps(connection, under and typed_subtree(under), limit)


REPORTS: dict[str, Callable[[Store, str | None, int], Sequence[BrokenLink | Finding | Trap]]]
REPORTS = {"broken": broken_links, "failures": failures, "shells": shells, "traps": traps}
