"""Which segment, region or product leads: each one's figure, in order, from the filing's own breakdown."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from citewell.documents.structure import Timespan
from citewell.documents.timespans import timespans_in
from citewell.retrieval.filers import best_first, filer_of, named_in
from citewell.review.figures.cells import Fact, PageCells, cells_of
from citewell.review.figures.times import Fit
from citewell.review.reviewer import Evidence
from citewell.runs.research.answers import FigureAnswer, answer, without_names
from citewell.runs.research.evidence.questions import the_question_in
from citewell.text.figures.measures import BASES, MARKS, MEASURES, measure_words
from citewell.text.figures.units import PERCENT
from citewell.text.figures.vocabulary import MOVE, direction_of

# How a question, and then a filing, speaks of each kind of part.
_KINDS = {
    r"regions?|geograph\w+|countr(?:y|ies)": r"region|geograph|countr",
    r"categor(?:y|ies)|products?|commodit(?:y|ies)": r"categor|product|commodit",
    r"segments?|divisions?|business(?:es| units?)?": r"segment|division|business",
}
_WHICH = re.compile(r"\b(?:which|what)\b", re.I)
_MOST = re.compile(
    r"\b(?:most|largest|biggest|highest|best|fastest|strongest|top(?![ -]line)"
    r"|(?P<least>least|smallest|lowest|worst|slowest|weakest))\b",
    re.I,
)
_MEASURE = re.compile(
    r"\b(?:(?:operating|net|gross) (?:income|profit|earnings|margin)|comps|comparable sales|assets|capex"
    r"|capital expenditures?|(?:net )?(?:sales|revenues?))\b",
    re.I,
)
_BY_SIZE = re.compile(r"top[ -]?line|largest|biggest|smallest", re.I)
_ACTIVITIES = ("operat", "invest", "financ")
_IN_MONEY = re.compile(r"\$|dollar|absolute", re.I)
_LEFTOVER = re.compile(r"\b(?:corporate|unallocated|eliminations?|reconcil\w+|^(?:all )?other$)", re.I)
_PLACE = re.compile(r"\b(?:U\.S|US|United States|Americas?|Domestic(?=;)|International|Europe|EMEA|Asia)\b")
_SLACK = Decimal("0.06")  # of the whole: sales between segments, and what belongs to none
_MOST_PARTS = 14


def ranking(question: str, sources: Sequence[Evidence]) -> FigureAnswer | None:
    """The leader's figure, with the others as its working. None unless the filing gives every one."""
    filers = {at: filer for at, each in enumerate(sources) if (filer := filer_of(each.page))}
    named = named_in(question, filers)
    asked = without_names(the_question_in(question), [*named.values()])
    extreme = _MOST.search(asked)
    if not (extreme and _WHICH.search(asked)) or len({each.name.casefold() for each in named.values()}) != 1:
        return None
    move = direction_of(MOVE.search(asked))
    is_growth = bool(move or re.search(r"\b(?:perform|comps|comparable)", asked, re.I))
    form = "How much did {}'s {} change" if is_growth else "What was {}'s {}"
    time = max((span for _, _, span in timespans_in(question)), key=lambda each: each.year or 0, default=None)
    end = (f" in {time.text}" if time else "") + (" in USD millions?" if _IN_MONEY.search(asked) else "?")
    for at in best_first(question, named):
        for lines in _contenders(asked, cells_of(sources[at].page), time, is_growth):
            found = [answer(form.format(named[at].name, line) + end, [sources[at]]) for line in lines]
            given = [each for each in found if each and not each.is_quoted]
            if len(given) == len(lines) and len({"%" in each.value for each in given}) == 1:
                is_descending = (move < 0) == bool(extreme["least"])
                first, *rest = sorted(given, key=lambda each: each.number, reverse=is_descending)
                return replace(first, working=tuple(each.sentence for each in rest))
    return None


def _contenders(asked: str, cells: PageCells, time: Timespan | None, is_growth: bool) -> list[list[str]]:
    """Each set of lines that the question may mean, likeliest first."""
    if all(activity in asked.lower() for activity in _ACTIVITIES):
        return [[f"{activity}ing cash flow" for activity in _ACTIVITIES]]
    kind, named, time = _kind(asked), _MEASURE.search(asked), time or cells.calendar.latest
    if not (kind and time and (named or is_growth or _BY_SIZE.search(asked))):
        return []
    breakdowns = list(_breakdowns(cells, cells.calendar.completed(time), kind, asked))
    # A table of segments may split each by region too. Regions are segments only where nothing else is.
    fitting = [names for names in breakdowns if bool(_PLACE.search("; ".join(names))) == ("region" in kind)]
    fitting = fitting or (breakdowns if "segment" in kind else [])
    return [[f"{name} {named[0] if named else 'revenue'}" for name in names] for names in fitting]


def _kind(question: str) -> str:
    return next(
        (theirs for ours, theirs in _KINDS.items() if re.search(rf"(?i)\b(?:{ours})\b", question)), ""
    )


def _breakdowns(cells: PageCells, time: Timespan, kind: str, question: str) -> Iterator[list[str]]:
    """The names in each run of cells that adds up to the firm's revenue, or to the named segment's."""
    said = measure_words(question) - MEASURES - MARKS - cells.owner
    scope = next((part for part in sorted(cells.segments, key=sorted) if part <= said), frozenset[str]())
    revenues = [
        fact
        for fact in cells.holding(frozenset({"@revenue"}))
        if fact.needs & (MEASURES | BASES | MARKS) == {"@revenue"}
        and fact.unit != PERCENT
        and fact.period
        and cells.calendar.fit(time, fact.period, is_balance=False) is Fit.YES
    ]
    runs: defaultdict[object, dict[str, Fact]] = defaultdict(dict)
    for fact in revenues:
        cell = fact.cell
        is_total = "@total" in measure_words(cell.label)
        for place, name in (
            ((cell.column, is_total, len(cell.sections)), cell.label),
            ((cell.column, cell.label), " ".join(cell.sections[-1:])),
            (cell.row, " ".join(each for each in cell.headers if not timespans_in(each))),
        ):
            if measure_words(name) - MEASURES - MARKS - cells.owner - scope:
                runs[fact.setting, place].setdefault(re.sub(r"(?i)^total | ?\(.*?\)|:$", "", name), fact)
    for within in dict.fromkeys((scope, frozenset[str]())):
        whole = max([Decimal(0), *(fact.value for fact in revenues if fact.needs - {"@revenue"} == within)])
        for run in runs.values() if whole else ():
            parts = {name: fact for name, fact in run.items() if fact.value != whole}
            first = next(iter(run.values()))
            about = " ".join([first.setting.caption, *first.setting.words])
            gap = abs(whole - sum(each.value for each in parts.values()))
            if re.search(kind, about, re.I) and gap <= _SLACK * whole:
                prefix = " ".join(word for word in question.split() if measure_words(word) & within)
                names = [f"{prefix} {name}".strip() for name in parts if not _LEFTOVER.search(name)]
                if 1 < len(names) <= _MOST_PARTS:
                    yield names
