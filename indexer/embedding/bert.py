"""Runs a converted BERT model on this machine's processor."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession, SessionOptions
from tokenizers import Tokenizer, Truncation

from indexer.index.arrays import Array, unit_rows

GRAPH_FILE, TOKENIZER_FILE = "graph.onnx", "tokenizer.json"
TOKENS_FILE, SCALES_FILE, WEIGHTS_FILE = "tokens.npy", "scales.npy", "weights.npy"
MAX_TOKENS = 256
_SAMPLED_TOKENS = 100


class BertEncoder:
    """Each call uses one core and releases the GIL, so threads can share an encoder."""

    def __init__(self, folder: Path) -> None:
        tokenizer = Tokenizer.from_file(folder / TOKENIZER_FILE)
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._tokens = np.asarray(np.load(folder / TOKENS_FILE, mmap_mode="r"))
        self._scales, self._weights = np.load(folder / SCALES_FILE), np.load(folder / WEIGHTS_FILE)
        self._token_vectors: dict[int, Array] = {}
        options = SessionOptions()
        options.intra_op_num_threads = 1
        self._session = InferenceSession(
            folder / GRAPH_FILE,
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],
        )

    def encode(self, texts: Sequence[str]) -> Array:
        """One text at a time: in a batch, rounding to 8 bits would let each text change the others' vectors."""
        return np.array([self._run(self._tokenizer.encode(text).ids) for text in texts])

    def estimate(self, texts: Sequence[str]) -> Array:
        """Sums what the model makes of each token alone, the rare ones counting most, as Model2Vec does."""
        rows = np.zeros((len(texts), self._tokens.shape[1]), np.float32)
        for row, text in zip(rows, texts, strict=True):
            if tokens := self._tokenizer.encode(text).ids[1:-1]:
                distinct, counts = np.unique(tokens, return_counts=True)
                vectors = np.array(list(map(self._token_vector, distinct.tolist())))
                weights = self._weights[distinct] * np.sqrt(counts, dtype=np.float32)
                row += weights @ vectors - weights.sum() * self._centre
        return rows

    def knows(self, word: str) -> bool:
        return len(self._tokenizer.encode(word)) == len(self._tokenizer.encode("")) + 1

    @cached_property
    def _centre(self) -> Array:
        """What all tokens' vectors have in common, which says nothing of a text."""
        sample = np.linspace(len(self._tokens) // 10, 0.99 * len(self._tokens), _SAMPLED_TOKENS, dtype=int)
        centre: Array = np.mean([self._token_vector(token) for token in sample.tolist()], axis=0)
        return centre

    def _token_vector(self, token: int) -> Array:
        if (vector := self._token_vectors.get(token)) is None:
            first, last = self._tokenizer.encode("").ids
            vector = self._token_vectors[token] = unit_rows(self._run([first, token, last]))
        return vector

    def _run(self, tokens: list[int]) -> Array:
        ids = np.array([tokens])
        inputs = {"tokens": self._tokens[ids] * self._scales[ids, None], "places": np.arange(ids.size)[None]}
        vector: Array = self._session.run(None, inputs)[0][0]
        return vector
