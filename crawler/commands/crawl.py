"""`scrapy crawl`: checks the input, with a line in place of a traceback if it is bad, and starts the workers."""

import argparse
import asyncio
import gc
import logging
import sys

from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import UsageError
from scrapy.settings import BaseSettings
from scrapy.utils.log import configure_logging

from crawler.addon import CrawlConfig, ca_file, home_of
from crawler.discovery.seed_lists import read_list
from crawler.options import Options
from crawler.retry import AT_START, ServerRetry
from indexer.cli.data_folder import recover_if_needed
from indexer.cluster.mirror import sync
from indexer.config.no_effect import check_site_rules
from indexer.config.settings import load_settings, store_url
from indexer.errors import InputError, ScavoError
from indexer.extract.pool import ExtractorPool
from indexer.processes.pool import start_now


class Command(crawl.Command):
    # Making the process imports the spiders, and so SQLAlchemy. The workers start first, to load meanwhile.
    requires_crawler_process = False

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        if len(args) != 1:
            raise UsageError
        gc.disable()  # until the crawl begins: importing makes many objects, and next to no garbage
        configure_logging(self.settings)
        try:
            options = Options.read(args[0], opts.spargs)
            config = checked_config(self.settings)
            if args[0] == "list":
                read_list(options.start)
        except ScavoError as error:
            print(f"Error: {error}", file=sys.stderr)
            if self.settings["LOG_FILE"]:  # under scrapyd, the log is all that the operator sees
                logging.getLogger(__name__).error("Error: %s", error)
            self.exitcode = 2 if isinstance(error, InputError) else 1
        else:
            opts.spargs |= _start_workers(config) | {"_config": config}
            self.crawler_process = AsyncCrawlerProcess(self.settings)
            super().run(args, opts)


def start_extractors(config: CrawlConfig, count: int = 2) -> ExtractorPool:
    asyncio.set_event_loop(loop := asyncio.new_event_loop())  # Scrapy goes on with this one
    extractors = ExtractorPool(config.reading)
    loop.run_until_complete(start_now(lambda: extractors.warm_up(count)))
    return extractors


def _start_workers(config: CrawlConfig) -> dict[str, object]:
    """Returns the running workers, as arguments for the spider."""
    extractors = start_extractors(config)
    from indexer.indexing.background import IndexingWorker  # loads SQLAlchemy

    indexing = IndexingWorker(config.home)
    asyncio.get_event_loop().run_until_complete(start_now(indexing.warm_up))
    return {"_workers": (extractors, indexing)}


def checked_config(settings: BaseSettings) -> CrawlConfig:
    home = home_of(settings)
    ServerRetry(AT_START).keep_trying(lambda: sync(home))
    if settings.getbool("SCAVO_IN_CLUSTER") and not store_url(home):
        raise ScavoError(
            f"This job is a cluster's, but {home.path} is no node of one. "
            "Start scrapyd with SCAVO_STORE_URL and SCAVO_INDEX_URL set."
        )
    ServerRetry(AT_START).keep_trying(lambda: recover_if_needed(home))
    check_site_rules(home)
    config = CrawlConfig(home)
    if config.crawl.ca_file:
        ca_file(home, config.crawl)
    if config.crawl.browser:
        from crawler.fetch.rendering.programs import find_program

        find_program(config.crawl.browser)
    if any(site.text.keep or site.text.drop or site.text.fields for site in config.sites):
        from indexer.extract.named_fields import check_selectors  # loads the HTML parser

        check_selectors(load_settings(home))
    return config
