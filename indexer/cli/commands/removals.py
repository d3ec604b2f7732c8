"""Commands that take pages out of the index and put them back, and that decide on held crawls."""

import click

from indexer.admin.wording import local_time
from indexer.cli.data_folder import open_store, read_settings
from indexer.cli.listing import show
from indexer.cli.options import ID, json_option, limit_option, refuse_options
from indexer.errors import InputError


@click.command()
@click.argument("url")
@click.option("--subtree", is_flag=True, help="Everything under URL too: a branch, or a whole site.")
def remove(url: str, subtree: bool) -> None:
    """Take a page, a branch or a site out of the index, until you crawl it again."""
    from indexer.admin import removals

    removal = removals.remove(open_store(), read_settings(), url, subtree)
    click.echo(f"Pages removed: {removal.count:,}. `scavo undo {removal.id}` puts them back.")
    for schedule in removal.schedules:
        click.echo(f"The schedule for {schedule.url} is removed with them.")


@click.command()
@click.argument("url", required=False)
@click.option("--lift", is_flag=True, help="Let crawls into the branch again, and put its pages back.")
def exclude(url: str | None, lift: bool) -> None:
    """Remove the branch at URL and keep crawls out of it. With no URL, list such branches.

    In URL, `*` stands for any text.
    """
    from indexer.admin import removals

    if url is None:
        if lift:
            raise InputError("Name the branch to let crawls into again.")
        found = removals.exclusions(open_store())
        show(found, False, found, "No branch is excluded.")
    elif lift:
        count = removals.lift(open_store(), read_settings(), url)
        click.echo(f"Pages put back: {count:,}. The next crawl may enter {url}, and finds any others.")
    else:
        message = f"Crawls keep out of {url}."
        if removal := removals.exclude(open_store(), read_settings(), url):
            message += f" Pages removed: {removal.count:,}. `scavo undo {removal.id}` reverses both."
        click.echo(message)


@click.command()
@click.argument("removal", type=ID, required=False)
@click.option(
    "--crawl", type=ID, metavar="CRAWL", help="Undo this crawl or folder run, as `scavo crawls` numbers it."
)
@limit_option(20)
@json_option
def undo(removal: int | None, crawl: int | None, limit: int, as_json: bool) -> None:
    """Undo a removal or a whole crawl. With no REMOVAL, list what has been removed or overwritten.

    Undoing a crawl puts back the text that it removed or overwrote, and takes out the pages that it added.
    """
    from indexer.admin import removals

    if removal and crawl:
        raise InputError("Name either a removal or a crawl.")
    if number := removal or crawl:
        refuse_options(("limit", "as_json"), "is for the list of removals, and not for undoing one")
        undoing = removals.undo if removal else removals.undo_whole_crawl
        click.echo(removals.describe(undoing(open_store(), read_settings(), number)))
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
    from indexer.jobs.post_crawl import failed_checks

    store, settings = open_store(), read_settings()
    removal = approval.approve(store, settings, hold)
    for line in failed_checks(store, settings):
        click.echo(line, err=True)
    click.echo(f"Applied hold {hold}. `scavo undo {removal}` undoes its crawl.")


@click.command()
@click.argument("hold", type=ID)
def drop(hold: int) -> None:
    """Discard what a held crawl found. Its pages stay as they were."""
    from indexer.admin import approval

    approval.drop(open_store(), hold)
    click.echo(f"Dropped hold {hold}.")
