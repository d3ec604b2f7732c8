"""What visitors did in a period, on some sites or on all: what they asked, what failed them, and what they clicked."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import cached_property

from indexer.admin.query_log import MAX_RANK, count_spooled, today
from indexer.store import query_log
from indexer.store.database import Store
from indexer.store.query_log import Asked, Clicked
from indexer.urls.subtrees import typed_subtree

_DEPTHS = ((1, 1), (2, 2), (3, 3), (4, 5), (6, 10), (11, MAX_RANK))


class QueryReport:
    """Each list is whole, with its commonest row first. Days are in UTC, and the last one is today."""

    def __init__(self, store: Store, days: int = 30, *sites: str) -> None:
        """`sites` are sites or folders, as they were typed. With none, or a blank one, it is of all searches."""
        places = [typed_subtree(site) for site in sites if site] or None
        count_spooled(store.home, store)
        self._store, self._since, self._places = store, today() - days + 1, places
        self.first_day = date(1970, 1, 1) + timedelta(days=self._since)
        self.last_day = self.first_day + timedelta(days=days - 1)

    @cached_property
    def popular(self) -> list[Asked]:
        with self._store.reading() as connection:
            return query_log.asked(connection, self._since, self._places)

    @cached_property
    def missed(self) -> list[Asked]:
        """Those that found nothing. The ones that only a filter made fail come last."""
        rows = (row for row in self.popular if row.misses)
        return sorted(rows, key=lambda row: (row.filtered - row.misses, -row.misses, row.query))

    @cached_property
    def unclicked(self) -> list[Asked]:
        """Those that showed results, of which nobody opened any."""
        rows = (row for row in self.popular if row.shown and not row.clicks)
        return sorted(rows, key=lambda row: (-row.shown, row.query))

    @cached_property
    def clicked(self) -> list[Clicked]:
        with self._store.reading() as connection:
            return query_log.clicked(connection, self._since, self._places)

    @cached_property
    def depth(self) -> dict[str, int]:
        """The clicks by the number of their result: "1", "2", "3", "4–5" and so on."""
        with self._store.reading() as connection:
            by_rank = query_log.clicks_by_rank(connection, self._since, self._places)
        return {
            _depth_name(first, last): sum(count for rank, count in by_rank.items() if first <= rank <= last)
            for first, last in _DEPTHS
        }

    def queries_csv(self, rows: Iterable[Asked]) -> str:
        headings = "query", "searches", "with no result", "of those, because of a filter", "clicks"
        return self._csv(headings, ((r.query, r.searches, r.misses, r.filtered, r.clicks) for r in rows))

    def clicks_csv(self) -> str:
        rows = ((row.query, row.url, row.clicks, round(row.rank, 1)) for row in self.clicked)
        return self._csv(("query", "page", "clicks", "mean position"), rows)

    def _csv(self, headings: Sequence[str], rows: Iterable[tuple[str, *tuple[object, ...]]]) -> str:
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow((*headings, "first day", "last day"))
        for query, *cells in rows:
            # A spreadsheet would run a cell that begins like a formula.
            writer.writerow((re.sub(r"^(?=[=+@-])", "'", query), *cells, self.first_day, self.last_day))
        return text.getvalue()


def _depth_name(first: int, last: int) -> str:
    if last == MAX_RANK:
        return f"{first}+"
    return str(first) if first == last else f"{first}–{last}"
