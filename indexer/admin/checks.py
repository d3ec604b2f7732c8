"""Standing checks: queries that must keep showing a page near the top."""

from typing import NamedTuple

from indexer.analysis.words import clean
from indexer.cluster.editing import edit_settings
from indexer.config.home import Home
from indexer.config.toml_editing import replace_tables
from indexer.config.web import Check
from indexer.errors import InputError
from indexer.search.request import Request
from indexer.search.searcher import Searcher
from indexer.urls.subtrees import typed_subtree


class CheckResult(NamedTuple):
    check: Check
    rank: int | None
    """None if the page is not found."""

    @property
    def passed(self) -> bool:
        return self.rank is not None and self.rank <= self.check.top

    def __str__(self) -> str:
        where = f"it is number {self.rank}" if self.rank else "it is not found"
        return f"“{self.check.query}” should show {self.check.url} in the top {self.check.top}: {where}."


def run_checks(searcher: Searcher) -> list[CheckResult]:
    """Runs every check as an anonymous visitor would search."""
    return [CheckResult(check, _rank(searcher, check)) for check in searcher.settings().mail.check]


def _rank(searcher: Searcher, check: Check) -> int | None:
    try:
        explanation = searcher.standing(Request(clean(check.query)), check.url)
    except InputError:  # the query is past a limit, so no visitor finds the page with it
        return None
    return explanation.rank if explanation else None


def set_check(home: Home, query: str, url: str, top: int | None) -> None:
    """Adds or replaces a check. With no `top`, it removes the check."""
    query = " ".join(query.split())
    wanted = query, typed_subtree(url)
    with edit_settings(home) as tables:
        checks = tables.setdefault("mail", {}).setdefault("check", [])
        same = [
            n
            for n, check in enumerate(checks)
            if (" ".join(check["query"].split()), typed_subtree(check["url"])) == wanted
        ]
        if top is None and not same:
            raise InputError(f"There is no check that {query!r} shows {url}.")
        replace_tables(
            checks, same, None if top is None else {"query": query, "url": url.strip(), "top": top}
        )
