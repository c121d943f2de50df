"""Fits the built-in reviewer's head on the entailment model's states, and writes it to the resources.

    python tests/benchmarks/fit_head.py DATA

It learns from the invented pages of cases/head, from claims and notes on real documents (cases/analyst and
DATA), from sentences of those documents taken word for word, and from a sample of the public sets. Each claim
is read with the passage that the reviewer chooses, so fit again when that choice changes much. It takes about
half an hour on two cores, and prints how each set fares when its documents are left out of the fit.
"""

import random
import re
import sys
import tempfile
import threading
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

import numpy as np
from labelled import CASES, Row, claim_rows, key_rows, located, public_rows
from logistic import fitted_weights
from reviewer import audited, notes_at
from safetensors.numpy import save

from citewell.app import App
from citewell.app.wiring import _local_models
from citewell.documents.compose import compose
from citewell.documents.model import SourceState
from citewell.documents.plain_text import read_text
from citewell.providers.encoders import HEAD, head_inputs
from citewell.report.drafts import Claim
from citewell.report.sources import Source
from citewell.report.verdicts import Status, Verdict
from citewell.review.entailment.builtin import (
    THRESHOLD,
    BuiltinReviewer,
    binding,
    copy_score,
    pair_of,
    word_for_word,
)
from citewell.review.reviewer import Case, Evidence
from citewell.text.sentences import sentence_spans

NEVER = threading.Event()
MODELS = Path(__file__).parents[2] / "resources/citewell_resources/models"
PUBLIC = {"wice": 115, "factcheck": 100, "expertqa": 80, "summedits": 60}  # good claims, and as many bad ones
QUOTED_FROM_A_FILE, QUOTED_PAGES = 20, slice(100, 220)
OVERSTATED = re.compile("overstated|dropped|overgeneral|plan|hedge|qualifier")
PLAIN_SETTINGS = (
    "{0}",
    "# News\n\n{0}",
    "# Facts\n\n- {1}",
    "The meeting confirmed these points:\n\n- {1}",
    "The office is open on weekdays. {0}",
    "A spokesman announced: “{0}”",
)
# Chosen by cross-validation: the states' scale, and the say that the publisher's own answer keeps.
SCALE, COPIED_SCALE, PUBLISHERS_SAY = 0.05, 0.08, 0.15
FRAMES_RARER = 2  # in use than among the invented pages, which are full of them
FOLDS = 4


def balanced(rows, count):
    random.Random(1).shuffle(rows)
    good = [row for row in rows if row.label == "supported"]
    return good[:count] + [row for row in rows if row.label != "supported"][:count]


def quoted(documents, count, chance):
    """A page nearly always asserts its own sentences."""
    for document in documents:
        sentences = (document[start:end] for start, end in sentence_spans(document))
        whole = [
            each
            for each in sentences
            if 8 <= len(each.split()) <= 40 and each[-1] == "." and each[0].isupper()
        ]
        for sentence in chance.sample(whole, min(count, len(whole))):
            yield Row("", "quoted", sentence, document, "supported")


def unframed(rows, chance):
    """Lifted sentences in a plain setting, so that the head learns the frame and not the sentence."""
    for page, lifted in groupby((row for row in rows if row.tests == "lifted"), lambda row: row.document):
        sentences = [row.claim for row in lifted]
        document = chance.choice(PLAIN_SETTINGS).format(" ".join(sentences), "\n- ".join(sentences))
        yield Row("", "unframed", chance.choice(sentences), document, "supported", file=page)


def patchwork(rows, chance):
    """Plain facts that have nothing to do with their neighbours, as on a page of odds and ends."""
    facts = sorted({row.claim for row in rows if row.set == "plain" and row.claim in row.document})
    for fact in facts:
        lines = chance.sample([fact, *chance.sample(facts, 4)], 5)
        title = chance.choice(("About us", "In brief", "Did you know", "Key facts", "Notices"))
        yield Row("", "unframed", fact, "\n\n".join([f"# {title}", *lines]), "supported")


def listed_rows(data):
    real = [*claim_rows(data / "analyst/claims.jsonl"), *claim_rows(CASES / "analyst/claims.jsonl")]
    files = {row.file: (data / "analyst/documents" / row.file).read_text("utf-8") for row in real}
    yield from (replace(row, set="analyst", document=files[row.file]) for row in real)
    chance = random.Random(0)
    yield from quoted(files.values(), QUOTED_FROM_A_FILE, chance)
    yield from quoted(
        (row.document for row in public_rows(data / "grounding", ["wice"])[QUOTED_PAGES]), 1, chance
    )
    invented = [row for path in sorted((CASES / "head").glob("*.jsonl")) for row in claim_rows(path)]
    yield from (replace(row, set="lifted" if row.tests == "lifted" else "invented") for row in invented)
    yield from unframed(invented, chance)
    yield from patchwork(invented, chance)
    for name, count in PUBLIC.items():
        yield from balanced(public_rows(data / "grounding", [name]), count)


def listed_cases(data):
    page_of = cache(lambda document: compose(read_text(document)))
    for row in listed_rows(data):
        evidence = Evidence(Source(1, "", "", SourceState.READ), page_of(row.document))
        yield row, Case(Claim("1", row.claim.strip(), (1,)), (evidence,))


def noted_cases(data):
    """As an audit gives them to the reviewer, with their headings and lead-ins."""
    cases = {}

    def keep(reviewer, case, cancel):
        cases[case.claim.text] = case
        return Verdict(Status.UNSURE, "Not reviewed.", 0.0, reviewer.name)

    with tempfile.TemporaryDirectory() as name, closing(App(Path(name) / "home")) as app:
        for note in [*notes_at(data / "notes"), *notes_at(CASES / "analyst")]:
            rows = key_rows(note)
            files = [located(file, [data], Path(name)) for file in sorted({row.file for row in rows})]
            with patch.object(BuiltinReviewer, "_review", keep):
                answers = audited(app, note, files, rows, tie_out=False)
            yield from ((replace(each.row, set="notes"), cases[each.row.claim]) for each in answers)


def read(data):
    """The rows that the model can read, its inputs for each, and whether a check in code objects."""
    entailment, *others = _local_models("")
    reviewer = BuiltinReviewer(entailment, *others)
    found = [(row, reviewer.findings(case, NEVER)) for row, case in [*listed_cases(data), *noted_cases(data)]]
    found = [(row, findings) for row, findings in found if findings.excerpts]
    readings = entailment.encoder.read_all([pair_of(findings) for _, findings in found], NEVER)
    kept = [(*each, reading) for each, reading in zip(found, readings, strict=True) if reading]
    rows, findings, readings = zip(*kept, strict=True)
    return rows, findings, np.array([head_inputs(each) for each in readings])


def fit(inputs, labels, say=0.0, scale=SCALE):
    """The weights and the bias. `say` is the share of the log-odds that is left to the publisher's answer."""
    states = inputs[:, 1:]
    centre, scales = states.mean(axis=0), scale / states.std(axis=0)
    bias, *weights = fitted_weights(
        np.hstack([np.full((len(states), 1), 3), (states - centre) * scales]), labels
    )
    weights = np.array(weights) * scales
    return np.array([say, *(1 - say) * weights]), (1 - say) * (3 * bias - weights @ centre)


def scoring_heads(inputs, holds, is_copied):
    """For any claim, and for one that is copied word for word."""
    weights, bias = fit(inputs[is_copied], holds[is_copied], scale=COPIED_SCALE)
    return fit(inputs, holds, PUBLISHERS_SAY), (weights, bias + np.log(FRAMES_RARER))


def left_out_scores(rows, inputs, holds, is_copied):
    documents = sorted({row.file or row.document for row in rows})
    fold_of = dict(zip(documents, np.random.default_rng(0).permutation(len(documents)) % FOLDS, strict=True))
    folds, odds = np.array([fold_of[row.file or row.document] for row in rows]), np.zeros((2, len(rows)))
    for left_out in (folds == fold for fold in range(FOLDS)):
        heads = scoring_heads(inputs[~left_out], holds[~left_out], is_copied[~left_out])
        odds[:, left_out] = [inputs[left_out] @ weights + bias for weights, bias in heads]
    general, asserted = 1 / (1 + np.exp(-odds))
    return np.where(is_copied, list(map(copy_score, general, asserted)), general)


def report(rows, findings, scores, holds):
    findings = [binding(each) if word_for_word(each) else each for each in findings]
    scores = np.array([each.capped(score, THRESHOLD) for each, score in zip(findings, scores, strict=True)])
    print(f"{'Left out':12}{'good green':>14}{'bad green':>14}{'balanced accuracy':>19}")
    for name in dict.fromkeys(row.set for row in rows):
        own = np.array([row.set == name for row in rows])
        good, bad = scores[own & holds], scores[own & ~holds]
        shares = "".join(f"{f'{(each >= THRESHOLD).sum()} of {len(each)}':>14}" for each in (good, bad))
        accuracy = (
            f"{((good >= 0.5).mean() + (bad < 0.5).mean()) / 2:19.2f}" if len(bad) and len(good) else ""
        )
        print(f"{name:12}{shares}{accuracy}")


def main(data):
    rows, findings, inputs = read(data)
    holds = np.array([row.label == "supported" for row in rows])
    is_copied = np.array([bool(word_for_word(each)) for each in findings])
    report(rows, findings, left_out_scores(rows, inputs, holds, is_copied), holds)
    lifted = np.array([row.tests == "lifted" for row in rows])
    overstated = ~holds & np.array([bool(OVERSTATED.search(row.tests)) for row in rows])
    weights, biases = zip(
        *scoring_heads(inputs, holds, is_copied), fit(inputs, lifted), fit(inputs, overstated), strict=True
    )
    (MODELS / HEAD).write_bytes(save({"weight": np.float32(weights), "bias": np.float32(biases)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
