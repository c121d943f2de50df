"""The local models: entailment, reranking and embedding. Each loads on first use."""

import math
import os
import re
import threading
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from citewell.concurrency import Cancel, in_parallel, raise_if_stopped
from citewell.ports import Relation
from citewell.providers.models import (
    BUILTIN_REVIEWER,
    EMBEDDER,
    ENTAILMENT,
    RERANKER,
    TOKENIZER,
    WHOLE_GRAPH,
    Models,
    ModelSpec,
)

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray
    from onnxruntime import InferenceSession
    from tokenizers import CompiledTokenizer

    from citewell.providers.graphs import Network


MAX_TOKENS = 512
HEAD = "head.safetensors"
# A page that spells out a control token must not be able to end its own part of the pair.
_CONTROL_TOKEN = re.compile(r"\[(CLS|SEP|PAD|UNK|MASK)\]")
PASSES = min(os.cpu_count() or 1, 6)  # at once, a core each; every one needs memory of its own


class CrossEncoder:
    def __init__(self, models: Models, spec: ModelSpec) -> None:
        self._models = models
        self._spec = spec
        self._loaded: tuple[CompiledTokenizer, Network] | None = None
        self._loading = threading.Lock()
        self._cores = threading.Semaphore(PASSES)

    def read_all(self, pairs: Sequence[tuple[str, str]], cancel: Cancel) -> list[list[float] | None]:
        """Each pair's logits, or None if it is too long: nothing is cut. No pair affects another."""

        def read(pair: tuple[str, str]) -> tuple[tuple[str, str], list[float] | None]:
            with self._cores:
                raise_if_stopped(cancel)
                return pair, self._read(pair)

        longest_first = sorted(set(pairs), key=lambda pair: -sum(map(len, pair)))  # so the cores end together
        readings = dict(in_parallel(longest_first, read, PASSES, cancel))
        return [readings[pair] for pair in pairs]

    def _read(self, pair: tuple[str, str]) -> list[float] | None:
        import numpy as np

        with self._loading:
            tokenizer, network = self._loaded = self._loaded or self._load()
        texts = [defused(text) for text in pair]
        encoding = tokenizer.encode(texts, padding=None, truncation=None)
        ids, type_ids = encoding.ids, encoding.type_ids
        if len(ids) > MAX_TOKENS:
            return None
        try:
            logits = network.run(ids, type_ids)
        except Exception as error:  # ONNX Runtime's errors share no base
            raise self._models.broken(self._spec, "failed") from error
        if not np.isfinite(logits).all():
            raise self._models.broken(self._spec, "gave no usable answer")
        return [float(logit) for logit in logits]

    def _load(self) -> tuple["CompiledTokenizer", "Network"]:
        folder = self._models.locate(self._spec)
        try:
            from tokenizers import Tokenizer

            from citewell.providers.graphs import Network

            return Tokenizer.from_file(folder / TOKENIZER).compile(), Network(self._spec, folder)
        except Exception as error:
            raise self._models.broken(self._spec, "could not be loaded") from error


def defused(text: str) -> str:
    """The text as the model reads it. Its length is unchanged."""
    return _CONTROL_TOKEN.sub(r"(\1)", text)


class EntailmentModel:
    name = BUILTIN_REVIEWER

    def __init__(self, models: Models) -> None:
        self._models = models
        self.encoder = CrossEncoder(models, ENTAILMENT)

    def require(self) -> None:
        self._models.locate(ENTAILMENT)

    def relate_all(self, pairs: Sequence[tuple[str, str]], cancel: Cancel) -> list[Relation | None]:
        return [_relation(each) if each else None for each in self.encoder.read_all(pairs, cancel)]


def head_inputs(reading: Sequence[float]) -> list[float]:
    """The log-odds of the publisher's own "entailment", and then the model's states."""
    entails, neutral, denies, *states = reading
    return [entails - math.log(math.exp(neutral) + math.exp(denies)), *states]


def _relation(reading: Sequence[float]) -> Relation:
    weights = [math.exp(logit) for logit in reading[:3]]
    ours = _head()["weight"] @ head_inputs(reading) + _head()["bias"]
    return Relation(*(each / sum(weights) for each in weights), *map(_chance, ours))


def _chance(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


@cache
def _head() -> "dict[str, NDArray[float32]]":
    """Ours, on the model's states. tests/benchmarks/fit_head.py fits it."""
    from safetensors.numpy import load

    return load((files("citewell_resources") / "models" / HEAD).read_bytes())


class Reranker:
    def __init__(self, models: Models) -> None:
        self._encoder = CrossEncoder(models, RERANKER)

    def score(self, question: str, texts: Sequence[str], cancel: Cancel) -> list[float]:
        logits = self._logits([(question, text) for text in texts], cancel)
        return [_chance(logit) for logit in logits]

    def _logits(self, pairs: Sequence[tuple[str, str]], cancel: Cancel) -> list[float]:
        return [
            logits[0] if logits else self._by_halves(*pair, cancel)
            for pair, logits in zip(pairs, self._encoder.read_all(pairs, cancel), strict=True)
        ]

    def _by_halves(self, question: str, text: str, cancel: Cancel) -> float:
        # Any part of a long text may hold the answer, and every part of a long question needs one.
        if len(text) >= len(question):
            return max(self._logits([(question, half) for half in _halves(text)], cancel))
        return min(self._logits([(half, text) for half in _halves(question)], cancel))


def _halves(text: str) -> tuple[str, str]:
    middle, overlap = len(text) // 2, min(len(text) // 8, 100)
    return text[: middle + overlap], text[middle - overlap :]


_WIDTH = 384
_MAX_TOKENS = 256  # as its publisher reads it; the rest of a text is cut
_MAX_CHARACTERS = 16 * _MAX_TOKENS


class LocalEmbedder:
    name = EMBEDDER.label

    def __init__(self, models: Models) -> None:
        self._models = models
        self._loaded: tuple[CompiledTokenizer, InferenceSession] | None = None
        self._loading = threading.Lock()
        self._cores = threading.Semaphore(PASSES)

    def is_there(self) -> bool:
        return self._loaded is not None or EMBEDDER not in self._models.missing()

    def embed(self, texts: Sequence[str], cancel: Cancel) -> "NDArray[float32]":
        import numpy as np

        vectors = np.empty((len(texts), _WIDTH), np.float32)

        # One text a pass: the graph scales its 8-bit numbers by all that a pass holds.
        def fill(row: int) -> None:
            with self._cores:
                raise_if_stopped(cancel)
                vectors[row] = self._vector(texts[row])

        list(in_parallel(range(len(texts)), fill, PASSES, cancel))
        return vectors

    def _vector(self, text: str) -> "NDArray[float32]":
        import numpy as np

        with self._loading:
            tokenizer, session = self._loaded = self._loaded or self._load()
        *body, closing = tokenizer.encode(defused(text[:_MAX_CHARACTERS]), padding=None, truncation=None).ids
        ids = np.array([[*body[: _MAX_TOKENS - 1], closing]], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        try:
            mean: NDArray[float32] = session.run(None, feed)[0][0].mean(axis=0)
        except Exception as error:  # ONNX Runtime's errors share no base
            raise self._models.broken(EMBEDDER, "failed") from error
        if not 0 < (length := float(np.linalg.norm(mean))) < np.inf:
            raise self._models.broken(EMBEDDER, "gave no usable answer")
        return mean / length

    def _load(self) -> tuple["CompiledTokenizer", "InferenceSession"]:
        folder = self._models.locate(EMBEDDER)
        try:
            from tokenizers import Tokenizer

            from citewell.providers.graphs import open_session

            graph = (folder / WHOLE_GRAPH).read_bytes()
            return Tokenizer.from_file(folder / TOKENIZER).compile(), open_session(graph)
        except Exception as error:
            raise self._models.broken(EMBEDDER, "could not be loaded") from error
