"""`scrapy crawl list -a start=FILE`: the addresses in a text file, and with `-a follow=site` their sites."""

from crawler.discovery.seed_lists import read_list
from crawler.spiders.base import ScavoSpider
from indexer.model.visit import NOWHERE, FrontierEntry
from indexer.store.database import Connection


class ListSpider(ScavoSpider):
    name = "list"

    def starts(self, connection: Connection) -> list[FrontierEntry]:
        options = self.options
        listed, passed_over = read_list(options.start)
        for line in passed_over:
            self.pass_over(line)
        urls = {}
        for url, guessed in listed.items():
            if refusal := self.filters.by_exclusion(url) or self.filters.by_pattern(
                url, including=not options.follow
            ):
                self.pass_over(f"{url}: {refusal}.")
            else:
                urls[url] = guessed
        if options.queue:
            self.plan.remarks.append(f"Addresses queued for the next refresh: {len(urls):,}.")
        # A depth, or a strategy that chooses among links, makes sense only if links are followed.
        follows = options.follow or options.depth or options.strategy in ("walk", "focused")
        return [self.start_at(url, guessed, None if follows else NOWHERE) for url, guessed in urls.items()]
