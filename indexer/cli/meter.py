"""A progress bar on standard error, which goes away when it is done."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column


class Meter:
    def __init__(self, activity: str) -> None:
        self._progress = Progress(
            TextColumn("{task.description}"),
            BarColumn(20),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            TextColumn(
                "{task.fields[current]}", "dim", markup=False, table_column=Column(no_wrap=True, ratio=1)
            ),
            console=Console(stderr=True),
            transient=True,
            expand=True,
            refresh_per_second=5,
        )
        self._task = self._progress.add_task(activity, total=None, current="")
        self._progress.start()

    def show(self, done: int, total: int, current: str) -> None:
        self._progress.update(self._task, completed=done, total=total, current=current)

    def stop(self) -> None:
        self._progress.stop()
