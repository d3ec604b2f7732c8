"""Measures the index and the store, and writes measurements in Prometheus's text format."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from indexer.admin import crawls
from indexer.admin.callers import is_within
from indexer.admin.meaning_status import meaning_status
from indexer.admin.scan_status import scan_status
from indexer.config.home import Home
from indexer.errors import ScavoError
from indexer.model.filters import under_label
from indexer.search.searcher import Searcher
from indexer.store import jobs, outbox, pings
from indexer.store.database import Store
from indexer.store.jobs import JobState
from indexer.urls.subtrees import typed_subtree
from indexer.version import VERSION

MAX_SITES = 200
"""Only so many of the sites that were crawled last have series of their own."""
Sites = tuple[str, ...] | None
"""Those that a token is for. None is all."""

logger = logging.getLogger(__name__)


class Sample(NamedTuple):
    value: float
    labels: Mapping[str, str] = {}
    suffix: str = ""


class Metric(NamedTuple):
    name: str
    about: str
    samples: list[Sample]
    type: str = "gauge"


def as_text(metrics: Iterable[Metric]) -> str:
    """See prometheus.io/docs/instrumenting/exposition_formats."""
    lines = []
    for name, about, samples, kind in metrics:
        lines += [f"# HELP scavo_{name} {about}", f"# TYPE scavo_{name} {kind}"]
        for value, labels, suffix in samples:
            pairs = ",".join(f'{label}="{_escaped(text)}"' for label, text in labels.items())
            lines.append(f"scavo_{name}{suffix}{f'{{{pairs}}}' if pairs else ''} {value:.15g}")
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")


def _by(label: str, values: Mapping[str, float]) -> list[Sample]:
    return [Sample(value, {label: key}) for key, value in values.items()]


def measure(home: Home, searcher: Searcher, sites: Sites, require_store: Callable[[], None]) -> list[Metric]:
    """With `sites`, nothing that other sites have a part in. A part that is away lacks only its own metrics."""
    parts = {"index": _of_index(searcher, sites), "store": _of_store(home, searcher, sites, require_store)}
    metrics, is_up = [Metric("info", "Scavo's version.", [Sample(1, {"version": VERSION})])], {}
    for part, measured in parts.items():
        try:
            metrics += list(measured)
            is_up[part] = 1
        except ScavoError as error:
            logger.warning("The %s cannot be measured. %s", part, error)
            is_up[part] = 0
    return [Metric("up", "Whether the index and the store can be read.", _by("part", is_up)), *metrics]


def _of_index(searcher: Searcher, sites: Sites) -> Iterator[Metric]:
    index = searcher.index()
    if sites is None:
        total, by_site = index.census()
        yield Metric("pages", "Searchable pages, private ones included.", [Sample(total)])
        yield Metric("index_bytes", "The size of the index.", [Sample(index.size())])
        ages = [Sample(round(max(time.time() - index.written_at, 0), 3))] if index.written_at else []
        yield Metric("index_age_seconds", "The time since the index was last written.", ages)
    else:
        by_site = {place: index.labelled(under_label(place))[0] for place in map(typed_subtree, sites)}
    yield Metric("site_pages", "Searchable pages of each site.", _by("site", by_site))


def _of_store(
    home: Home, searcher: Searcher, sites: Sites, require_store: Callable[[], None]
) -> Iterator[Metric]:
    settings = searcher.settings()
    if not (settings.store.url or home.store_file.exists()):  # opening a store would create one
        return
    require_store()

    def is_theirs(spider: str, start: str) -> bool:
        return sites is None or (is_within(start, sites) and is_within(crawls.reach_of(spider, start), sites))

    with Store(home, settings.store.url) as store:
        yield from _of_crawls(store, is_theirs)
        held = sum(
            hold.count
            for hold in crawls.holds(store)
            if sites is None or all(is_within(url, sites) for url in crawls.held_urls(store, hold.id))
        )
        yield Metric("held_pages", "Pages whose change waits for approval.", [Sample(held)])
        with store.reading() as connection:
            theirs = (job for job in jobs.latest(connection) if is_theirs(job.task, job.start))
            states = Counter(job.state for job in theirs)
            yield Metric(
                "jobs", "Jobs in each state.", _by("state", {each: states[each] for each in JobState})
            )
            if sites is not None:
                return
            meaning, scans = meaning_status(connection, settings), scan_status(connection)
            waiting = {
                "index": outbox.waiting_count(connection),
                "pings": pings.waiting_count(connection),
                "ocr": scans.waiting if scans else 0,
                "vectors": meaning.waiting,
                "full_vectors": meaning.unfinished,
            }
        yield Metric("waiting", "Background work that has yet to be done.", _by("work", waiting))
        yield Metric("store_bytes", "The size of the store.", [Sample(store.size())])


def _of_crawls(store: Store, is_theirs: crawls.CrawlTest) -> Iterator[Metric]:
    last = {each.start: each for each in crawls.last_of_each(store, is_theirs, MAX_SITES)}
    states = [Sample(1, {"start": start, "state": str(each.state)}) for start, each in last.items()]
    yield Metric("last_crawl_state", "The state of each site's last crawl.", states)
    started = {start: each.started_at for start, each in last.items()}
    yield Metric("last_crawl_start_timestamp_seconds", "When that crawl began.", _by("start", started))
    ended = {start: each.finished_at for start, each in last.items() if each.finished_at}
    yield Metric("last_crawl_end_timestamp_seconds", "When it ended, if it has.", _by("start", ended))
    pages = [
        Sample(getattr(each, outcome), {"start": start, "outcome": outcome})
        for start, each in last.items()
        for outcome in ("new", "changed", "unchanged", "gone", "closed", "failed")
    ]
    yield Metric("last_crawl_pages", "What it has found.", pages)
    running = sum(map(crawls.is_at_work, last.values()))
    yield Metric("crawls_running", "Crawls that are under way.", [Sample(running)])
