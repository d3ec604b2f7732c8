"""What the index holds: pages, the entries of their vocabulary, and metadata that says which state it is in."""

from msgspec import Struct, json

from indexer.config.index import IndexSettings
from indexer.engines.opensearch.client import Json, Server
from indexer.errors import IndexOutdatedError
from indexer.index import toc
from indexer.model.locales import STATED
from indexer.schema import DATE, Layout, facet_fields

FORMAT = f"3 {toc.FORMAT}"
"""Raise the number when the mapping, or what goes into it, changes. The index is then built again."""
MAX_WINDOW = 50_000
"""The deepest result that can be asked for."""
IS_PAGE: Json = {"exists": {"field": "id"}}
STATES_LOCALE: Json = {"range": {"locale": {"gte": STATED}}}
PACKED = "packed"
"""The field that holds a page of `indexer.engines.opensearch.packed_pages`."""
STACK = "|"
"""Joins tokens that share a position, in pages and in queries alike."""

_LONGEST_KEYWORD = 8000  # characters; Lucene refuses a term of more than 32,766 bytes


class IndexMetadata(Struct, frozen=True):
    format: str
    named: tuple[str, ...]
    """The operator's fields."""
    rules: str
    model: str
    """The id of the model that made the pages' vectors."""
    writing_alias: str
    """It leads to this index alone, and goes with it. So a late write fails, and cannot reach the next index."""
    state: str = ""
    written_at: float = 0.0

    @property
    def layout(self) -> Layout:
        return Layout(self.named, rules=self.rules)


def read_metadata(server: Server) -> IndexMetadata | None:
    """Reads the document `stamp`. None if nothing has been indexed yet."""
    found = server.ask("GET", f"/{server.alias}/_doc/stamp?stored_fields=metadata", allowing=[404])
    if "found" not in found:
        if "index_not_found_exception" in str(found.get("error")):
            return None
        raise server.failure(404, None)
    (metadata,) = found.get("fields", {}).get("metadata", ["{}"])
    if json.decode(metadata).get("format") != FORMAT:
        raise IndexOutdatedError(
            f"The index at {server.name} was not written by this version. "
            "`scavo rebuild` makes it again from the stored pages."
        )
    return json.decode(metadata, type=IndexMetadata)


def text_field(number: int) -> str:
    return f"text{number}"


def length_field(number: int) -> str:
    return f"length{number}"


def definition(settings: IndexSettings, index: IndexMetadata) -> Json:
    sought = {"type": "keyword", "doc_values": False, "ignore_above": _LONGEST_KEYWORD}
    counted = {"type": "keyword", "index": False, "ignore_above": _LONGEST_KEYWORD}
    read = {"type": "long", "index": False}
    flag = {"type": "boolean", "index": False}
    binary = {"type": "binary", "doc_values": True}
    text = {
        "type": "text",
        "analyzer": "tokens",
        "similarity": "frequency",
        "norms": False,  # lengths are kept exactly, beside the text
        "position_increment_gap": 1,
    }
    numbers = range(len(index.layout.fields))
    page = {
        "id": {"type": "long"},
        DATE.name: {"type": "long"},
        "backlinks": read,
        **dict.fromkeys(["is_listing", "is_archive", "is_side_page", "is_event"], flag),
        "event_end": read,
        PACKED: binary,
        "words": read,
        **dict.fromkeys(["labels", "urls", "bands"], sought),
        "translation_group": {"type": "long"},
        "locale": {"type": "long"},
        **dict.fromkeys(
            [*facet_fields(), "title", "steps", "sketch", "acronyms", "values", "sort_keys"], counted
        ),
        "vectors": binary,
        "family": {"type": "keyword"},
        "public_family": {"type": "keyword"},
        **dict.fromkeys(map(text_field, numbers), text),
        **dict.fromkeys(map(length_field, numbers), read),
    }
    entry = {
        "token": counted,
        "private": {"type": "boolean", "doc_values": False},
        **dict.fromkeys(["word", "piece", "plain_word", "plain_piece", "keys"], sought),
    }
    metadata = {"type": "keyword", "index": False, "doc_values": False, "store": True}
    return {
        "aliases": {index.writing_alias: {}},
        "settings": {
            "number_of_shards": settings.shards,
            "auto_expand_replicas": f"0-{settings.replicas}",  # as many as there are nodes for
            "refresh_interval": -1,  # the writer says when, and records the new state
            "max_result_window": MAX_WINDOW,
            "similarity": {
                "frequency": {"type": "scripted", "script": {"source": "return query.boost * doc.freq;"}}
            },
            "analysis": {
                "tokenizer": {"blanks": {"type": "whitespace", "max_token_length": 1 << 20}},
                "filter": {
                    "unstack": {
                        "type": "pattern_capture",
                        "patterns": [f"([^{STACK}]+)"],
                        "preserve_original": False,
                    }
                },
                "analyzer": {"tokens": {"tokenizer": "blanks", "filter": ["unstack"]}},
            },
        },
        "mappings": {
            "dynamic": "strict",
            "_source": {"enabled": False},
            "properties": {**page, **entry, "metadata": metadata},
        },
    }
