"""Figures and dates in sentences: they must be there or follow, and no sentence may plainly say otherwise.

Whether the words around them mean what the claim means is for the model to judge.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from heapq import nlargest
from itertools import combinations, permutations
from typing import TypeAlias

from citewell.documents.model import Page
from citewell.documents.structure import Timespan
from citewell.review.figures import workings
from citewell.review.figures.cells import cells_of
from citewell.review.figures.matches import Standing
from citewell.review.figures.stated import Stated, read_sentence
from citewell.review.figures.times import EARLIER, Fit
from citewell.review.figures.workings import Value
from citewell.review.passages.page_index import Sentence, index_of, once_a_page
from citewell.review.reviewer import Evidence
from citewell.text.figures.amounts import Amount, Bound, agrees, alike
from citewell.text.figures.measures import BALANCES, BASES, MARKS, MEASURES, PROFITS, RECAST, measure_words
from citewell.text.figures.mentions import Mention, Role, figures_in, sentence_mentions
from citewell.text.figures.periods import Period, month_names, named_by_weekday, periods_in
from citewell.text.figures.units import COUNT, PERCENT, POINTS, TIMES
from citewell.text.words import terms

_SHORT_PAGE = 30  # sentences; all of them are read
_CLOSEST = 14
_FOR_EACH_NUMBER = 6
_OPENING = 3
_WORKED_FROM = 5
_NEARBY = 400  # characters
_MOST_OPERANDS = 12
_WIDEST_SLIP = 2000  # earnings are never mistaken for earnings per share
_CLOSE = 0.05
_DEFINITE = (Bound.EXACT, Bound.ABOUT)
_NEAR = Decimal("0.25")
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")
_REST = re.compile(r"\b(?:other than|rest|remain\w+|outside|non|not)\b", re.I)
_MIDDLE = re.compile(r"\b(?:mid(?:-?point|dle)|cent(?:re|er)\w*)\b", re.I)
_Working: TypeAlias = tuple[Value | None, tuple[Sentence, ...]]
_SUMS = re.compile(r"\b(?:total\w*|combined|together|altogether|in all|between them|both|across|and)\b", re.I)


@dataclass(frozen=True)
class Quoted:
    standing: Standing
    reason: str = ""
    sentences: tuple[Sentence, ...] = ()
    working: str = ""
    is_plain: bool = False  # the sentence gives it in the claim's own words


class ProseCheck:
    def __init__(self, statement: str, evidence: Evidence) -> None:
        self._statement, self._source = statement, evidence.source
        self._index, self._cells = index_of(evidence.page), cells_of(evidence.page)
        self._sentences = [self._index.sentences[at] for at in self._positions(evidence.page)]
        self._given = [(each, at) for at in self._sentences for each in self._figures(at)]

    def amount(self, stated: Stated) -> Quoted:
        ranked = sorted(self._given, key=lambda pair: -len(stated.words & pair[0].words))
        agreeing = [(given, at) for given, at in ranked if _agrees(stated.amount, given.amount)]
        rivals = [(given, at) for given, at in ranked if at.header is None and self._rivals(stated, given)]
        faults = []
        for given, at in agreeing:
            is_stray = not self._subject(stated) & given.around  # the number may stand there by chance
            if is_stray and stated.amount.bound not in _DEFINITE and stated.words & MEASURES:
                continue
            if fault := self._fault(stated, given, at) or self._swap(stated, given, at):
                faults.append(fault)
            elif (
                (is_plain := self._covers(stated, given, at))
                or not any(self._covers(stated, *rival) for rival in rivals)
                or self._is_beside(stated, given)
            ):
                derived = (
                    self._derived(stated, self._workings(stated))
                    if is_stray or stated.is_change > given.is_change
                    else None
                )
                return derived or Quoted(Standing.LIKELY, sentences=(at,), is_plain=is_plain)
        if derived := self._derived(stated, self._workings(stated)):
            return derived
        if rivals:
            given, at = rivals[0]
            ours, theirs = stated.amount, given.amount
            is_flat = ours.bound is theirs.bound is Bound.EXACT and not theirs.range_end
            is_flat &= not agrees(replace(ours, bound=Bound.ABOUT), theirs) and ours.per == theirs.per
            is_flat &= stated.is_change or ours.unit.dimension == theirs.unit.dimension
            is_flat &= len({each.amount.value for each, _ in rivals}) == 1
            reason = _differs(stated, given)
            reason = " ".join([reason, *(fault.reason for fault in faults[:1] if fault.reason != reason)])
            return Quoted(Standing.CLASH if is_flat else Standing.ELSEWHERE, reason, (at,))
        faults += [
            Quoted(Standing.ELSEWHERE, _differs(stated, given), (at,))
            for given, at in ranked[:_WORKED_FROM]
            if stated.amount.value == given.amount.value
            and stated.amount.unit == given.amount.unit
            and stated.amount.bound is not given.amount.bound
        ]
        if faults:
            return max(faults, key=lambda fault: fault.standing)
        return self._derived(stated, self._loose_workings(stated)) or Quoted(Standing.ABSENT)

    def _is_beside(self, stated: Stated, given: Stated) -> bool:
        """A long page has many figures in like words, so a rival there is weak against the claim's own."""
        subject = self._subject(stated)
        return len(self._index.sentences) > _SHORT_PAGE and 2 * len(subject & given.around) > len(subject)

    def date(self, claimed: Mention, dates_a_figure: bool) -> Quoted:
        period = claimed.figure
        assert isinstance(period, Period)
        details = periods_in(f"{self._source.title}; {self._source.published}")
        year = str(period.years[0]) if period.years else ""
        has_year = (
            not year or bool(self._index.holders(year)) or any(each.years == period.years for each in details)
        )
        dates = [
            (each, each.figure, at)
            for at in self._sentences
            for each in sentence_mentions(at.text)
            if isinstance(each.figure, Period)
        ]
        agreeing = [each for each in dates if period.given_by(each[1]) and (each[1].years or has_year)]
        best = max(agreeing, key=lambda each: len(claimed.own & each[0].own), default=None)
        claimed_dates = periods_in(self._statement)
        for given, other, at in dates if not dates_a_figure and len(claimed.own) > 1 else ():
            is_rival = period.excludes(other) and bool(other.months) >= bool(period.months)
            is_rival &= at.header is None and not any(each.given_by(other) for each in claimed_dates)
            if is_rival and claimed.own <= given.own and not (best and claimed.own <= best[0].own):
                reason = f"The claim says {period.text}; the passage says {other.text}."
                return Quoted(
                    Standing.CLASH if claimed.own == given.own else Standing.ELSEWHERE, reason, (at,)
                )
        if best:
            return Quoted(Standing.LIKELY, sentences=(best[2],))
        text = " ".join(each.text for each in self._sentences)
        is_implied = any(map(period.given_by, details)) or any(
            named_by_weekday(period, each, text) for each in [*details, *(each[1] for each in dates)]
        )
        # A quarter or a year is often left to the title or the speaker, where the model reads it.
        is_implied |= (
            dates_a_figure and has_year and not period.days and len(self._index.sentences) > _SHORT_PAGE
        )
        return Quoted(Standing.LIKELY if is_implied else Standing.ABSENT)

    def _positions(self, page: Page) -> list[int]:
        """The sentences closest to the statement, and the closest that have each of its numbers."""
        index = self._index
        count = len(index.sentences)
        scores: defaultdict[int, float] = defaultdict(float)
        for term in dict.fromkeys(terms(self._statement)):
            rarity = index.rarity(term)
            for position in index.holders(term):
                scores[position] += rarity
        closest = nlargest(_CLOSEST, scores, key=scores.__getitem__)
        chosen = [*closest, *(position + step for position in closest[:3] for step in (-1, 1))]
        for term in dict.fromkeys(terms(" ".join(_spellings(self._statement)))):
            chosen += nlargest(_FOR_EACH_NUMBER, index.holders(term), key=lambda at: scores.get(at, 0))
        for figure in figures_in(self._statement):
            if isinstance(figure, Amount) and (figure.bound is not Bound.EXACT or figure.loose):
                near = [at for at in _rounding_to(figure, page) if at in scores]
                chosen += nlargest(_FOR_EACH_NUMBER, near, key=scores.__getitem__)
        chosen += range(count if count <= _SHORT_PAGE else _OPENING)
        return [position for position in dict.fromkeys(chosen) if 0 <= position < count]

    def _figures(self, sentence: Sentence) -> list[Stated]:
        """A number that a cell holds is judged as that cell."""
        figures = read_sentence(sentence.text).figures
        is_row = sentence.header is not None or sentence.text.startswith("|")
        return [each for each in figures if not (is_row and self._cells.prints(each.amount.number))]

    def _subject(self, stated: Stated) -> frozenset[str]:
        return stated.words - MARKS - self._cells.owner

    def _covers(self, stated: Stated, given: Stated, at: Sentence) -> bool:
        lengths = (each for each in read_sentence(at.text).figures if each.amount.unit.dimension == "time")
        if stated.time and not given.time and any(lengths):  # "Over 36 weeks, sales rose 5%."
            return False
        narrows = (given.modifiers | given.words & BASES) - stated.around - self._cells.owner - {"@diluted"}
        return (
            self._subject(stated) <= given.words and not narrows and _is_earlier(stated) == _is_earlier(given)
        )

    def _time_fit(self, stated: Stated, given: Stated) -> Fit:
        ours, theirs = _time(stated), _time(given)
        if ours is None or theirs is None or None in (ours.months, theirs.months):
            return Fit.YES if ours == theirs else Fit.MAYBE
        if not (ours.year and theirs.year):
            ours, theirs = (replace(each, year=2000, end=None) for each in (ours, theirs))
        calendar = self._cells.calendar
        ours, theirs = calendar.completed(ours), calendar.completed(theirs)
        # A month or a day falls within its year, but a quarter's sales are not the year's.
        may_nest = not stated.words & MEASURES - BALANCES or {ours.months, theirs.months} & {0, 1}
        if may_nest and ours.months != theirs.months:
            is_fiscal = ours.is_fiscal or theirs.is_fiscal
            return Fit.MAYBE if abs((ours.year or 0) - (theirs.year or 0)) <= is_fiscal else Fit.NO
        return calendar.fit(ours, theirs, is_balance=False)

    def _rivals(self, stated: Stated, given: Stated) -> bool:
        """Whether the sentence plainly gives another value for the same thing."""
        subject = self._subject(stated)
        names = frozenset().union(*map(measure_words, stated.names + given.names)) - MEASURES - BASES
        unsaid = self._subject(given) - subject
        whose = subject - given.words
        return (
            bool(subject & given.words)
            and not unsaid
            and whose <= names & (given.around | self._opening())
            and (stated.is_forecast, stated.other) == (given.is_forecast, given.other)
            and self._could_replace(stated, given)
            and (self._time_fit(stated, given) is Fit.YES or len(self._index.sentences) <= _SHORT_PAGE)
        )

    def _swap(self, stated: Stated, given: Stated, at: Sentence) -> Quoted | None:
        """The figure is for something else, and the one beside it is for what the claim speaks of."""
        subject, own = self._subject(stated) | stated.other, given.words | given.other
        for other, near in self._given if own - stated.around - MARKS and at.header is None else ():
            theirs = other.words | other.other
            is_near = near is at or (abs(near.start - at.start) < _NEARBY and subject <= theirs)
            if (
                is_near
                and not stated.amount.range_end
                and subject & own < subject & theirs
                and self._could_replace(stated, other)
            ):
                return Quoted(Standing.ELSEWHERE, _differs(stated, other), tuple(dict.fromkeys((near, at))))
        return None

    def _could_replace(self, stated: Stated, given: Stated) -> bool:
        ours, theirs = stated.amount, given.amount
        return (
            alike(ours, theirs)
            and not (
                _agrees(ours, theirs)
                or (theirs.bound is Bound.EXACT and theirs.power > ours.power and agrees(theirs, ours))
            )
            and max(ours.value, theirs.value) <= _WIDEST_SLIP * min(ours.value, theirs.value)
            and stated.is_change == given.is_change
            and (_is_earlier(stated) == _is_earlier(given) or bool(_time(stated) and _time(given)))
            and self._time_fit(stated, given) is not Fit.NO
        )

    def _opening(self) -> frozenset[str]:
        return measure_words(self._source.title)

    def _fault(self, stated: Stated, given: Stated, at: Sentence) -> Quoted | None:
        """The sentence has the figure, and is plainly about the same thing, but says another thing of it."""
        text, subject = given.amount.text, self._subject(stated)
        ours, theirs = stated.words & MEASURES, given.words & MEASURES
        # A row is read with its header, which may name a further basis than the row's own.
        is_recast = at.header is not None and stated.words & given.words & RECAST
        if ours & theirs and given.modifiers & RECAST - stated.around - stated.words and not is_recast:
            return Quoted(Standing.ELSEWHERE, f"The passage gives {text} on another basis.", (at,))
        if not subject & given.words or at.header is not None:
            return None
        standing = Standing.CLASH if subject <= given.words else Standing.ELSEWHERE
        direction = (
            -1
            if given.amount.negative and stated.is_change
            else given.direction * (stated.role is given.role)
        )
        if stated.direction * direction < 0 and subject <= given.around:
            moves = ("a rise", "a fall")[:: stated.direction]
            reason = f"The claim gives {text} with {moves[0]}; the passage gives it with {moves[1]}."
            return Quoted(standing, reason, (at,))
        is_sum = given.amount.unit.currency and stated.role is Role.LEVEL and subject == self._subject(given)
        if given.role is Role.BY and is_sum and not stated.direction:
            return Quoted(Standing.ELSEWHERE, f"The passage gives {text} as a change.", (at,))
        if ours & PROFITS and theirs & PROFITS and stated.negative != given.negative and not stated.is_change:
            signs = ("a loss", "a profit")[:: 1 if stated.negative else -1]
            return Quoted(
                standing, f"The claim has {text} as {signs[0]}; the passage has it as {signs[1]}.", (at,)
            )
        # The model sees a sentence's one time, but mixes up several.
        is_one_of_several = len({_time(each) for each in read_sentence(at.text).figures}) > 1
        if is_one_of_several and (time := _time(given)) and not self._time_fit(stated, given):
            return Quoted(Standing.ELSEWHERE, f"The passage gives {text} for {time.text}.", (at,))
        starts = {stated.since, given.since}
        if stated.is_change and given.since and len(starts) == 2 and starts <= set(EARLIER.values()):
            return Quoted(Standing.ELSEWHERE, f"The passage gives {text} against {given.since.text}.", (at,))
        return None

    def _derived(self, stated: Stated, candidates: Iterable[_Working]) -> Quoted | None:
        for value, sentences in candidates:
            if value and value.unit == COUNT and stated.amount.unit.currency:  # a transcript has no "$"
                value = replace(value, unit=stated.amount.unit)
            if value and value.unit.dimension == stated.amount.unit.dimension and _is_close(stated, value):
                working = value.working.replace(value.spelling.lstrip("-"), stated.amount.text)
                if value.unit == TIMES and stated.amount.text.endswith("ed"):  # "doubled" is a verb
                    new, _, old = working.removesuffix(".").partition(f" is {stated.amount.text} ")
                    working = f"From {old} to {new}, it {stated.amount.text}."
                return Quoted(Standing.LIKELY, sentences=tuple(dict.fromkeys(sentences)), working=working)
        return None

    def _workings(self, stated: Stated) -> Iterator[_Working]:
        near = [
            (given, at)
            for given, at in self._given
            if (stated.around | stated.words) & (given.around | given.words) - MARKS
            and not given.is_change
            and not given.amount.range_end
        ][:_MOST_OPERANDS]
        for (one, first), (other, second) in permutations(near, 2):
            pair = _value(one), _value(other)
            if not self._time_fit(stated, other):  # the growth of nine months is not the quarter's
                continue
            if stated.is_change and _precedes(one, other, first is second):
                yield from ((each, (first, second)) for each in workings.changes(*pair))
            elif stated.is_change and stated.other & one.words and stated.words & other.words - one.words:
                yield from ((each, (first, second)) for each in workings.changes(*pair, is_over_time=False))
            elif not stated.is_change and stated.amount.unit == PERCENT and stated.words & one.words:
                is_part = pair[0].number < pair[1].number and not (_is_earlier(one) or _is_earlier(other))
                yield workings.share(*pair) if is_part else None, (first, second)
        if _SUMS.search(self._statement) and not stated.is_change and stated.amount.bound in _DEFINITE:
            named = [each for each in near if stated.words & each[0].around and not _is_earlier(each[0])]
            named = list({each[0].amount.value: each for each in named}.values())  # a page repeats itself
            for group in (*combinations(named, 2), *combinations(named[:6], 3)):
                yield workings.total([_value(each) for each, _ in group]), tuple(at for _, at in group)

    def _loose_workings(self, stated: Stated) -> Iterator[_Working]:
        """One step from the figures of one of the closest sentences, whatever their words."""
        for at in self._sentences[:_WORKED_FROM]:
            figures = [given for given, sentence in self._given if sentence is at][:_MOST_OPERANDS]
            for one in figures if _REST.search(self._statement) else ():
                yield workings.rest(_value(one)), (at,)
            for one, other in permutations(figures, 2):
                pair = _value(one), _value(other)
                if one.amount.range_end < 0 and figures.index(other) == figures.index(one) + 1:
                    yield workings.midpoint(*pair) if _MIDDLE.search(self._statement) else None, (at,)
                    yield from ((each, (at,)) for each in _gap(stated, *pair))
                elif other.role is Role.BY and one.role in (Role.LEVEL, Role.TO) and not stated.is_change:
                    yield workings.before(*pair, other.direction), (at,)
                elif one.is_change or other.is_change or one.amount.range_end or other.amount.range_end:
                    continue
                elif stated.is_change or stated.amount.unit == POINTS:
                    if not (_precedes(one, other, True) or _precedes(other, one, True)):
                        yield from ((each, (at,)) for each in workings.changes(*pair, is_over_time=False))
                elif pair[0].number < pair[1].number:
                    yield workings.share(*pair), (at,)
                    yield from ((each, (at,)) for each in _gap(stated, *pair))


def _differs(stated: Stated, given: Stated) -> str:
    return f"The claim says {stated.amount.text}; the passage says {given.amount.text}."


def _is_close(stated: Stated, value: Value) -> bool:
    """Of the many values that can be worked out, some are "more than" anything."""
    return value.bears_out(stated) and abs(abs(value.number) - stated.amount.value) <= _NEAR * abs(
        value.number
    )


def _gap(stated: Stated, low: Value, high: Value) -> list[Value]:
    """A small round number is the gap between some two figures by chance."""
    is_telling = stated.amount.bound in _DEFINITE and stated.amount.number > 12
    return list(workings.changes(low, high, is_over_time=False))[:is_telling]


def _is_earlier(stated: Stated) -> bool:
    return stated.role is Role.FROM


def _time(stated: Stated) -> Timespan | None:
    time = stated.since if _is_earlier(stated) else stated.time
    return time if time and time.months is not None else None


def _precedes(old: Stated, new: Stated, is_same_sentence: bool) -> bool:
    if not (old.words <= new.words or new.words <= old.words or is_same_sentence):
        return False
    first, second = _time(old), _time(new)
    if first and second and first.year and second.year and first != second:
        return (first.year, first.part or 0, str(first.end)) < (
            second.year,
            second.part or 0,
            str(second.end),
        )
    return is_same_sentence and _is_earlier(old) and not _is_earlier(new)


def _value(stated: Stated) -> Value:
    amount = stated.amount
    return Value(-amount.value if stated.negative else amount.value, amount.unit, amount.text)


def _agrees(claimed: Amount, given: Amount) -> bool:
    return agrees(claimed, given) and not (given.unit == COUNT and claimed.unit.currency and not given.power)


@once_a_page
def _numbers(page: Page) -> list[tuple[float, int]]:
    """In order of size, each with the position of its sentence."""
    return sorted(
        (float(digits.replace(",", "")), position)
        for position, sentence in enumerate(index_of(page).sentences)
        if sentence.header is None
        for digits in _NUMBER.findall(sentence.text)
    )


def _rounding_to(amount: Amount, page: Page) -> set[int]:
    """The sentences with a number so close that "about 6" may have come from it."""
    numbers, number = _numbers(page), float(amount.number)
    low, high = (bisect_left(numbers, (number * share, 0)) for share in (1 - _CLOSE, 1 + _CLOSE))
    return {position for _, position in numbers[low:high]}


def _spellings(statement: str) -> Iterator[str]:
    """Ways in which a page may spell the statement's figures."""
    for figure in figures_in(statement):
        yield figure.text
        if isinstance(figure, Amount):
            yield from (f"{figure.number.scaleb(power).normalize():f}" for power in (0, figure.power))
        else:
            yield from (name for month in figure.months or () for name in month_names(month))
            yield from (f"{number:02}" for number in (*(figure.days or ()), *(figure.years or ())))
