"""What a report opens with, whoever writes the rest: the figures asked for, or why there are none."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from citewell.citations.claims import as_label, split_draft
from citewell.documents.timespans import timespans_in
from citewell.retrieval.filers import filer_of, named_in
from citewell.review.reviewer import Evidence
from citewell.runs.coverage import record_figures
from citewell.runs.research.answers import FigureAnswer, answer, wants_a_figure
from citewell.runs.research.plan.subjects import subject_of
from citewell.runs.research.rankings import ranking
from citewell.runs.run import Run
from citewell.runs.sources import SourceSet
from citewell.text.figures.vocabulary import ASKS_CAUSE, FORECAST
from citewell.text.strings import escape

_NO_SUCH_LINE = "No line or sentence was found that gives that figure for that company and period."
_TITLE = re.compile(r"\s*# .*\n+")


@dataclass(frozen=True)
class Opening:
    answers: Mapping[str, FigureAnswer]  # by sub-question
    beyond: Mapping[str, str]  # why no source can speak to a sub-question
    lacks: Mapping[str, str]  # those, and the figures that were not found
    is_whole: bool  # a filing answers every one

    def before(self, markdown: str, sources: SourceSet) -> str:
        """The writer's text, with the answers between its title and the rest."""
        if not self.answers:
            return markdown
        title = _TITLE.match(markdown)
        head = title[0] if title and not split_draft(title[0]).claims else ""
        distinct = {each.sentence: each for each in self.answers.values()}
        parts = [_written(each, sources) for each in distinct.values()]
        rest = re.sub(r"^## Answer\n", "## More from the sources\n", markdown[len(head) :])
        if rest and not rest.startswith("#"):
            rest = f"## In more detail\n\n{rest}"
        return "\n\n".join(filter(None, [head.strip(), "## Answer", *parts, rest.strip()])) + "\n"


def find_opening(run: Run, questions: Sequence[str], sources: SourceSet, only_quotes: bool) -> Opening:
    """A writer that `only_quotes` cannot give a figure that is in no line and no sentence."""
    evidence = [Evidence(each, sources.pages[each.sha256]) for each in sources if each.sha256]
    filings = {each.source.number for each in evidence if filer_of(each.page)}
    answers, beyond, lacks = {}, {}, {}
    for question in questions:
        if found := ranking(question, evidence) or answer(question, evidence):
            # On any other page, a sentence has its place among the writer's, beside its rivals.
            place = found.passages[0]
            if not found.is_quoted or (
                place.source in filings and not sources.steers(place.source, place.start, place.end)
            ):
                answers[question] = found
        elif len(filings) == len(evidence) and (reason := _out_of_reach(question, evidence)):
            beyond[question] = lacks[question] = reason
        elif only_quotes and wants_a_figure(question, evidence):
            lacks[question] = _NO_SUCH_LINE
    record_figures(run, {question: each.sentence for question, each in answers.items()}, lacks)
    is_whole = len(answers) == len(questions) and all(each.sources[0] in filings for each in answers.values())
    return Opening(answers, beyond, lacks, is_whole)


def _out_of_reach(question: str, filings: Sequence[Evidence]) -> str:
    """Why these filings cannot answer: they are another company's, or were written too early."""
    filers = {at: filer for at, each in enumerate(filings) if (filer := filer_of(each.page))}
    if not (named := named_in(question, filers)):
        name = subject_of(question, sure=True)
        is_mentioned = any(name.casefold() in each.page.text.casefold() for each in filings)
        # A filing names its issuer's rivals, but the figures beside their names are its own.
        owner = rf"{re.escape(name)}['’]|\b(?:did|does) {re.escape(name)}"
        owns = re.search(owner, question) and wants_a_figure(question, filings)
        return f"No source is about {name}." if name and (owns or not is_mentioned) else ""
    years = [span.year for _, _, span in timespans_in(question) if span.year]
    latest = max(max(each.year or 0, int(each.published[:4] or 0)) for each in named.values())
    if (
        years
        and 0 < latest < min(years)
        and not FORECAST.search(question)
        and (wants_a_figure(question, filings) or ASKS_CAUSE.search(question))
    ):
        return f"The sources on {next(iter(named.values())).name} go up to {latest}, not {min(years)}."
    return ""


def _written(found: FigureAnswer, sources: SourceSet) -> str:
    place = found.passages[0]
    source = next(each for each in sources if each.number == place.source)
    page = sources.page(place.source)
    number, filer = page.page_number(place.start), filer_of(page)
    title = f"{filer.name} {filer.kind}" if filer else sources.safe_title(source)
    where = f", page {number}" if number else ""
    heading = as_label(f"{title}{where}", f"From source {place.source}{where}")
    first, *working = (f"{escape(each)} [{place.source}]" for each in (found.sentence, *found.working))
    return "\n\n".join(filter(None, [f"### {heading}", first, "\n".join(f"- {each}" for each in working)]))
