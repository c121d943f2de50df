"""The built-in reviewer, with its real model, on invented and model-labelled cases."""

import random
from contextlib import closing

import pytest

from benchmarks.labelled import CASES, claim_rows
from benchmarks.measures import GOOD, GREEN, bad_green, good_green
from citewell.app import App

GOOD_CLAIMS = BAD_CLAIMS = 12  # drawn from each set

# One claim of slack, since processors round differently.
FEWEST_GOOD_GREEN = {"paraphrases": 9, "figures_unseen": 11, "context": 11, "lifted": 10}
MOST_BAD_GREEN = {"paraphrases": 1, "figures_unseen": 1, "context": 1, "lifted": 3}


def sample(name):
    rows, chance = claim_rows(CASES / f"{name}.jsonl"), random.Random(0)
    good = [row for row in rows if row.label == GOOD]
    bad = [row for row in rows if row.label != GOOD]
    return chance.sample(good, GOOD_CLAIMS) + chance.sample(bad, BAD_CLAIMS)


@pytest.mark.parametrize("name", FEWEST_GOOD_GREEN)
def test_good_claims_are_mostly_green_and_bad_ones_seldom(name, home, cancel):
    rows = sample(name)
    with closing(App(home)) as app:
        verdicts = list(app.check([(row.claim, row.document) for row in rows], cancel))
    labels, statuses = [row.label for row in rows], [verdict.status for verdict in verdicts]
    mistakes = "\n".join(
        f"{row.id}: {row.label}, but {verdict.status}: {row.claim} ({verdict.reason})"
        for row, verdict in zip(rows, verdicts, strict=True)
        if (row.label == GOOD) != (verdict.status == GREEN)
    )
    assert not [verdict.reason for verdict in verdicts if verdict.reviewer_failed]
    assert good_green(labels, statuses).hits >= FEWEST_GOOD_GREEN[name], mistakes
    assert bad_green(labels, statuses).hits <= MOST_BAD_GREEN[name], mistakes
