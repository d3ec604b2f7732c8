"""A crawl that fails ends, whatever it was waiting for."""

import asyncio
import threading

from scrapy import signals
from twisted.python.failure import Failure

from crawler.fetch.request_state import state_of
from indexer.errors import ScavoError
from tests.support.loopback import Reply, page


class FailsDuringAProbe:
    """A Scrapy extension that reports another callback's error while a callback waits for a download."""

    def __init__(self, crawler):
        self._signals = crawler.signals
        crawler.signals.connect(self._on_request, signals.request_reached_downloader)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def _on_request(self, request):
        if state_of(request).entry is None and not request.url.endswith("/robots.txt"):
            asyncio.get_running_loop().call_later(0.05, self._fail)

    def _fail(self):
        self._signals.send_catch_log(signals.spider_error, failure=Failure(ScavoError("It broke.")))


def test_a_crawl_that_fails_while_a_callback_waits_for_a_download_ends(scavo, serve):
    missing, has_ended = Reply(status=404), threading.Event()
    pages = {"/": page("Home", "welcome", ["/a"]), "/a": page("A", "apple")}
    site = serve(pages | {"/robots.txt": missing, "/sitemap.xml": missing})
    site.otherwise = lambda _: has_ended.wait() and missing
    extension = f'-sEXTENSIONS={{"{__name__}.FailsDuringAProbe": 0}}'
    with scavo.start(*scavo.crawl_command(site.url), extension) as crawl:
        try:
            errors = crawl.communicate(timeout=20)[1]
        finally:
            crawl.kill()
            has_ended.set()
    assert crawl.returncode == 1
    assert "It broke." in errors
    assert "Traceback" not in errors
