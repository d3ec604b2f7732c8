"""`scavo crawl`"""

import subprocess

import click

from indexer.cli.options import crawl_options
from indexer.errors import InputError
from indexer.processes.commands import crawl_command, exec_command


@click.command("crawl")
@click.argument("start", metavar="[URL]", required=False)
@click.option("--list", "file", metavar="FILE", help="Fetch the addresses in a text file.")
@click.option("--follow", flag_value="site", help="With --list: crawl each address's site too.")
@click.option("--queue", flag_value="1", help="With --list: leave the addresses for the next refresh.")
@click.option("--web", is_flag=True, help="Follow links to other sites too, within a budget.")
@crawl_options
@click.option("--max-per-host", metavar="N", help="Fetch at most N pages of one host.")
@click.option("--max-time", metavar="TIME", help="Stop after a time such as 90, 15m or 2h.")
@click.option("--strategy", metavar="NAME", help="breadth (the default), ascend, walk or focused.")
@click.option("--topic", metavar="WORDS", help="Index only pages on this topic, and look for them first.")
@click.option("--seed", metavar="N", help="Makes a walk repeatable.")
@click.option("--force", flag_value="1", help="Download pages even if they have not changed.")
@click.option("--explore", flag_value="1", help="Follow the links, and index nothing.")
@click.pass_context
def command(
    context: click.Context, /, start: str | None, file: str | None, web: bool, **arguments: str | None
) -> None:
    """Crawl and index a site, or the folder of it that URL lies in.

    With no URL, crawls each site that has a `start` in scavo.toml.
    """
    if file and (start or web):
        raise InputError("--list goes with neither a URL nor --web.")
    if file or start or web:
        exec_command(
            crawl_command("list" if file else "web" if web else "site", {"start": file or start, **arguments})
        )

    from indexer.config.home import Home
    from indexer.config.settings import load_settings

    sites = [site.url for site in load_settings(Home.locate()).site if site.crawl.start]
    if not sites:
        raise InputError("Name the site to crawl: scavo crawl https://example.org/")
    statuses = [subprocess.call(crawl_command("site", {"start": url, **arguments})) for url in sites]
    context.exit(max(map(abs, statuses)))
