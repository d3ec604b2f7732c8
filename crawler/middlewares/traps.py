"""Stops following links where pages go on for ever and say nothing new: calendars, filters, loops of folders."""

import re
import time
from dataclasses import dataclass, field
from typing import Any

from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from crawler.discovery.url_filters import REPEATING
from crawler.items import VisitItem
from crawler.spiders.base import spider_of
from indexer.model.visit import Outcome
from indexer.urls.identity import folder_of

_DEEP, _MANY = 10, 1000
"""A page is looked into if it lies so many links from the start, or if its path has had so many queries."""
_MAX_DEPTH = 2000
_NUMBER = re.compile(r"\d+")
_VALUE = re.compile(r"=[^&]*")


@dataclass(slots=True)
class _Family:
    """The pages whose URLs differ only in numbers and queries."""

    count: int = 0
    wordings: set[int] = field(default_factory=set)
    barren: int = 0
    """How many in a row have repeated an earlier one's words."""


def pattern_of(url: str) -> str:
    scheme, _, host, rest = url.split("/", 3)
    path, mark, query = rest.partition("?")
    return f"{scheme}//{host}/{_NUMBER.sub('N', path)}{mark}{_VALUE.sub('=*', query)}"


class TrapMiddleware(BaseSpiderMiddleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._spider = spider_of(crawler)
        self._limit = self._spider.operator_settings.crawl.trap_pages
        self._families: dict[str, _Family] = {}

    def get_processed_item(self, item: Any, response: Response | None) -> Any:
        if isinstance(item, VisitItem):
            url = item.lead.url
            if reason := self._judge(item):
                onward = [lead for lead in item.leads if not lead.trail]
                if onward:
                    item.stop(onward, f"the pages like {pattern_of(url)} are a trap: {reason}")
                    self._report(item, pattern_of(url), reason)
            elif REPEATING in item.stops.values():
                self._report(item, folder_of(url) + "*", REPEATING)
        return item

    def _judge(self, item: VisitItem) -> str:
        lead = item.lead
        if lead.depth >= _MAX_DEPTH:
            return f"they lead more than {_MAX_DEPTH:,} links deep"
        if lead.depth < _DEEP and "?" not in lead.url:
            return ""
        family = self._families.setdefault(pattern_of(lead.url).partition("?")[0], _Family())
        family.count += 1
        has_page = item.visit.copy is not None or item.visit.outcome is Outcome.UNCHANGED
        if not has_page or (lead.depth < _DEEP and family.count < _MANY):
            return ""
        wording = self._spider.job.gist(item).wording(lead.url)
        family.barren = family.barren + 1 if wording in family.wordings else 0
        family.wordings.add(wording)
        return f"{self._limit} in a row said nothing new" if family.barren >= self._limit else ""

    def _report(self, item: VisitItem, pattern: str, reason: str) -> None:
        from indexer.store.reports import Trap

        item.traps = (Trap(pattern, item.lead.url, reason, time.time()),)
