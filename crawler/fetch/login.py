"""Knows which URLs have credentials, and signs in through a site's form: at first, and when a session expires."""

import asyncio
import os
from urllib.parse import urlencode

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from turbohtml import Element, parse

from crawler.addon import CrawlConfig
from crawler.control import Download, PostponedError
from crawler.fetch.errors import RefusedError, describe, redirect_target, status_text
from crawler.fetch.request_state import LoginSession, RequestState
from indexer.config.settings import Site
from indexer.model.page import MAX_REDIRECTS
from indexer.model.visit import Outcome, Visit
from indexer.urls.identity import absolute, origin_of, typed_url


def secret(variable: str) -> str:
    if not (value := os.environ.get(variable, "").strip("\r\n")):
        raise RefusedError(f"the environment variable {variable}, which should hold a secret, is not set")
    return value


def form_url(site: Site) -> str | None:
    return absolute(site.crawl.login.url, typed_url(site.url)) if site.crawl.login.url else None


class Logins:
    def __init__(self, config: CrawlConfig, download: Download) -> None:
        self._config, self._download = config, download
        self._sessions: dict[str, LoginSession] = {}
        self._signed_in: set[str] = set()
        self.problem = ""
        """The first time that credentials were not accepted."""

    def site_of(self, url: str) -> Site | None:
        """The table whose credentials the URL gets. Its origin must be the URL's; with no scheme, that is https."""
        site = self._config.site_of(url)
        if not site.crawl.has_credentials:
            return None
        site = self._config.settings.signing_in(site)
        return site if origin_of(typed_url(site.url)) == origin_of(url) else None

    def sends_credentials(self, url: str) -> bool:
        return self.site_of(url) is not None

    async def session(self, site: Site) -> LoginSession:
        if site.url not in self._sessions:
            self._sessions[site.url] = LoginSession(site, asyncio.create_task(self._sign_in(site)))
        session = self._sessions[site.url]
        if problem := await asyncio.shield(session.signing_in):
            self.problem = self.problem or f"{site.url}: {problem}"
            raise RefusedError(problem)
        return session

    def renew(self, session: LoginSession) -> bool:
        """Drops a session that was turned away. Returns whether its request is worth repeating in a new one."""
        if self._sessions.get(session.site.url) is session:
            if not session.has_worked:  # signing in over and over gets accounts locked
                return False
            del self._sessions[session.site.url]
        return True

    def refused(self, visit: Visit) -> Visit:
        """The failure to record where credentials were turned away. The page's last good copy stays."""
        reason = f"{visit.reason}, although credentials were sent"
        self.problem = self.problem or f"{visit.url}: {reason}"
        return Visit(visit.url, Outcome.FAILED, reason, visit.status)

    async def _sign_in(self, site: Site) -> str:
        """Returns what went wrong, if something did."""
        try:
            page = await self._fetch(site, form_url(site))
            if (form := _password_form(page)) is None:
                if site.url in self._signed_in:  # the session was alive after all, and the form is not shown
                    return ""
                return f"signing in failed: {page.url.partition('?')[0]} has no form with a password field"
            # Always by POST, which keeps the password out of addresses and logs.
            answer = await self._fetch(
                site, absolute(form.attr("action") or "", page.url), _filled(form, site)
            )
        except PostponedError:
            raise
        except Exception as error:
            return f"signing in failed: {describe(error)}"
        if _password_form(answer) is not None:
            return "signing in failed: the form came back, so the user name or password is wrong"
        self._signed_in.add(site.url)
        return ""

    async def _fetch(self, site: Site, url: str | None, fields: dict[str, str] | None = None) -> Response:
        for hop in range(MAX_REDIRECTS + 1):
            if url is None or origin_of(url) != origin_of(typed_url(site.url)):
                raise RefusedError("the form leads to another origin, which gets no credentials")
            request = Request(url, NO_CALLBACK, meta={"dont_obey_robotstxt": True})
            if fields is not None and not hop:
                headers = {
                    "Content-Type": "application/x-www-form-urlencoded",
                    "Origin": origin_of(url),
                    "Referer": url,
                }
                request = request.replace(method="POST", body=urlencode(fields), headers=headers)
            response = await self._download(RequestState(signing_in_to=site).attach_to(request))
            if (url := redirect_target(response)) is None:
                # The page that follows a sign-in need not exist, and some forms come with a 401 or a 403.
                if response.status < 400 or (hop > 0 if fields else _password_form(response) is not None):
                    return response
                raise RefusedError(status_text(response.status))
        raise RefusedError("the form redirects in a circle")


def _password_form(response: Response) -> Element | None:
    return parse(response.body, detect_encoding=True).select_one("form:has(input[type=password i])")


def _filled(form: Element, site: Site) -> dict[str, str]:
    """The form's fields as a browser would send them, with its hidden tokens and its first button."""
    rules = site.crawl
    inputs = [((each.attr("type") or "").lower(), each) for each in form.select("input[name], button[name]")]
    fields: dict[str, str] = {}
    unfilled = {
        "user": rules.user,
        "password": rules.user and secret(rules.password_env),
        "submit": "pressed",
    }
    for kind, element in inputs:
        name, value = element.attr("name") or "", element.attr("value") or ""
        kind = kind or ("submit" if element.tag == "button" else "text")
        if kind == "submit":
            if unfilled.pop("submit", ""):
                fields[name] = value
        elif kind in ("text", "email", "password"):
            fields[name] = unfilled.pop("password" if kind == "password" else "user", "") or value
        elif kind == "hidden" or "checked" in element.attrs:
            fields[name] = value
    return fields | rules.login.fields | {name: secret(each) for name, each in rules.login.fields_env.items()}
