"""A research run, stage by stage."""

from dataclasses import dataclass
from datetime import date

from citewell.errors import CitewellError
from citewell.ports import ChatModel, WebSearch
from citewell.report.drafts import Draft
from citewell.report.events import Stage
from citewell.report.splitting import split_draft
from citewell.research.gathering import Gatherer
from citewell.research.own_files import OwnFiles
from citewell.research.planning import make_plan
from citewell.research.plans import Plan
from citewell.research.repair import repair
from citewell.research.request import Request
from citewell.research.reviewing import check_coverage, review, save_coverage
from citewell.research.run import Run
from citewell.research.source_set import SourceSet
from citewell.research.writer import Assignment, Writer
from citewell.review.reviewer import Reviewer
from citewell.sources.fetch import Fetcher
from citewell.sources.ranking import Ranker


@dataclass(frozen=True)
class Team:
    planner: ChatModel | None
    web: WebSearch | None
    fetcher: Fetcher
    ranker: Ranker
    writer: Writer
    reviewer: Reviewer


def research(run: Run, request: Request, team: Team, today: date) -> None:
    plan = make_plan(run, request, team.planner, today)
    gatherer = _gather(run, request, plan, team)
    assignment = Assignment(run, request, plan, gatherer.in_hand)
    draft = _write(assignment, team.writer)
    run.begin(Stage.REVIEW, "Checking claims")
    review(run, draft.claims, draft, gatherer.in_hand, team.reviewer)
    run.begin(Stage.COVERAGE, "Checking what is answered")
    questions = [each.text for each in plan.sub_questions]
    save_coverage(run, check_coverage(run, questions, draft, gatherer.in_hand, team.reviewer))
    repair(assignment, gatherer, team.writer, team.reviewer)


def review_again(run: Run, ranker: Ranker, reviewer: Reviewer) -> None:
    """Finish a review that the reviewer, the escalation or Stop left undone. It never repairs."""
    run.begin(Stage.REVIEW, "Checking claims again")
    report, in_hand = run.report(), SourceSet(run, ranker)
    review(
        run,
        [
            claim
            for claim in report.draft.claims
            if (verdict := report.verdict(claim)).score is None or verdict.escalation_failure
        ],
        report.draft,
        in_hand,
        reviewer,
    )
    if plan := run.store.plan(run.id):
        run.begin(Stage.COVERAGE, "Checking what is answered")
        checked = {each.question for each in report.coverage if each.probability is not None}
        questions = [each.text for each in Plan.from_json(plan).sub_questions if each.text not in checked]
        save_coverage(run, check_coverage(run, questions, report.draft, in_hand, reviewer))


def _gather(run: Run, request: Request, plan: Plan, team: Team) -> Gatherer:
    run.begin(Stage.SEARCH, "Searching")
    own_files = OwnFiles(run, request.docs, team.ranker) if request.docs else None
    gatherer = Gatherer(run, SourceSet(run, team.ranker), request.depth, team.fetcher, team.web, own_files)
    queries = [query for each in plan.sub_questions for query in each.queries]
    gatherer.search_own_files(queries, request.depth.pages)
    found = gatherer.search_web(queries, request.depth.pages)
    for each in plan.sub_questions:
        if error := gatherer.search_failure(each):
            run.store.add_failed_step(run.id, f"The web could not be searched for “{each.text}” {error}")
    if found:
        run.begin(Stage.READ, "Reading pages")
        gatherer.read(found)
    if not gatherer.in_hand.pages:
        raise _no_evidence(run)
    return gatherer


def _write(assignment: Assignment, writer: Writer) -> Draft:
    run = assignment.run
    run.begin(Stage.WRITE, "Writing")
    markdown = writer.write(assignment)
    if not markdown:
        raise CitewellError(
            "No report: nothing in the sources that were read speaks to the question. "
            "Reword it, or add files that cover it."
        )
    draft = split_draft(markdown)
    if not draft.claims:
        raise CitewellError(
            f"No report: {writer.name} wrote no claim. Try again, or choose another model in Settings."
        )
    run.store.save_draft(run.id, draft)
    return draft


def _no_evidence(run: Run) -> CitewellError:
    report = run.report()
    if report.sources:
        cause = f"none of the {len(report.sources)} pages found could be read. {report.sources[0].reason}"
    elif report.failed_steps:
        return CitewellError(f"No report: there is no evidence. {report.failed_steps[0]}")
    else:
        cause = " ".join(["the search found nothing.", *report.problems[-1:]])
    return CitewellError(f"No report: {cause} Reword the question, or add files that cover it.")
