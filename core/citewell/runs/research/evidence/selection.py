"""Choosing the passages, and then the whole sentences or table rows, that answer a question."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from citewell.citations.claims import split_draft
from citewell.concurrency import Cancel
from citewell.documents import screening
from citewell.documents.model import Page
from citewell.report.drafts import Claim
from citewell.report.sources import Passage
from citewell.retrieval.filers import best_first, filer_of, named_in
from citewell.retrieval.ranker import Match
from citewell.review.figures.check import check_figures
from citewell.review.passages.statements import labelled, statement_of
from citewell.review.reviewer import Evidence
from citewell.runs.request import Depth
from citewell.runs.research.evidence.leads import (
    CANDIDATES,
    is_named,
    named_titles,
    new_names,
    starting_points,
    what_is_left,
)
from citewell.runs.research.evidence.questions import the_question_in
from citewell.runs.sources import SourceSet
from citewell.text.figures.vocabulary import ASKS_CAUSE, CAUSE, is_forecast
from citewell.text.sentences import sentence_spans
from citewell.text.shorthand import spellings
from citewell.text.strings import escape, spliced
from citewell.text.words import names_in, terms

_LONGEST_ROW = 600  # characters
_LONGEST_CAPTION = 200
_WHOLE_SENTENCE = re.compile(r"(?![a-z#|]|\d+\. ).{15,600}[.!。！][\"'”’)]*")
_LABEL = re.compile(r"(?:[A-Z][a-z]+ ){0,3}[A-Z][a-z]+\.")
_REFERENCE = re.compile(r"\b(?:19|20)\d\d;\s?\d|\bdoi:|^(?:[A-Z][\w-]+ [A-Z]{1,3}, ){2}|https?://")
_LEANS_BACK = re.compile(r"(?:He|She|It|They|His|Her|Its|Their|This|These|That|Those|But|However|And)\b")
_FOOTNOTES_AT_END = re.compile(r"(?:\s*\[\d+\])+$")
_WEAKEST_LINK = -4.5
_WEAKEST_SENTENCE = -5.0  # against the best of its passage, with the passage's own weight added
_UNRELATED = 0.002  # below this relevance a passage is about something else
_A_CAUSE = 4.0  # in log-odds, for a sentence that gives one where one is asked for
_JUDGED = 5
_REPEAT_OVERLAP = 0.8


def rows_in(match: Match, page: Page) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    """Each whole row's start, its text within the outer bars, and its table's columns."""
    header, start = match.header, match.passage.start
    for line in match.passage.text.split("\n"):
        if not page.text.startswith("|", _line_start(page, start)):
            header = ""
        elif _opens_table(page, start):
            header = line
        elif _is_whole(header) and _is_whole(line) and _filled(line) > (_filled(header) > 1):
            yield start, line.strip()[1:-1].strip(), cells(header.strip()[1:-1])
        start += len(line) + 1


def table_head(match: Match, page: Page) -> list[Passage]:
    """The header of the table in which the passage starts, and the title above it."""
    if not match.header:
        return []
    spans = list(screening.readable_spans(page))
    at = bisect_right(spans, (page.text.rfind(match.header, 0, match.passage.start), len(page.text))) - 1
    above = [
        (start, end)
        for start, end in spans[max(at - 1, 0) : at]
        if page.text[start] != "|" and end - start <= _LONGEST_CAPTION
    ]
    start = spans[at][0]
    head = [*above, (start, min(spans[at][1], start + len(match.header)))]
    return [Passage.of(match.passage.source, page, *span) for span in head]


def cells(row: str) -> tuple[str, ...]:
    return tuple(cell.strip() for cell in row.split("|"))


def markdown_table(columns: Sequence[str], rows: Sequence[tuple[str, int]]) -> str:
    """Each row comes with the source that it cites."""
    width = max(len(columns), *(len(cells(row)) for row, _ in rows))

    def line(texts: Sequence[str], citation: str = "") -> str:
        return f"| {' | '.join([*map(escape, texts), *[''] * (width - len(texts))])}{citation} |"

    body = (line(cells(row), f" [{source}]") for row, source in rows)
    return "\n".join([line(columns), "|" + "---|" * width, *body])


def _filled(row: str) -> int:
    """A row with one cell only heads those below it."""
    return sum(any(map(str.isalnum, cell)) for cell in cells(row))


def _line_start(page: Page, at: int) -> int:
    return page.text.rfind("\n", 0, at) + 1


def _opens_table(page: Page, at: int) -> bool:
    if at != _line_start(page, at):
        return False
    return at == 0 or not page.text.startswith("|", _line_start(page, at - 1))


def _is_whole(row: str) -> bool:
    return 2 < len(row) <= _LONGEST_ROW and row.startswith("|") and row.rstrip().endswith("|")


@dataclass(frozen=True)
class Link:
    match: Match
    weight: float  # comparable among the links of one question
    query: str  # what to look for in it
    after: Match | None = None  # the passage that leads to it
    name: str = ""  # the one that they share


def odds(probability: float) -> float:
    """As a logarithm: anything on the topic has a probability near 1."""
    return math.log((probability + 1e-5) / (1.00001 - probability))


def find_links(question: str, sources: SourceSet) -> list[Link]:
    """Best first. A weight is in log-odds below the best direct match."""
    question, among = _narrowed(question, sources)
    matches = sources.best(question, CANDIDATES, among)
    if not matches:
        return []
    strength = _strengths(matches, sources)
    asked_about = named_titles(question, matches)
    if asked_about:  # with the subject's own page in hand, a passage that never names it is about another
        names = [*asked_about, *names_in(question)]
        for at, match in enumerate(matches):
            strength[at] -= 5 * (not any(is_named(name, match.text_with_title) for name in names))
        best = max(strength)
        strength = [each - best for each in strength]
    links = {
        match.passage: Link(match, min(strength[at] + 4 * (match.title in asked_about), 0), question)
        for at, match in enumerate(matches)
    }
    for place, start in enumerate(starting_points(question, matches)):
        rest, names = what_is_left(question, start), new_names(question, start)
        wanted = set(terms(rest))
        for at, match in enumerate(matches):
            if match.passage.source == start.passage.source:
                continue
            named = is_named(match.title, start.passage.text) and not is_named(match.title, question)
            shared = [name for name in names[:5] if is_named(name, match.text_with_title)]
            if not (named or shared or is_named(start.title, match.passage.text)):
                continue
            answers = len(wanted.intersection(terms(match.text_with_title))) / max(len(wanted), 1)
            weight = -4.2 + 3.2 * named + 4 * answers + 0.12 * strength[at] - 1.5 * place
            if weight > links[match.passage].weight:
                name = match.title if named else shared[0] if shared else start.title
                links[match.passage] = Link(match, min(weight, 0), f"{name} {rest}", start, name)
    return sorted(links.values(), key=lambda link: -link.weight)


def _narrowed(question: str, sources: SourceSet) -> tuple[str, set[int] | None]:
    """A question about a company is not put to another's filings, nor to its own for another period."""
    pages = {each.number: sources.page(each.number) for each in sources if each.sha256}
    filers = {number: filer for number, page in pages.items() if (filer := filer_of(page))}
    if not (named := named_in(question, filers)):
        return question, None
    among = {*best_first(question, named), *pages.keys() - filers.keys()}
    question = the_question_in(question)
    for filer in named.values():
        for start, end in reversed(filer.mentions(question)):
            owns = "'s" * question.endswith(("'s", "’s"), start, end)
            question = f"{question[:start]}{filer.name}{owns}{question[end:]}"
    question = spliced(question, spellings(question, [pages[number].text for number in among]))
    if asks := ASKS_CAUSE.search(question):  # as a filing would put it
        matter = re.sub(r"(?i)\bgross margin", r"\g<0> gross profit", question[asks.end() :]).strip(" ?")
        question = f"{asks[0]} {matter}, primarily due to?"
    return question + " guidance" * is_forecast(question), among


def _strengths(matches: list[Match], sources: SourceSet) -> list[float]:
    if sources.ranker.relevance:
        return [odds(match.score) - odds(matches[0].score) for match in matches]
    return [10 * (match.score / matches[0].score - 1) for match in matches]


@dataclass(frozen=True)
class Quote:
    source: int
    start: int
    text: str
    title: str
    score: float = 0.0  # comparable among the quotes for one question
    lead_in: "Quote | None" = None  # the sentence that says who "he" or "it" is
    columns: tuple[str, ...] = ()  # of its table, if it is a row

    @property
    def statement(self) -> str:
        return labelled(self.columns, cells(self.text)) if self.columns else self.text

    @property
    def markdown(self) -> str:
        if self.columns:
            return markdown_table(self.columns, [(self.text, self.source)])
        return f"{escape(self.text)} [{self.source}]"


def evidence_for(question: str, sources: SourceSet, cancel: Cancel) -> list[Passage]:
    matches = [link.match for link in find_links(question, sources)[:_JUDGED]]
    heads = [head for match in matches for head in table_head(match, sources.page(match.passage.source))]
    heads = [head for head in heads if not sources.steers(head.source, head.start, head.end)]
    return list(dict.fromkeys([*(match.passage for match in matches), *heads]))


def pick_quotes(
    question: str, sources: SourceSet, depth: Depth, cancel: Cancel, used: list[str]
) -> list[Quote]:
    """The best sentences that `used` lacks, best first, each after its lead-in. Adds them to `used`."""
    links = [link for link in find_links(question, sources) if link.weight >= _WEAKEST_LINK]
    if sources.ranker.relevance and all(link.match.score < _UNRELATED for link in links):
        return []
    links = links[: depth.passages_a_question]
    found = [(link, list(quotes_in(link.match))) for link in links] + _best_rows(links, sources)
    candidates = [quote for link, quotes in found for quote in _scored(quotes, link, links, sources, cancel)]
    chosen: list[Quote] = []
    picks: Counter[int] = Counter()
    for quote in sorted(candidates, key=lambda quote: -quote.score):
        if picks.total() >= depth.quotes_a_question or quote.score < _WEAKEST_SENTENCE:
            break
        if (quote.source in picks or len(picks) < depth.quoted_sources) and is_usable(quote, used):
            lead_in = quote.lead_in
            group = (
                [replace(lead_in, score=quote.score), quote]
                if lead_in and is_usable(lead_in, used)
                else [quote]
            )
            chosen += group
            used += [each.text for each in group]
            picks[quote.source] += 1
    return chosen


def quotes_in(match: Match) -> Iterator[Quote]:
    """The passage's whole sentences."""
    passage, before = match.passage, None
    for start, end in sentence_spans(passage.text):
        text = _FOOTNOTES_AT_END.sub("", passage.text[start:end].removeprefix("- "))
        if _WHOLE_SENTENCE.fullmatch(text) and not _LABEL.fullmatch(text) and not _REFERENCE.search(text):
            lead_in = before if _LEANS_BACK.match(text) else None
            before = Quote(passage.source, passage.start + start, text, match.title, lead_in=lead_in)
            yield before
        else:
            before = None


def _best_rows(links: Sequence[Link], sources: SourceSet) -> list[tuple[Link, list[Quote]]]:
    """Rows look alike to the reranker, so one is left out if another has its words of the query and more."""
    found: list[tuple[Link, Quote, set[str]]] = []
    for link in links:
        source, wanted = link.match.passage.source, set(terms(link.query))
        for start, text, columns in rows_in(link.match, sources.page(source)):
            row = Quote(source, start, text, link.match.title, columns=columns)
            if (shared := wanted.intersection(terms(row.statement))) and _stands_alone(row, sources):
                found.append((link, row, shared))
    best = [
        (link, row)
        for link, row, shared in found
        if not any(
            shared < more and (row.source, row.columns) == (other.source, other.columns)
            for _, other, more in found
        )
    ]
    return [(link, [row for holder, row in best if holder is link]) for link in links]


def _stands_alone(row: Quote, sources: SourceSet) -> bool:
    """Without its section or its tiers of headers, a row may say something else."""
    claim = Claim("", row.text, (row.source,), columns=row.columns)
    evidence = Evidence(sources.as_reviewed[row.source], sources.page(row.source))
    return not check_figures(claim, statement_of(claim), [evidence]).objections


def _scored(
    quotes: Sequence[Quote], link: Link, links: Sequence[Link], sources: SourceSet, cancel: Cancel
) -> list[Quote]:
    if not quotes:
        return []
    texts = [f"{quote.title}: {quote.statement}" for quote in quotes]
    if relevance := sources.ranker.relevance:
        scores = [odds(score) for score in relevance.score(link.query, texts, cancel)]
    else:
        wanted = set(terms(link.query))
        scores = [10 * len(wanted.intersection(terms(text))) / max(len(wanted), 1) for text in texts]
    if ASKS_CAUSE.search(link.query):
        scores = [
            score + _A_CAUSE * bool(CAUSE.search(each.text))
            for score, each in zip(scores, quotes, strict=True)
        ]
    # The sentence that names the next step is a part of the answer, however little it matches the question.
    onward = [
        set(terms(each.name)) for each in links if each.after and each.after.passage == link.match.passage
    ]
    scored = []
    for quote, score in zip(quotes, scores, strict=True):
        bridges = any(name <= set(terms(quote.text)) for name in onward)
        below_best = max(score - max(scores), -1 if bridges else -100)
        scored.append(replace(quote, score=link.weight + below_best - (1 if below_best else 0)))
    return scored


def is_usable(quote: Quote, used: Sequence[str]) -> bool:
    # Two rows may differ in a single word.
    is_new = terms(quote.text) not in map(terms, used) if quote.columns else _is_new(quote.text, used)
    return is_new and [each.sources for each in split_draft(quote.markdown).claims] == [(quote.source,)]


def _is_new(text: str, used: Sequence[str]) -> bool:
    """Sentences that differ in a figure are rivals, not repeats."""
    words = set(terms(text))
    for other in (set(terms(each)) for each in used):
        same_figures = not any(word[0].isdigit() for word in words - other)
        if same_figures and len(words & other) >= _REPEAT_OVERLAP * len(words | other):
            return False
    return True
