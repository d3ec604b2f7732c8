"""`scavo schedule`"""

import time

import click

from indexer.cli.data_folder import open_store


@click.command("schedule")
@click.argument("url", required=False)
@click.option("--every", metavar="hour|day|week|month", default="day", show_default=True)
@click.option("--at", metavar="HH:MM", default="03:00", show_default=True, help="On this machine's clock.")
@click.option("--only-due", is_flag=True, help="Fetch only the pages that are due, as `refresh` does.")
@click.option("--depth", metavar="N", help="Follow at most N links from the start.")
@click.option("--max-pages", metavar="N", help="Stop after N pages.")
@click.option("--remove", is_flag=True, help="Stop repeating this crawl.")
def command(
    url: str | None, every: str, at: str, only_due: bool, remove: bool, **options: str | None
) -> None:
    """Have the worker crawl URL again and again. With no URL, list the schedules."""
    from indexer.jobs.schedules import remove_schedule, schedules, set_schedule

    store = open_store()
    if remove:
        if url is None:
            raise click.UsageError("--remove needs the URL of a schedule.")
        remove_schedule(store, url)
    elif url:
        set_schedule(store, url, every, at, only_due, **options)
    lines = [
        f"{each.arguments['start']}  every {each.every}, next at "
        + time.strftime("%Y-%m-%d %H:%M", time.localtime(each.next_at))
        for each in schedules(store)
    ]
    click.echo("\n".join(lines) or "There are no schedules.")
