"""`/metrics`, for Prometheus."""

from collections.abc import Iterator
from itertools import accumulate

from flask import Blueprint, Response

from indexer.admin.metrics import Metric, Sample, as_text, measure
from webui.auth.callers import require_token
from webui.http.large_bodies import take_own_thread
from webui.services import services
from webui.traffic import BUCKETS, CHANNELS, OUTCOMES, Counts
from webui.views.operations import described

blueprint = Blueprint("metrics", __name__)


@blueprint.get("/metrics")
@described("Measurements in Prometheus's text format", {200: "text/plain"}, needs_token=True)
def metrics() -> Response:
    sites, shared = require_token().sites, services()
    take_own_thread()
    require_store = shared.node.require_store if shared.node else lambda: None
    measured = measure(shared.home, shared.searcher, sites, require_store)
    if sites is None:
        measured += _of_searches(shared.traffic.counts)
    return Response(as_text(measured), content_type="text/plain; version=0.0.4; charset=utf-8")


def _of_searches(counts: Counts) -> Iterator[Metric]:
    totals, times = [], []
    for channel in CHANNELS:
        searches, via = counts.searches(channel), {"via": channel}
        totals += [
            Sample(count, via | {"outcome": outcome})
            for outcome, count in zip(OUTCOMES, searches.outcomes, strict=True)
        ]
        times += [
            Sample(count, via | {"le": str(bound).replace("inf", "+Inf")}, "_bucket")
            for bound, count in zip(BUCKETS, accumulate(searches.buckets), strict=True)
        ]
        times += [Sample(searches.seconds, via, "_sum"), Sample(sum(searches.buckets), via, "_count")]
    yield Metric("searches_total", "Searches that this server has answered.", totals, "counter")
    yield Metric("search_seconds", "The time that they took.", times, "histogram")
    yield Metric("rate_limited_total", "Requests over the rate limit.", [Sample(counts.limited())], "counter")
