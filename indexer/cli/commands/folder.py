"""The command that indexes local folders."""

import atexit
import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

import click

from indexer.cli.data_folder import check_before_reading, open_store, read_settings
from indexer.cli.options import split_patterns
from indexer.config.home import Home
from indexer.errors import InputError, ScavoError
from indexer.urls.patterns import why_never_matching

if TYPE_CHECKING:
    from indexer.config.settings import Settings
    from indexer.model.rules import FolderRule
    from indexer.sources.folder_reading import FolderReader
    from indexer.sources.folder_run import FolderReport

_PROBLEMS_SHOWN = 20


@click.command()
@click.argument(
    "paths", metavar="[PATH]...", nargs=-1, type=click.Path(file_okay=False, readable=False, path_type=Path)
)
@click.option("--url", help="Where the folder is published. Results then point there, and are public.")
@click.option(
    "--public", is_flag=True, help="Without --url: let everyone find and open the files through Scavo."
)
@click.option(
    "--exclude",
    metavar="TEXT",
    multiple=True,
    help="Leave out files whose path holds TEXT. Later runs remember it; --exclude '' forgets it.",
)
def folder(paths: Sequence[Path], url: str | None, public: bool, exclude: Sequence[str] = ()) -> None:
    """Index local folders; with no PATH, those of scavo.toml.

    A later run reads only the files that have changed, and drops those that are gone.
    """
    from indexer.config.policy import folder_rule, policy_of
    from indexer.sources.folder_reading import FolderReader
    from indexer.store.presence import has_stored

    home, settings = Home.locate(), read_settings()
    if (url and len(paths) != 1) or ((public or exclude) and not paths):
        raise InputError("--url takes exactly one PATH, and --public and --exclude at least one.")
    folders = [folder_rule(path, url, public or bool(url)) for path in paths] or policy_of(
        home, settings
    ).folders
    if not folders:
        raise InputError(f"Name a folder, or list some as [[reading.folders]] in {home.settings_file}.")
    if paths and not any(path.is_dir() for path in paths) and not has_stored(home):
        raise InputError(f"There is no folder {paths[0].resolve()}.")
    patterns = split_patterns(exclude)
    for pattern in patterns:
        _check_pattern(pattern, paths)
    check_before_reading()
    atexit.register(gc.freeze)  # Python would go through all objects several times on its way out
    with closing(FolderReader(settings.reading)) as reader:
        if not has_stored(home):  # a later run may have nothing to read
            reader.warm_up()
        _index(settings, folders, folders if paths else (), patterns if exclude else None, reader)


def _index(
    settings: "Settings",
    folders: Sequence["FolderRule"],
    named: Sequence["FolderRule"],
    exclude: Sequence[str] | None,
    reader: "FolderReader",
) -> None:
    from indexer.indexing.update import is_behind, update
    from indexer.jobs.post_crawl import failed_checks, scans_hint
    from indexer.processes.operations import operation
    from indexer.sources.folder_run import index_folder, prepare, with_inner_folders

    store = open_store()
    failures: list[ScavoError] = []
    with operation(store.home):
        prepare(store, settings, named, exclude)
        for path in with_inner_folders(store, folders):
            try:
                with _progress_bar() as progress:
                    report = index_folder(store, settings, path, progress, reader)
                _print(report)
                if report.problem:
                    raise ScavoError(report.problem)
            except ScavoError as error:
                failures.append(error)
        if is_behind(store, settings):
            click.echo(f"Searchable in {store.home.path}: {update(store, settings):,}.", err=True)
    for line in (*scans_hint(store), *failed_checks(store, settings)):
        click.echo(line, err=True)
    if failures:
        raise type(failures[0])("\n".join(dict.fromkeys(map(str, failures))))


def _check_pattern(pattern: str, paths: Sequence[Path]) -> None:
    """Refuses a pattern that no file can match. It is compared with the path within the folder, from its `/`."""
    if cause := why_never_matching(pattern, starts=("/",)):
        raise InputError(f"{cause}.")
    for path in paths:
        for outside in (f"{path.resolve()}/", f"{path.absolute()}/", f"{path}/", "./"):
            within = pattern.removeprefix(outside)
            # A folder may hold another of its own name.
            if within != pattern and not (outside != "./" and (path / outside.lstrip("/")).exists()):
                raise InputError(
                    f"--exclude is compared with the path within the folder. Write ^/{within} for {pattern}."
                )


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
    from indexer.urls.local_links import path_of

    counts = f"{report.read:,} read, {report.unchanged:,} unchanged, {report.removed:,} removed"
    rule = report.folder
    lines = [f"{unquote(rule.path.removeprefix('file://').rstrip('/'))}: {counts}."]
    lines.append("  Everyone can find these files." if rule.public else "  These files are private.")
    if report.old_name:
        lines.append(f"  It takes the place of {unquote(report.old_name)}, whose pages are removed.")
    for old, new, is_excluded in report.renames:
        stays = "excluded. `scavo exclude --lift` lets it in" if is_excluded else "private"
        lines.append(f"  {path_of(old)} is now {path_of(new)}, and stays {stays}.")
    if report.excluded:
        lines.append(f"  Excluded: {report.excluded:,}. `scavo why URL` names the rule.")
    if report.left_out:
        kinds = ", ".join(
            f"{count:,} {ending or 'with no extension'}" for ending, count in report.left_out.most_common(6)
        )
        lines.append(f"  Left out for their type: {report.left_out.total():,} ({kinds}).")
    lines += [f"  {unquote(url)}: {reason}" for url, reason in sorted(report.troubles)[:_PROBLEMS_SHOWN]]
    if unlisted := report.troubles[_PROBLEMS_SHOWN:]:
        lines.append(f"  And {len(unlisted):,} more; `scavo why URL` explains any one.")
    lines += [f"  {line}" for line in report.image_lines]
    for line in lines:
        click.echo("".join(letter if letter.isprintable() else "?" for letter in line), err=True)
