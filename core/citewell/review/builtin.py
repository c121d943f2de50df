"""The reviewer that runs on this computer: an entailment model, and checks in code."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from citewell.concurrency import Cancel, raise_if_stopped
from citewell.errors import PromptTooLongError, ServiceError
from citewell.ports import Entailment, Relevance
from citewell.report.drafts import Claim
from citewell.report.sources import Passage
from citewell.report.verdicts import Coverage, Status, Verdict
from citewell.report.words import terms
from citewell.review.coverage import judge_coverage
from citewell.review.figures import rival_figure
from citewell.review.findings import Findings, examine
from citewell.review.outcomes import NO_WORDS, by_support, failed, prevailing
from citewell.review.passages import FEWER_WORDS, WORDS
from citewell.review.reviewer import Case, Evidence
from citewell.review.statements import leans_back

THRESHOLD = 0.70
_SURE_CONTRADICTION = 0.90
_SAME_MATTER = 0.6  # the share of a claim's words that a sentence needs, to count as being about the same


class BuiltinReviewer:
    name = "builtin"

    def __init__(self, entailment: Entailment, reranker: Relevance) -> None:
        self._entailment = entailment
        self._reranker = reranker

    @property
    def identity(self) -> str:
        return f"builtin {self._entailment.name} {THRESHOLD}"

    def review(self, cases: Sequence[Case], cancel: Cancel) -> Iterator[tuple[Case, Verdict]]:
        failure: Verdict | None = None  # a model that is missing or broken stays so for the next claim
        for case in cases:
            raise_if_stopped(cancel)
            try:
                verdict = failure or self._review(case, cancel)
            except ServiceError as error:
                verdict = failure = failed(self.name, str(error))
            yield case, verdict

    def coverage(self, question: str, passages: Sequence[Passage], cancel: Cancel) -> Coverage:
        try:
            probability, reason = judge_coverage(question, passages, self._reranker, cancel)
        except ServiceError as error:
            return Coverage(question, False, None, self.name, str(error))
        return Coverage(question, probability > 0.5, probability, self.name, reason)

    def _review(self, case: Case, cancel: Cancel) -> Verdict:
        self._entailment.require()
        by_page = {each.source.number: self._judge(case.claim, [each], cancel) for each in case.evidence}
        verdict = prevailing(by_page.values() or [NO_WORDS])
        if len(by_page) == 1:
            return verdict
        scores = {
            f"source {number} {name}": probability
            for number, each in by_page.items()
            for name, probability in each.scores.items()
        }
        if verdict.status in (Status.UNSURE, Status.UNSUPPORTED):  # each page may hold a part of the claim
            together = self._judge(case.claim, case.evidence, cancel)
            scores |= {f"together {name}": probability for name, probability in together.scores.items()}
            if together.score is not None:
                verdict = prevailing([together, verdict])
        return replace(verdict, scores={**verdict.scores, **scores})

    def _judge(self, claim: Claim, evidence: Sequence[Evidence], cancel: Cancel) -> Verdict:
        for words in (WORDS, FEWER_WORDS):
            findings = examine(claim, evidence, words // len(evidence))
            if not findings.excerpts:
                return NO_WORDS
            try:
                return findings.gated(self._verbatim(findings) or self._ask(findings, cancel))
            except PromptTooLongError:
                continue
        reason = "The claim and its passage are too long for the built-in reviewer. Check it yourself."
        return Verdict(Status.UNREVIEWED, reason, reviewer=self.name, passages=findings.passages)

    def _verbatim(self, findings: Findings) -> Verdict | None:
        claim, excerpt = findings.claim, findings.excerpts[0]
        position = excerpt.index.find(claim.text)
        if position is None or claim.columns:
            return None
        # The same words say something else when "it" follows another sentence.
        if leans_back(claim.text) and claim.lead_in and excerpt.index.find(claim.lead_in) != position - 1:
            return None
        passage = excerpt.passage(position)
        reason = "The page has this sentence, word for word."
        return Verdict(Status.SUPPORTED, reason, 1.0, self.name, (passage,), route="verbatim")

    def _ask(self, findings: Findings, cancel: Cancel) -> Verdict:
        relation = self._entailment.relate(findings.text, findings.statement, cancel)
        status, reason = by_support(relation.entailment, THRESHOLD)
        route = "model"
        # The model cries contradiction too readily, so code has to see the clash as well.
        if relation.contradiction >= _SURE_CONTRADICTION and (rival := _clashing_figure(findings)):
            status, reason, route = Status.CONTRADICTED, f"The passage says “{rival}”.", "figures"
        return Verdict(
            status,
            reason,
            relation.entailment,
            self.name,
            findings.passages,
            route=route,
            model=self._entailment.name,
            threshold=THRESHOLD,
            scores={name: getattr(relation, name) for name in ("entailment", "neutral", "contradiction")},
        )


def _clashing_figure(findings: Findings) -> str | None:
    excerpt = findings.excerpts[0]
    sentence = excerpt.index.sentences[excerpt.positions[0]].text
    wanted = {term for term in terms(findings.statement) if not term[0].isdigit()}
    if len(wanted.intersection(terms(sentence))) < _SAME_MATTER * len(wanted):
        return None
    rival = rival_figure(findings.claim.text, findings.missing, sentence)
    return rival.text if rival else None
