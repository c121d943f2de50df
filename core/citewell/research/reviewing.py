"""The review and coverage stages."""

import hashlib
import json
import threading
from collections.abc import Collection, Sequence
from dataclasses import asdict

from citewell.concurrency import in_parallel, raise_if_stopped
from citewell.report.drafts import Claim, Draft
from citewell.report.events import Stage
from citewell.report.reports import Report, ReportKind
from citewell.report.sources import Passage
from citewell.report.verdicts import Coverage, Verdict
from citewell.research.picking import evidence_for
from citewell.research.plans import Plan
from citewell.research.run import Run
from citewell.research.searches import listed, searches_of
from citewell.research.source_set import SourceSet
from citewell.review.borrowing import lenders
from citewell.review.claims import Docket, including
from citewell.review.reviewer import Reviewer
from citewell.review.routing.fallback import fell_back

_QUESTIONS_AT_ONCE = 8


class Review:
    """The review of `total` claims of a saved draft, in any number of batches. Each verdict is saved."""

    def __init__(self, run: Run, draft: Draft, in_hand: SourceSet, total: int) -> None:
        self.docket = Docket(draft, in_hand.as_reviewed, in_hand.pages, in_hand.is_import)
        self.verdicts: dict[str, Verdict] = {}
        self._run = run
        self._total = total

    def check(self, claims: Sequence[Claim], reviewer: Reviewer) -> None:
        for claim, verdict in self.docket.verdicts(claims, reviewer, self._run.cancel):
            self._save(claim, verdict)

    def without_reviewer(self, claims: Sequence[Claim]) -> list[Claim]:
        """Settle those that have no page to be read against, and return the rest."""
        for claim in claims:
            raise_if_stopped(self._run.cancel)
            if verdict := self.docket.without_reviewer(claim):
                self._save(claim, verdict)
        return [claim for claim in claims if claim.id not in self.verdicts]

    def tell_failures(self, reviewer: Reviewer) -> None:
        run, verdicts, total = self._run, self.verdicts.values(), self._total
        if failures := [verdict for verdict in verdicts if verdict.reviewer_failed]:
            run.problem(f"The reviewer failed on {len(failures)} of {total} claims. {failures[0].reason}")
        if reasons := [reason for verdict in verdicts if (reason := verdict.escalation_failure)]:
            run.problem(f"Escalation failed on {len(reasons)} of {total} claims. {reasons[0]}")
        if any(map(fell_back, verdicts)):
            run.store.add_notice(
                run.id, f"The {reviewer.name} reviewer failed, so builtin checked claims in its place."
            )

    def _save(self, claim: Claim, verdict: Verdict) -> None:
        self._run.store.save_verdict(claim.id, verdict)
        self.verdicts[claim.id] = verdict
        self._run.show_verdict(claim.id, len(self.verdicts), self._total)


def unsettled(report: Report) -> list[Claim]:
    return [
        claim
        for claim in report.draft.claims
        if (verdict := report.verdict(claim)).score is None or verdict.escalation_failure
    ]


def sources_tried(report: Report) -> dict[str, tuple[int, ...]]:
    """For each claim, by id, the sources that it is reviewed against."""
    lent = lenders(report.draft) if report.kind is ReportKind.AUDIT else {}
    return {claim.id: claim.sources or lent.get(claim.id, ()) for claim in report.draft.claims}


def resting_on(report: Report, numbers: Collection[int]) -> list[Claim]:
    """The claims that cite one of these sources or, in an import, may borrow it."""
    tried = sources_tried(report)
    return [claim for claim in report.draft.claims if any(number in numbers for number in tried[claim.id])]


def finish_review(run: Run, in_hand: SourceSet, reviewer: Reviewer) -> None:
    """Review those claims of the current draft that no reviewer has settled."""
    report = run.report()
    review(run, unsettled(report), report.draft, in_hand, reviewer)


def finish_coverage(run: Run, plan: Plan, in_hand: SourceSet, reviewer: Reviewer) -> None:
    run.begin(Stage.COVERAGE, "Checking what is answered")
    report = run.report()
    checked = {each.question for each in report.coverage if each.probability is not None}
    questions = [each.text for each in plan.sub_questions if each.text not in checked]
    save_coverage(run, check_coverage(run, questions, report.draft, in_hand, reviewer))


def review(
    run: Run, claims: Sequence[Claim], draft: Draft, in_hand: SourceSet, reviewer: Reviewer
) -> dict[str, Verdict]:
    """Review claims of a saved draft, saving each verdict as it is reached."""
    reviewing = Review(run, including(draft, claims), in_hand, len(claims))
    reviewing.check(claims, reviewer)
    reviewing.tell_failures(reviewer)
    return reviewing.verdicts


def check_coverage(
    run: Run, questions: Sequence[str], draft: Draft, in_hand: SourceSet, reviewer: Reviewer
) -> list[Coverage]:
    """Judged on the cited sources: an answer in a page that the draft ignores is no use to a reader."""
    cited = {number for claim in draft.claims for number in claim.sources}
    return [coverage for coverage, _ in judge_questions(run, questions, in_hand, reviewer, cited)]


def judge_questions(
    run: Run,
    questions: Sequence[str],
    in_hand: SourceSet,
    reviewer: Reviewer,
    among: Collection[int] | None = None,
) -> list[tuple[Coverage, Sequence[Passage]]]:
    """For each question, the reviewer's coverage and the passages that it was judged on."""
    ranking = threading.Lock()  # one question's call is under way while the next one's passages are ranked

    def judge(question: str) -> tuple[str, tuple[Coverage, Sequence[Passage]]]:
        with ranking:
            passages = evidence_for(question, in_hand, run.cancel, among)
        if not passages:
            reason = f"No {'' if among is None else 'cited '}page speaks to it."
            return question, (Coverage(question, False, 0.0, reviewer.name, reason), ())
        return question, (_judged_once(run, question, passages, reviewer), passages)

    found = dict(in_parallel(questions, judge, _QUESTIONS_AT_ONCE, run.cancel))
    return [found[question] for question in questions]


def _judged_once(run: Run, question: str, passages: Sequence[Passage], reviewer: Reviewer) -> Coverage:
    asked = [reviewer.identity, question, sorted(passage.text for passage in passages)]
    key = f"coverage: {hashlib.sha256(json.dumps(asked).encode()).hexdigest()}"
    if known := run.recall(key):
        return Coverage(**known)
    coverage = reviewer.coverage(question, passages, run.cancel)
    if coverage.probability is not None:
        run.remember(key, asdict(coverage))
    return coverage


def save_coverage(run: Run, coverage: Sequence[Coverage]) -> None:
    run.store.save_coverage(run.id, coverage)
    for each in coverage:
        if each.probability is None:
            run.problem(f"Coverage could not be checked for “{each.question}” {each.reason}")
        elif each.answered:
            run.step(f"Answered ({each.probability:.2f}): {each.question}", probability=each.probability)
        else:
            searches = searches_of(run, each.question)
            run.step(
                f"Not answered ({each.probability:.2f}): {each.question} {listed(searches)}",
                probability=each.probability,
                queries=list(dict.fromkeys(search.query for search in searches)),
            )
