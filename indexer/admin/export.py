"""Writes the searchable pages out, as JSON Lines or CSV."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from tempfile import TemporaryFile
from typing import Any, TextIO

from indexer.config.settings import Settings
from indexer.indexing.documents import documents
from indexer.model.filters import PRIVATE
from indexer.store import documents as stored
from indexer.store.database import Store
from indexer.urls.subtrees import subtrees_of, typed_subtree

_COLUMNS = ("url", "other_urls", "title", "description", "keywords", "type", "language", "date", "size")
_FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")


def exported_pages(store: Store, under: Sequence[str], private: bool) -> Iterator[dict[str, Any]]:
    """Yields each page as it is indexed: duplicates once, no boilerplate, and meta-only where the site is."""
    subtrees = set(map(typed_subtree, under))
    with store.reading() as connection:
        digests = sorted(stored.searchable(connection))
    for document in documents(store, digests):
        record = document.record
        urls = [url for url in record.urls if not subtrees or subtrees.intersection(subtrees_of(url))]
        if urls and (private or PRIVATE not in document.labels):
            yield {
                "url": urls[0],
                "other_urls": urls[1:],
                "title": record.title,
                "description": record.description,
                "keywords": document.fields["keywords"],
                "type": record.type,
                "language": record.language or None,
                "date": None if record.date is None else datetime.fromtimestamp(record.date, UTC).isoformat(),
                "size": record.size,
                "fields": {name: values.split("\n") for name, values in record.fields.items()},
                "text": document.fields["body"],
            }


def export(
    store: Store, settings: Settings, output: TextIO, as_csv: bool, under: Sequence[str], private: bool
) -> int:
    """Writes the pages, and returns their number."""
    pages = exported_pages(store, under, private)
    if as_csv:
        return _write_csv(pages, output, {name for site in settings.site for name in site.text.fields})
    count = 0
    for page in pages:
        line = json.dumps(page, ensure_ascii=False)
        output.write(line.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029") + "\n")
        count += 1
    return count


def _write_csv(pages: Iterable[dict[str, Any]], output: TextIO, ruled_names: set[str]) -> int:
    """The pages wait on disk, since any of them may add a column: a pushed document names its own fields."""
    found_names: set[str] = set()
    count = 0
    with TemporaryFile() as waiting:
        for page in pages:
            found_names.update(page["fields"])
            waiting.write(json.dumps(page, ensure_ascii=False).encode() + b"\n")
            count += 1
        names = sorted(ruled_names | found_names)
        table = csv.writer(output)
        table.writerow([*_COLUMNS, *(f"field:{name}" for name in names), "text"])
        waiting.seek(0)
        for page in map(json.loads, waiting):
            cells = [*(page[name] for name in _COLUMNS), *map(page["fields"].get, names), page["text"]]
            table.writerow(map(_cell, cells))
    return count


def _cell(value: object) -> object:
    """Joins a list, and defuses text that starts like a formula, which a spreadsheet would run."""
    value = "\n".join(value) if isinstance(value, list) else value
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_SIGNS) else value
