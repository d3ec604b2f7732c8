"""Indexes a local folder. Scrapy has nothing to add here, so files go straight to the extractors."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from indexer.batching import batches
from indexer.config.settings import Settings
from indexer.errors import InputError, ScavoError
from indexer.extract.named_fields import check_selectors
from indexer.lifecycle.finalize import finalize
from indexer.lifecycle.holds import hold_problem
from indexer.lifecycle.rules import adopt_settings, apply_rules, load_rules
from indexer.lifecycle.runs import save_visits
from indexer.lifecycle.visibility import Rules
from indexer.model.rules import FolderRule
from indexer.model.visit import Outcome, Visit
from indexer.sources.folder_changes import FolderScan
from indexer.sources.folder_images import make_thumbnails
from indexer.sources.folder_reading import FolderReader
from indexer.sources.folder_rules import register, take_over_old_name
from indexer.sources.hidden_subfolders import Rename, follow_renames, note_samples
from indexer.store import history, pages
from indexer.store import rules as stored_rules
from indexer.store.crawl_runs import FOLDER, CrawlRun
from indexer.store.database import Store, now
from indexer.store.folder_files import files_of
from indexer.urls.identity import page_id
from indexer.urls.local_links import path_of

Progress = Callable[[int, int, str], None]

_UNREAD_AT_ONCE = 10_000
_MAY_BE_TROUBLED = (Outcome.KEPT, Outcome.FAILED, Outcome.CLOSED)


@dataclass
class FolderReport:
    folder: FolderRule
    unchanged: int
    excluded: int
    left_out: Counter[str]
    """By extension."""
    read: int = 0
    removed: int = 0
    old_name: str = ""
    """Under which the folder was indexed before it moved."""
    renames: list[Rename] = field(default_factory=list)
    """Of subfolders that stay hidden under their new names."""
    troubles: list[tuple[str, str]] = field(default_factory=list)
    """The URL of each file that could not be read in full, and why."""
    image_lines: list[str] = field(default_factory=list)
    """What came of its pages' images."""
    problem: str = ""
    """Why the run as a whole has not succeeded."""


def prepare(
    store: Store, settings: Settings, asked: Sequence[FolderRule], exclude: Sequence[str] | None = None
) -> None:
    """Makes today's rules of what a command asks for these folders, and applies them to the pages that are stored.

    That comes first, so that a folder turns private even if its files are away or cannot be read.
    """
    adopt_settings(store, settings)
    with store.writing() as connection:
        for folder in asked:
            if not (Path(path_of(folder.path)).is_dir() or any(files_of(connection, folder))):
                raise InputError(f"There is no folder {path_of(folder.path)}.")
            register(connection, folder, exclude)
    apply_rules(store)


def with_inner_folders(store: Store, asked: Sequence[FolderRule]) -> Iterator[str]:
    """Yields the path of each folder, and of each inside it that has a rule of its own, as those become known."""
    done: set[str] = set()
    for outer in asked:
        while True:
            with store.reading() as connection:
                waiting = [
                    path
                    for path, folder in stored_rules.folders(connection).items()
                    if path.startswith(outer.path) and path not in done
                    if path == outer.path
                    or Path(path_of(path)).is_dir()
                    or any(file.has_text for file in files_of(connection, folder))
                ]
            # An inner folder that is missing comes last, since another may turn out to be its new name.
            waiting.sort(key=lambda path: path != outer.path and not Path(path_of(path)).is_dir())
            if not waiting:
                break
            done.add(waiting[0])
            yield waiting[0]


def index_folder(
    store: Store,
    settings: Settings,
    path: str,
    progress: Progress | None = None,
    reader: FolderReader | None = None,
) -> FolderReport:
    """Brings the store in line with a folder that has a rule. The index is left to the caller."""
    with store.writing() as connection:
        started_at, folder = now(connection), stored_rules.folders(connection)[path]
        is_new = not any(file.file.startswith(path) for file in files_of(connection, folder))
        old_name = take_over_old_name(connection, folder) if is_new else ""
    scan, rules = _scan(store, settings, path)
    if renames := follow_renames(store, path, scan.new_subfolders()):
        apply_rules(store)
        scan, rules = _scan(store, settings, path)
    note_samples(store, scan.subfolders())
    with store.reading() as connection:
        # Where a crawl has fetched a folder's own address, that page stands.
        crawled = pages.with_copies(connection, [page_id(visit.url) for visit in scan.forwards])
        scan.forwards = [visit for visit in scan.forwards if page_id(visit.url) not in crawled]
        is_held = bool(history.open_holds(connection))
    has_inner = any(other != path and other.startswith(path) for other in rules.folders)
    if not (scan.changed or scan.unchanged or scan.missing or scan.unlisted or scan.excluded or has_inner):
        if not Path(path_of(path)).is_dir():
            raise InputError(f"There is no folder {path_of(path)}.")
        raise ScavoError(f"{path_of(path)} holds no file that Scavo reads.")
    report = FolderReport(scan.folder, len(scan.unchanged), scan.excluded, scan.left_out, old_name=old_name)
    report.renames = renames
    report.troubles = [(url, str(error.strerror)) for url, error in scan.unlisted.items()]
    if scan.changed or scan.missing or scan.forwards or scan.closures() or is_held:
        _run(store, settings, scan, started_at, report, progress, reader or FolderReader(settings.reading))
    report.image_lines = make_thumbnails(store, settings, scan.folder)
    if (folder.root in scan.unlisted or scan.out_of_sight) and not report.problem:
        report.problem = (
            f"Not all of {path_of(path)} could be listed. What was indexed there is kept, "
            "and is hidden for as long as Scavo may not read it."
        )
    return report


def _scan(store: Store, settings: Settings, path: str) -> tuple[FolderScan, Rules]:
    with store.reading() as connection:
        rules = load_rules(connection)
        scan = FolderScan(rules.folders[path], settings, rules)
        scan.walk(files_of(connection, scan.folder), store.home.path)
    return scan, rules


def _run(
    store: Store,
    settings: Settings,
    scan: FolderScan,
    started_at: float,
    report: FolderReport,
    progress: Progress | None,
    reader: FolderReader,
) -> None:
    def save(visits: list[Visit]) -> None:
        with store.writing() as connection:
            if not run.is_open(connection):
                raise ScavoError(f"The run for {path_of(scan.folder.path)} was ended by another command.")
            save_visits(connection, run, visits)

    def note(visits: list[Visit]) -> None:
        report.read += len(visits)
        report.troubles += [(v.url, v.reason) for v in visits if v.reason and v.outcome in _MAY_BE_TROUBLED]
        if progress:
            progress(report.read, len(scan.changed), visits[-1].url)

    if scan.changed and settings.site:
        check_selectors(settings)
    with store.writing() as connection:
        run = CrawlRun.begin(connection, FOLDER, scan.folder.root, scan.folder.path, started_at)
    save(scan.closures())
    if scan.changed:
        reader.read(scan.changed, note, save)
    for batch in batches(scan.unread(), _UNREAD_AT_ONCE):
        save(batch)
    ended = finalize(store, run, (), settings.crawl.hold_share)
    report.removed, report.problem = ended.gone, hold_problem(ended)
