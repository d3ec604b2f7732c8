"""Settings that govern what is taken from a fetched page. `rebuild` applies changes to stored pages."""

from typing import Annotated

from msgspec import Meta

from indexer.config.section import Section


class ReadingSettings(Section, frozen=True):
    pass


class SiteTextSettings(Section, frozen=True):
    keep: Annotated[
        str, Meta(description="A CSS selector for a page's own text, in place of Scavo's judgement.")
    ] = ""
    drop: Annotated[str, Meta(description="A CSS selector for parts that are never indexed.")] = ""
