"""Recognises answers that pass for the page that was asked for: sign-in forms, and "not found" with status 200."""

import asyncio
import re
from secrets import token_hex
from typing import TYPE_CHECKING
from urllib.parse import unquote

from scrapy import Request
from scrapy.http.request import NO_CALLBACK

from crawler.fetch.login import form_url
from crawler.fetch.responses import PostponedError, status_visit
from indexer.model.similarity import PageText, url_words
from indexer.model.visit import FrontierEntry, Outcome, StoredPage, Via, Visit
from indexer.urls.identity import origin_of, page_id

if TYPE_CHECKING:
    from crawler.spiders.base import ScavoSpider

_SHORT_BYTES = 6000
"""Packed content that is longer is no error page, and is not unpacked."""
_BRIEF = 1000
"""Characters. A page with more has something to say besides a form or an error."""
_MAX_REDIRECTS = 5
_SIGN_IN = re.compile(
    r"[/-](?:log|sign)[-_]?(?:in|on)(?:\.\w+)?/?$|/(?:sso|saml2?|oauth2?|cas)/", re.IGNORECASE
)
_NOT_FOUND = re.compile(
    r"404|not (?:be )?found|n.t (?:be )?f(?:ou|i)nd|n[o'’]t exist|no such|non trovat|non esiste|inesistente|introuvable"
    r"|non trouvé|existe pas|nicht gefunden|existiert nicht|no encontrad|no existe|não encontrad|niet gevonden"
    r"|hittades inte|ikke fun[dn]et|ei löy|nie znalezion|nenalezen|nem található|nu a fost găsit|bulunamadı"
    r"|не найден|не знайден|δεν βρέθηκε|לא נמצא|غير موجود|見つかりません|找不到|未找到|不存在|찾을 수 없"
)


class Impostors:
    def __init__(self, spider: "ScavoSpider") -> None:
        self._spider = spider
        self._looks: dict[str, asyncio.Task[Visit | None]] = {}
        self._nowhere = f"scavo-check-{token_hex(6)}"

    async def is_sign_in(self, lead: FrontierEntry, visit: Visit, known: StoredPage | None) -> bool:
        if not (visit.redirect or visit.hints.asks_for_password) or lead.via is Via.SITEMAP:
            return False
        site, was_page = self._spider.logins.site_of(lead.url), bool(known and known.searchable)
        form, here = _path(form_url(site) if site else None), _path(lead.url)
        if not (site or was_page) or here == form or _SIGN_IN.search(here):
            return False
        if visit.redirect is None:
            return self._is_form_in_place(lead, visit, known)
        there = _path(visit.redirect)
        if there == form or _SIGN_IN.search(there):
            return True
        if origin_of(there) != origin_of(here):
            return bool(site) and was_page  # a single sign-on, which the crawler cannot follow
        if there == here + "/":
            return False
        found = await self._look(there, visit.redirect)
        if found is None or not (found.copy and found.hints.asks_for_password):
            return False
        target = PageText.of(found.copy.content)
        if was_page and self._spider.job.stored_gist(lead).survives_in(target):
            return False
        return len(target.text) < _BRIEF

    def _is_form_in_place(self, lead: FrontierEntry, visit: Visit, known: StoredPage | None) -> bool:
        """Many pages have a sign-in box beside their text, so the box alone proves nothing."""
        from indexer.store.pages import unpack_hints

        now = PageText.of(visit.copy.content if visit.copy else b"")
        if known and known.searchable:
            before = self._spider.job.stored_gist(lead)
            return not (unpack_hints(known.packed_hints).asks_for_password or before.survives_in(now))
        return len(now.text) < _BRIEF and not re.search("passw", lead.url, re.IGNORECASE)

    async def is_error_page(self, lead: FrontierEntry, visit: Visit) -> bool:
        """Words only raise the suspicion. What decides is the site's answer for an address that cannot exist."""
        if visit.outcome is not Outcome.KEPT or visit.copy is None or len(visit.copy.content) > _SHORT_BYTES:
            return False
        origin = origin_of(lead.url)
        path = lead.url.removeprefix(origin)
        if path == "/" or lead.is_start or visit.reason:
            return False
        gist = PageText.of(visit.copy.content)
        said = f"{gist.title}\n{gist.text if len(gist.text) < _BRIEF else gist.headings[:_BRIEF]}"
        if not (_NOT_FOUND.search(said.lower()) or path in said or unquote(path) in said):
            return False
        # Sites answer in the language of the first folder, and an application may own just that folder.
        first, slash, _ = path.partition("?")[0][1:].partition("/")
        for folder in dict.fromkeys(
            [
                lead.root if lead.root.startswith(origin) else f"{origin}/",
                f"{origin}/{first * bool(slash)}{slash}",
            ]
        ):
            probe = folder + self._nowhere
            found = await self._look(probe, probe) if folder.startswith(lead.root) else None
            if found and found.copy and found.copy.content:
                words, expected = gist.words, PageText.of(found.copy.content).words
                if words - expected <= url_words(lead.url) and expected - words <= url_words(probe):
                    return True
        return False

    async def _look(self, key: str, url: str) -> Visit | None:
        """Fetches a page once, outside the frontier, following redirects within its origin."""
        if key not in self._looks:
            self._looks[key] = asyncio.create_task(self._fetch(url))
        return await asyncio.shield(self._looks[key])

    async def _fetch(self, url: str) -> Visit | None:
        for _ in range(_MAX_REDIRECTS):
            try:
                response = await self._spider.crawler.engine.download_async(Request(url, NO_CALLBACK))
            except PostponedError:
                raise
            except Exception:
                return None
            response.request = response.request or Request(url)
            visit = status_visit(FrontierEntry(page_id(url), url, ""), response) or await self._spider.read(
                url, response
            )
            if visit.redirect is None or origin_of(visit.redirect) != origin_of(url):
                return visit
            url = visit.redirect
        return None


def _path(url: str | None) -> str:
    return (url or "").partition("?")[0]
