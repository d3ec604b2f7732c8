"""`scavo crawls`"""

import click

from indexer.cli.data_folder import open_store, read_settings
from indexer.cli.listing import show
from indexer.cli.options import ID, json_option, limit_option


@click.command("crawls")
@click.option(
    "--abandon", type=ID, metavar="CRAWL", help="End an interrupted crawl, so that the next starts afresh."
)
@limit_option(20)
@json_option
def command(abandon: int | None, limit: int, as_json: bool) -> None:
    """List the latest crawls, with what each one changed."""
    from indexer.admin import crawls

    store = open_store()
    if abandon:
        from indexer.admin import approval

        approval.abandon(store, read_settings(), abandon)
    found = crawls.crawls(store, limit)
    lines = (
        f"{crawl.id:>4}  {crawls.local_time(crawl.started_at)}  {crawl.state:<11}  {crawl.spider} {crawl.start}"
        + "".join(crawls.summary_lines(crawl))
        + f"  {crawl.failed:,} failed" * bool(crawl.failed)
        for crawl in found
    )
    show(found, as_json, lines, "Nothing has been crawled yet.")
