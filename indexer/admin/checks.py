"""Standing checks: queries that must keep showing a page near the top."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from indexer.admin.mends import request_on, require_room
from indexer.cluster.editing import edit_settings
from indexer.config.home import Home
from indexer.config.inheritance import Table
from indexer.config.toml_editing import replace_tables
from indexer.config.web import Check
from indexer.errors import InputError
from indexer.query.parse import check_length
from indexer.search.searcher import Searcher
from indexer.store.query_log import Clicked
from indexer.urls.subtrees import typed_subtree

MAX_FROM_CLICKS = 10
"""So many of the most clicked queries are looked at."""
_USUAL_TOP, _MAX_TOP = 3, 100


class CheckResult(NamedTuple):
    check: Check
    rank: int | None
    """None if the page is not found."""

    @property
    def passed(self) -> bool:
        return self.rank is not None and self.rank <= self.check.top

    def __str__(self) -> str:
        check, where = self.check, f"it is number {self.rank}" if self.rank else "it is not found"
        scope = f" on {check.site}" if check.site else ""
        return f"“{check.query}”{scope} should show {check.url} in the top {check.top}: {where}."


def run_checks(searcher: Searcher, wanted: Callable[[Check], bool] | None = None) -> list[CheckResult]:
    """Runs the checks as an anonymous visitor would search."""
    checks = filter(wanted, searcher.settings().mail.check)
    return [CheckResult(check, _rank(searcher, check.query, check.url, check.site)) for check in checks]


def _rank(searcher: Searcher, query: str, url: str, site: str) -> int | None:
    try:
        explanation = searcher.standing(request_on(query, site), url)
    except InputError:  # the query is past a limit, so no visitor finds the page with it
        return None
    return explanation.rank if explanation else None


def set_check(home: Home, query: str, url: str, top: int | None, site: str = "") -> None:
    """Adds or replaces a check. With no `top`, it removes the check."""
    wanted = _table(query, url, top, site)
    with edit_settings(home) as tables:
        checks = tables.setdefault("mail", {}).setdefault("check", [])
        same = [n for n, check in enumerate(checks) if _identity(check) == _identity(wanted)]
        if top is None and not same:
            raise InputError(f"There is no check that {wanted['query']!r} shows {url}.")
        if not same:
            check_length(wanted["query"])
            require_room([check.get("site", "") for check in checks], site, "checks")
        replace_tables(checks, same, None if top is None else wanted)


def _table(query: str, url: str, top: int | None, site: str) -> Table:
    return {"query": " ".join(query.split()), "url": url.strip(), "top": top} | (
        {"site": site} if site else {}
    )


def _identity(check: Table) -> tuple[str, str, str]:
    site = check.get("site", "")
    return " ".join(check["query"].split()), typed_subtree(check["url"]), site and typed_subtree(site)


def add_from_clicks(
    home: Home, searcher: Searcher, clicked: Iterable[Clicked], site: str = ""
) -> list[CheckResult]:
    """Adds a check for the favourite page of each of the most clicked queries that has none. Each passes today."""
    favourites: dict[str, str] = {}
    for row in clicked:
        favourites.setdefault(row.query, row.url)
    scope = site and typed_subtree(site)
    known = searcher.settings().mail.check
    checked = {each.query.lower() for each in known if (each.site and typed_subtree(each.site)) == scope}
    added = []
    for query, url in list(favourites.items())[:MAX_FROM_CLICKS]:
        if query not in checked and (rank := _rank(searcher, query, url, site)) and rank <= _MAX_TOP:
            set_check(home, query, url, top := max(rank, _USUAL_TOP), site)
            added.append(CheckResult(Check(query, url, top, site), rank))
    return added
