"""`scrapy crawl site -a start=URL`: one site, or the folder of it that the URL lies in."""

from crawler.spiders import base
from indexer.urls.identity import folder_of, page_id
from indexer.visits import Lead


class SiteSpider(base.ScavoSpider):
    name = "site"

    def starts(self) -> list[Lead]:
        url = self.options.start
        return [Lead(page_id(url), url, folder_of(url))]
