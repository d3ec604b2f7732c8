"""`scrapy crawl web -a start=URL`: wherever the links lead, within a budget."""

from crawler.spiders.base import ScavoSpider
from indexer.model.visit import ANYWHERE, FrontierEntry
from indexer.store.database import Connection


class WebSpider(ScavoSpider):
    name = "web"

    def starts(self, connection: Connection) -> list[FrontierEntry]:
        return [self.start_at(self.options.start, self.options.scheme_guessed, ANYWHERE)]
