"""Asks an OpenAI-compatible server for vectors."""

import os
from collections.abc import Sequence
from http.client import HTTPException
from urllib.request import Request, urlopen

import numpy as np
from msgspec import MsgspecError, Struct, json

from indexer.errors import UnavailableError
from indexer.index.arrays import Array

KEY_VARIABLE = "SCAVO_MODEL_KEY"


class _Embedding(Struct):
    index: int
    embedding: list[float]


class _Answer(Struct):
    data: list[_Embedding]


class EndpointEncoder:
    def __init__(self, url: str, model: str, timeout: float, width: int | None) -> None:
        self._width = width
        self._url, self._model, self._timeout = f"{url.rstrip('/')}/embeddings", model, timeout

    def encode(self, texts: Sequence[str]) -> Array:
        body = json.encode({"model": self._model, "input": texts})
        request = Request(self._url, body, {"Content-Type": "application/json"})
        if key := os.environ.get(KEY_VARIABLE):
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        try:
            with urlopen(request, timeout=self._timeout) as response:
                by_index = {
                    each.index: each.embedding for each in json.decode(response.read(), type=_Answer).data
                }
            rows = np.array([by_index[number] for number in range(len(texts))], np.float32)
        except (OSError, HTTPException, MsgspecError, KeyError, ValueError) as error:
            raise UnavailableError(f"The model's server {self._url} gave no vectors: {error}.") from error
        if self._width not in (None, rows.shape[1]):
            raise UnavailableError(
                f"The model's server {self._url} has changed its model {self._model}: its vectors have "
                f"{rows.shape[1]} numbers, not {self._width}. Give the new model a new name."
            )
        return rows

    def estimate(self, texts: Sequence[str]) -> None:
        """A server has no quicker way."""

    def knows(self, word: str) -> bool:
        return False
