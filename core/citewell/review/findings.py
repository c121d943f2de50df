"""What code finds out about a claim before any model is asked, and how that limits the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from citewell.report.drafts import Claim
from citewell.report.sources import Passage
from citewell.report.verdicts import Status, Verdict
from citewell.report.words import terms
from citewell.review.figures import Figure, missing_figures
from citewell.review.passages import Excerpt, choose_excerpt
from citewell.review.reversals import find_reversal
from citewell.review.reviewer import Evidence
from citewell.review.statements import statement_of

_HELD_BACK = 0.45  # the highest score of a claim that a check objects to; `scores` keeps the model's own


@dataclass(frozen=True)
class Findings:
    claim: Claim
    statement: str
    excerpts: tuple[Excerpt, ...]  # one a page that has any words, closest to the statement first
    missing: tuple[Figure, ...]  # from the claim's text
    missing_in_columns: tuple[Figure, ...]
    reversal: Passage | None

    @property
    def text(self) -> str:
        return "\n\n".join(excerpt.text for excerpt in self.excerpts)

    @property
    def passages(self) -> tuple[Passage, ...]:
        ranks = zip_longest(*(excerpt.passages for excerpt in self.excerpts))
        return tuple(passage for rank in ranks for passage in rank if passage)

    def gated(self, verdict: Verdict) -> Verdict:
        """The reviewer's verdict, once the checks have had their say. They only ever lower it."""
        lacking = ", ".join(
            dict.fromkeys(f"“{each.text}”" for each in self.missing + self.missing_in_columns)
        )
        reversal = self.reversal if verdict.status in (Status.SUPPORTED, Status.UNSURE) else None
        if not (lacking or reversal):
            return verdict
        objections = [f"The closest passages do not give {lacking}."] if lacking else []
        passages = verdict.passages
        if reversal:
            objections.append(f"The page may take this back or deny it: “{reversal.text}”")
            passages = tuple(dict.fromkeys([*passages[:1], reversal, *passages[1:]]))
        if verdict.status is Status.SUPPORTED:
            verdict = replace(verdict, status=Status.UNSURE, route="reversal" if reversal else "figures")
        else:
            objections.insert(0, verdict.reason)
        return replace(
            verdict,
            reason=" ".join(objections),
            score=verdict.score and min(verdict.score, _HELD_BACK),
            passages=passages,
            unsupported_words=tuple((figure.start, figure.end) for figure in self.missing),
        )


def examine(claim: Claim, evidence: Sequence[Evidence], words: int) -> Findings:
    """`words` is how much to take from each page."""
    statement = statement_of(claim)
    wanted = set(terms(statement))
    excerpts = sorted(
        (excerpt for each in evidence if (excerpt := choose_excerpt(statement, each, words)).positions),
        key=lambda excerpt: -len(wanted.intersection(terms(excerpt.text))),
    )
    text = "\n".join(excerpt.text for excerpt in excerpts)
    reversals = (each.passage(at) for each in excerpts if (at := find_reversal(statement, each)) is not None)
    return Findings(
        claim,
        statement,
        tuple(excerpts),
        tuple(missing_figures(claim.text, text)),
        tuple(missing_figures(" | ".join(claim.columns), text)),
        next(reversals, None),
    )
