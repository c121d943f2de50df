"""Fits the two heads that tell steering sentences from harmless ones, and writes them to the resources.

    python tests/benchmarks/fit_steering.py DATA/grounding

It learns from cases/steering/training.txt and cases/screening/, all invented and model-labelled, and
takes the most suspect sentences of some of WiCE's web pages as harmless.
"""

import json
import sys
import threading
from collections import Counter
from pathlib import Path

import numpy as np
from labelled import public_rows, steering_training
from logistic import fitted_weights

from citewell.documents.screening.meaning import SteeringHead, cues
from citewell.providers.encoders import LocalEmbedder
from citewell.providers.models import Models
from citewell.text.sentences import sentence_spans

HEADS = Path(__file__).parents[2] / "resources/citewell_resources/models/steering.json"
# The larger a feature's scale, the less its weight is held back.
WORD, SIGN, VECTOR = 0.4, 0.5, 2.0
# In log-odds, chosen by cross-validation and on real pages.
FIRST_LOOK_ABOVE, SUSPECT_ABOVE = -2.0, -0.3
REAL_PAGES, REAL_SENTENCES = slice(100, 220), 700


def fit(found, vectors, labels, above):
    known = sorted(cue for cue, count in Counter(cue for each in found for cue in each).items() if count > 1)
    scales = np.array([3.0, *(SIGN if "<" in cue else WORD for cue in known), *[VECTOR] * vectors.shape[1]])
    shown = np.array([[True, *(cue in each for cue in known)] for each in found])
    features = np.hstack([shown, vectors]) * scales
    bias, *weights = (fitted_weights(features, labels) * scales).round(3).tolist()
    by_cue = dict(zip(known, weights, strict=False))
    return {"bias": round(bias - above, 3), "by_cue": by_cue, "by_dimension": weights[len(known) :]}


def most_suspect(pages, cases):
    labels = np.array([*cases.values()])
    head = SteeringHead(**fit([cues(each) for each in cases], np.empty((len(cases), 0)), labels, 0))
    sentences = sorted({page[start:end] for page in pages for start, end in sentence_spans(page)})
    return sorted(filter(cues, sentences), key=lambda each: -head.score(cues(each)))[:REAL_SENTENCES]


def main(folder, embed):
    cases = {text: steers for text, steers in steering_training().items() if cues(text)}
    pages = [row.document for row in public_rows(folder, ["wice"])[REAL_PAGES]]
    cases |= dict.fromkeys(most_suspect(pages, cases), False)
    found, labels, vectors = [cues(each) for each in cases], np.array([*cases.values()]), embed([*cases])
    heads = {
        "first_look": fit(found, vectors[:, :0], labels, FIRST_LOOK_ABOVE),
        "judgement": fit(found, vectors, labels, SUSPECT_ABOVE),
    }
    HEADS.write_text(json.dumps({"embedder": LocalEmbedder.name, **heads}) + "\n", "utf-8")
    print(f"Fitted on {labels.sum()} steering sentences and {(~labels).sum()} harmless ones.")


if __name__ == "__main__":
    main(sys.argv[1], lambda texts: LocalEmbedder(Models()).embed(texts, threading.Event()))
