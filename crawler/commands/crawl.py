"""`scrapy crawl`, with a line of explanation in place of a traceback for what the operator can put right."""

import argparse
import logging
import sys

from scrapy.commands import crawl

from crawler.addon import ca_file, home_of
from crawler.discovery.seed_lists import read_list
from crawler.options import Options
from crawler.retry import AT_START, Patience
from indexer.cluster.mirror import sync
from indexer.config.home import Home
from indexer.config.settings import load_settings, store_url
from indexer.errors import InputError, ScavoError


class Command(crawl.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        assert self.crawler_process is not None
        spiders = self.crawler_process.spider_loader.list()
        try:
            if len(args) == 1:
                if args[0] not in spiders:
                    raise InputError(f"There is no spider {args[0]!r}; the spiders are {', '.join(spiders)}.")
                home, options = home_of(self.settings), Options.read(args[0], opts.spargs)
                Patience(AT_START).insist(lambda: sync(home))
                if self.settings.getbool("SCAVO_IN_CLUSTER") and not store_url(home):
                    raise ScavoError(
                        f"This job is a cluster's, but {home.path} is no node of one. "
                        "Start scrapyd with SCAVO_STORE_URL and SCAVO_INDEX_URL set."
                    )
                _check_settings(home)
                if args[0] == "list":
                    read_list(options.start)
        except ScavoError as error:
            print(f"Error: {error}", file=sys.stderr)
            if self.settings["LOG_FILE"]:  # under scrapyd, the log is all that the operator sees
                logging.getLogger(__name__).error("Error: %s", error)
            self.exitcode = 2 if isinstance(error, InputError) else 1
        else:
            super().run(args, opts)


def _check_settings(home: Home) -> None:
    settings = load_settings(home)
    if settings.crawl.ca_file:
        ca_file(home, settings.crawl)
    if any(site.text.keep or site.text.drop or site.text.fields for site in settings.site):
        from indexer.extract.named_fields import check_selectors  # loads the HTML parser

        check_selectors(settings)
