"""`scavo refresh`"""

import click

from indexer.processes.commands import crawl_command, exec_command


@click.command("refresh")
@click.argument("start", metavar="[URL]", required=False)
@click.option("--force", flag_value="1", help="Ask for every page, due or not.")
@click.option("--max-pages", metavar="N", help="Stop after N pages.")
@click.option("--max-time", metavar="TIME", help="Stop after a time such as 90, 15m or 2h.")
def command(**arguments: str | None) -> None:
    """Fetch what is due: of everything, or of the site or branch at URL."""
    exec_command(crawl_command("refresh", arguments))
