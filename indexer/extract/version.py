"""Tells whether a stored page was extracted by today's code under today's settings."""

from msgspec import msgpack

from indexer.config.reading import ReadingSettings, SiteTextSettings
from indexer.model.content import EXTRACTION_FORMAT
from indexer.urls.identity import fingerprint


def extractor_version(rules: SiteTextSettings, reading: ReadingSettings = ReadingSettings()) -> int:  # noqa: B008
    return fingerprint(msgpack.encode((EXTRACTION_FORMAT, rules, reading.converters)))
