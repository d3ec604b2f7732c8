"""Searches and clicks are counted on PostgreSQL and OpenSearch."""

from tests.cluster.test_mends import scavo  # noqa: F401
from tests.webui.conftest import admin, app, visitor  # noqa: F401
from tests.webui.test_counting import *  # noqa: F403
from tests.webui.test_counting import _campus  # noqa: F401

del test_nothing_about_the_visitor_is_kept  # noqa: F821 (it reads the spool file, which a node may have emptied)
