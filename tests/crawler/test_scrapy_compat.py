"""Each private name of Scrapy that the crawler relies on. These fail when Scrapy moves one."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
from scrapy import Request
from scrapy.core.downloader.handlers import http11
from scrapy.downloadermiddlewares import cookies
from scrapy.http import Response
from twisted.internet.endpoints import HostnameEndpoint
from twisted.internet.interfaces import IReactorPluggableNameResolver
from twisted.internet.testing import StringTransport
from twisted.web.client import Request as TwistedRequest
from twisted.web.client import ResponseFailed
from twisted.web.http_headers import Headers
from zope.interface import directlyProvides

from crawler import scrapy_compat
from tests.support.product import PROJECT

WAKING = """
from scrapy import Spider, signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import DontCloseSpider
from crawler.scrapy_compat import wake_engine

def idle():
    idle.count += 1
    if idle.count < 100:
        wake_engine(crawler.engine)
        raise DontCloseSpider

idle.count = 0
process = AsyncCrawlerProcess({"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False})
crawler = process.create_crawler(Spider)
crawler.signals.connect(idle, signals.spider_idle)
process.crawl(crawler, name="idle")
process.start()
print(idle.count)
"""


def test_scrapys_protocol_hangs_up_on_endless_headers():
    scrapy_compat.limit_headers()
    protocol, failures = http11._LenientHTTP11ClientProtocol(), []
    protocol.makeConnection(StringTransport())
    request = TwistedRequest(b"GET", b"/", Headers({"Host": ["example.org"]}), None)
    protocol.request(request).addErrback(failures.append)
    protocol.dataReceived(b"HTTP/1.1 200 OK\r\n" + b"X-Filler: %s\r\n" % (b"x" * 1000) * 300)
    assert [failure.type for failure in failures] == [ResponseFailed]
    assert scrapy_compat.HEADERS_TOO_LONG in str(failures[0].value.reasons[0].value)


@pytest.mark.parametrize(("domain", "kept"), [("co.uk", 0), ("example.co.uk", 1)])
def test_scrapy_checks_cookie_domains_by_the_bundled_suffix_list(monkeypatch, domain, kept):
    scrapy_compat.use_bundled_suffix_list()
    bundled, asked = cookies._split_domain, []
    assert not bundled.suffix_list_urls
    monkeypatch.setattr(cookies, "_split_domain", lambda name: asked.append(name) or bundled(name))
    # Were the name moved, Scrapy's own splitter would go to the network.
    assert "_split_domain" in cookies._is_public_domain.__code__.co_names
    middleware, url = cookies.CookiesMiddleware(), "https://www.example.co.uk/"
    middleware.process_response(Request(url), Response(url, headers={"Set-Cookie": f"a=1; Domain={domain}"}))
    assert (asked, len(middleware.jars[None])) == ([domain], kept)


def test_twisted_encodes_a_hosts_name_once():
    scrapy_compat.remember_host_names()
    reactor = SimpleNamespace(nameResolver=None)
    directlyProvides(reactor, IReactorPluggableNameResolver)
    before = HostnameEndpoint._hostAsBytesAndText.cache_info()
    for _ in range(3):
        HostnameEndpoint(reactor, "bücher.example", 80)
    after = HostnameEndpoint._hostAsBytesAndText.cache_info()
    assert (after.misses - before.misses, after.hits - before.hits) == (1, 2)


def test_an_idle_engine_can_be_woken():
    """Left alone, it would take 500 seconds to look a hundred times."""
    run = subprocess.run(
        [sys.executable, "-c", WAKING], cwd=PROJECT, capture_output=True, text=True, timeout=120
    )
    assert (run.stdout, "Traceback" in run.stderr) == ("100\n", False), run.stderr
