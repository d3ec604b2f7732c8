"""Asks only for what has changed, with the stored ETag and Last-Modified, and judges the answer 304."""

from scrapy import Request
from scrapy.http import Response

from crawler.fetch.errors import robots_tags
from crawler.fetch.request_state import state_of
from indexer.extract.robots_rules import RobotsRules, robots_rules
from indexer.model.visit import StoredPage


def make_conditional(request: Request, stored: StoredPage) -> None:
    if (stored.etag or "").startswith("file "):  # a folder run's tag is no HTTP validator
        return
    for name, value in (("If-None-Match", stored.etag), ("If-Modified-Since", stored.last_modified)):
        if value:
            request.headers[name] = value.encode("latin-1")
            state_of(request).is_conditional = True


def confirms(not_modified: Response, stored: StoredPage) -> bool:
    """Whether the stored copy still holds.

    X-Robots-Tag can come and go while the bytes stay the same, and not every server repeats it with a 304.
    """
    tags = robots_tags(not_modified)
    is_restricted = not stored.searchable or robots_rules(headers=stored.robots) != RobotsRules()
    return tags == stored.robots or not (tags or is_restricted)
