"""Cells that have a claim's figure under other words. Whether those mean the same is for a model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import nlargest

from citewell.review.figures.cells import CASH_EFFECT, Fact
from citewell.review.figures.matches import CellCheck, CellMatch, Standing, given, is_its_sum_or_part
from citewell.review.figures.times import EARLIER, Fit
from citewell.review.figures.values import CellValues
from citewell.review.figures.workings import Value
from citewell.review.passages.page_index import index_of
from citewell.text.figures.measures import BASES, MARKS, MEASURES, PROFITS, RECAST, RESULTS, measure_words
from citewell.text.figures.mentions import Role
from citewell.text.figures.units import COUNT
from citewell.text.words import terms

_MOST_WORDINGS = 12
_EXCLUDING = measure_words("excluding; stripping; without; before; aside")
_TELLING_DIGITS = 3  # with fewer, a long page has the figure by chance


def match_cells(cells: CellCheck, anchors: Sequence[Fact]) -> CellMatch:
    """`anchors` hold the claim's other figures, so a change may be worked out from their rows."""
    if agreement := cells.agreement():
        return agreement
    close = [each for each in _candidates(cells, anchors) if _is_close(cells, each, anchors)]
    close.sort(key=lambda each: (_closeness(cells, each.facts[0]), each.fit), reverse=True)
    fitting = [each for each in close if not _mismatch(cells, each)]
    if difference := cells.difference():  # only a cell of which the claim leaves nothing unsaid outweighs it
        said = _meant(cells) | cells.context | MARKS | {"@margin"}
        is_last = (
            cells.time is not None and cells.calendar.closing(cells.time) == 12
        )  # on a quarter and a year
        fitting = [
            each
            for each in fitting
            if each.facts[0].needs <= said
            and not (cells.is_whole and is_its_sum_or_part(each.facts[0], difference.facts[0]))
            and (is_last or cells.fit(each.facts[0], cells.time) or not cells.is_borrowed)
        ]
    if fitting:
        return CellMatch(Standing.LIKELY, given(fitting[0]), fitting[0].facts, fitting[0].working)
    if difference or not close:
        return difference or CellMatch(Standing.ABSENT)
    reason = f"{given(close[0])} {_mismatch(cells, close[0])}"
    return _other_column(cells, close[0]) or CellMatch(Standing.ELSEWHERE, reason, close[0].facts)


def _other_column(cells: CellValues, taken: Value) -> CellMatch | None:
    """The claim names a row and a time, and gives that row's figure for another."""
    fact, stated = taken.facts[0], cells.stated
    row = (each for each in cells.index.holding(fact.needs) if each.setting is fact.setting)
    right = [each for each in row if each.needs == fact.needs and cells.fit(each, cells.time) is Fit.YES]
    is_plain = stated.time and stated.role is Role.LEVEL and not (stated.carried or taken.working)
    if not (is_plain and len(right) == 1 and fact.needs <= cells.words and len(cells.words - fact.needs) < 2):
        return None
    if right[0].cell.row != fact.cell.row or cells.agrees(value := Value.of(right[0], Fit.YES)):
        return None
    reason = f"The claim says {stated.amount.text}. {given(value)} {fact.spelling} is the figure{fact.when}."
    return CellMatch(Standing.CLASH, reason, (right[0], fact), is_about_it=True)


def _candidates(cells: CellValues, anchors: Sequence[Fact]) -> Iterator[Value]:
    """Those that agree with the figure: printed anywhere, or worked out from the rows closest in words."""
    stated, index = cells.stated, cells.index
    amount = stated.amount
    printed = [Value.of(fact, Fit.MAYBE) for fact in index.near(amount.value)]
    if amount.unit == COUNT and not amount.power:  # a bare number may be in a table's own scale
        scaled = (fact for power in (3, 6) for fact in index.near(amount.value.scaleb(power)))
        printed += [
            replace(Value.of(each, Fit.MAYBE), number=each.value.scaleb(-each.cell.power)) for each in scaled
        ]
    rows = {fact.needs - {"@change"}: fact for fact in index.holding(_meant(cells))}
    closest = nlargest(_MOST_WORDINGS, rows, key=lambda needs: _closeness(cells, rows[needs]))
    wordings = dict.fromkeys([*(fact.needs for fact in anchors), *closest])
    worked = [
        each for needs in wordings for each in cells.values(needs | cells.words & {"@margin"}) if each.working
    ]
    for value in (*printed, *worked):
        # A cost in brackets is still a cost.
        is_cost = not (value.working or stated.is_change or value.facts[0].needs & (RESULTS | {"@change"}))
        if cells.is_like(value) and (
            cells.agrees(value) or (is_cost and cells.agrees(replace(value, number=-value.number)))
        ):
            yield value


def _meant(cells: CellValues) -> frozenset[str]:
    """The claim's words, where a bare "profit" may be any of the profits."""
    words = cells.words - MARKS - cells.index.owner
    return words | (PROFITS if "@profit" in words else {"@profit"} if words & PROFITS else set())


def _closeness(cells: CellValues, fact: Fact) -> float:
    own, meant = fact.own | fact.needs, _meant(cells)
    unsaid = fact.needs - meant - cells.context - MARKS
    return 2 * len(meant & own) + len(cells.context & own) + len(meant & fact.setting.words) - len(unsaid) / 2


def _is_close(cells: CellValues, value: Value, anchors: Sequence[Fact]) -> bool:
    fact, meant = value.facts[0], _meant(cells)
    if any(fact.cell.label == each.cell.label and fact.setting is each.setting for each in anchors):
        return True
    ours, theirs = meant & MEASURES, fact.needs & MEASURES
    if ours and theirs and not ours & (theirs | fact.own):
        return False
    digits = f"{cells.stated.amount.number:f}".replace(".", "").strip("0")
    names = (each - MARKS - BASES for each in (fact.needs, measure_words(fact.cell.label) or fact.needs))
    is_named = any(2 * len(each & (meant | cells.context)) >= len(each) for each in names)
    shared = meant & {*fact.own, *fact.needs, *terms(fact.cell.label)}
    return bool(shared) and (is_named or len(digits) >= _TELLING_DIGITS)


def _mismatch(cells: CellValues, value: Value) -> str:
    """Another time, segment or basis, or else "". A model overlooks those that the claim leaves unsaid."""
    index, fact, words = cells.index, value.facts[0], cells.words
    own = frozenset().union(*(each.own | each.needs for each in value.facts))
    has = own | fact.setting.words
    if doubt := next((each.cell.doubt for each in value.facts if each.cell.doubt), ""):
        return f"It may have been misread: {doubt.rstrip('.')}."
    if not (value.working or _is_in_time(cells, fact)):
        return "The claim seems to be about another period."
    if _drops_basis(cells, fact) or _drops_segment(cells, fact):
        return "The claim leaves out a part of that description."
    if (
        _added(cells, fact) - has
        or any(part <= words - index.owner and not part & has for part in index.segments)
        or any(_is_nearer(cells, each, fact) for each in index.holding(_meant(cells) - own))
    ):
        return "The claim describes it otherwise."
    return ""


def _dropped(cells: CellValues, fact: Fact) -> frozenset[str]:
    said = cells.words | cells.index.owner | (frozenset() if cells.is_whole else cells.context - BASES)
    return fact.needs - said


def _drops_basis(cells: CellValues, fact: Fact) -> bool:
    """ "Free cash flow (non-GAAP)" has no other basis to be mistaken for."""
    dropped = _dropped(cells, fact)
    recast = dropped & (RECAST | {"@discontinued", "@basic", "@per_share"})
    kind = fact.needs & MEASURES or fact.needs - recast
    twins = (each for each in cells.index.holding(kind) if kind <= each.needs and not recast & each.needs)
    return CASH_EFFECT in dropped or bool(recast and not cells.words & _EXCLUDING and any(twins))


def _drops_segment(cells: CellValues, fact: Fact) -> bool:
    """A product need not come with its division, unless another cell fits what is left as well."""
    index, dropped = cells.index, _dropped(cells, fact)
    parts = [
        part for part in index.segments if part <= fact.needs and part & dropped and not part & cells.words
    ]
    left_out, kept = dropped.intersection({"@continuing"}.union(*parts)), fact.needs - dropped
    if parts and not kept - MEASURES - BASES - MARKS - index.owner:
        return True
    return bool(left_out) and any(
        kept <= each.needs
        and not left_out <= each.needs
        and each.needs & (MEASURES | BASES) <= fact.needs
        and (each.period, each.unit) == (fact.period, fact.unit)
        and each.value != fact.value
        for each in index.holding(kept)
    )


def _is_nearer(cells: CellValues, other: Fact, fact: Fact) -> bool:
    """Whether the claim names another row of the same table instead."""
    is_beside = other.setting is fact.setting and other.cell.column == fact.cell.column
    return (
        is_beside
        and _meant(cells) & other.own > _meant(cells) & fact.own
        and not fact.needs - MARKS <= cells.words
    )


def _added(cells: CellValues, fact: Fact) -> frozenset[str]:
    """The claim's terms that its cell must have: a basis, an unknown name, and what narrows a total."""
    stated, index = cells.stated, index_of(cells.page)
    names = (name for name in stated.names if not all(map(index.holders, terms(name))))
    strangers = frozenset().union(*map(measure_words, names)) - MEASURES if cells.index.has_issuer else set()
    is_total = not fact.needs - MEASURES - BASES - MARKS - cells.index.owner
    narrowing = stated.modifiers - cells.index.owner - {"gross", "net"} if is_total else frozenset()
    bases = (
        {"@adjusted"}
        if "@adjusted" in fact.needs and not cells.index.holding(RECAST - fact.needs)
        else RECAST
    )
    return cells.words & ((strangers | narrowing) - MARKS - BASES | bases | {"@revenue"})


def _is_in_time(cells: CellValues, fact: Fact) -> bool:
    stated, calendar, period, time = cells.stated, cells.calendar, fact.period, cells.time
    if cells.fit(fact, time) and not (stated.role is Role.FROM and period):
        return True
    if (stated.since or stated.role is Role.FROM) and any(cells.fit(fact, at) for at, _ in cells.starts()):
        return stated.role is Role.FROM or bool(stated.carried)  # "after a 9% fall a year earlier"
    if not (period and time) or period.is_forecast or stated.is_forecast or period in EARLIER.values():
        return False
    if cells.written and calendar.by_calendar(cells.written, period):
        return True
    # With no length of time named, any that ends on the same day may be meant.
    is_open = cells.is_borrowed or time.months == 1
    return is_open and stated.role is not Role.FROM and bool(calendar.fit(time, period, is_balance=True))
