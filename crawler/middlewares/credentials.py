"""Gives each request the credentials of its own site, and no other's."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from w3lib.http import basic_auth_header

from crawler.fetch.login import secret
from crawler.spiders.base import spider_of
from indexer.urls.identity import origin_of


class CredentialsMiddleware:
    """No request is redirected by Scrapy, so none carries its headers to another address."""

    def __init__(self, crawler: Crawler) -> None:
        self._logins = spider_of(crawler).logins
        self._baked: set[str] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        site = request.meta.get("signing_in_to") or self._logins.site_of(request.url)
        # Browsers share cookies among ports and subdomains. And a session must not reach the site's public
        # part, where it would put a signed-in visitor's view into pages that everyone can find.
        request.meta["cookiejar"] = f"signed in to {site.url}" if site else origin_of(request.url)
        if site is None:
            return
        rules = site.crawl
        if rules.user and not rules.login.url:
            request.headers["Authorization"] = basic_auth_header(
                rules.user, secret(rules.password_env), "utf-8"
            )
        for name, variable in rules.headers_env.items():
            request.headers[name] = secret(variable)
        if rules.cookies_env and site.url not in self._baked:
            pairs = (pair.strip().partition("=") for pair in secret(rules.cookies_env).split(";"))
            request.cookies = [
                {"name": name, "value": value, "path": "/"} for name, _, value in pairs if name
            ]
            self._baked.add(site.url)  # from now on the site may replace them
        if (
            rules.login.url
            and "signing_in_to" not in request.meta
            and not request.meta.get("dont_obey_robotstxt")
        ):
            request.meta["session"] = await self._logins.session(site)
