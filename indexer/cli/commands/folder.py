"""The command that indexes local folders."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

import click

from indexer.cli.data_folder import open_store, read_settings
from indexer.config.home import Home
from indexer.errors import InputError, ScavoError

if TYPE_CHECKING:
    from indexer.sources.folders import FolderReport

_PROBLEMS_SHOWN = 20


@click.command()
@click.argument(
    "paths", metavar="[PATH]...", nargs=-1, type=click.Path(file_okay=False, readable=False, path_type=Path)
)
@click.option("--url", help="Where the folder is published. Results then point there, and are public.")
@click.option(
    "--public", is_flag=True, help="Without --url: let everyone find and open the files through Scavo."
)
def folder(paths: Sequence[Path], url: str | None, public: bool) -> None:
    """Index local folders; with no PATH, those of scavo.toml.

    A later run reads only the files that have changed, and drops those that are gone.
    """
    from indexer.sources.folders import catch_up, index_folder
    from indexer.store.presence import has_stored

    home = Home.locate()
    if (url and len(paths) != 1) or (public and not paths):
        raise InputError("--url takes exactly one PATH, and --public at least one.")
    settings = read_settings()
    folders = [(path, url, public) for path in paths] or [
        (home.path / Path(each.path).expanduser(), each.url, each.public) for each in settings.reading.folders
    ]
    if not folders:
        raise InputError(f"Name a folder, or list some as [[reading.folders]] in {home.settings_file}.")

    failures: list[ScavoError] = []
    for path, published_at, is_public in folders:
        try:
            with _progress_bar() as progress:
                report = index_folder(home, settings, path, published_at, is_public, progress)
            _print(report)
            if report.problem:
                raise ScavoError(report.problem)
        except ScavoError as error:
            failures.append(error)
    if has_stored(home) and (searchable := catch_up(open_store(), settings)) is not None:
        click.echo(f"Searchable in {home.path}: {searchable:,}.", err=True)
    if failures:
        raise type(failures[0])("\n".join(dict.fromkeys(map(str, failures))))


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int, str], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from indexer.cli.meter import Meter

    meter = Meter("Reading")
    try:
        yield meter.show
    finally:
        meter.stop()


def _print(report: "FolderReport") -> None:
    counts = f"{report.read:,} read, {report.unchanged:,} unchanged, {report.removed:,} removed"
    lines = [f"{report.folder}: {counts}."]
    if report.left_out:
        kinds = ", ".join(
            f"{count:,} {ending or 'with no extension'}" for ending, count in report.left_out.most_common(6)
        )
        lines.append(f"  Left out for their type: {report.left_out.total():,} ({kinds}).")
    lines += [f"  {unquote(url)}: {reason}" for url, reason in sorted(report.troubles)[:_PROBLEMS_SHOWN]]
    if unlisted := report.troubles[_PROBLEMS_SHOWN:]:
        lines.append(f"  And {len(unlisted):,} more; `scavo why URL` explains any one.")
    for line in lines:
        click.echo("".join(letter if letter.isprintable() else "?" for letter in line), err=True)
