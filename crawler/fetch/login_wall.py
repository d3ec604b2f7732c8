"""Recognises a sign-in form that is served, or redirected to, in place of the page."""

import re
from urllib.parse import unquote

from msgspec.structs import replace
from scrapy.http import Response

from crawler.fetch.login import Logins, form_url
from crawler.fetch.probes import Probe, Prober, text_of
from crawler.fetch.sign_in_notices import demands_sign_in, onward_address
from crawler.frontier.store_client import StoreClient
from indexer.extract.formats.html_sign_in import BRIEF, NOTICE
from indexer.model.similarity import PageText
from indexer.model.visit import FrontierEntry, Outcome, StoredPage, Via, Visit
from indexer.store.pages import unpack_hints
from indexer.urls.identity import origin_of

_FEW_WORDS = 5
_SIGN_IN = re.compile(
    r"(?:[/=_.-]|service|user)(?:(?:log|sign)[-_]?(?:in|on)|anmeld(?:en|ung)|connexion|accedi|inloggen)"
    r"(?:\.\w+)?(?:[/?&;]|$)"
    r"|/(?:sso|saml2?|oauth2?|cas|adfs|idp|openid-connect|auth|authorize)(?:[/?]|$)"
    r"|//(?:login|signin|sso|auth|idp)\.",
    re.IGNORECASE,
)


class LoginWallDetector:
    def __init__(self, logins: Logins, prober: Prober, store: StoreClient) -> None:
        self._logins, self._prober, self._store = logins, prober, store
        self._known_forms: set[str] = set()
        """Addresses, without their queries, that have led to a sign-in form. They are not asked again."""

    async def is_wall(self, entry: FrontierEntry, visit: Visit, stored: StoredPage | None) -> bool:
        """Whether a form has taken the place of text, of a redirect, or of what credentials should open."""
        has_form = visit.hints.asks_for_password or visit.hints.is_sign_in_page
        if not (visit.redirect or has_form) or entry.via is Via.SITEMAP:
            return False
        site = self._logins.site_of(entry.url)
        old_target = unpack_hints(stored.packed_hints).redirect if stored else None
        # A start that led to `/en/` must close too, or the pages behind it would never be asked for.
        has_turned = old_target is not None and old_target != visit.redirect
        if not (stored and stored.searchable):
            stored = None
        if not (stored or ((site or has_turned) and visit.redirect != f"{entry.url}/")):
            return False
        form = _without_query(form_url(site) if site else None)
        if site and (_without_query(entry.url) == form or _SIGN_IN.search(_path(entry.url))):
            return False
        if visit.redirect is None:
            return self._is_form_in_place(entry, visit, stored)
        if not (stored or has_turned) and origin_of(visit.redirect) != origin_of(entry.url):
            return _SIGN_IN.search(visit.redirect) is not None  # a mere link to another site is not fetched

        def is_known_form(url: str) -> bool:
            return _without_query(url) == form or _without_query(url) in self._known_forms

        probe = await self._prober.follow(visit.redirect, lambda url: not is_known_form(url))
        if not (is_known_form(probe.urls[-1]) or self._ends_at_form(entry, probe, stored)):
            return False
        addresses = map(_without_query, probe.urls)
        self._known_forms.update(address for address in addresses if _SIGN_IN.search(_path(address)))
        return True

    async def is_notice(
        self, entry: FrontierEntry, visit: Visit, response: Response, stored: StoredPage | None
    ) -> bool:
        """Whether a page's text has given way to a few words that ask to sign in, or that lead on to a form."""
        if not (stored and stored.searchable and visit.copy and "html" in visit.copy.content_type.lower()):
            return False
        now = text_of(visit)
        if len(now.text) > NOTICE:
            return False
        before = self._store.stored_text(entry)
        if before.survives_in(now):
            return False
        if demands_sign_in(f"{now.title} {now.text}"):
            return not demands_sign_in(f"{before.title} {before.text}") or len(before.text) > NOTICE
        target = None if visit.hints.is_rendered else onward_address(response)  # a browser would have gone
        return target is not None and await self.is_wall(entry, replace(visit, redirect=target), stored)

    def _is_form_in_place(self, entry: FrontierEntry, visit: Visit, stored: StoredPage | None) -> bool:
        if stored is None:
            return _is_mostly_a_form(visit) and not re.search("passw", entry.url, re.IGNORECASE)
        before, now, hints = self._store.stored_text(entry), text_of(visit), unpack_hints(stored.packed_hints)
        if hints.is_sign_in_page or _is_same_page(before, stored, visit):
            return False
        # In a language that is not known, a form shows by being new, and by the text that went when it came.
        has_lost_text = not hints.asks_for_password and 2 * len(now.text) < len(before.text)
        return visit.hints.is_sign_in_page or (has_lost_text and _is_mostly_a_form(visit))

    def _ends_at_form(self, entry: FrontierEntry, probe: Probe, stored: StoredPage | None) -> bool:
        end, text = probe.visit, text_of(probe.visit)
        if end and end.outcome is Outcome.CLOSED:
            return True
        if stored and end and text.text and _is_same_page(self._store.stored_text(entry), stored, end):
            return False  # the page has moved
        if end and _is_mostly_a_form(end):
            return True
        if len(text.text) >= BRIEF:
            return False
        # Addresses must tell if robots.txt forbids the form, scripts draw it, or it asks only for a name at first.
        is_page_unread = end is None or end.outcome in (Outcome.DENIED, Outcome.NOINDEX)
        is_named_so = any(_SIGN_IN.search(url) for url in (probe.urls if not text.text else probe.urls[-1:]))
        was_named_so = _SIGN_IN.search(entry.url) is not None
        return (is_named_so and not was_named_so) or (
            is_page_unread and _leads_back(probe.urls[-1], entry.url)
        )


def _is_same_page(before: PageText, stored: StoredPage, visit: Visit) -> bool:
    """Whether the visit shows the stored text, or an edit of it.

    A new sign-in page must have nearly all its words: half of them may be those of a menu that both have.
    """
    now = text_of(visit)
    if visit.hints.is_sign_in_page and not unpack_hints(stored.packed_hints).asks_for_password:
        return before.survives_in(now) and len(before.words - now.words) <= _FEW_WORDS
    return before.survives_in(now)


def _is_mostly_a_form(visit: Visit) -> bool:
    hints = visit.hints
    return hints.is_sign_in_page or (hints.asks_for_password and len(text_of(visit).text) < BRIEF)


def _leads_back(url: str, page_url: str) -> bool:
    """Whether the address names the page to return to, as in `?next=/salaries`."""
    query = unquote(url.partition("?")[2]) + "&"
    return any(f"={unquote(address)}&" in query for address in (page_url, _path(page_url)))


def _path(url: str) -> str:
    return url.removeprefix(origin_of(url))


def _without_query(url: str | None) -> str:
    return (url or "").partition("?")[0]
