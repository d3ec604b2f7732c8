"""Builds the components that `crawler.settings` names, and hands each the collaborators that it needs."""

import sys
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler

from crawler.control import CrawlControl
from crawler.extensions.summary import CrawlSummary
from crawler.extensions.thumbnails import Thumbnails
from crawler.extensions.unwanted_bodies import UnwantedBodies
from crawler.fetch.extraction import ResponseExtractor
from crawler.fetch.images import ImageFetcher
from crawler.fetch.login import Logins
from crawler.fetch.page_check import PageCheck
from crawler.fetch.probes import Prober
from crawler.fetch.rendering.renderer import Renderer
from crawler.fetch.rendering.resources import Resources
from crawler.fetch.responses import ResponseHandler
from crawler.frontier.host_slots import HostSlots
from crawler.frontier.session import CrawlSession
from crawler.middlewares.credentials import CredentialsMiddleware
from crawler.middlewares.filter_combinations import FilterCombinations
from crawler.middlewares.local_urls import LocalUrlsMiddleware
from crawler.middlewares.politeness import PolitenessMiddleware
from crawler.middlewares.private_addresses import AddressMiddleware, ScriptAddressMiddleware
from crawler.middlewares.robots import RobotsMiddleware
from crawler.middlewares.scope import ScopeMiddleware
from crawler.middlewares.start_redirects import StartRedirects
from crawler.middlewares.strategy import StrategyMiddleware
from crawler.middlewares.traps import TrapMiddleware
from crawler.pipelines import IndexPipeline, ObserverPipeline, StorePipeline
from crawler.scheduler import FrontierScheduler
from crawler.scrapy_compat import refuse_nameless_certificates, remember_host_names, share_tls_context
from crawler.spiders.base import ScavoSpider


class Components:
    """The extension that builds all components of a crawl. None of them sees the spider, or this object."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def __init__(self, crawler: Crawler) -> None:
        spider = crawler.spider
        assert isinstance(spider, ScavoSpider)
        config, plan, store, filters = spider.config, spider.plan, spider.store, spider.filters
        extractors, indexing = spider.workers
        if crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
            share_tls_context(config.trusted_roots)
            refuse_nameless_certificates()
        remember_host_names()
        control = CrawlControl(crawler)
        session = CrawlSession(plan, store, config.settings, spider.filters)
        logins = Logins(config, control.download)
        extractor = ResponseExtractor(extractors, config, logins)
        resources = Resources(config, control.download, filters, logins, session.own_hosts)
        renderer = Renderer(config, extractor, resources, session.own_hosts, store)
        prober = Prober(control.download, renderer.read_probe, filters)
        handler = ResponseHandler(extractor, renderer, PageCheck(logins, prober, store), plan.refetches_all)
        slots = HostSlots(store, control, config.crawl.parallel)
        robots_sitemaps: dict[str, tuple[str, ...]] = {}

        self.scheduler = FrontierScheduler(session, handler, control)
        self.robots = RobotsMiddleware(control.download, robots_sitemaps)
        self.local_urls = LocalUrlsMiddleware(config)
        self.credentials = CredentialsMiddleware(logins)
        self.private_addresses = AddressMiddleware(config, session.own_hosts)
        self.script_addresses = ScriptAddressMiddleware(self.private_addresses)
        self.politeness = PolitenessMiddleware(config, slots, session.queues, session.own_hosts, control)
        starts = StartRedirects(session, filters, store, control.download)
        self.scope = ScopeMiddleware(plan, filters, store, starts, robots_sitemaps, spider.choose)
        self.traps = TrapMiddleware(store, config.crawl.trap_pages)
        self.filter_combinations = FilterCombinations(store)
        self.strategy = StrategyMiddleware(plan.strategy, filters, store)
        self.store_pipeline = StorePipeline(session, extractors, control)
        self.index_pipeline = IndexPipeline(indexing, session, control, crawler.stats, config.home)
        images = ImageFetcher(config, control, filters, logins, extractors)
        self.thumbnails = Thumbnails(
            session, store, images, (self.store_pipeline, self.index_pipeline), control
        )
        self.unwanted_bodies = UnwantedBodies(config, crawler.settings.getint("DOWNLOAD_MAXSIZE"))
        self.summary = CrawlSummary(session, logins, renderer, control, crawler, config.home)
        self.observers = ObserverPipeline(self.summary.count, self.thumbnails.note)

        connect = crawler.signals.connect
        connect(self.private_addresses.install_resolver, signals.spider_opened)
        connect(self.store_pipeline.join, signals.engine_started)
        connect(self.unwanted_bodies.check_headers, signals.headers_received)
        connect(self.store_pipeline.on_error, signals.spider_error)
        connect(self.store_pipeline.on_error, signals.item_error)
        connect(self.thumbnails.keep_open, signals.spider_idle)
        connect(self.thumbnails.close, signals.spider_closed)
        connect(renderer.close, signals.spider_closed)
        connect(slots.close, signals.spider_closed)
        connect(self.index_pipeline.finish, signals.spider_closed)
        if sys.stderr.isatty() and not plan.is_ping:
            from crawler.extensions.progress import ProgressBar  # loads Rich, which only a terminal needs

            self.progress = ProgressBar(session)
            self.observers.add(self.progress.advance)
            connect(self.progress.stop, signals.engine_stopped)
        connect(self.summary.report, signals.engine_stopped)


class _StandIn:
    """Stands for a component in the settings. Scrapy calls `from_crawler` on whatever they name."""

    def __init__(self, name: str) -> None:
        self.__qualname__ = name

    def from_crawler(self, crawler: Crawler) -> Any:
        return getattr(crawler.get_extension(Components), self.__qualname__)


class Scheduler(FrontierScheduler):
    """Stands for the scheduler, which Scrapy wants to be a class."""

    from_crawler = _StandIn("scheduler").from_crawler


robots = _StandIn("robots")
local_urls = _StandIn("local_urls")
credentials = _StandIn("credentials")
private_addresses = _StandIn("private_addresses")
script_addresses = _StandIn("script_addresses")
politeness = _StandIn("politeness")
scope = _StandIn("scope")
traps = _StandIn("traps")
filter_combinations = filter_combinations_again = _StandIn("filter_combinations")
strategy = _StandIn("strategy")
store_pipeline = _StandIn("store_pipeline")
index_pipeline = _StandIn("index_pipeline")
observers = _StandIn("observers")
