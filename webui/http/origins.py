"""Decides which other origins may read the API, and the answers for the scripts on the operator's pages."""

from threading import Lock
from urllib.parse import urlsplit

from cachetools import LRUCache, cached
from flask import request

from indexer.engines.protocol import Index
from indexer.model.filters import under_label
from indexer.urls.domains import registered_domain
from webui.services import services, web_settings

_MAX_ORIGIN = 300


def is_listed(origin: str | None) -> bool:
    """Whether `web.cors_origins` names the origin."""
    return bool({origin, "*"} & {each.rstrip("/").lower() for each in web_settings().cors_origins})


def may_embed(origin: str | None) -> bool:
    """Whether pages of this origin may show results: it is ours, or listed, or a crawled site in our domain."""
    if origin is None or is_listed(origin) or (host := origin.partition("://")[2]) == request.host:
        return True
    is_possible = web_settings().embed_on_crawled_sites and len(origin) <= _MAX_ORIGIN
    return is_possible and is_in_own_domain(host) and _is_crawled(services().searcher.index(), origin)


def is_in_own_domain(host: str) -> bool:
    """To be crawled is not enough: a stranger's site could then read a search that only a firewall keeps private."""
    return registered_domain(host) == registered_domain(request.host)


@cached(LRUCache(256), key=lambda index, origin: (index.location, index.state, origin), lock=Lock())
def _is_crawled(index: Index, origin: str) -> bool:
    """`www.` makes no difference. Anyone on the way can change a page sent by http, so that must be how we got it."""
    scheme, _, host = origin.partition("://")
    if scheme not in ("http", "https") or not host or "/" in host:
        return False
    bare = host.removeprefix("www.")
    labels = {under_label(each): each for each in (bare, f"www.{bare}")}
    for label in index.held(labels, private=False):
        if scheme == "https":
            return True
        record = index.labelled(label)[1]
        if record and any(urlsplit(url)[:2] == ("http", labels[label]) for url in record.urls):
            return True
    return False
