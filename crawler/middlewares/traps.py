"""Stops following links where pages go on for ever and say nothing new: calendars, filters, loops of folders."""

import re
import time
from dataclasses import dataclass, field

from crawler.discovery.url_filters import REPEATING
from crawler.frontier.store_client import StoreClient
from crawler.items import VisitItem
from crawler.middlewares.base import VisitMiddleware
from indexer.model.visit import Outcome
from indexer.store.reports import Trap
from indexer.urls.identity import folder_of

_DEEP, _MANY = 10, 1000
"""A page is looked into if it lies so many links from the start, or if its path has had so many queries."""
_MAX_DEPTH = 2000
_NUMBER = re.compile(r"\d+")
_VALUE = re.compile(r"=[^&]*")


@dataclass(slots=True)
class _UrlGroup:
    """The pages whose URLs differ only in numbers and queries."""

    count: int = 0
    wordings: set[int] = field(default_factory=set)
    repeats: int = 0
    """How many in a row have repeated an earlier one's words."""


def pattern_of(url: str) -> str:
    scheme, _, host, rest = url.split("/", 3)
    path, mark, query = rest.partition("?")
    return f"{scheme}//{host}/{_NUMBER.sub('N', path)}{mark}{_VALUE.sub('=*', query)}"


class TrapMiddleware(VisitMiddleware):
    def __init__(self, store: StoreClient, max_repeats: int) -> None:
        self._store, self._limit = store, max_repeats
        self._groups: dict[str, _UrlGroup] = {}

    def process_visit(self, item: VisitItem) -> None:
        url = item.entry.url
        if reason := self._trap_reason(item):
            if onward := [entry for entry in item.next_entries if not entry.redirect_chain]:
                item.skip(onward, f"the pages like {pattern_of(url)} are a trap: {reason}")
                item.traps = (Trap(pattern_of(url), url, reason, time.time()),)
        elif REPEATING in item.skip_reasons.values():
            item.traps = (Trap(folder_of(url) + "*", url, REPEATING, time.time()),)

    def _trap_reason(self, item: VisitItem) -> str:
        entry = item.entry
        if entry.depth >= _MAX_DEPTH:
            return f"they lead more than {_MAX_DEPTH:,} links deep"
        if entry.depth < _DEEP and "?" not in entry.url:
            return ""
        group = self._groups.setdefault(pattern_of(entry.url).partition("?")[0], _UrlGroup())
        group.count += 1
        has_page = item.visit.copy is not None or item.visit.outcome is Outcome.UNCHANGED
        if not has_page or (entry.depth < _DEEP and group.count < _MANY):
            return ""
        wording = self._store.page_text(item).wording(entry.url)
        group.repeats = group.repeats + 1 if wording in group.wordings else 0
        group.wordings.add(wording)
        return f"{self._limit} in a row said nothing new" if group.repeats >= self._limit else ""
