"""`scavo changes`"""

import click

from indexer.cli.data_folder import open_store
from indexer.cli.listing import show
from indexer.cli.options import ID, json_option, limit_option
from indexer.errors import InputError


@click.command("changes")
@click.argument("crawl", type=ID, required=False)
@click.option(
    "--kind", type=click.Choice(["new", "changed", "unchanged", "gone"]), help="Only pages of this kind."
)
@limit_option(1000)
@json_option
def command(crawl: int | None, kind: str | None, limit: int, as_json: bool) -> None:
    """List the pages that a crawl, by default the latest, found new, changed or gone."""
    from indexer.admin import crawls

    store = open_store()
    latest = [crawls.crawl(store, crawl)] if crawl else crawls.crawls(store, 1)
    if not latest:
        raise InputError("Nothing has been crawled yet.")
    its = latest[0]
    if not as_json:
        counts = "".join(crawls.summary_lines(its))
        click.echo(f"Crawl {its.id}, {crawls.local_time(its.started_at)}, {its.state}.{counts}", err=True)
    found = crawls.changes(store, its.id, limit, kind)
    ordered = sorted(found, key=lambda event: (event.kind, event.url))
    lines = (f"{event.kind:<9} {event.url}  {event.reason}".rstrip() for event in ordered)
    show(found, as_json, lines, "No such page." if kind else "No page has changed.")
