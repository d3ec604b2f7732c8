"""Converts a BERT model from safetensors to an 8-bit graph of onnxruntime's fused operators, without PyTorch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper, save_model
from safetensors import safe_open
from tokenizers import Tokenizer

from indexer.embedding.bert import GRAPH_FILE, SCALES_FILE, TOKENIZER_FILE, TOKENS_FILE, WEIGHTS_FILE
from indexer.index.arrays import Array

SOURCE_FILES = ["config.json", "model.safetensors", "tokenizer.json", "1_Pooling/config.json"]
_FUSED = "com.microsoft"
_GREATEST_WEIGHT = 63
"""Processors without VNNI add pairs of products in 16 bits, which weights of 8 full bits would overflow."""
_ROWS_AT_ONCE = 20_000


class _Graph:
    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self._weights, self._config = weights, config
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def tensor(self, name: str) -> Array:
        return np.asarray(self._weights.get_tensor(name), np.float32)

    def node(self, operator: str, *inputs: str | Array, domain: str = "", **attributes: Any) -> str:
        """Adds an operator, and returns the name of its output. An array among the inputs becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"output{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, values: Array) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def dense(self, values: str, layer: str) -> str:
        weights, scales = _quantized(self.tensor(f"{layer}.weight"), _GREATEST_WEIGHT)
        bias = self.tensor(f"{layer}.bias")
        return self.node("DynamicQuantizeMatMul", values, weights.T.copy(), scales, "", bias, domain=_FUSED)

    def normalized_sum(self, values: str, more: str, layer: str) -> str:
        scale, bias = self.tensor(f"{layer}.LayerNorm.weight"), self.tensor(f"{layer}.LayerNorm.bias")
        epsilon = float(self._config["layer_norm_eps"])
        # The fused SkipLayerNormalization takes several times as long on a processor.
        return self.node("LayerNormalization", self.node("Add", values, more), scale, bias, epsilon=epsilon)

    def encoder_layer(self, values: str, layer: str) -> str:
        parts = [self.dense(values, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", *parts, domain=_FUSED, num_heads=heads)
        projected = self.dense(attended, f"{layer}.attention.output.dense")
        values = self.normalized_sum(projected, values, f"{layer}.attention.output")
        inner = self.node("FastGelu", self.dense(values, f"{layer}.intermediate.dense"), domain=_FUSED)
        return self.normalized_sum(self.dense(inner, f"{layer}.output.dense"), values, f"{layer}.output")


def convert(source: Path, target: Path) -> None:
    """Writes the files that `BertEncoder` reads. Raises ValueError for a model of another architecture."""
    config = json.loads((source / "config.json").read_text())
    if config.get("model_type") != "bert":
        raise ValueError(f"its type is {config.get('model_type')}, and only BERT models can run here")
    pooling = source / "1_Pooling/config.json"
    pools_first = pooling.exists() and json.loads(pooling.read_text()).get("pooling_mode_cls_token")
    with safe_open(source / "model.safetensors", "np", backend="pread") as weights:
        _write_tokens(weights.get_slice("embeddings.word_embeddings.weight"), target)
        graph = _Graph(weights, config)
        places = graph.tensor("embeddings.position_embeddings.weight")
        places += graph.tensor("embeddings.token_type_embeddings.weight")[0]
        values = graph.normalized_sum("tokens", graph.node("Gather", places, "places"), "embeddings")
        for number in range(config["num_hidden_layers"]):
            values = graph.encoder_layer(values, f"encoder.layer.{number}")
    if pools_first:
        pooled = graph.node("Gather", values, np.array(0), axis=1)
    else:
        pooled = graph.node("ReduceMean", values, axes=[1], keepdims=0)
    width = config["hidden_size"]
    inputs = [
        helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, "length", width]),
        helper.make_tensor_value_info("places", TensorProto.INT64, [1, "length"]),
    ]
    outputs = [helper.make_tensor_value_info(pooled, TensorProto.FLOAT, [1, width])]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
    save_model(model, target / GRAPH_FILE)
    shutil.copyfile(source / "tokenizer.json", target / TOKENIZER_FILE)
    _write_weights(target)


def _write_weights(target: Path) -> None:
    """Vocabularies list their words from the commonest down, so by Zipf's law a word's rank gives its idf."""
    tokenizer = Tokenizer.from_file(target / TOKENIZER_FILE).compile()
    tokens = tokenizer.decode_tokens(range(tokenizer.get_vocab_size()))
    is_word = [len(word := token.lstrip("#▁")) > 1 and word.isalpha() for token in tokens]
    np.save(target / WEIGHTS_FILE, np.log(np.cumsum(is_word) + 2.0).astype(np.float32))


def _write_tokens(table: Any, target: Path) -> None:
    """The tokens' own vectors are most of a model. Outside the graph, all processes share one map of them."""
    count = table.get_shape()[0]
    starts = range(0, count, _ROWS_AT_ONCE)
    slabs = (np.asarray(table[start : min(start + _ROWS_AT_ONCE, count)], np.float32) for start in starts)
    rows, scales = zip(*(_quantized(slab, 127) for slab in slabs), strict=True)
    np.save(target / TOKENS_FILE, np.concatenate(rows))
    np.save(target / SCALES_FILE, np.concatenate(scales))


def _quantized(rows: Array, greatest: int) -> tuple[Array, Array]:
    """Whole numbers, and the factor for each row that gives its values back."""
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-12) / greatest
    return np.rint(rows / scales[:, None]).astype(np.int8), scales
