"""Recognises a sign-in form that is served, or redirected to, in place of the page."""

import re

from crawler.fetch.extraction import ResponseExtractor
from crawler.fetch.login import Logins, form_url
from crawler.fetch.soft404 import BRIEF
from crawler.frontier.store_client import StoreClient
from indexer.model.similarity import PageText
from indexer.model.visit import FrontierEntry, StoredPage, Via, Visit
from indexer.store.pages import unpack_hints
from indexer.urls.identity import origin_of

_SIGN_IN = re.compile(
    r"[/-](?:log|sign)[-_]?(?:in|on)(?:\.\w+)?/?$|/(?:sso|saml2?|oauth2?|cas)/", re.IGNORECASE
)


class LoginWallDetector:
    def __init__(self, logins: Logins, extractor: ResponseExtractor, store: StoreClient) -> None:
        self._logins, self._extractor, self._store = logins, extractor, store

    async def is_wall(self, entry: FrontierEntry, visit: Visit, stored: StoredPage | None) -> bool:
        if not (visit.redirect or visit.hints.asks_for_password) or entry.via is Via.SITEMAP:
            return False
        site = self._logins.site_of(entry.url)
        was_page = bool(stored and stored.searchable)
        form = _without_query(form_url(site) if site else None)
        here = _without_query(entry.url)
        if not (site or was_page) or here == form or _SIGN_IN.search(here):
            return False
        if visit.redirect is None:
            return self._is_form_in_place(entry, visit, stored)
        there = _without_query(visit.redirect)
        if there == form or _SIGN_IN.search(there):
            return True
        if origin_of(there) != origin_of(here):
            return bool(site) and was_page  # a single sign-on, which the crawler cannot follow
        if there == here + "/":
            return False
        found = await self._extractor.probe(visit.redirect, key=there)
        if found is None or not (found.copy and found.hints.asks_for_password):
            return False
        target = PageText.of(found.copy.content)
        if was_page and self._store.stored_text(entry).survives_in(target):
            return False
        return len(target.text) < BRIEF

    def _is_form_in_place(self, entry: FrontierEntry, visit: Visit, stored: StoredPage | None) -> bool:
        """Whether the form has replaced the page. Many pages have a sign-in box beside their text."""
        now = PageText.of(visit.copy.content if visit.copy else b"")
        if stored and stored.searchable:
            before = self._store.stored_text(entry)
            return not (unpack_hints(stored.packed_hints).asks_for_password or before.survives_in(now))
        return len(now.text) < BRIEF and not re.search("passw", entry.url, re.IGNORECASE)


def _without_query(url: str | None) -> str:
    return (url or "").partition("?")[0]
