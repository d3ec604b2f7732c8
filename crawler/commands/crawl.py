"""`scrapy crawl`, with a line of explanation in place of a traceback for what the operator can put right."""

import argparse
import sys

from scrapy.commands import crawl

from crawler.addon import home_of
from crawler.options import Options
from indexer.config.settings import load_settings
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
                Options.read(opts.spargs)
                load_settings(home_of(self.settings))
        except ScavoError as error:
            print(f"Error: {error}", file=sys.stderr)
            self.exitcode = 2 if isinstance(error, InputError) else 1
        else:
            super().run(args, opts)
