"""`scavo undo`"""

import click

from indexer.cli.data_folder import open_store, read_settings
from indexer.cli.listing import show
from indexer.cli.options import ID, json_option, limit_option


@click.command("undo")
@click.argument("removal", type=ID, required=False)
@limit_option(20)
@json_option
def command(removal: int | None, limit: int, as_json: bool) -> None:
    """Put back the pages of a removal, yours or a crawl's. With no REMOVAL, list them."""
    from indexer.admin.crawls import local_time
    from indexer.admin.removals import removals, undo

    if removal:
        click.echo(f"Pages put back: {undo(open_store(), read_settings(), removal):,}.")
        return
    found = removals(open_store(), limit)
    lines = (
        f"{each.id:>4}  {local_time(each.at)}  {each.count:>7,}  {each.url}  {each.reason}"
        + " (undone)" * each.undone
        for each in found
    )
    show(found, as_json, lines, "Nothing has been removed.")
