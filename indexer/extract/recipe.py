"""Tells whether a stored page was read by today's extractors under today's rules."""

from functools import lru_cache

from msgspec import msgpack

from indexer.config.reading import SiteTextSettings
from indexer.urls.identity import fingerprint

VERSION = 1
"""Raise it when the same bytes would now be read differently: `rebuild` then reads the originals again."""


@lru_cache(maxsize=256)
def recipe_of(rules: SiteTextSettings) -> int:
    return fingerprint(msgpack.encode((VERSION, rules)))
