"""A research run, stage by stage. Each stage saves what a resumed run needs."""

from dataclasses import replace
from datetime import date

from citewell.citations.claims import split_draft
from citewell.errors import BudgetSpentError, CitewellError
from citewell.limits import LONGEST_QUESTION
from citewell.report.events import Stage
from citewell.retrieval.ranker import Ranker
from citewell.review.reviewer import Reviewer
from citewell.runs.budget import ReviewerWithinBudget, note_cut
from citewell.runs.coverage import finish_coverage, note_sources
from citewell.runs.plans import Plan, listed, search_gaps, searches_of
from citewell.runs.request import Request, Rewrite
from citewell.runs.research.gatherer import Gatherer
from citewell.runs.research.opening import find_opening
from citewell.runs.research.plan import subjects
from citewell.runs.research.plan.planner import make_plan
from citewell.runs.research.providers import Providers
from citewell.runs.research.repair import repair
from citewell.runs.research.rewriting import add_summary, rewrite_section
from citewell.runs.research.rounds import search_in_rounds
from citewell.runs.research.writers.chat_writer import ChatWriter, new_points
from citewell.runs.research.writers.writer import Assignment, close_again, closed
from citewell.runs.review_stage import finish_review, renew_verdicts
from citewell.runs.run import Run
from citewell.runs.sources import SourceSet

_ONLY_FOR_CHAT = "Instructions, a length and an outline were not used: they need a chat model as the writer."


def research(run: Run, request: Request, providers: Providers, today: date) -> None:
    """Called again on the same report, it goes on from where that stopped."""
    providers = within_budget(run, providers)
    request, plan = _plan(run, request, providers, today)
    sources = SourceSet(run, providers.ranker)
    gatherer = Gatherer(run, request, providers, sources)
    assignment = Assignment(run, request, plan, sources)
    if not run.report().draft.claims:
        _add_given_sources(run, request, sources)
        assignment = replace(
            assignment, critique=search_in_rounds(run, plan, request.depth, gatherer, providers)
        )
        _write(assignment, providers)
    run.begin(Stage.REVIEW, "Checking claims")
    finish_review(run, sources, providers.reviewer)
    finish_coverage(run, [each.text for each in plan.sub_questions], providers.reviewer)
    repair(assignment, gatherer, providers)
    if isinstance(providers.writer, ChatWriter):
        add_summary(assignment, providers.writer, providers.reviewer)
    close_again(run)
    name_search_gaps(run)
    note_sources(run, filter(None, map(sources.at, request.addresses)))


def within_budget(run: Run, providers: Providers) -> Providers:
    if not (free := providers.free_reviewer):
        return providers
    return replace(providers, reviewer=ReviewerWithinBudget(run, providers.meter, providers.reviewer, free))


def review_again(run: Run, ranker: Ranker, reviewer: Reviewer, builtin_model: str) -> None:
    """Finish a review that was left undone, and renew outdated verdicts. It never repairs."""
    run.begin(Stage.REVIEW, "Checking claims again")
    sources = SourceSet(run, ranker)
    finish_review(run, sources, reviewer)
    renew_verdicts(run, sources, reviewer, builtin_model)
    if plan := run.store.plan(run.id):
        finish_coverage(run, [each.text for each in Plan.from_json(plan).sub_questions], reviewer)
    close_again(run)
    name_search_gaps(run)


def write_again(run: Run, request: Request, wanted: Rewrite, providers: Providers) -> str:
    """One section, from the sources in hand. Returns why it stands as it was, if it does."""
    assert isinstance(providers.writer, ChatWriter)
    plan = Plan.from_json(stored) if (stored := run.store.plan(run.id)) else Plan(())
    assignment = Assignment(run, request, plan, SourceSet(run, providers.ranker))
    return rewrite_section(assignment, wanted, providers.writer, within_budget(run, providers).reviewer)


def _plan(run: Run, request: Request, providers: Providers, today: date) -> tuple[Request, Plan]:
    """The plan, and the request with a follow-up's question spelled out."""
    planner = providers.planner
    if request.follows and (earlier := subjects.earlier_question(run, request)):
        request = replace(request, question=subjects.in_full(request.question, earlier)[:LONGEST_QUESTION])
        planner = planner and subjects.WithEarlierQuestion(planner, earlier)
        subjects.remember_in_full(run, request)
        run.step(f"Following “{earlier}”, the question is read as “{request.question}”")
    return request, make_plan(run, request, planner, providers.classifier, today)


def _add_given_sources(run: Run, request: Request, sources: SourceSet) -> None:
    for address in request.addresses:
        if address not in sources:
            sources.add(address, "")
    if request.follows:
        subjects.take_over_sources(run, request, sources)


def _write(assignment: Assignment, providers: Providers) -> None:
    run, writer = assignment.run, providers.writer
    run.begin(Stage.WRITE, "Writing")
    request = assignment.request
    if not writer.rewords and (request.instructions or request.words or assignment.plan.outline):
        run.store.add_notice(run.id, _ONLY_FOR_CHAT)
    questions = [each.text for each in assignment.plan.sub_questions]
    opening = find_opening(run, questions, assignment.sources, only_quotes=not writer.rewords)
    if len(opening.beyond) == len(questions):
        reasons = " ".join(dict.fromkeys(opening.beyond.values()))
        raise CitewellError(f"No report: the sources lack the answer. {reasons} Add files that cover it.")
    is_enough = opening.is_whole and not writer.rewords and request.depth_name != "deep"
    try:
        markdown = "" if is_enough else writer.write(assignment)
    except BudgetSpentError as error:
        if not providers.free_writer:
            raise
        note_cut(
            run,
            f"The budget ran out, so “{providers.free_writer.name}” wrote in place of {writer.name}. {error}",
        )
        writer = providers.free_writer
        markdown = writer.write(assignment)
    if writer.rewords and opening.answers:
        text, heading, rivals = markdown.partition("\n## Sources differ")  # those stay side by side
        answered = split_draft(opening.before("", assignment.sources)).claims
        markdown = f"{new_points(run, 'Findings', text, answered)}\n{heading}{rivals}".strip()
    if not (markdown := opening.before(markdown, assignment.sources)):
        raise CitewellError(
            "No report: nothing in the sources that were read speaks to the question. "
            f"{listed(searches_of(run))} Reword it, or add files that cover it."
        )
    draft = split_draft(markdown)
    if not draft.claims:
        raise CitewellError(
            f"No report: {writer.name} wrote no claim. Try again, or choose another model in Settings."
        )
    run.store.save_draft(run.id, closed(draft, assignment))


def name_search_gaps(run: Run) -> None:
    """Last of all, because until then a failed search may still be made good."""
    for gap in search_gaps(run):
        run.store.add_failed_step(run.id, gap)
