"""On OpenSearch too, pages that a visitor may not see change nothing in what that visitor is told."""

import pytest

import indexer.engines.opensearch.vocabulary  # noqa: F401 (or a test that lowers a limit would be the first to)
from tests.support.product import Product
from tests.webui.conftest import app, visitor  # noqa: F401
from tests.webui.test_private_pages import *  # noqa: F403


@pytest.fixture
def scavo(monkeypatch, index_url, tmp_path):
    monkeypatch.setenv("SCAVO_INDEX_URL", index_url)
    return Product(tmp_path / "data")
