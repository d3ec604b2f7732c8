"""`scrapy crawl list -a start=FILE`: the addresses in a text file, and with `-a follow=site` their sites."""

from typing import TYPE_CHECKING

from crawler.discovery.seed_lists import read_list
from crawler.spiders import base
from indexer.model.visit import NOWHERE, FrontierEntry

if TYPE_CHECKING:
    from indexer.store.database import Connection


class ListSpider(base.ScavoSpider):
    name = "list"

    def starts(self, connection: "Connection") -> list[FrontierEntry]:
        options = self.options
        listed, passed_over = read_list(options.start)
        for line in passed_over:
            self.pass_over(line)
        urls = {}
        for url, guessed in listed.items():
            if refusal := self.rules.by_pattern(url, including=not options.follow):
                self.pass_over(f"{url}: {refusal}.")
            else:
                urls[url] = guessed
        if options.queue:
            self.remarks.append(f"Addresses queued for the next refresh: {len(urls):,}.")
        # A depth, or a strategy that chooses among links, makes sense only if links are followed.
        follows = options.follow or options.depth or options.strategy in ("walk", "focused")
        return [self.start_at(url, guessed, None if follows else NOWHERE) for url, guessed in urls.items()]
