"""Where the index is, if not in the data folder."""

from typing import Annotated

from msgspec import Meta

from indexer.config.section import Section
from indexer.config.store import check_server_url


class IndexSettings(Section, frozen=True):
    url: Annotated[
        str,
        Meta(
            description="An OpenSearch alias, as `https://host:9200/name`, in place of the embedded index. "
            "SCAVO_INDEX_URL overrides it."
        ),
    ] = ""

    def __post_init__(self) -> None:
        if self.url:
            check_server_url(self.url, ("http", "https"), "https://host:9200/name")
