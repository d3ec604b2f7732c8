"""What earlier folder runs knew of each file."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from typing import NamedTuple

from sqlalchemy import Connection, select

from indexer.model.page import PageState
from indexer.model.rules import FolderRule
from indexer.store.crawl_runs import FOLDER
from indexer.store.crawl_tables import crawls, folders, hidden_subfolders
from indexer.store.database import streamed, upsert
from indexer.store.tables import pages
from indexer.urls.subtrees import host_of

UNKNOWN = "unknown:"
"""Opens the `file` of a page that the first release published, which did not store where the file lay. The
address of its folder, a space, and its path within that follow."""

Sample = dict[str, str]
"""The size and date of some files, by their escaped paths within a subfolder."""

_RUN_STARTS = select(crawls.c.start).where(crawls.c.spider == FOLDER).distinct()


class StoredFile(NamedTuple):
    file: str
    url: str
    etag: str | None
    has_text: bool
    is_closed: bool


def files_under(connection: Connection, prefix: str) -> Iterator[StoredFile]:
    """The pages whose file begins with the prefix, whichever source fetched them last."""
    query = select(pages.c.file, pages.c.url, pages.c.etag, pages.c.text_digest.is_not(None))
    query = query.add_columns(pages.c.state == PageState.CLOSED)
    in_range = pages.c.file >= prefix, pages.c.file < prefix + "\U0010ffff"
    # Only hosts are indexed, and a folder's pages lie on those at which some run has published it.
    hosts = {"", *map(host_of, connection.scalars(_RUN_STARTS))}
    with closing(streamed(connection, query.where(pages.c.host.in_(hosts), *in_range))) as rows:
        yield from (StoredFile(*row) for row in rows)


def files_of(connection: Connection, folder: FolderRule) -> Iterator[StoredFile]:
    yield from files_under(connection, folder.path)
    if folder.url:
        yield from files_under(connection, f"{UNKNOWN}{folder.url} ")


def prefixes_of_runs(connection: Connection) -> set[str]:
    """What the files of each folder that has been indexed begin with."""
    starts = connection.scalars(_RUN_STARTS)
    paths = connection.scalars(select(folders.c.path))
    return {*paths, *(start if start.startswith("file:") else f"{UNKNOWN}{start} " for start in starts)}


def samples(connection: Connection) -> dict[str, Sample]:
    """By the subfolder's `file:` URL."""
    return {row.path: row.sample for row in connection.execute(select(hidden_subfolders))}


def save_samples(connection: Connection, new: Mapping[str, Sample]) -> None:
    upsert(connection, hidden_subfolders, [{"path": path, "sample": sample} for path, sample in new.items()])


def forget_samples(connection: Connection, paths: Collection[str]) -> None:
    connection.execute(hidden_subfolders.delete().where(hidden_subfolders.c.path.in_(paths)))
