"""Commands that start the crawler, or set it up from ht://Dig's configuration."""

import subprocess
import sys
from pathlib import Path

import click

from indexer.cli.auditing import log_and_exec
from indexer.cli.data_folder import check_before_reading, read_settings
from indexer.cli.options import check_url_patterns, crawl_options, max_pages_option, refuse_options
from indexer.config.home import Home
from indexer.errors import InputError
from indexer.processes.commands import crawl_command

_max_time_option = click.option("--max-time", metavar="TIME", help="Stop after a time such as 90, 15m or 2h.")


@click.command()
@click.argument("start", metavar="[URL]", required=False)
@click.option("--list", "file", metavar="FILE", help="Fetch the addresses in a text file.")
@click.option("--follow", flag_value="site", help="With --list: crawl each address's site too.")
@click.option("--queue", flag_value="1", help="With --list: leave the addresses for the next refresh.")
@click.option("--web", is_flag=True, help="Follow links to other sites too, within a budget.")
@crawl_options
@click.option("--max-per-host", metavar="N", help="Fetch at most N pages of one host.")
@_max_time_option
@click.option("--strategy", metavar="NAME", help="breadth (the default), ascend, walk or focused.")
@click.option("--topic", metavar="WORDS", help="Index only pages on this topic, and look for them first.")
@click.option("--seed", metavar="N", help="Makes a walk repeatable.")
@click.option("--force", flag_value="1", help="Download pages even if they have not changed.")
@click.option("--explore", flag_value="1", help="Follow the links, and index nothing.")
def crawl(start: str | None, file: str | None, web: bool, **arguments: str | None) -> None:
    """Crawl and index a site, or the folder of it that URL lies in.

    With no URL, crawls each site that has a `start` in scavo.toml.
    """
    if file and (start or web):
        raise InputError("--list goes with neither a URL nor --web.")
    if not file:
        refuse_options(("follow", "queue"), "goes only with --list")
    if arguments["queue"]:
        limits = "depth", "max_pages", "max_per_host", "max_time"
        refuse_options(
            (*limits, "strategy", "topic", "force", "explore"),
            "has no effect with --queue, which fetches nothing",
        )
    if (arguments["strategy"] or "").strip().lower() != "walk":
        refuse_options(("seed",), "goes only with --strategy walk")
    check_url_patterns(arguments)
    check_before_reading()
    if file:
        log_and_exec(crawl_command("list", {"start": file, **arguments}))
    if start or web:
        log_and_exec(crawl_command("web" if web else "site", {"start": start, **arguments}))
    sites = [site.url for site in read_settings().site if site.crawl.start]
    if not sites:
        raise InputError("Name the site to crawl: scavo crawl https://example.org/")
    statuses = [subprocess.call(crawl_command("site", {"start": url, **arguments})) for url in sites]
    sys.exit(max(map(abs, statuses)))


@click.command()
@click.argument("start", metavar="[URL]", required=False)
@click.option("--force", flag_value="1", help="Ask for every page, due or not.")
@max_pages_option
@_max_time_option
def refresh(**arguments: str | None) -> None:
    """Fetch what is due: of everything, or of the site or branch at URL."""
    check_before_reading()
    log_and_exec(crawl_command("refresh", arguments))


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--print", "only_print", is_flag=True, help="Print the settings, and write nothing.")
@click.option("--force", is_flag=True, help="Replace scavo.toml and the word lists if they exist.")
def import_htdig(file: Path, only_print: bool, force: bool) -> None:
    """Turn an htdig.conf into scavo.toml."""
    from indexer.htdig.importer import translate, write

    if only_print:
        refuse_options(("force",), "has no effect with --print, which writes nothing")
    home = Home.locate()
    files, left_out, to_do = translate(home, file)
    if only_print:
        click.echo(files[home.settings_file], nl=False)
    else:
        write(home, files, force)
        click.echo("\n".join(f"Wrote {written}." for written in files))
    if left_out:
        click.echo("\n  ".join(["Not carried over:", *left_out]), err=only_print)
    if not only_print:
        click.echo("\n".join([*to_do, "`scavo crawl` now crawls the start URLs."]))
