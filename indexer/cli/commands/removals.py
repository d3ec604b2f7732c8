"""Commands that take pages out of the index and put them back, and that decide on held crawls."""

import click

from indexer.admin.wording import local_time
from indexer.cli.data_folder import open_store, read_settings
from indexer.cli.listing import show
from indexer.cli.options import ID, json_option, limit_option
from indexer.errors import InputError


@click.command()
@click.argument("url")
@click.option("--subtree", is_flag=True, help="Everything under URL too: a branch, or a whole site.")
def remove(url: str, subtree: bool) -> None:
    """Take a page, a branch or a site out of the index, until a crawl finds it again."""
    from indexer.admin import removals

    removal = removals.remove(open_store(), read_settings(), url, subtree)
    click.echo(f"Pages removed: {removal.count:,}. `scavo undo {removal.id}` puts them back.")


@click.command()
@click.argument("url", required=False)
@click.option("--lift", is_flag=True, help="Let crawls into the branch again.")
def exclude(url: str | None, lift: bool) -> None:
    """Remove the branch at URL and keep crawls out of it. With no URL, list such branches."""
    from indexer.admin import removals

    if url is None:
        if lift:
            raise InputError("Name the branch to let crawls into again.")
        found = removals.exclusions(open_store())
        show(found, False, found, "No branch is excluded.")
    elif lift:
        removals.lift(open_store(), url)
        click.echo(f"The next crawl may enter {url}.")
    else:
        message = f"Crawls keep out of {url}."
        if removal := removals.exclude(open_store(), read_settings(), url):
            message += f" Pages removed: {removal.count:,}. `scavo undo {removal.id}` reverses both."
        click.echo(message)


@click.command()
@click.argument("removal", type=ID, required=False)
@limit_option(20)
@json_option
def undo(removal: int | None, limit: int, as_json: bool) -> None:
    """Put back the pages of a removal, yours or a crawl's. With no REMOVAL, list them."""
    from indexer.admin import removals

    if removal:
        click.echo(f"Pages put back: {removals.undo(open_store(), read_settings(), removal):,}.")
        return
    found = removals.removals(open_store(), limit)
    lines = (
        f"{each.id:>4}  {local_time(each.at)}  {each.count:>7,}  {each.url}  {each.reason}"
        + (" (undone)" if each.undone else "")
        for each in found
    )
    show(found, as_json, lines, "Nothing has been removed.")


@click.command()
@click.argument("hold", type=ID, required=False)
@limit_option(1000)
@json_option
def holds(hold: int | None, limit: int, as_json: bool) -> None:
    """List the crawls that are held because they would wreck a site, or the pages of one HOLD."""
    from indexer.admin import crawls

    if hold:
        pages = crawls.held_pages(open_store(), hold, limit)
        show(pages, as_json, (f"{url}  {reason}" for url, reason in pages), f"Hold {hold} holds no page.")
    else:
        found = crawls.holds(open_store())[:limit]
        lines = (f"{each.id:>4}  {local_time(each.at)}  {each.site}: {each.reason}" for each in found)
        show(found, as_json, lines, "No crawl is held.")


@click.command()
@click.argument("hold", type=ID)
def approve(hold: int) -> None:
    """Let a held crawl remove and change its pages."""
    from indexer.admin import approval

    approval.approve(open_store(), read_settings(), hold)
    click.echo(f"Applied hold {hold}. `scavo undo` lists the removals that can be undone.")


@click.command()
@click.argument("hold", type=ID)
def drop(hold: int) -> None:
    """Discard what a held crawl found. Its pages stay as they were."""
    from indexer.admin import approval

    approval.drop(open_store(), hold)
    click.echo(f"Dropped hold {hold}.")
