"""Writes the segments for some stored documents, on several cores if there are enough documents."""

import asyncio
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise, takewhile
from threading import Event

from indexer.config.home import Home
from indexer.errors import ScavoError
from indexer.index.codec import SegmentEntry
from indexer.index.writer import write_segments
from indexer.indexing.documents import documents
from indexer.processes.pool import ProcessPool, cores
from indexer.schema import Layout
from indexer.store.database import Store
from indexer.store.documents import in_url_order

_LEAST_SHARE = 2500
"""Fewer documents do not pay for starting a process and merging its segment."""
_PAGE_LOAD = 10_000
"""Indexing any page costs about as much as so many bytes of it do."""
_MAX_SHARES = 3
"""Each takes up to about 200 MB."""


@contextmanager
def naming_disk_errors(home: Home) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ScavoError(f"Cannot write the index in {home.index_path}: {error.strerror}.") from error


def segments_of(
    store: Store, layout: Layout, digests: Iterable[int], beside_crawl: bool
) -> list[SegmentEntry]:
    """A crawl needs the other cores, and their memory, itself."""
    shares = _shares(store, digests, 1 if beside_crawl else min(cores(), _MAX_SHARES))
    if len(shares) == 1:
        return write_segments(store.home.index_path, layout, documents(store, shares[0]))
    return asyncio.run(_in_shares(store, layout, shares))


def _shares(store: Store, digests: Iterable[int], most: int) -> list[Sequence[int]]:
    """Neighbouring pages use the same words, so each batch and each share has fewer distinct ones to handle."""
    with store.reading() as connection:
        ordered, sizes = in_url_order(connection, digests)
    count = max(1, min(len(ordered) // _LEAST_SHARE, most))
    loads = array("q", accumulate((_PAGE_LOAD + size for size in sizes), initial=0))
    cuts = [bisect_left(loads, loads[-1] * n / count) for n in range(count + 1)]
    return [ordered[start:stop] for start, stop in pairwise(cuts)]


async def _in_shares(store: Store, layout: Layout, shares: list[Sequence[int]]) -> list[SegmentEntry]:
    """This process takes the first share, in a thread that stops if another share fails or Ctrl-C comes."""
    workers, stop = ProcessPool(len(shares) - 1), Event()
    own = takewhile(lambda _: not stop.is_set(), documents(store, shares[0]))
    try:
        others = [workers.call(_write_share, store.home, layout, share) for share in shares[1:]]
        await asyncio.sleep(
            0.01
        )  # or they would have to share the interpreter with the thread to get started
        written = await asyncio.gather(
            asyncio.to_thread(write_segments, store.home.index_path, layout, own), *others
        )
    finally:
        stop.set()
        await workers.close()
    return [entry for entries in written for entry in entries]


def _write_share(home: Home, layout: Layout, digests: Sequence[int]) -> list[SegmentEntry]:
    with naming_disk_errors(home), Store(home) as store:
        return write_segments(home.index_path, layout, documents(store, digests))
