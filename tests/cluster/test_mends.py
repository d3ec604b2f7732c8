"""Mends and the mail about checks, on PostgreSQL and OpenSearch."""

import pytest

from indexer.admin.query_log import spool_file
from tests.webui.conftest import admin, app, visitor  # noqa: F401
from tests.webui.test_check_mail import *  # noqa: F403
from tests.webui.test_mends import *  # noqa: F403


@pytest.fixture
def scavo(node, index_url, monkeypatch):
    monkeypatch.setenv("SCAVO_INDEX_URL", index_url)
    yield node
    # The node's thread outlives the test, and would count what is left into the next test's store.
    spool_file(node.home).unlink(missing_ok=True)
