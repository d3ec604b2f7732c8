"""How long new pages wait for an update of the index while a crawl runs."""

import asyncio
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from crawler.pipelines import IndexPipeline
from indexer.model.visit import Outcome, Visit


@pytest.mark.parametrize(
    ("pages_a_second", "urls_left", "expected_seconds"),
    [
        pytest.param(10, 5, 2, id="slow"),
        pytest.param(200, 100_000, 2, id="fast, and far from its end"),
        pytest.param(200, 300, 6, id="fast, and always about to end"),
    ],
)
def test_only_a_fast_crawl_near_its_end_puts_off_an_update(
    scavo, pages_a_second, urls_left, expected_seconds
):
    item = SimpleNamespace(visit=Visit("https://example.org/", Outcome.CLOSED))
    waited = []

    async def crawl_for(seconds):
        waited.append(seconds)
        for _ in range(int(seconds * pages_a_second)):
            pipeline.process_item(item)

    async def update(final):
        control.failure = "One update is enough."

    control, session = SimpleNamespace(failure=None), SimpleNamespace(urls_left=urls_left)
    pipeline = IndexPipeline(SimpleNamespace(update=update), session, control, None, scavo.home)
    pipeline.process_item(item)
    with patch("asyncio.sleep", crawl_for):
        asyncio.run(pipeline._keep_indexing())
    assert sum(waited) == expected_seconds
