"""Adds what the sender of a pushed document states to what was extracted from its text."""

from msgspec import to_builtins
from msgspec.structs import replace

from indexer.extract import file_types
from indexer.extract.metadata import parse_date
from indexer.extract.source import Extraction, Source
from indexer.model.facts import Facts
from indexer.model.stated import Stated

HTML, TEXT = "text/html; charset=utf-8", "text/plain; charset=utf-8"
"""The content types of pushed documents."""


def with_stated(extraction: Extraction, source: Source, stated: Stated) -> Extraction:
    content = extraction.content
    facts = replace(content.facts or Facts(), **to_builtins(stated.facts))
    # The index has a field of its own only for the names that the settings declare.
    undeclared = [values for name, values in stated.fields.items() if name not in source.rules.fields]
    named_type = file_types.stated_type(source.url, "")
    content = replace(
        content,
        type=named_type if file_types.is_readable(named_type) else "html",
        title=stated.title or content.title,
        title_chosen=bool(stated.title) or content.title_chosen,
        description=stated.description or content.description,
        keywords="\n".join(filter(None, [stated.keywords or content.keywords, *undeclared])),
        language=stated.language or content.language,
        fields=content.fields | stated.fields,
        facts=facts if facts != Facts() else None,
        delimited=True,
    )
    return replace(
        extraction, content=content, date=parse_date(stated.date) or extraction.date, redirect=None
    )
