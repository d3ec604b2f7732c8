"""Where the index is, if not in the data folder."""

import re
from typing import Annotated

from msgspec import Meta

from indexer.config.section import Section, about
from indexer.config.store import check_server_url

_EXAMPLE = "https://host:9200/name"
_URL = re.compile(r"\w+://([^@/]*@)?([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?/[a-z0-9][a-z0-9_.-]{0,199}/?")


class IndexSettings(Section, frozen=True):
    url: Annotated[
        str,
        about(
            "An OpenSearch alias, as `https://host:9200/name`, in place of the embedded index. "
            "SCAVO_INDEX_URL overrides it."
        ),
    ] = ""
    nodes: Annotated[
        tuple[Annotated[str, Meta(pattern=r"^([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}$")], ...],
        about("More nodes of that cluster, each as `host:9200`. Requests go to those that answer."),
    ] = ()
    ca_file: Annotated[
        str,
        about("A PEM file of the authorities that signed the nodes' certificates. Default: the system's."),
    ] = ""
    shards: Annotated[
        int, about("The number of shards. It applies from the next rebuild.", ge=1, le=1024)
    ] = 2
    replicas: Annotated[
        int, about("Spare copies of each shard. It applies from the next rebuild.", ge=0, le=100)
    ] = 1
    timeout: Annotated[float, about("Seconds that a search waits for one node's answer.", gt=0, le=600)] = 5.0

    def __post_init__(self) -> None:
        if self.url:
            check_server_url(self.url, ("http", "https"), _EXAMPLE)
            if not _URL.fullmatch(self.url):
                raise ValueError(f"The URL must be written like {_EXAMPLE}, with the name in lower case")
