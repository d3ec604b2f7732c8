"""Lets each `[[site]]` table inherit from the tables above it, key by key."""

from typing import Any

from indexer.urls.identity import origin_of
from indexer.urls.local_links import real_url
from indexer.urls.subtrees import subtrees_of, typed_page

Table = dict[str, Any]

CREDENTIALS = ("user", "password_env", "headers_env", "cookies_env", "login")
_FOR_ALL_SITES = ("facets", "collections", "origins")
"""They add to settings of the whole file, so an inner table needs no copy."""
_ADDING_UP = ("exclude", "exclude_extensions")


def inherited(sites: list[Table]) -> list[Table]:
    """One whole table for each place, in the order of the file. The tables must be valid."""
    own: dict[str, Table] = {}
    for site in sites:
        site = site | {"url": real_url(site["url"])}
        place = _places(site)[-1]
        own[place] = joined(own[place], site) if place in own else site
    whole: dict[str, Table] = {}
    for place, site in sorted(own.items(), key=lambda item: len(item[0])):
        above = [whole[each] for each in _places(site)[:-1] if each in whole]
        whole[place] = _inheriting(above[-1], site) if above else site
    return [whole[place] for place in own]


def _places(site: Table) -> list[str]:
    return subtrees_of(typed_page(site["url"]))


def joined(first: Table, second: Table) -> Table:
    """Joins two tables for one place. The later one's keys count, except that private beats public."""
    both = _merged(first, second)
    if first.get("crawl", {}).get("public") is False:
        both["crawl"] = both["crawl"] | {"public": False}
    return both


def _inheriting(outer: Table, inner: Table) -> Table:
    crawl, own = dict(outer.get("crawl", {})), inner.get("crawl", {})
    crawl.pop("start", None)
    if any(own.get(key) for key in CREDENTIALS):
        # What other credentials open is not public because the outer part is.
        if crawl.get("public"):
            del crawl["public"]
        if origin_of(typed_page(outer["url"])) != origin_of(typed_page(inner["url"])):
            crawl = {key: value for key, value in crawl.items() if key not in CREDENTIALS}
    if own.get("user") == "":
        crawl.pop("password_env", None)
    outer = {key: value for key, value in outer.items() if key not in _FOR_ALL_SITES}
    return _merged(outer | {"crawl": crawl}, inner)


def _merged(outer: Table, inner: Table) -> Table:
    merged = outer | inner
    for key in outer.keys() & inner.keys():
        if key in _ADDING_UP:
            merged[key] = list(dict.fromkeys([*outer[key], *inner[key]]))
        elif key in ("crawl", "text"):
            merged[key] = _merged(outer[key], inner[key])
        elif isinstance(inner[key], dict) and inner[key]:  # an empty table clears what it would inherit
            merged[key] = outer[key] | inner[key]
    return merged
