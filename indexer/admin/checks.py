"""Standing checks: searches that must keep showing a page near the top."""

from typing import NamedTuple

from indexer.analysis.words import clean
from indexer.cluster.editing import edit_settings
from indexer.config.home import Home
from indexer.config.web import Check
from indexer.errors import InputError
from indexer.search.request import Request
from indexer.search.searcher import Searcher
from indexer.urls.subtrees import typed_subtree


class Verdict(NamedTuple):
    check: Check
    rank: int | None
    """None if the page is not found."""

    @property
    def passed(self) -> bool:
        return self.rank is not None and self.rank <= self.check.top

    def __str__(self) -> str:
        where = f"it is number {self.rank}" if self.rank else "it is not found"
        return f"“{self.check.query}” should show {self.check.url} in the top {self.check.top}: {where}."


def try_checks(searcher: Searcher) -> list[Verdict]:
    """As an anonymous visitor would search."""
    return [Verdict(check, _rank(searcher, check)) for check in searcher.settings().mail.check]


def _rank(searcher: Searcher, check: Check) -> int | None:
    try:
        standing = searcher.standing(Request(clean(check.query)), check.url)
    except InputError:  # the query is past a limit, so no visitor finds the page with it
        return None
    return standing.rank if standing else None


def set_check(home: Home, query: str, url: str, top: int | None) -> None:
    """With no `top`, the check goes."""
    place, query = typed_subtree(url), " ".join(query.split())
    with edit_settings(home) as document:
        checks = document.get("mail", {}).get("check", [])
        same = [
            n
            for n, check in enumerate(checks)
            if (check["query"], typed_subtree(check["url"])) == (query, place)
        ]
        if top is None and not same:
            raise InputError(f"There is no check that {query!r} shows {url}.")
        for number in reversed(same):
            del checks[number]
        if top is not None:
            checks.append({"query": query, "url": url.strip(), "top": top})
            document.setdefault("mail", {})
            document["mail"].setdefault("check", checks)
