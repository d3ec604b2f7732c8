"""The synonyms of single sites, as forms of a query's term that count only on that site's pages."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from indexer.config.pins import SiteSynonyms
from indexer.model.filters import under_label
from indexer.query.tree import Form
from indexer.query.wordlists import Words, read_synonyms
from indexer.urls.subtrees import typed_subtree

SiteForms: TypeAlias = Mapping[Words, tuple[Form, ...]]
"""By the entry that a query may hold."""

MAX_SITE_WORDS = 30
"""The sites' synonyms add no more words than this to a query, so that no owner can make it slow or too large."""


def site_forms(tables: Iterable[SiteSynonyms]) -> SiteForms:
    """The oldest come first. Sites that have the same synonym share one form."""
    labels: defaultdict[Words, dict[Words, set[str]]] = defaultdict(dict)
    for table in tables:
        for entry, meanings in read_synonyms(table.words).items():
            for words in meanings:
                labels[entry].setdefault(words, set()).add(under_label(typed_subtree(table.site)))
    return {
        entry: tuple(Form(words, within=tuple(sorted(own))) for words, own in meanings.items())
        for entry, meanings in labels.items()
    }
