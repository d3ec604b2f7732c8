"""`scavo holds`"""

import click

from indexer.cli.data_folder import open_store
from indexer.cli.listing import show
from indexer.cli.options import ID, json_option, limit_option


@click.command("holds")
@click.argument("hold", type=ID, required=False)
@limit_option(1000)
@json_option
def command(hold: int | None, limit: int, as_json: bool) -> None:
    """List the crawls that are held because they would wreck a site, or the pages of one HOLD."""
    from indexer.admin.crawls import held_pages, holds, local_time

    if hold:
        pages = held_pages(open_store(), hold, limit)
        show(pages, as_json, (f"{url}  {reason}" for url, reason in pages), f"Hold {hold} holds no page.")
    else:
        found = holds(open_store())[:limit]
        lines = (f"{each.id:>4}  {local_time(each.at)}  {each.site}: {each.reason}" for each in found)
        show(found, as_json, lines, "No crawl is held.")
