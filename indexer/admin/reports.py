"""What is wrong on the crawled sites, as of each URL's last visit. `under` is a site or a branch."""

from indexer.admin.crawls import reading
from indexer.config.home import Home
from indexer.store import reports
from indexer.store.reports import BrokenLink, Finding, Trap
from indexer.urls.subtrees import typed_subtree

__all__ = ["BrokenLink", "Finding", "Trap"]


def broken_links(home: Home, under: str | None = None, limit: int = 100) -> list[BrokenLink]:
    with reading(home) as connection:
        return reports.broken_links(connection, under and typed_subtree(under), limit)


def count_broken_links(home: Home) -> int:
    with reading(home) as connection:
        return reports.count_broken_links(connection)


def failures(home: Home, under: str | None = None, limit: int = 100) -> list[Finding]:
    with reading(home) as connection:
        return reports.failures(connection, under and typed_subtree(under), limit)


def shells(home: Home, under: str | None = None, limit: int = 100) -> list[Finding]:
    with reading(home) as connection:
        return reports.shells(connection, under and typed_subtree(under), limit)


def traps(home: Home, under: str | None = None, limit: int = 100) -> list[Trap]:
    with reading(home) as connection:
        return reports.known_traps(connection, under and typed_subtree(under), limit)
