"""The coverage stage: whether the evidence answers each sub-question."""

import hashlib
import json
import threading
from collections.abc import Collection, Sequence
from dataclasses import asdict

from citewell.concurrency import in_parallel
from citewell.report.drafts import Draft
from citewell.report.events import Stage
from citewell.report.sources import Passage
from citewell.report.verdicts import Coverage
from citewell.research.evidence.picking import evidence_for
from citewell.research.plans import Plan
from citewell.research.run import Run
from citewell.research.searches import listed, searches_of
from citewell.research.source_set import SourceSet
from citewell.review.reviewer import Reviewer

_QUESTIONS_AT_ONCE = 8


def finish_coverage(run: Run, plan: Plan, in_hand: SourceSet, reviewer: Reviewer) -> None:
    run.begin(Stage.COVERAGE, "Checking what is answered")
    report = run.report()
    checked = {each.question for each in report.coverage if each.probability is not None}
    questions = [each.text for each in plan.sub_questions if each.text not in checked]
    save_coverage(run, check_coverage(run, questions, report.draft, in_hand, reviewer))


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
