"""Tells whether a stored page was extracted by today's code under today's settings."""

from msgspec import msgpack

from indexer.config.reading import ReadingSettings, SiteTextSettings
from indexer.urls.identity import fingerprint

VERSION = 1
"""Raise it when the same bytes would now be extracted differently: `rebuild` then extracts the originals again."""
UNREAD = 0
"""The version of a file that could not be read. Each rebuild tries again: a limit or a program may have changed."""


def extractor_version(rules: SiteTextSettings, reading: ReadingSettings = ReadingSettings()) -> int:  # noqa: B008
    return fingerprint(msgpack.encode((VERSION, rules, reading.converters)))
