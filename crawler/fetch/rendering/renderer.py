"""Decides which pages are rendered, and which copy is kept: the server's, the rendered one or the stored one."""

from collections import Counter

from msgspec.structs import replace
from scrapy.http import Response
from turbohtml import parse

from crawler.addon import CrawlConfig
from crawler.fetch.errors import header
from crawler.fetch.extraction import ResponseExtractor
from crawler.fetch.probes import text_of
from crawler.fetch.rendering.browser import BrowserPool
from crawler.fetch.rendering.cdp import RenderError
from crawler.fetch.rendering.programs import find_program
from crawler.fetch.rendering.resources import Answer, PageRequests, Resources
from crawler.fetch.rendering.sampling import Gain, Sampler, gain_of
from crawler.fetch.rendering.tab import Rendering, Tab
from crawler.fetch.request_state import state_of
from crawler.frontier.hosts import OwnHosts
from crawler.frontier.store_client import StoreClient
from indexer.extract.formats.html_tree import charset_of
from indexer.model.similarity import is_shell
from indexer.model.visit import FrontierEntry, Outcome, StoredPage, Visit
from indexer.store.pages import unpack_hints
from indexer.urls.identity import origin_of, page_id, resolve
from indexer.urls.routes import route_of

_AFTER_FAILURE, _IN_DOUBT = 0.9, 0.5
"""A page that had trouble loading replaces the stored one only if it has such a share of its number of words."""


class Renderer:
    def __init__(
        self,
        config: CrawlConfig,
        extractor: ResponseExtractor,
        resources: Resources,
        own: OwnHosts,
        store: StoreClient,
    ) -> None:
        self._config, self._extractor, self._resources = config, extractor, resources
        self._own, self._store = own, store
        self._browsers = BrowserPool(find_program(config.crawl.browser))
        self._sampler = Sampler()
        self._counts: Counter[str] = Counter()

    def wants_body(self, url: str, stored: StoredPage) -> bool:
        """Whether a 304 would not do: it says nothing of what the page's scripts load."""
        hints = unpack_hints(stored.packed_hints)
        if hints.is_rendered or not hints.script_group:
            return hints.is_rendered
        if (setting := self._setting(url)) is not None:
            return setting
        group = self._sampler.group(url, hints.script_group, stored.is_shell)
        return not self._browsers.problem and self._sampler.wants_body(group)

    async def read_page(self, entry: FrontierEntry, response: Response, stored: StoredPage | None) -> Visit:
        """Reads a response, and renders it if that is called for."""
        plain = await self._extractor.read_page(entry.url, response)
        if not self._may_render(plain):
            return plain
        has_copy = bool(stored and stored.searchable and unpack_hints(stored.packed_hints).is_rendered)
        is_forced = bool(self._setting(entry.url) or route_of(entry.url))
        is_empty = is_shell(plain)
        group = self._sampler.group(entry.url, plain.hints.script_group, is_empty)
        if not (is_forced or has_copy or await self._sampler.chooses(group, len(response.body))):
            return plain
        gain: Gain | None = None
        try:
            rendered, rendering = await self._render(plain, response)
            gain = gain_of(plain, rendered)
        except RenderError as error:
            if self._browsers.problem and not (is_forced or has_copy or is_empty):
                self._counts["untried"] += 1
                return plain
            return self._failed(plain, str(error), has_copy)
        finally:
            self._sampler.note(group, gain)

        if rendering.is_shut_out and not rendering.failure:
            has_copy = False  # its text may now be for members only
        if has_copy and rendering.failure and rendered.outcome is Outcome.REDIRECT:
            return self._failed(plain, rendering.failure, has_copy)
        if rendered.outcome is not Outcome.KEPT:
            return rendered
        trouble = rendering.failure or rendering.doubt
        if is_empty and not gain:
            is_a_fault = has_copy or trouble or route_of(entry.url)
            return (
                self._failed(plain, trouble or "its scripts drew nothing", has_copy) if is_a_fault else plain
            )
        share = _AFTER_FAILURE if rendering.failure or not gain else _IN_DOUBT
        if has_copy and trouble and self._has_shrunk(entry, rendered, share):
            return self._failed(plain, trouble, has_copy)
        if not (gain or is_forced) or rendered is plain:
            self._counts["sampled"] += 1
            return plain
        return rendered

    async def read_probe(self, url: str, response: Response) -> Visit:
        """Reads an answer that other pages are compared with. It is rendered if they are."""
        plain = await self._extractor.read_page(url, response)
        if not self._may_render(plain):
            return plain
        group = self._sampler.group(url, plain.hints.script_group, is_shell(plain))
        if not (self._setting(url) or route_of(url) or (group.gains and group.is_worth_it)):
            return plain
        try:
            return (await self._render(plain, response))[0]
        except RenderError:
            return plain

    def _setting(self, url: str) -> bool | None:
        """Whether the URL's pages are always or never rendered. None leaves it to the samples."""
        setting = self._config.site_of(url).crawl.render
        if setting is None and not self._own.includes(origin_of(url), self._config.sites):
            return False
        return setting

    def _may_render(self, plain: Visit) -> bool:
        return (
            plain.outcome is Outcome.KEPT
            and plain.hints.script_group != 0
            and self._setting(plain.url) is not False
        )

    async def _render(self, plain: Visit, response: Response) -> tuple[Visit, Rendering]:
        """Reads the page as its scripts leave it."""
        requests = PageRequests(self._resources, plain.url, state_of(response.request).is_anonymous)
        tab = Tab(plain.url, _document(response), requests)
        rendering = await self._browsers.run(tab.render)
        if rendering.leaves_for:
            target = resolve(rendering.leaves_for)
            if target and page_id(target) != page_id(plain.url) and is_shell(plain):
                return Visit(
                    plain.url, Outcome.REDIRECT, "by a script", plain.status, redirect=target
                ), rendering
            return plain, rendering
        body = rendering.html.encode(errors="replace")
        if len(body) > self._config.crawl.max_size_mb * 2**20:
            raise RenderError("its scripts made it larger than the size limit (crawl.max_size_mb)")
        rendered = await self._extractor.read_rendered(plain.url, response, body)
        if rendered.outcome is Outcome.FAILED:
            raise RenderError(rendered.reason)
        return rendered, rendering

    def _has_shrunk(self, entry: FrontierEntry, rendered: Visit, share: float) -> bool:
        return len(text_of(rendered).words) < share * len(self._store.stored_text(entry).words)

    def _failed(self, plain: Visit, cause: str, has_copy: bool) -> Visit:
        """Keeps the rendered copy that is stored, or else the server's text. A route has none of its own."""
        self._counts["failed"] += 1
        reason = f"it could not be rendered: {cause}"
        if has_copy or route_of(plain.url):
            return Visit(plain.url, Outcome.FAILED, reason, plain.status)
        return replace(plain, reason=reason)

    def summary_lines(self) -> list[str]:
        counts, lines = self._counts, []
        if counts["sampled"]:
            lines.append(f"  {counts['sampled']:,} tried with JavaScript, which added nothing")
        if self._browsers.problem and (counts["failed"] or counts["untried"]):
            lines.append(f"  No JavaScript was run: {self._browsers.problem}.")
        return lines

    async def close(self) -> None:
        await self._browsers.close()


def _document(response: Response) -> Answer:
    """The page with its encoding named, so that the browser reads the same characters as the extractor."""
    charset = charset_of(header(response, "Content-Type") or "")
    encoding = parse(response.body, encoding=charset, detect_encoding=True, positions=False).encoding
    return Answer(200, {"Content-Type": f"text/html; charset={encoding}"}, response.body)
