import pytest

from tests.support.opensearch import OpenSearch


@pytest.fixture(scope="session")
def opensearch():
    with OpenSearch() as server:
        yield server


@pytest.fixture
def index_url(opensearch):
    """For SCAVO_INDEX_URL. Its indexes go afterwards, so that a restart has few to recover."""
    url = opensearch.new_index()
    yield url
    opensearch.call("DELETE", f"/{url.rpartition('/')[2]}-*")
