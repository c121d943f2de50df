"""Our weightless ONNX graphs, joined with their publishers' weights, which become 8-bit as they load."""

import threading
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load

from citewell.concurrency import in_parallel
from citewell.providers.models import WEIGHTS, ModelSpec

Array: TypeAlias = NDArray[Any]

_EXACT_DISTANCE = 128  # DeBERTa puts greater distances in ever wider buckets
_FARTHEST = 511


class Weights:
    """A publisher's file. Only what is asked for is read."""

    def __init__(self, folder: Path) -> None:
        stored: Any = safe_open(folder / WEIGHTS, framework="numpy")  # its methods have no types
        self._stored, self.folder = stored, folder
        names = self._stored.keys()
        self._names = {name.removeprefix("deberta.").removeprefix("bert."): name for name in names}
        self.is_deberta = "encoder.rel_embeddings.weight" in self._names
        self.heads = 16 if self.is_deberta else 12
        self.layers = sum(name.endswith("intermediate.dense.bias") for name in self._names)

    def __getitem__(self, name: str) -> Array:
        return np.asarray(self._stored.get_tensor(self._names[name]), np.float32)

    def rows(self, name: str, rows: Sequence[int]) -> Array:
        table = self._stored.get_slice(self._names[name])
        return np.concatenate([table[row : row + 1] for row in rows], dtype=np.float32)

    def products(self, layer: int) -> dict[str, list[str]]:
        """A layer's four large products, each with the published matrices that it joins."""
        at, ending = f"encoder.layer.{layer}", "_proj" if self.is_deberta else ""
        return {
            f"{layer}.attend": [f"{at}.attention.self.{part}{ending}" for part in ("query", "key", "value")],
            f"{layer}.merge": [f"{at}.attention.output.dense"],
            f"{layer}.widen": [f"{at}.intermediate.dense"],
            f"{layer}.narrow": [f"{at}.output.dense"],
        }


class Network:
    """One pass uses one core. Passes may run side by side."""

    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        shipped = files("citewell_resources") / "models"
        arrays = fill_slots(Weights(folder), load((shipped / f"{spec.graph}.safetensors").read_bytes()))
        self._session = open_session((shipped / f"{spec.graph}.onnx").read_bytes(), arrays)
        self._weights = Weights(folder)  # opened anew, so that the pages read so far leave memory

    def run(self, ids: Sequence[int], type_ids: Sequence[int]) -> Array:
        """The logits. For DeBERTa, the states that our own head reads follow them."""
        embedded = self._weights.rows("embeddings.word_embeddings.weight", ids)
        feed = {}
        if self._weights.is_deberta:
            is_claim = np.arange(len(ids)) > ids.index(ids[-1])  # between the two separators
            is_claim[-1] = False
            shares = (is_claim / max(is_claim.sum(), 1)).astype(np.float32)
            feed = _relative_positions(len(ids)) | {"shares": shares[None]}
        else:
            embedded += self._weights["embeddings.position_embeddings.weight"][: len(ids)]
            embedded += self._weights["embeddings.token_type_embeddings.weight"][list(type_ids)]
        return np.asarray(self._session.run(None, feed | {"embedded": embedded})[0][0])


def open_session(graph: bytes, arrays: Mapping[str, Array] | None = None) -> onnxruntime.InferenceSession:
    """On one core. `arrays` fill what the graph leaves empty."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # a failure reaches the analyst as an error, not as a log line
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would plan anew for each length
    if arrays:
        slots = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays.values()]
        options.add_external_initializers(list(arrays), slots)
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _relative_positions(tokens: int) -> dict[str, Array]:
    """The buckets that occur in a text this long, and which of them holds each two tokens' distance."""
    signed = np.arange(1 - tokens, tokens)
    distance = np.abs(signed)
    growth = np.log(np.maximum(distance, 1) / _EXACT_DISTANCE) / np.log(_FARTHEST / _EXACT_DISTANCE)
    far = np.ceil(growth * (_EXACT_DISTANCE - 1)) + _EXACT_DISTANCE
    bucket = np.sign(signed) * np.where(distance <= _EXACT_DISTANCE, distance, far) + 2 * _EXACT_DISTANCE
    buckets, places = np.unique(bucket.astype(np.int64), return_inverse=True)
    order = np.arange(tokens)
    return {"buckets": buckets, "places": places.astype(np.int32)[order[:, None] - order + tokens - 1]}


def fill_slots(weights: Weights, calibration: Mapping[str, Array]) -> dict[str, Array]:
    """Everything that a graph leaves empty, by name."""
    slots: dict[str, Array] = {}
    plain = ["embeddings.LayerNorm", "pooler.dense", "classifier"]
    for layer in range(weights.layers):
        plain += [f"encoder.layer.{layer}.{part}.LayerNorm" for part in ("attention.output", "output")]
    for name in plain:
        slots |= {f"{name}.{part}": weights[f"{name}.{part}"] for part in ("weight", "bias")}

    folder = weights.folder

    def fill(layer: int) -> dict[str, Array]:
        weights = Weights(folder)  # its own, so that the layer's pages leave memory once it is done
        filled = _position_tables(weights, layer) if weights.is_deberta else {}
        for name, parts in weights.products(layer).items():
            matrix = np.concatenate([weights[f"{part}.weight"] for part in parts])
            bias = np.concatenate([weights[f"{part}.bias"] for part in parts])
            centre, spread = calibration[f"{name}.centre"], calibration[f"{name}.spread"]
            # The graph centres and evens out each input channel, and the weights undo that.
            filled[f"{name}.centre"], filled[f"{name}.evener"] = centre, 1 / spread
            filled[f"{name}.bias"] = bias + np.einsum("oi,i->o", matrix, centre)
            matrix *= spread
            filled[f"{name}.weight"], filled[f"{name}.step"] = _quantised(matrix)
        return filled

    for filled in in_parallel(range(weights.layers), fill, 2, threading.Event()):
        slots |= filled
    return slots


def _quantised(matrix: Array) -> tuple[Array, Array]:
    """Whole numbers [inputs, outputs] and each output's step. It overwrites `matrix`."""
    # Without VNNI, x86 adds each two neighbouring products in 16 bits, which hold 255 * 128 and no more.
    neighbours = np.abs(matrix[:, 0::2] + matrix[:, 1::2]).max(axis=1)
    step = np.maximum(np.maximum(np.abs(matrix).max(axis=1), neighbours), 1e-12) / 127
    matrix /= step[:, None]
    return np.ascontiguousarray(np.rint(matrix, out=matrix).astype(np.int8).T), step


def _position_tables(weights: Weights, layer: int) -> dict[str, Array]:
    """Each bucket of distance as a query and as a key: [heads, buckets, width of a head]."""
    table = weights["encoder.rel_embeddings.weight"]
    table = (table - table.mean(axis=1, keepdims=True)) / np.sqrt(table.var(axis=1, keepdims=True) + 1e-7)
    table = table * weights["encoder.LayerNorm.weight"] + weights["encoder.LayerNorm.bias"]
    tables = {}
    for part in ("query", "key"):
        name = f"encoder.layer.{layer}.attention.self.{part}_proj"
        projected = table @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]
        tables[f"{layer}.position_{part}"] = (
            projected.reshape(len(table), weights.heads, -1).swapaxes(0, 1).copy()
        )
    return tables
