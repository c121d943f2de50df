"""What code finds out about a claim before any model is asked, and how that limits the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from citewell.report.drafts import Claim
from citewell.report.sources import Passage
from citewell.report.verdicts import Route, Status, Verdict
from citewell.review.checks.hearsay import check_hearsay
from citewell.review.checks.names import check_names
from citewell.review.checks.qualifiers import check_qualifiers, check_speaker
from citewell.review.checks.quotations import check_quotations
from citewell.review.checks.reversals import check_reversal
from citewell.review.figures.check import FigureCheck, check_figures
from citewell.review.passages.excerpts import Excerpt, Likeness, choose_excerpt
from citewell.review.passages.page_index import index_of
from citewell.review.passages.statements import statement_of
from citewell.review.reviewer import Evidence, Objection
from citewell.text.shorthand import as_written, spellings
from citewell.text.strings import spliced
from citewell.text.words import terms

_OVERRULED = 0.2  # the highest score of a claim that its page speaks against; `scores` keeps the model's own
_CHECKS = (
    check_reversal,
    check_hearsay,
    check_qualifiers,
    check_speaker,
    check_quotations,
    check_names,
)
_SOME_BEARING = 1 / 3  # of a statement's terms; a cited page with fewer contributes nothing
_NO_FIGURES = FigureCheck([], "", (), 0, 0)


@dataclass(frozen=True)
class Findings:
    claim: Claim
    statement: str
    excerpts: tuple[Excerpt, ...]  # one a page that has any words, closest to the statement first
    figures: FigureCheck
    objections: tuple[Objection, ...]  # a clash first

    @property
    def text(self) -> str:
        """What a model reads. Code has done the arithmetic for it."""
        return "\n\n".join(
            filter(None, [*(excerpt.text for excerpt in self.excerpts), self.figures.workings])
        )

    @property
    def passages(self) -> tuple[Passage, ...]:
        ranks = zip_longest(*(excerpt.passages for excerpt in self.excerpts))
        return _distinct(
            [*(passage for rank in ranks for passage in rank if passage), *self.figures.passages]
        )

    @property
    def overruled(self) -> bool:
        """Whether the page speaks against the claim, rather than merely lacks a part of it."""
        return any(
            each.clash or each.route in (Route.REVERSAL, Route.HEARSAY, Route.QUALIFIER)
            for each in self.objections
        )

    def capped(self, score: float, threshold: float) -> float:
        """A page that only seems to lack a figure or name may still imply it, so that score can pass 0.5."""
        if self.overruled:
            return min(score, _OVERRULED)
        return min(score, threshold - 0.01) if self.objections else score

    def gated(self, verdict: Verdict) -> Verdict:
        """The reviewer's verdict, once the checks have had their say. They only ever lower it."""
        if not self.objections:
            if (
                verdict.status is Status.SUPPORTED
                and self.figures.arithmetic not in verdict.reason + self.figures.proof
            ):
                verdict = replace(verdict, reason=f"{verdict.reason} {self.figures.arithmetic}")
            return self._noting_idle_sources(verdict) if verdict.status is Status.SUPPORTED else verdict
        first = self.objections[0]
        # Beside a clash, a word that the claim leaves out is not the point.
        told = [
            each
            for each in self.objections
            if each.clash or not (first.clash and each.route == Route.QUALIFIER)
        ]
        reasons = list(dict.fromkeys(objection.reason for objection in told))
        named = [passage for objection in told for passage in objection.passages]
        if first.clash:
            verdict = replace(verdict, status=Status.CONTRADICTED, route=first.route)
        elif verdict.status in (Status.SUPPORTED, Status.UNSURE):
            verdict = replace(verdict, status=Status.UNSURE, route=first.route)
        else:
            reasons.insert(0, verdict.reason)
        # A clash of figures is best seen at the other figure; anything else, beside the claim's own passage.
        lead = [] if first.clash and first.route == Route.FIGURES else verdict.passages[:1]
        words = sorted({words for objection in told for words in objection.words})
        if not first.clash:
            words += [
                old
                for old in verdict.unsupported_words
                if all(old[1] <= new[0] or new[1] <= old[0] for new in words)
            ]
        return replace(
            verdict,
            reason=" ".join(reasons),
            score=verdict.score and self.capped(verdict.score, verdict.threshold or 0.5),
            passages=_distinct([*lead, *named, *verdict.passages]),
            unsupported_words=tuple(sorted(words)),
        )

    def _noting_idle_sources(self, verdict: Verdict) -> Verdict:
        wanted = set(terms(self.statement))
        shown = {passage.source for passage in self.figures.passages}
        lacking = wanted.difference(terms(self.excerpts[0].text))
        idle = [
            number
            for excerpt in self.excerpts[1:]
            if (number := excerpt.evidence.source.number) not in shown
            and not lacking & (held := wanted.intersection(terms(excerpt.text)))
            and len(held) <= _SOME_BEARING * len(wanted)
        ]
        return noting_idle(verdict, idle)


def noting_idle(verdict: Verdict, sources: Sequence[int]) -> Verdict:
    """The verdict with each cited source that contributes nothing listed, and without its passages."""
    passages = tuple(passage for passage in verdict.passages if passage.source not in sources)
    idle = (*verdict.idle_sources, *sources)
    return replace(verdict, idle_sources=idle, passages=passages) if passages else verdict


def examine(
    claim: Claim, evidence: Sequence[Evidence], words: int, likeness: Likeness | None = None
) -> Findings:
    """`words` is how much to take from each page."""
    texts = [each.page.text for each in evidence]
    edits = [] if claim.columns else spellings(claim.text, texts)
    columns = tuple(spliced(each, spellings(each, texts)) for each in claim.columns)
    spelt = replace(claim, text=spliced(claim.text, edits), columns=columns)
    statement = statement_of(spelt)
    wanted = set(terms(statement))
    evidence = [each for each in evidence if index_of(each.page).sentences]
    if not evidence:
        return Findings(claim, statement, (), _NO_FIGURES, ())
    figures = check_figures(spelt, statement, evidence)
    excerpts = sorted(
        (
            choose_excerpt(statement, each, words, claim.hints, likeness, figures.passages)
            for each in evidence
        ),
        key=lambda excerpt: -len(wanted.intersection(terms(excerpt.text))),
    )
    objections = [
        *figures.objections,
        *(each for check in _CHECKS for each in check(spelt, statement, excerpts)),
    ]
    objections = [
        replace(each, words=tuple(as_written(words, edits) for words in each.words)) for each in objections
    ]
    objections.sort(key=lambda objection: not objection.clash)
    return Findings(claim, statement, tuple(excerpts), figures, tuple(objections))


def _distinct(passages: Sequence[Passage]) -> tuple[Passage, ...]:
    kept: list[Passage] = []
    for new in passages:
        if not any(
            old.source == new.source and old.start <= new.start and new.end <= old.end for old in kept
        ):
            kept.append(new)
    return tuple(kept)
