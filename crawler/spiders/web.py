"""`scrapy crawl web -a start=URL`: wherever the links lead, within a budget."""

from typing import TYPE_CHECKING

from crawler.spiders import base
from indexer.model.visit import ANYWHERE, FrontierEntry

if TYPE_CHECKING:
    from indexer.store.database import Connection


class WebSpider(base.ScavoSpider):
    name = "web"

    def starts(self, connection: "Connection") -> list[FrontierEntry]:
        return [self.start_at(self.options.start, self.options.scheme_guessed, ANYWHERE)]
