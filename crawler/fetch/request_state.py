"""What the crawler keeps with a request. All other keys of `request.meta` are Scrapy's own."""

import asyncio
from dataclasses import dataclass

from scrapy import Request

from indexer.config.settings import Site
from indexer.model.visit import FrontierEntry, StoredPage

_KEY = "scavo"


@dataclass(eq=False)
class LoginSession:
    site: Site
    signing_in: asyncio.Task[str]
    """Gives what went wrong, if something did."""
    has_worked: bool = False


@dataclass(slots=True)
class RequestState:
    entry: FrontierEntry | None = None
    """None for a request outside the frontier: robots.txt, a sign-in form, a probe."""
    stored: StoredPage | None = None
    is_conditional: bool = False
    repeats: int = 0
    """How often the URL was asked for again, to get a cookie or a new login session."""
    signing_in_to: Site | None = None
    is_anonymous: bool = False
    """Whether it goes without the credentials of its site."""
    is_for_a_page: bool = False
    """Whether a page will show what it brings: it is for the page's script, or for its image."""
    # The downloader's components fill in the rest.
    login: LoginSession | None = None
    crawl_delay: float = 0
    slot_host: str = ""
    """The host of which the request holds a slot, while it does."""
    has_delay_lock: bool = False
    unread_size: int = 0
    """The stated size of a body that was not downloaded."""
    sent_at: float | None = None
    seconds_spent: float = 0
    """On the network, in all tries so far."""

    def attach_to(self, request: Request) -> Request:
        request.meta[_KEY] = self
        return request


def state_of(request: Request | None) -> RequestState:
    assert request is not None
    state: RequestState = request.meta.get(_KEY) or request.meta.setdefault(_KEY, RequestState())
    return state
