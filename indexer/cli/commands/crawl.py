"""`scavo crawl`"""

import click

from indexer.cli.options import crawl_options
from indexer.cli.programs import become, crawl_command


@click.command("crawl")
@click.argument("url")
@crawl_options
def command(url: str, **arguments: str | None) -> None:
    """Crawl and index a site, or the folder of it that URL lies in."""
    become(crawl_command("site", {"start": url, **arguments}))
