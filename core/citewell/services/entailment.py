"""The built-in reviewer's model: does a text imply a statement?"""

import math

from citewell.concurrency import Cancel
from citewell.ports import Relation
from citewell.services.cross_encoder import CrossEncoder
from citewell.services.models import ENTAILMENT, Models


class EntailmentModel:
    name = ENTAILMENT.label

    def __init__(self, models: Models) -> None:
        self._models = models
        self._encoder = CrossEncoder(models, ENTAILMENT)

    def require(self) -> None:
        self._models.locate(ENTAILMENT)

    def relate(self, premise: str, hypothesis: str, cancel: Cancel) -> Relation:
        logits = self._encoder.logits(premise, hypothesis, cancel)
        weights = [math.exp(logit - max(logits)) for logit in logits]
        entailment, neutral, contradiction = (weight / sum(weights) for weight in weights)
        return Relation(entailment, neutral, contradiction)
