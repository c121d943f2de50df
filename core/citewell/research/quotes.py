"""The writer that needs no account: it picks and arranges whole sentences from the sources."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from citewell.report.markup import escape
from citewell.report.sentences import sentence_spans
from citewell.report.splitting import split_draft
from citewell.report.words import terms
from citewell.research.writer import Assignment, Faults, Proposal
from citewell.sources.ranking import Match

NOTICE = "Written by “quotes”: these are whole sentences picked from the sources, not a summary of them."
_TITLE = "# Sentences quoted from the sources"

_WHOLE_SENTENCE = re.compile(r"(?![a-z#|]).{15,600}[.!。！][\"'”’)]*")
_LEANS_BACK = re.compile(r"(?:He|She|It|They|His|Her|Its|Their|This|These|That|Those|But|However|And)\b")
_FOOTNOTES_AT_END = re.compile(r"(?:\s*\[\d+\])+$")
_WEAKEST = 0.002  # below this relevance a sentence is about something else
_SHARE_OF_BEST_ODDS = 0.03
_REPEAT_OVERLAP = 0.8


@dataclass(frozen=True, order=True)
class _Quote:
    source: int
    start: int
    text: str
    title: str
    lead_in: "_Quote | None" = None  # the sentence that says who "he" or "it" is

    @property
    def markdown(self) -> str:
        return f"{escape(self.text)} [{self.source}]"

    @property
    def in_context(self) -> str:
        return f"{self.title}: {self.text}"


class QuotesWriter:
    name = "quotes"
    rewords = False

    def write(self, assignment: Assignment) -> str:
        run = assignment.run
        used: list[str] = []
        sections: list[str] = []
        for question in assignment.plan.sub_questions:
            if body := _answer(assignment, question.text, used):
                sections += [f"## {escape(question.text)}", body]
                run.show_text("\n\n".join([_TITLE, *sections]))
        if not sections:
            return ""
        run.store.add_notice(run.id, NOTICE)
        return "\n\n".join([_TITLE, *sections]) + "\n"

    def repair(self, assignment: Assignment, faults: Faults) -> Proposal:
        used = [claim.text for claim in faults.draft.claims]
        return Proposal({}, {question: _answer(assignment, question, used) for question in faults.questions})


def _answer(assignment: Assignment, question: str, used: list[str]) -> str:
    """The best sentences that `used` lacks, a paragraph for each source. Adds them to `used`."""
    chosen: list[_Quote] = []
    for quote in _ranked(assignment, question):
        if len(chosen) >= assignment.request.depth.quotes_a_question:
            break
        if _is_new(quote.text, used) and _is_one_claim(quote):
            lead_in = quote.lead_in
            with_lead_in = (
                [lead_in] if lead_in and _is_new(lead_in.text, used) and _is_one_claim(lead_in) else []
            )
            chosen += [*with_lead_in, quote]
            used += [each.text for each in (*with_lead_in, quote)]
    order = list(dict.fromkeys(quote.source for quote in chosen))
    chosen.sort(key=lambda quote: (order.index(quote.source), quote.start))
    return "\n\n".join(
        f"### {escape(title)}\n\n" + " ".join(quote.markdown for quote in quotes)
        for (_, title), quotes in groupby(chosen, lambda quote: (quote.source, quote.title))
    )


def _ranked(assignment: Assignment, question: str) -> list[_Quote]:
    in_hand = assignment.in_hand
    matches = in_hand.best(question, assignment.request.depth.passages_a_question)
    quotes = [quote for match in matches for quote in _quotes(match)]
    if not quotes:
        return []
    texts = [quote.in_context for quote in quotes]
    if relevance := in_hand.ranker.relevance:
        scores = relevance.score(question, texts, assignment.run.cancel)
    else:
        wanted = set(terms(question))
        scores = [(len(wanted.intersection(terms(text))) / len(wanted)) ** 2 for text in texts]
    # As odds, because any sentence on the topic has a probability near 1.
    scores = [score / (1.0001 - score) for score in scores]
    floor = max(_WEAKEST, max(scores) * _SHARE_OF_BEST_ODDS)
    return [
        quote
        for score, quote in sorted(zip(scores, quotes, strict=True), key=lambda pair: -pair[0])
        if score >= floor
    ]


def _quotes(match: Match) -> Iterator[_Quote]:
    passage, before = match.passage, None
    for start, end in sentence_spans(passage.text):
        text = _FOOTNOTES_AT_END.sub("", passage.text[start:end].removeprefix("- "))
        if _WHOLE_SENTENCE.fullmatch(text):
            lead_in = before if _LEANS_BACK.match(text) else None
            before = _Quote(passage.source, passage.start + start, text, match.title, lead_in)
            yield before
        else:
            before = None


def _is_new(text: str, used: Sequence[str]) -> bool:
    """Sentences that differ in a figure are rivals, not repeats."""
    words = set(terms(text))
    for other in (set(terms(each)) for each in used):
        same_figures = not any(word[0].isdigit() for word in words - other)
        if same_figures and len(words & other) >= _REPEAT_OVERLAP * len(words | other):
            return False
    return True


def _is_one_claim(quote: _Quote) -> bool:
    return [claim.sources for claim in split_draft(quote.markdown).claims] == [(quote.source,)]
