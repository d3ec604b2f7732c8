"""Routes after `#/` or `#!/`, by which one document's scripts show many pages. No other fragment names a page."""

import re

from ada_url import URL

_ROUTE = re.compile(r"#!?/[^#]+")
_MAX_LENGTH = 2000


def route_of(url: str) -> str:
    """The route with its `#`, or nothing. `#/` alone is the document's own page, and no route."""
    start = url.find("#")
    found = _ROUTE.match(url, start) if start >= 0 else None
    return found[0] if found else ""


def with_route(url: str, href: str) -> str:
    """Gives a resolved URL the route of the link that it came from, escaped as a browser does."""
    route = route_of(href.strip())[:_MAX_LENGTH].partition(":~:")[0]
    return url + route_of(URL(f"http://a/{route}").hash) if route else url


def without_route(url: str) -> str:
    return url.partition("#")[0]
