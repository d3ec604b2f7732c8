"""`scavo jobs`"""

import click

from indexer.cli.data_folder import open_store


@click.group("jobs", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List the worker's jobs, add one, or pause, resume or cancel one."""
    if context.invoked_subcommand is None:
        from indexer.jobs.queue import recent_jobs

        found = recent_jobs(open_store(), 20)
        click.echo(
            "\n".join(f"{job.id:>5}  {job.state:<10}  {job.title}" for job in found) or "There are no jobs."
        )


@command.command()
@click.argument("url")
@click.option("--depth", metavar="N", help="Follow at most N links from the start.")
@click.option("--max-pages", metavar="N", help="Stop after N pages.")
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


@command.command()
@click.argument("job", type=int)
def show(job: int) -> None:
    """Show a job's progress, level by level, and its report."""
    from indexer.admin.crawls import explored, progress
    from indexer.admin.site_tree import folders_of
    from indexer.jobs.queue import find_job

    store = open_store()
    found = find_job(store, job)
    click.echo(f"{found.title}: {found.state}")
    so_far = progress(store, found.tag)
    for depth, done, total in so_far.levels if so_far else ():
        click.echo(f"  level {depth}: {done:,} of {total:,}")
    if "explore" in found.arguments:
        for top in folders_of(explored(store, found.tag)):
            for folder in top.branch():
                click.echo(f"{folder.pages:>9,}  {folder.url}")
    if found.report:
        click.echo(found.report)


def _steering(action: str, explanation: str) -> None:
    @command.command(action, help=explanation)
    @click.argument("job", type=int)
    def steering(job: int) -> None:
        from indexer.jobs.queue import find_job, steer

        store = open_store()
        steer(store, job, action)
        click.echo(f"Job {job} is {find_job(store, job).state}.")


_steering("pause", "Stop a crawl so that it can carry on later.")
_steering("resume", "Carry on with a paused or failed crawl.")
_steering("cancel", "Stop a job for good. What a crawl has fetched stays.")
