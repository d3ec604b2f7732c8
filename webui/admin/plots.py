"""Lays out the dashboard's plots. The template draws them as SVG."""

from collections.abc import Sequence
from math import floor, log10
from typing import NamedTuple

from indexer.store.history import Crawl
from indexer.urls.subtrees import host_of

WIDTH, HEIGHT = 420, 150
CHANGES = ("new", "changed", "gone", "closed")
_MAX_LINES = 6


class Mark(NamedTuple):
    crawl: Crawl
    value: int
    x: float
    y: float
    """From the top."""
    height: float


class Plot(NamedTuple):
    top: int
    """The value at the top edge."""
    step: float
    """The width that each crawl has."""
    series: dict[str, list[Mark]]


def _round_up(value: int) -> int:
    """Rounds up to a round number whose half is whole."""
    unit: int = 10 ** floor(log10(max(value, 1)))
    return next(top for times in (1, 2, 3, 4, 6, 8, 10) if (top := times * unit) >= value and top % 2 == 0)


def _plot(crawls: Sequence[Crawl], spans: Sequence[tuple[str, int, int, int]]) -> Plot:
    """Scales the spans to the plot. A span is a series, a crawl's position, a value, and what lies under it."""
    top = _round_up(max((value + base for *_, value, base in spans), default=0))
    step = WIDTH / len(crawls)
    series: dict[str, list[Mark]] = {}
    for name, position, value, base in spans:
        y = HEIGHT * (1 - (base + value) / top)
        height = HEIGHT * value / top
        series.setdefault(name, []).append(Mark(crawls[position], value, step * (position + 0.5), y, height))
    return Plot(top, step, series)


def pages_plots(crawls: Sequence[Crawl]) -> dict[str, Plot]:
    """A plot for each of the sites that were crawled last. Each has its own scale, so a large one flattens no other."""
    by_site: dict[str, list[Crawl]] = {}
    for crawl in reversed(crawls):
        site = host_of(crawl.start) if "://" in crawl.start else ""
        by_site.setdefault(site or "other", []).insert(0, crawl)
    return {
        site: _plot(its, [(site, position, crawl.searchable or 0, 0) for position, crawl in enumerate(its)])
        for site, its in list(by_site.items())[:_MAX_LINES]
    }


def changes_plot(crawls: Sequence[Crawl]) -> Plot:
    spans = []
    for position, crawl in enumerate(crawls):
        counts = [getattr(crawl, kind) for kind in CHANGES]
        spans += [(kind, position, counts[n], sum(counts[:n])) for n, kind in enumerate(CHANGES)]
    return _plot(crawls, spans)
