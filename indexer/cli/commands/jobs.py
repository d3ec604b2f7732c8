"""Commands for work in the background: jobs, schedules and the worker."""

import logging
import signal
from threading import Event, Thread

import click

from indexer.admin.wording import local_time
from indexer.cli.data_folder import open_store
from indexer.cli.options import depth_option, max_pages_option, refuse_options
from indexer.config.home import Home
from indexer.processes.tied import at_end_of_input


@click.group(invoke_without_command=True)
@click.pass_context
def jobs(context: click.Context) -> None:
    """List the worker's jobs, add one, or pause, resume or cancel one."""
    if context.invoked_subcommand is None:
        from indexer.jobs.overview import statuses
        from indexer.jobs.queue import recent_jobs

        store = open_store()
        lines = [
            f"{job.id:>5}  {state:<11}  {job.title}  {note}".rstrip()
            for job, state, note in statuses(store, recent_jobs(store, 20))
        ]
        click.echo("\n".join(lines) or "There are no jobs.")


@jobs.command()
@click.argument("url")
@depth_option
@max_pages_option
@click.option("--explore", flag_value="1", help="Only find out what is there; index nothing.")
def add(url: str, **options: str | None) -> None:
    """Queue a crawl."""
    from indexer.jobs.queue import crawl_arguments, enqueue
    from indexer.jobs.wakeup import has_worker

    arguments = crawl_arguments(url, **options)
    store = open_store()
    click.echo(f"Job {enqueue(store, 'site', arguments)} is queued.")
    if not has_worker(store):
        click.echo("It waits for `scavo serve` or `scavo worker`.", err=True)


@jobs.command()
@click.argument("job", type=int)
def show(job: int) -> None:
    """Show a job's progress, level by level, and its report."""
    from indexer.admin import crawls, site_tree
    from indexer.jobs.overview import statuses
    from indexer.jobs.queue import find_job

    store = open_store()
    ((found, state, note),) = statuses(store, [find_job(store, job)])
    click.echo(f"{found.title}: {state}")
    if progress := crawls.progress(store, found.tag):
        for depth, done, total in progress.levels:
            click.echo(f"  level {depth}: {done:,} of {total:,}")
    if "explore" in found.arguments:
        for top in site_tree.folders_of(crawls.explored(store, found.tag)):
            for folder in top.walk():
                click.echo(f"{folder.pages:>9,}  {folder.url}")
    if note or found.report:
        click.echo(note or found.report)


def _add_action_command(action: str, help_text: str) -> None:
    @jobs.command(action, help=help_text)
    @click.argument("job", type=int)
    def command(job: int) -> None:
        from indexer.jobs.queue import apply_action

        click.echo(f"Job {job} is {apply_action(open_store(), job, action)}.")


_add_action_command("pause", "Stop a crawl so that it can carry on later.")
_add_action_command("resume", "Carry on with a paused, interrupted or failed crawl.")
_add_action_command("cancel", "Stop a job for good. What a crawl has fetched stays.")


@click.command()
@click.argument("url", required=False)
@click.option("--every", metavar="hour|day|week|month", default="day", show_default=True)
@click.option("--at", metavar="HH:MM", default="03:00", show_default=True, help="On this machine's clock.")
@click.option("--on", metavar="WEEKDAY", help="With --every week: the day, such as Monday.")
@click.option("--only-due", is_flag=True, help="Fetch only the pages that are due, as `refresh` does.")
@depth_option
@max_pages_option
@click.option("--remove", is_flag=True, help="Stop repeating this crawl.")
def schedule(
    url: str | None, every: str, at: str, on: str | None, only_due: bool, remove: bool, **options: str | None
) -> None:
    """Have the worker crawl URL again and again. With no URL, list the schedules."""
    from indexer.jobs.schedules import period_in_words, remove_schedule, schedules, set_schedule

    if remove and url is None:
        raise click.UsageError("--remove needs the URL of a schedule.")
    if remove or not url:
        cause = "has no effect with --remove" if remove else "needs the URL to crawl"
        refuse_options(("every", "at", "on", "only_due", *options), cause)
    if only_due:
        refuse_options(options, "has no effect with --only-due, which fetches all that is due")
    store = open_store()
    if remove and url is not None:
        remove_schedule(store, url)
    elif url:
        set_schedule(store, url, every, at, only_due, on, **options)
    lines = [
        f"{each.arguments['start']}  {period_in_words(each)}, next at {local_time(each.next_at)}"
        for each in schedules(store)
    ]
    click.echo("\n".join(lines) or "There are no schedules.")


@click.command()
@click.option("--until-idle", is_flag=True, help="Stop when no job is left. This suits cron.")
@click.option("--tied", is_flag=True, hidden=True, help="Stop when the server closes standard input.")
def worker(until_idle: bool, tied: bool) -> None:
    """Run queued and scheduled jobs. `scavo serve` starts one of these by itself."""
    from indexer.jobs.worker import work

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    stopping = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # From a thread, because the handler may have interrupted `stopping.wait`, which holds the event's lock.
        signal.signal(number, lambda *_: Thread(target=stopping.set).start())
    if tied:
        at_end_of_input(stopping.set)
    work(Home.locate(), stopping, until_idle)
