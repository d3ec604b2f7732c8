"""Settings that govern fetching."""

from typing import Annotated

from msgspec import Meta

from indexer.config.section import Section


class CrawlSettings(Section, frozen=True):
    max_size_mb: Annotated[float, Meta(gt=0, le=1000, description="Larger responses are skipped.")] = 32
    timeout: Annotated[float, Meta(gt=0, description="Seconds that one response may take.")] = 60
    parallel: Annotated[int, Meta(ge=1, le=64, description="Requests open at once to one host.")] = 4
    hold_share: Annotated[
        float,
        Meta(
            ge=0,
            le=1,
            description="A crawl that would cost a site more than this share of its pages is held.",
        ),
    ] = 0.3


class SiteCrawlSettings(Section, frozen=True):
    exclude: Annotated[
        tuple[str, ...], Meta(description="Never fetch URLs that contain one of these; `*` is any text.")
    ] = ()
