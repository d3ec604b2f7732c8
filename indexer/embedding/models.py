"""The model that a data folder uses: its name, and how it is opened once it has been installed."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol, Self

import numpy as np
from msgspec import Struct, json
from xxhash import xxh3_64_hexdigest

from indexer.config.home import Home
from indexer.errors import ScavoError
from indexer.index.arrays import Array, unit_rows
from indexer.model.vectors import unit_length

VERSION = 1
"""Raise it when the same model would give other vectors. All pages are then embedded again."""
DESCRIPTION_FILE = "model.json"
QUERY_SECONDS = 2.0
"""How long a search waits for a model's server."""
_ESTIMATE_SHARE = 0.5
"""In a passage's vector, beside the model's own. The estimate keeps single words that the model glosses over."""
_OPENING_SHARE = 0.6
"""In a passage's estimate: of the vector of its page's opening, which gives it its subject."""
_ESTIMATE_LENGTH = 1.15
"""Estimates lie farther from all queries than the model's own vectors do. Their length makes up for that."""


class ModelName(NamedTuple):
    model: str
    """A name on the hub, a folder, or a model of the server at `url`."""
    url: str = ""

    @property
    def id(self) -> str:
        """What the store and the index know its vectors by."""
        return f"{VERSION} {self.model} {self.url}".strip()


class Description(Struct, frozen=True):
    name: ModelName
    baseline: float
    """The cosine of unrelated texts, which is far from 0 with some models."""
    width: int | None = None
    """The number of components in its vectors."""


class Encoder(Protocol):
    def encode(self, texts: Sequence[str]) -> Array:
        """A row of any length for each text."""

    def estimate(self, texts: Sequence[str]) -> Array | None:
        """As `encode`, roughly and a hundred times as fast. None if the encoder cannot."""

    def knows(self, word: str) -> bool:
        """Whether the model's vocabulary has it whole, which shows that it is a word and no slip."""


class Model:
    """Safe to share between threads."""

    def __init__(self, encoder: Encoder, baseline: float) -> None:
        self._encoder, self.baseline, self.knows = encoder, baseline, encoder.knows
        self.embed_query = lru_cache(256)(lambda text: _stored(encoder.encode([text]))[0])

    @classmethod
    def load(cls, folder: Path, timeout: float) -> Self:
        try:
            description = json.decode((folder / DESCRIPTION_FILE).read_bytes(), type=Description)
            return cls(
                open_encoder(folder, description.name, timeout, description.width), description.baseline
            )
        except Exception as error:  # onnxruntime's errors have no narrower base
            raise ScavoError(f"Cannot load the model in {folder}: {error}. Delete that folder.") from error

    def embed(self, passages: Sequence[str]) -> Array:
        rows, estimates = unit_rows(self._encoder.encode(passages)), self._encoder.estimate(passages)
        return _stored(rows if estimates is None else rows + _ESTIMATE_SHARE * unit_rows(estimates))

    def similarities(self, query: str, texts: Sequence[str]) -> list[float]:
        """Whatever the model, unrelated texts have about 0."""
        (asked,) = unit_rows(self.embed_query(query)[None].astype(np.float32))
        cosines = unit_rows(self._encoder.encode(texts)) @ asked
        return [(cosine - self.baseline) / (1 - self.baseline) for cosine in cosines.tolist()]

    def estimate(self, passages: Sequence[str], opening: Array) -> Array | None:
        """Vectors that stand in until a page's passages have been embedded. None if the model can give none."""
        if (estimates := self._encoder.estimate(passages)) is None:
            return None
        return _stored(
            unit_rows(estimates) + _OPENING_SHARE * unit_rows(opening.astype(np.float32)), _ESTIMATE_LENGTH
        )


def _stored(rows: Array, length: float = 1.0) -> Array:
    """Rows of signed bytes (see `indexer.model.vectors`)."""
    vectors: Array = np.rint((unit_rows(rows) * length * unit_length(rows.shape[1])).clip(-127, 127)).astype(
        np.int8
    )
    return vectors


def open_encoder(folder: Path, name: ModelName, timeout: float, width: int | None = None) -> Encoder:
    """Imports late, since a search by words needs neither."""
    if name.url:
        from indexer.embedding.endpoint import EndpointEncoder

        return EndpointEncoder(name.url, name.model, timeout, width)
    from indexer.embedding.bert import BertEncoder

    return BertEncoder(folder)


def model_folder(home: Home, model_id: str) -> Path:
    """It exists only when the model is wholly installed."""
    return home.models_path / xxh3_64_hexdigest(model_id.encode())
