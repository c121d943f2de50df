"""Checking every figure and date of a claim against its cited pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from citewell.documents.compose import notice_of, structure_of
from citewell.documents.structure import Timespan
from citewell.documents.timespans import timespans_in
from citewell.report.drafts import Claim
from citewell.report.sources import Passage
from citewell.report.verdicts import Route
from citewell.review.figures.cells import Fact, as_sentence
from citewell.review.figures.likely import match_cells
from citewell.review.figures.matches import CellCheck, CellMatch, Standing
from citewell.review.figures.prose import ProseCheck, Quoted
from citewell.review.figures.stated import Stated, Statement, read_row, read_sentence
from citewell.review.reviewer import Evidence, Objection
from citewell.text.figures.amounts import Amount, agrees
from citewell.text.figures.measures import MEASURES, measure_words
from citewell.text.figures.mentions import Figure, Mention, sentence_mentions
from citewell.text.figures.periods import Period
from citewell.text.figures.units import PERCENT
from citewell.text.sentences import sentence_spans

_Figure = TypeVar("_Figure", Amount, Period)


@dataclass(frozen=True)
class FigureCheck:
    objections: list[Objection]
    workings: str  # the matched cells as sentences, and the arithmetic, for a model to read
    passages: tuple[Passage, ...]  # those that confirmed figures
    confirmed: int
    total: int
    proof: str = ""  # the verdict's reason, if cells bear out all that the claim says
    arithmetic: str = ""  # how derived figures were recomputed


@dataclass(frozen=True)
class _Finding:
    figure: Figure  # its range is in the claim's text
    standing: Standing
    reason: str = ""
    passages: tuple[Passage, ...] = ()
    sentences: tuple[str, ...] = ()
    working: str = ""
    facts: tuple[Fact, ...] = ()


def check_figures(claim: Claim, statement: str, evidence: Sequence[Evidence]) -> FigureCheck:
    read, dates = _read(claim, statement)
    # The name of a firm such as 3M is no amount.
    issuers = {word for each in evidence for word in structure_of(each.page).identity.issuer.split()}
    read = replace(read, figures=tuple(each for each in read.figures if each.amount.text not in issuers))
    if not evidence or not (read.figures or dates):
        return FigureCheck([], "", (), 0, 0)
    pages = [(each, ProseCheck(statement, each)) for each in evidence]
    amounts = [_best(claim, stated, pages, ()) for stated in read.figures]
    if anchors := [fact for each in amounts if each.standing >= Standing.LIKELY for fact in each.facts]:
        amounts = [
            _best(claim, stated, pages, anchors) if each.standing is Standing.ABSENT else each
            for stated, each in zip(read.figures, amounts, strict=True)
        ]
    amounts = [_by_its_neighbours(claim, amounts, at) or each for at, each in enumerate(amounts)]
    # A figure that was set against a cell has had its period weighed with it.
    weighed = [
        time.text
        for stated, finding in zip(read.figures, amounts, strict=True)
        for time in (stated.time, stated.since)
        if time and finding.sentences
    ]
    findings = amounts + [
        max(
            (_quoted(date.figure, prose.date(date, bool(amounts)), each) for each, prose in pages),
            key=lambda each: each.standing,
        )
        for date in dates
        if not any(date.figure.text in text for text in weighed)
    ]
    confirmed = [each for each in findings if each.standing >= Standing.LIKELY]
    is_proven = not read.says_more and all(each.standing is Standing.PROVEN for each in findings)
    is_proven &= not any(notice_of(each.page) for each in evidence)
    arithmetic = " ".join(dict.fromkeys(each.working for each in confirmed if each.working))
    cells = dict.fromkeys(sentence for each in confirmed for sentence in each.sentences)
    return FigureCheck(
        _objections(findings),
        " ".join([*cells, arithmetic]).strip(),
        tuple(dict.fromkeys(passage for each in confirmed for passage in each.passages)),
        len(confirmed),
        len(findings),
        _proof(confirmed) if is_proven else "",
        arithmetic,
    )


def _read(claim: Claim, statement: str) -> tuple[Statement, list[Mention]]:
    """The claim's own figures and dates. The statement may begin with what the claim leaves unsaid."""
    if claim.columns:
        row = read_row(claim.columns, claim.text.split(" | "))
        owner = measure_words(statement) - measure_words(" ; ".join([claim.text, *claim.columns]))
        owner = frozenset(term for term in owner if not term.startswith("@"))
        figures = tuple(replace(each, words=each.words | owner) for each in row.figures)
        return replace(row, figures=figures), _dates(claim.text, 0)
    # "It paid dividends of 9" is about the company, whatever measure the sentence before it began with.
    own_measures = measure_words(claim.text) & MEASURES
    if claim.text.startswith("It ") and own_measures and measure_words(statement) & MEASURES - own_measures:
        statement = claim.text
    shift = len(statement) - len(claim.text)
    stated: list[Stated] = []
    dates: list[Mention] = []
    says_more = False
    for start, end in sentence_spans(statement):
        sentence = read_sentence(statement[start:end])
        moved = [replace(each, amount=_moved(each.amount, start - shift)) for each in sentence.figures]
        own = [each for each in moved if _is_in(claim, each.amount)]
        says_more |= sentence.says_more or len(own) < len(moved)
        stated += own
        dates += [each for each in _dates(statement[start:end], start - shift) if _is_in(claim, each.figure)]
    return Statement(tuple(stated), says_more), dates


def _dates(text: str, shift: int) -> list[Mention]:
    found = sentence_mentions(text)
    return [
        replace(each, figure=_moved(each.figure, shift)) for each in found if isinstance(each.figure, Period)
    ]


def _moved(figure: _Figure, shift: int) -> _Figure:
    return replace(figure, start=figure.start + shift, end=figure.end + shift)


def _is_in(claim: Claim, figure: Figure) -> bool:
    return figure.start >= 0 and claim.text.startswith(figure.text, figure.start)


def _best(
    claim: Claim, stated: Stated, pages: Sequence[tuple[Evidence, ProseCheck]], anchors: Sequence[Fact]
) -> _Finding:
    return max((_amount(claim, stated, *page, anchors) for page in pages), key=lambda each: each.standing)


def _amount(
    claim: Claim, stated: Stated, evidence: Evidence, prose: ProseCheck, anchors: Sequence[Fact]
) -> _Finding:
    context = measure_words(f"{claim.heading} ; {claim.lead_in}")
    match = match_cells(CellCheck(stated, evidence.page, context, _times_around(claim)), anchors)
    if match.standing is not Standing.PROVEN and _outweighs(quoted := prose.amount(stated), match, stated):
        return _quoted(stated.amount, quoted, evidence)
    return _Finding(
        stated.amount,
        match.standing,
        match.reason,
        tuple(_passages(match.facts, evidence)),
        tuple(as_sentence(evidence.page, fact) for fact in match.facts),
        match.working,
        match.facts,
    )


def _outweighs(quoted: Quoted, match: CellMatch, stated: Stated) -> bool:
    """Against a cell that is surely the claim's, only a sentence in the claim's own words counts."""
    if match.is_about_it:
        return quoted.standing is Standing.LIKELY and quoted.is_plain
    if quoted.standing is match.standing is Standing.LIKELY:
        said, fact = measure_words(quoted.sentences[0].text), match.facts[0]
        return not quoted.working and len(stated.words & said) > len(stated.words & (fact.own | fact.needs))
    return quoted.standing > match.standing


def _by_its_neighbours(claim: Claim, findings: Sequence[_Finding], at: int) -> _Finding | None:
    """ "6%, about half the 12% of a year ago" compares two figures that are checked in their own right."""
    if not 0 < at < len(findings) - 1:
        return None
    first, ratio, second = (each.figure for each in findings[at - 1 : at + 2])
    if not (isinstance(first, Amount) and isinstance(ratio, Amount) and isinstance(second, Amount)):
        return None
    compares = ratio.loose and claim.text[ratio.end : second.start] in (" the ", " its ")
    if not (compares and first.unit == second.unit and second.value):
        return None
    number = first.value / second.value * (100 if ratio.unit == PERCENT else 1)
    if not agrees(ratio, Amount("", 0, 0, number, unit=ratio.unit)):
        return _Finding(ratio, Standing.ELSEWHERE, f"{first.text} is not {ratio.text} the {second.text}.")
    return _Finding(ratio, Standing.LIKELY, working=f"{first.text} is {ratio.text} the {second.text}.")


def _times_around(claim: Claim) -> list[Timespan]:
    """The one time that introduces its list or table, or else that its heading names."""
    for text in (claim.lead_in if claim.lead_in.endswith(":") else "", claim.heading):
        if len(found := timespans_in(text)) == 1:
            return [found[0][2]]
    return []


def _quoted(figure: Figure, quoted: Quoted, evidence: Evidence) -> _Finding:
    number, page = evidence.source.number, evidence.page
    passages = tuple(Passage.of(number, page, each.start, each.end) for each in quoted.sentences)
    return _Finding(figure, quoted.standing, quoted.reason, passages, (), quoted.working)


def _passages(facts: Sequence[Fact], evidence: Evidence) -> Iterator[Passage]:
    """Each cell, and then the rows that it takes to read them."""
    text = evidence.page.text
    starts = [at for fact in facts for at in (fact.cell.start, fact.setting.block.start)]
    rows = [
        (text.rfind("\n", 0, at) + 1, end if (end := text.find("\n", at)) >= 0 else len(text))
        for at in starts
    ]
    for start, end in dict.fromkeys([*((fact.cell.start, fact.cell.end) for fact in facts), *rows]):
        yield Passage.of(evidence.source.number, evidence.page, start, end)


def _objections(findings: Sequence[_Finding]) -> list[Objection]:
    objections: dict[str, Objection] = {}
    for each in (each for each in findings if each.standing < Standing.LIKELY):
        reason = each.reason or f"The closest passages do not give “{each.figure.text}”."
        words = (
            *(objections[reason].words if reason in objections else ()),
            (each.figure.start, each.figure.end),
        )
        objections[reason] = Objection(
            Route.FIGURES, reason, words, each.passages, each.standing is Standing.CLASH
        )
    return list(objections.values())


def _proof(findings: Sequence[_Finding]) -> str:
    """A change's reason names the cells at both of its ends, so those need not be named again."""
    named: set[str] = set()
    reasons = []
    for each in sorted(findings, key=lambda each: not each.working):
        if each.working or not named.issuperset(each.sentences):
            reasons.append(each.reason)
        named.update(each.sentences)
    return " ".join(dict.fromkeys(reasons))
