"""Decides which searches and clicks are counted, and which site they belong to.

All the work is done after the answer has been sent. A click is believed only if the same search, run again with its
sender's rights, has that result.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from threading import Lock
from typing import ParamSpec
from urllib.parse import SplitResult, parse_qsl, urldefrag, urlsplit

from cachetools import LRUCache, cached
from flask import Blueprint, Response, after_this_request, g, make_response, request, url_for
from flask.typing import ResponseReturnValue

from indexer.admin.callers import Role
from indexer.admin.query_log import MAX_PLACE_BYTES, counted_form, spool, spool_click
from indexer.engines.protocol import Index
from indexer.errors import ScavoError
from indexer.model.filters import under_label
from indexer.search.request import Request
from indexer.search.results import Results
from indexer.search.searcher import Searcher
from indexer.search.site_scope import limited_to, unfiltered
from indexer.store.query_log import Click, Found, Search
from indexer.urls.subtrees import own_subtree, typed_page, www_spellings
from webui.auth.access import is_personal
from webui.auth.callers import caller
from webui.services import services, web_settings
from webui.views.search_links import this_search

P = ParamSpec("P")

FROM, HIT = "log_from", "log_hit"
"""Parameters of a report: the page on which the search was made, and the link that was followed."""
_MAX_FOLDERS = 4
_REFINEMENTS = ("sort", "reverse", "fold", "similar_to", "translations_of")
_REPORTING_TEMPLATES = ("base.html", "search.html", "panel.html")

blueprint = Blueprint("query_counting", __name__)


def _is_counted() -> bool:
    """Those who run the search, or a site of it, mostly search to try it out."""
    return web_settings().log_queries and caller().role not in (Role.ADMIN, Role.OWNER)


def reports_own_search() -> bool:
    """Whether the search page tells us of its search, since a proxy may have served it without asking us."""
    is_ours = not any(name in services().overrides().texts for name in _REPORTING_TEMPLATES)
    return bool(web_settings().cache_seconds) and is_ours and not is_personal()


@blueprint.app_template_global()
def report_addresses() -> dict[str, str]:
    """Where the search page reports a `click`, and its `search`. `plain` is for a browser that runs no scripts."""
    if not web_settings().log_queries:
        return {}
    addresses = {"click": this_search("search_page.click", page=g.parameters.get("page"))}
    if reports_own_search() and g.parameters.get("page", "1") == "1":
        addresses["search"] = this_search("search_page.count")
        if is_new_search(g.parameters["q"], request.referrer):
            addresses["plain"] = addresses["search"]
    return addresses


def is_new_search(query: str, came_from: str | None) -> bool:
    """A re-sort, a tab or a filter comes from our own page with the same words, and changes something else."""
    if not came_from:
        return not any(request.args.get(name) for name in _REFINEMENTS)
    if not (earlier := _our_page(came_from)):
        return True
    before = parse_qsl(earlier.query)
    if counted_form(dict(before).get("q") or dict(before).get("words", "")) != counted_form(query):
        return True
    now = [(name, value) for name, value in request.args.items(multi=True) if value and name != FROM]
    return sorted(before) == sorted(now)


def _our_page(address: str) -> SplitResult | None:
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.netloc == request.host and parts.path.startswith(request.script_root + "/"):
            return parts
    return None


def counts_searches(
    asked_of: Callable[[], Request], is_page: bool
) -> Callable[[Callable[P, ResponseReturnValue]], Callable[P, Response]]:
    """Counts a view's searches, also those answered with 304. The view leaves its own in `g.searched`."""

    def decorate(view: Callable[P, ResponseReturnValue]) -> Callable[P, Response]:
        @wraps(view)
        def answer(*arguments: P.args, **named: P.kwargs) -> Response:
            response = make_response(view(*arguments, **named))
            is_wanted = request.method != "HEAD" and "HTTP_SEC_PURPOSE" not in request.environ  # no prefetch
            if response.status_code in (200, 304) and is_wanted and not (is_page and _will_report()):
                asked, results = g.get("searched") or (asked_of(), None)
                if not is_page or is_new_search(asked.q, request.referrer):
                    count_search(asked, request.referrer, results, reports_clicks=is_page)
            return response

        return answer

    return decorate


def is_from_browser() -> bool:
    """A browser sends this header with a page's request if, and only if, it does so with that page's report."""
    return "HTTP_SEC_FETCH_DEST" in request.environ


def _will_report() -> bool:
    return is_from_browser() and reports_own_search()


def count_search(
    asked: Request, came_from: str | None, results: Results | None = None, reports_clicks: bool = True
) -> None:
    if asked.q and asked.page == 1 and request.args.get("log") != "0" and _is_counted():
        home, searcher, search = services().home, services().searcher, _search(asked, came_from)
        _afterwards(lambda: spool(home, search(), _found(searcher, asked, results, reports_clicks)))


def count_click(asked: Request) -> None:
    if asked.q and _is_counted():
        home, searcher, search = services().home, services().searcher, _search(asked, request.args.get(FROM))
        link = request.args.get(HIT, "")
        address, _, parameters = link.partition("?")
        if address.removeprefix(request.host_url.rstrip("/")) == url_for("files.file"):
            link = dict(parse_qsl(parameters.partition("#")[0])).get("url", "")

        def check_and_spool() -> None:
            if hit := _clicked(searcher.search(asked), link):
                spool_click(home, Click(search(), *hit))

        _afterwards(check_and_spool)


def _afterwards(work: Callable[[], None]) -> None:
    @after_this_request
    def on_close(response: Response) -> Response:
        response.call_on_close(suppressing_errors)
        return response

    def suppressing_errors() -> None:
        with suppress(ScavoError, ValueError):  # a report may hold anything, and its sender has gone
            work()


def _clicked(results: Results, link: str) -> tuple[str, int] | None:
    """The URL and the rank of the result that a link opens. Pages of an app differ only after the `#`."""
    hits = enumerate(results.closest or results.hits, (results.page - 1) * results.per_page + 1)
    page = urldefrag(link).url
    alike = [
        (hit.url, rank) for rank, hit in hits if page in (urldefrag(hit.url).url, urldefrag(hit.link).url)
    ]
    return max(alike, key=lambda hit: len(hit[0]) if link.startswith(hit[0]) else 0, default=None)


def _found(searcher: Searcher, asked: Request, results: Results | None, reports_clicks: bool) -> Found:
    if (results or searcher.search(asked)).total:
        return Found.SHOWN if reports_clicks else Found.RESULTS
    narrowing = asked.collections or asked.fields or asked.excluded or asked.exclude
    if asked.has_built_in_filter or narrowing or asked.within:
        on_site, anywhere = unfiltered(asked, keep_places=True), unfiltered(asked, keep_places=False)
        if searcher.search(on_site).total:
            return Found.FILTERED
        if searcher.search(anywhere).total:
            return Found.ELSEWHERE
    return Found.NOTHING


def _search(asked: Request, came_from: str | None) -> Callable[[], Search]:
    """A search belongs to the site that it is limited to, else to that of the page where it was made."""
    searcher, is_private = services().searcher, bool(asked.private) or caller().role is not Role.VISITOR
    page = came_from if came_from and not _our_page(came_from) else ""

    def search() -> Search:
        place = "" if is_private else limited_to(asked) or _folder_of(page)
        return Search(asked.q, place and _known_place(searcher.index(), place), is_private)

    return search


def _folder_of(page: str) -> str:
    """The page itself is left out, so that a count tells little of where its visitor was."""
    with suppress(ScavoError, ValueError):
        if page.startswith(("http://", "https://")):
            parts = urlsplit(typed_page(page))
            return own_subtree(f"//{parts.netloc}{parts.path.rpartition('/')[0]}")
    return ""


def _key(index: Index, place: str) -> object:
    return index.location, index.state, place[:MAX_PLACE_BYTES]


@cached(LRUCache(1024), key=_key, lock=Lock())
def _known_place(index: Index, place: str) -> str:
    """The nearest place that has public pages, so that nobody can make one up. It may have `www.` or lack it."""
    places = [
        "/".join(steps[:depth])
        for steps in (spelling.split("/") for spelling in www_spellings(place))
        for depth in range(min(len(steps), _MAX_FOLDERS + 1), 0, -1)
    ]
    places = [each for each in places if len(each.encode(errors="replace")) <= MAX_PLACE_BYTES]
    held = index.held(set(map(under_label, places)), private=False) if places else ()
    return next((each for each in places if under_label(each) in held), "")
