"""What visitors get while an index in an older format is built again."""

from unittest.mock import patch

import pytest

from indexer.index import toc
from tests.support.loopback import page
from tests.support.pages import hits, parsed, text_of
from tests.support.product import wait_for
from tests.support.remote import Remote


@pytest.fixture(autouse=True)
def _outdated(scavo):
    with patch.object(toc, "FORMAT", (0,)):
        scavo.index({"/": page("Fees")})


@pytest.mark.parametrize(
    "path",
    ["/", "/search?q=fees", "/api/search?q=fees", "/api/suggest?q=fe", "/feed.atom?q=fees", "/healthz"],
)
def test_the_answer_says_why_and_when_to_come_back(scavo, visitor, path):
    answer = visitor.get(path)
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "30")
    assert answer.cache_control.no_store
    assert "The index is being rebuilt after an upgrade." in answer.text
    assert str(scavo.home.path) not in answer.text


def test_the_page_says_so_in_the_visitors_language(visitor):
    assert "in ricostruzione" in text_of(parsed(visitor.get("/search?q=fees&lang=it"), 503))


def test_the_server_rebuilds_the_index_and_answers_again(scavo):
    with scavo.serving("--processes=1") as address:
        visitor = Remote(address)
        wait_for(lambda: visitor.get("/healthz").status_code == 200)
        assert hits(parsed(visitor.get("/search?q=fees"))) == ["/"]


def test_an_app_that_has_refused_answers_once_the_index_is_rebuilt(scavo, visitor):
    assert visitor.get("/api/search?q=fees").status_code == 503
    scavo.scavo("rebuild")
    assert visitor.get("/api/search?q=fees").json["total"] == 1
