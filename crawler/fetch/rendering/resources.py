"""Fetches a page's scripts and data for the browser, through Scrapy and under all rules of the crawl."""

import asyncio
import re
from collections import Counter
from typing import NamedTuple

from cachetools import TTLCache
from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from crawler.addon import CrawlConfig
from crawler.control import Download, PostponedError
from crawler.discovery.url_filters import UrlFilters
from crawler.fetch.errors import RefusedError, describe, redirect_target, status_text
from crawler.fetch.login import Logins
from crawler.fetch.rendering.cdp import Message
from crawler.fetch.request_state import RequestState
from crawler.frontier.hosts import OwnHosts
from indexer.model.page import MAX_REDIRECTS
from indexer.urls.identity import absolute, origin_of

MAX_REQUESTS, MAX_REQUESTS_A_PATH, MAX_PAGE_BYTES = 300, 20, 64 << 20
"""Of one page. The second ends polling and endless lists."""
_TIMEOUT_SECONDS = 15
_CACHE_BYTES, _CACHE_SECONDS = 64 << 20, 600
_SCRIPT, _DATA, _STYLE = "Script", ("XHR", "Fetch"), "Stylesheet"
_CLOSED = (401, 451)
_UNSENT = re.compile(
    r"cookie|host|user-agent|accept-(?:encoding|language)|connection|content-length|transfer-encoding|referer"
    r"|(?:if|sec|proxy|x-forwarded)-.*|forwarded|upgrade.*",
    re.IGNORECASE,
)
_PASSED_ON = re.compile(r"content-(?:type|range)|last-modified|link|access-control-.*|x-.*", re.IGNORECASE)
_STATISTICS = re.compile(
    r"https?://(?:[^/]*\.)?(?:google-analytics\.com|googletagmanager\.com|googlesyndication\.com|doubleclick\.net"
    r"|facebook\.net|hotjar\.com|clarity\.ms|plausible\.io|cloudflareinsights\.com|stats\.wp\.com)/"
    r"|[^?]*/(?:matomo|piwik)\.(?:js|php)"
)
"""Widely used counters of visits and advertising. A crawl is no visit."""


class Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes

    @property
    def is_failure(self) -> bool:
        return self.status >= 400 and self.status not in (404, 410)


class _Asked(NamedTuple):
    url: str
    method: str
    headers: tuple[tuple[str, str], ...]
    body: str
    is_script: bool
    credentials: tuple[str, bool] | None
    """Those that the page itself was fetched with."""


class Resources:
    """Keeps what it has fetched for a while, since the pages of a site share their scripts."""

    def __init__(
        self, config: CrawlConfig, download: Download, filters: UrlFilters, logins: Logins, own: OwnHosts
    ) -> None:
        self._config, self._download, self._filters = config, download, filters
        self._logins, self._own = logins, own
        self._cache: TTLCache[_Asked, Answer] = TTLCache(_CACHE_BYTES, _CACHE_SECONDS, getsizeof=_size_of)
        self._fetching: dict[_Asked, asyncio.Task[Answer]] = {}
        self._states: dict[_Asked, RequestState] = {}

    def credentials_of(self, url: str) -> tuple[str, bool] | None:
        """Whose credentials the URL gets, and whether what they fetch there is public."""
        site = self._logins.site_of(url)
        return (site.url, bool(self._config.site_of(url).crawl.public)) if site else None

    def is_on_the_network(self, asked: _Asked) -> bool:
        return asked in self._states and self._states[asked].sent_at is not None

    async def get(self, asked: _Asked, is_fresh: bool) -> Answer:
        if not is_fresh and (answer := self._cache.get(asked)):
            return answer
        if asked not in self._fetching:
            self._fetching[asked] = task = asyncio.create_task(self._fetch(asked))
            task.add_done_callback(lambda _: task.cancelled() or task.exception())  # its page may be gone
        return await asyncio.shield(self._fetching[asked])

    async def _fetch(self, asked: _Asked) -> Answer:
        try:
            response = await self._follow(asked)
        finally:
            del self._fetching[asked]
            self._states.pop(asked, None)
        headers = {
            name: values[-1].decode("latin-1")
            for key, values in response.headers.items()
            if values and _PASSED_ON.fullmatch(name := key.decode("latin-1"))
        }
        answer = Answer(response.status, headers, response.body)
        if asked.method == "GET" and not answer.is_failure and _size_of(answer) < _CACHE_BYTES:
            self._cache[asked] = answer
        return answer

    async def _follow(self, asked: _Asked) -> Response:
        """Follows redirects here: a browser would go to their targets without asking."""
        hop = asked
        for _ in range(MAX_REDIRECTS + 1):
            request, self._states[asked] = self._request(hop)
            response = await self._download(request)
            if (target := redirect_target(response)) is None:
                is_moved_data = origin_of(hop.url) != origin_of(asked.url) and not asked.is_script
                if is_moved_data and "Access-Control-Allow-Origin" not in response.headers:
                    raise RefusedError("it redirects to another site, which does not share it (CORS)")
                return response
            if origin_of(target) != origin_of(hop.url):
                hop = hop._replace(headers=tuple(each for each in hop.headers if each[0] != "authorization"))
            hop = hop._replace(url=target)
            if response.status not in (307, 308):
                hop = hop._replace(method="GET", body="")
        raise RefusedError(f"it redirects more than {MAX_REDIRECTS} times")

    def _request(self, asked: _Asked) -> tuple[Request, RequestState]:
        url = asked.url
        if refusal := self._filters.by_exclusion(url) or self._filters.by_pattern(url, including=False):
            raise RefusedError(refusal)
        may_post = asked.method == "POST" and self._own.includes(origin_of(url), self._config.sites)
        if asked.method not in ("GET", "HEAD", "OPTIONS") and not may_post:
            raise RefusedError(f"a script may not send {asked.method} there")
        # A public page must not show what only the crawler's credentials open.
        state = RequestState(is_anonymous=self.credentials_of(url) != asked.credentials, is_for_a_page=True)
        meta = {
            "download_timeout": min(self._config.crawl.timeout, _TIMEOUT_SECONDS),
            "dont_retry": asked.method == "POST",
        }
        headers = {"accept": "*/*"} | dict(asked.headers)
        request = Request(url, NO_CALLBACK, asked.method, headers, asked.body, meta=meta)
        return state.attach_to(request), state


class PageRequests:
    """One page's requests. Images, fonts, media and beacons are not made."""

    def __init__(self, resources: Resources, url: str, is_anonymous: bool) -> None:
        self._resources = resources
        self._credentials = None if is_anonymous else resources.credentials_of(url)
        self._by_path: Counter[str] = Counter()
        self._seen: set[_Asked] = set()
        self._open: list[_Asked] = []
        self._bytes = 0
        self._origin = origin_of(url)
        self.failure = ""
        """The first request for data, or for a script of the page's own site, that failed."""
        self.doubt = ""
        """The first other one that failed or was forbidden. Many sound pages have one."""
        self.is_shut_out = False
        """Whether data was refused to a page without credentials. That is no failure: visitors get the same."""

    @property
    def waits_for_a_turn(self) -> bool:
        return bool(self._open) and not any(map(self._resources.is_on_the_network, self._open))

    async def answer(self, kind: str, request: Message) -> Answer | None:
        """Takes a request as CDP describes it. None means that it fails."""
        if kind == _STYLE:
            return Answer(200, {"Content-Type": "text/css"}, b"")  # bundlers give up if a style fails
        url = absolute(request["url"], None)
        if url is None or kind not in (_SCRIPT, *_DATA) or _STATISTICS.match(url):
            return None
        self._by_path[path := url.partition("?")[0]] += 1
        is_too_much = self._by_path.total() > MAX_REQUESTS or self._bytes > MAX_PAGE_BYTES
        if is_too_much or self._by_path[path] > MAX_REQUESTS_A_PATH:
            return None
        headers = sorted((k.lower(), v) for k, v in request["headers"].items() if not _UNSENT.fullmatch(k))
        body = request.get("postData", "")
        asked = _Asked(url, request["method"], tuple(headers), body, kind == _SCRIPT, self._credentials)
        is_repeated = asked in self._seen
        self._seen.add(asked)
        self._open.append(asked)
        try:
            answer = await self._resources.get(asked, is_fresh=is_repeated)
        except PostponedError:
            raise
        except RefusedError as error:
            self.doubt = self.doubt or f"{path} was not fetched: {error}"
            return None
        except Exception as error:
            self._note_failure(asked, f"{path} failed: {describe(error)}")
            return None
        finally:
            self._open.remove(asked)
        if answer.status in _CLOSED and not (asked.is_script or self._credentials):
            self.is_shut_out = True
        elif answer.is_failure or (asked.is_script and answer.status >= 400):
            self._note_failure(asked, f"{path} answered {status_text(answer.status)}")
        self._bytes += len(answer.body)
        return answer

    def _note_failure(self, asked: _Asked, cause: str) -> None:
        if asked.is_script and origin_of(asked.url) != self._origin:
            self.doubt = self.doubt or cause
        else:
            self.failure = self.failure or cause


def _size_of(answer: Answer) -> int:
    return len(answer.body) + 1000
