"""A query's meaning: its vector, and the pages that lie near it."""

import logging
from typing import NamedTuple

from indexer.embedding.models import Model
from indexer.engines.protocol import Matches
from indexer.errors import UnavailableError
from indexer.index.arrays import Array
from indexer.model.vectors import Similar

SIMILAR_PAGES = 100
"""So many of the nearest pages earn a score by their meaning."""

logger = logging.getLogger(__name__)


class Meaning(NamedTuple):
    vector: Array
    baseline: float

    def similar(self, matches: Matches) -> list[Similar]:
        """The nearest of them. Whatever the model, unrelated pages have a similarity of about 0."""
        return [
            Similar(page, (cosine - self.baseline) / (1 - self.baseline), passage)
            for page, cosine, passage in matches.similar(self.vector, SIMILAR_PAGES)
        ]


Meanings = dict[str, Meaning | None]
"""By text, those that one request has needed. Counting its facets asks for the same again."""


def meaning_of(text: str, model: Model) -> Meaning | None:
    """None if the model's server is away. The search then goes by words."""
    try:
        return Meaning(model.embed_query(text), model.baseline)
    except UnavailableError as error:
        logger.error("Searching by words alone. %s", error)
        return None
