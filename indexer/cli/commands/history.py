"""`scavo history`"""

import click

from indexer.cli.data_folder import open_store
from indexer.cli.listing import show
from indexer.cli.options import json_option, limit_option


@click.command("history")
@click.argument("url")
@limit_option(100)
@json_option
def command(url: str, limit: int, as_json: bool) -> None:
    """Show when a page came, changed and went."""
    from indexer.admin.crawls import history, local_time

    found = history(open_store(), url, limit)
    lines = (
        f"{local_time(event.at)}  {event.kind:<8}"
        + f"  crawl {event.crawl_id}" * bool(event.crawl_id)
        + f"  {event.reason}" * bool(event.reason)
        for event in found
    )
    show(found, as_json, lines, f"{url} has never been searchable. `scavo why` tells why.")
