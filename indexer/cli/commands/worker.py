"""`scavo worker`"""

import logging
import os
import signal
from threading import Event, Thread

import click


@click.command("worker")
@click.option("--until-idle", is_flag=True, help="Stop when no job is left. This suits cron.")
@click.option(
    "--tied", is_flag=True, hidden=True
)  # stop when standard input closes, as it does when the server ends
def command(until_idle: bool, tied: bool) -> None:
    """Run queued and scheduled jobs. `scavo serve` starts one of these by itself."""
    from indexer.config.home import Home
    from indexer.jobs.worker import work

    def watch() -> None:
        os.read(0, 1)
        stopping.set()

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    stopping = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # From a thread, because the handler may have interrupted `stopping.wait`, which holds the event's lock.
        signal.signal(number, lambda *_: Thread(target=stopping.set).start())
    if tied:
        Thread(target=watch, daemon=True).start()
    work(Home.locate(), stopping, until_idle)
