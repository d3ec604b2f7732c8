"""Work on a server that is away."""

import asyncio

import pytest

from crawler import retry
from crawler.retry import ServerRetry
from indexer.errors import ScavoError, UnavailableError


class Server:
    def __init__(self, failures, error=UnavailableError):
        self.failures, self.error, self.calls = failures, error, 0

    def work(self):
        self.calls += 1
        if self.calls <= self.failures:
            raise self.error("It is away.")
        return "done"

    async def work_async(self):
        return self.work()


@pytest.fixture(params=["blocking", "async"])
def keep_trying(request, monkeypatch):
    monkeypatch.setattr(retry, "_PAUSE", 0)
    if request.param == "blocking":
        return lambda seconds, server: ServerRetry(seconds).keep_trying(server.work)
    return lambda seconds, server: asyncio.run(
        ServerRetry(seconds).keep_trying_while(lambda: True, server.work_async)
    )


def test_an_outage_is_waited_out_with_one_warning(keep_trying, caplog):
    assert keep_trying(3600, Server(failures=3)) == "done"
    assert caplog.messages == ["It is away. Waiting for it."]


def test_a_long_outage_ends_in_an_error_that_nothing_retries(keep_trying):
    with pytest.raises(ScavoError, match="Gave up after 0 seconds") as raised:
        keep_trying(0, Server(failures=1000))
    assert not isinstance(raised.value, UnavailableError)


def test_other_errors_are_not_retried(keep_trying):
    with pytest.raises(ValueError, match="away"):
        keep_trying(3600, Server(failures=1, error=ValueError))


def test_a_crawl_that_is_stopping_does_not_wait():
    with pytest.raises(UnavailableError):
        asyncio.run(ServerRetry(3600).keep_trying_while(lambda: False, Server(failures=1).work_async))


def test_right_after_a_failure_the_server_is_not_tried(monkeypatch):
    monkeypatch.setattr(retry, "_PAUSE", 3600)
    server, server_retry = Server(failures=1), ServerRetry(3600)
    for _ in range(2):
        with pytest.raises(UnavailableError):
            server_retry.try_once(server.work)
    assert server.calls == 1
