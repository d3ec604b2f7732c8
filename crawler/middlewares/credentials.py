"""Gives each request the credentials of its own site, and no other's."""

from scrapy import Request
from w3lib.http import basic_auth_header

from crawler.fetch.login import Logins, secret
from crawler.fetch.request_state import state_of
from indexer.urls.identity import origin_of


class CredentialsMiddleware:
    """No request is redirected by Scrapy, so none carries its headers to another address."""

    def __init__(self, logins: Logins) -> None:
        self._logins = logins
        self._has_cookies: set[str] = set()

    async def process_request(self, request: Request) -> None:
        state = state_of(request)
        site = None if state.is_anonymous else state.signing_in_to or self._logins.site_of(request.url)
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
        if rules.cookies_env and site.url not in self._has_cookies:
            pairs = (pair.strip().partition("=") for pair in secret(rules.cookies_env).split(";"))
            request.cookies = [
                {"name": name, "value": value, "path": "/"} for name, _, value in pairs if name
            ]
            self._has_cookies.add(site.url)  # from now on the site may replace them
        if rules.login.url and not request.meta.get("dont_obey_robotstxt"):  # not robots.txt, nor the form
            state.login = await self._logins.session(site)
