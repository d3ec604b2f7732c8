"""`scavo enrich`"""

import signal
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING

import click

from indexer.cli.data_folder import open_existing_store, read_settings
from indexer.processes.tied import at_end_of_input

if TYPE_CHECKING:
    from indexer.cli.meter import Meter
    from indexer.store.enrichments import Task

_ACTIVITIES = {"quick": "Meaning, quick stage", "scans": "Reading scans", "full": "Meaning, full stage"}


class _StageMeter(ExitStack):
    """One bar at a time, for the stage that is under way."""

    def __init__(self) -> None:
        super().__init__()
        self._stage: tuple[Task, Meter] | None = None
        self._total = 0

    def count(self, task: "Task", waiting: int) -> None:
        from indexer.cli.meter import Meter

        if not self._stage or self._stage[0] is not task:
            self.close()
            self._stage, self._total = (task, Meter(_ACTIVITIES[task])), 0
            self.callback(self._stage[1].stop)
        self._total = max(self._total, waiting)
        self._stage[1].show(self._total - waiting, self._total, "")


@click.command()
@click.option("--quick", is_flag=True, help="Stop once every page can be found by its meaning. Scans wait.")
@click.option(
    "--tied", is_flag=True, hidden=True, help="Show no bar; stop when the worker closes standard input."
)
def enrich(quick: bool, tied: bool) -> None:
    """Do the background work that waits: read scanned pages, and let pages be found by their meaning.

    The server does the same by itself. You can stop it at any time; it goes on where it was.
    """
    from indexer.admin.meaning_status import meaning_status
    from indexer.admin.scan_status import scan_status
    from indexer.enrich import run
    from indexer.enrich.queue import Progress

    if tied:
        at_end_of_input(lambda: signal.raise_signal(signal.SIGTERM))
    store, settings = open_existing_store("enrich"), read_settings()
    has_bar = sys.stderr.isatty() and not tied
    with _StageMeter() as meter:
        progress = Progress(
            lambda line: click.echo(line, err=True), meter.count if has_bar else lambda *_: None
        )
        done = run.enrich(store, settings, progress, quick)
    with store.reading() as connection:
        click.echo(f"Passages embedded: {done.passages:,}. {meaning_status(connection, settings)}")
        if scans := scan_status(connection):
            click.echo(f"Scanned pages read: {done.scans:,}. {scans}")
