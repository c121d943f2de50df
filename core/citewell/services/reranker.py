"""The model that scores how well a text answers a question."""

import math
from collections.abc import Sequence

from citewell.concurrency import Cancel
from citewell.errors import PromptTooLongError
from citewell.services.cross_encoder import CrossEncoder
from citewell.services.models import RERANKER, Models


class Reranker:
    def __init__(self, models: Models) -> None:
        self._encoder = CrossEncoder(models, RERANKER)

    def score(self, question: str, texts: Sequence[str], cancel: Cancel) -> list[float]:
        return [(1 + math.tanh(self._logit(question, text, cancel) / 2)) / 2 for text in texts]

    def _logit(self, question: str, text: str, cancel: Cancel) -> float:
        try:
            return self._encoder.logits(question, text, cancel)[0]
        except PromptTooLongError:
            # Any part of a long text may hold the answer, and every part of a long question needs one.
            if len(text) >= len(question):
                return max(self._logit(question, half, cancel) for half in _halves(text))
            return min(self._logit(half, text, cancel) for half in _halves(question))


def _halves(text: str) -> tuple[str, str]:
    middle, overlap = len(text) // 2, min(len(text) // 8, 100)
    return text[: middle + overlap], text[middle - overlap :]
