"""The review and coverage stages."""

from collections.abc import Sequence

from citewell.concurrency import in_parallel
from citewell.report.drafts import Claim, Draft
from citewell.report.verdicts import Coverage, Verdict
from citewell.research.run import Run
from citewell.research.source_set import SourceSet
from citewell.review.claims import review_claims
from citewell.review.fallback import fell_back
from citewell.review.reviewer import Reviewer

_PASSAGES_A_QUESTION = 5
_QUESTIONS_AT_ONCE = 8


def review(
    run: Run, claims: Sequence[Claim], draft: Draft, in_hand: SourceSet, reviewer: Reviewer
) -> dict[str, Verdict]:
    """Review claims of a saved draft, saving each verdict as it is reached."""
    verdicts: dict[str, Verdict] = {}
    for claim, verdict in review_claims(claims, draft, in_hand.sources, in_hand.pages, reviewer, run.cancel):
        run.store.save_verdict(claim.id, verdict)
        verdicts[claim.id] = verdict
        run.show_verdict(claim.id, len(verdicts), len(claims))
    if failures := [verdict for verdict in verdicts.values() if verdict.reviewer_failed]:
        run.problem(f"The reviewer failed on {len(failures)} of {len(claims)} claims. {failures[0].reason}")
    if reasons := [reason for verdict in verdicts.values() if (reason := verdict.escalation_failure)]:
        run.problem(f"Escalation failed on {len(reasons)} of {len(claims)} claims. {reasons[0]}")
    if any(map(fell_back, verdicts.values())):
        run.store.add_notice(
            run.id, f"The {reviewer.name} reviewer failed, so builtin checked claims in its place."
        )
    return verdicts


def check_coverage(
    run: Run, questions: Sequence[str], draft: Draft, in_hand: SourceSet, reviewer: Reviewer
) -> list[Coverage]:
    """Judged on the cited sources: an answer in a page that the draft ignores is no use to a reader."""
    cited = {number for claim in draft.claims for number in claim.sources}
    passages = {
        question: [match.passage for match in in_hand.best(question, _PASSAGES_A_QUESTION, cited)]
        for question in questions
    }

    def check(question: str) -> Coverage:
        if not passages[question]:
            return Coverage(question, False, 0.0, reviewer.name, "No cited page speaks to it.")
        return reviewer.coverage(question, passages[question], run.cancel)

    found = {each.question: each for each in in_parallel(questions, check, _QUESTIONS_AT_ONCE, run.cancel)}
    return [found[question] for question in questions]


def save_coverage(run: Run, coverage: Sequence[Coverage]) -> None:
    run.store.save_coverage(run.id, coverage)
    for each in coverage:
        if each.probability is None:
            run.problem(f"Coverage could not be checked for “{each.question}” {each.reason}")
        else:
            answer = "Answered" if each.answered else "Not answered"
            run.step(f"{answer} ({each.probability:.2f}): {each.question}", probability=each.probability)
