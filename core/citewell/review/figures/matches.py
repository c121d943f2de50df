"""What the cells that are in a claim's own words make of one of its figures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import IntEnum
from functools import cached_property

from citewell.review.figures import workings
from citewell.review.figures.cells import Fact
from citewell.review.figures.times import Fit
from citewell.review.figures.values import CellValues, rank
from citewell.review.figures.workings import Value
from citewell.text.figures.amounts import Bound, agrees
from citewell.text.figures.measures import RESULTS
from citewell.text.figures.mentions import Role
from citewell.text.figures.units import COUNT, PERCENT, same_currency


class Standing(IntEnum):
    """Of several findings on one figure, the highest counts."""

    ABSENT = 0
    ELSEWHERE = 1  # it is on the page, but for something else
    CLASH = 2
    LIKELY = 3  # a model must judge the words
    PROVEN = 4


@dataclass(frozen=True)
class CellMatch:
    standing: Standing
    reason: str = ""
    facts: tuple[Fact, ...] = ()
    working: str = ""
    is_about_it: bool = False  # a cell of the claim's own measure speaks against it


class CellCheck(CellValues):
    @cached_property
    def _own(self) -> list[Value]:
        return [each for each in self.values(self.words) if self.is_like(each)]

    def agreement(self) -> CellMatch | None:
        if agreeing := [each for each in self._own if self.agrees(each)]:
            return self._agreed(max(agreeing, key=rank), self._own)
        close = [each for each in self._own if each.working and each.bears_out(self.stated, generously=True)]
        return self._found(replace(close[0], fit=Fit.MAYBE)) if close else None

    def difference(self) -> CellMatch | None:
        sure = [each for each in self._own if each.fit is Fit.YES]
        return self._differing(sure) if sure else None

    def _agreed(self, value: Value, values: Sequence[Value]) -> CellMatch:
        if doubt := next((fact for fact in value.facts if fact.cell.doubt), None):
            reason = (
                f"A table has {doubt.spelling}, but it may have been misread: {doubt.cell.doubt.rstrip('.')}."
            )
            return CellMatch(Standing.ELSEWHERE, reason, value.facts)
        peers = [each for each in values if each.fit is Fit.YES and _kind(each) == _kind(value)]
        rivals = [each for each in peers if not each.bears_out(self.stated, True) and not self.agrees(each)]
        if ("@total" in value.facts[0].own) == self.is_whole:  # "Total revenue" stands under "Net sales"
            rivals = [each for each in rivals if not is_its_sum_or_part(each.facts[0], value.facts[0])]
        if rivals and value.fit is Fit.YES:
            ours, theirs = _weight([each for each in peers if each not in rivals]), _weight(rivals)
            if theirs[0] and not ours[0]:
                right = max(rivals, key=rank)
                reason = f"{given(right)} {self.stated.amount.text} is from another table."
                return CellMatch(Standing.ELSEWHERE, reason, right.facts + value.facts, is_about_it=True)
            if ours <= theirs:
                rival = max(rivals, key=rank)
                reason = f"{given(value)} It also gives {rival.spelling} in the same words."
                return CellMatch(Standing.ELSEWHERE, reason, value.facts + rival.facts)
        return self._found(value)

    def _found(self, value: Value) -> CellMatch:
        stated, amount = self.stated, self.stated.amount
        is_exact = amount.unit.dimension == value.unit.dimension and not amount.per
        fit = value.fit if is_exact else Fit.MAYBE
        if stated.direction and not stated.is_change and stated.role is not Role.FROM:
            moves = [
                (old.fit, change)
                for old, new in self.moves(self.words)
                for change in list(workings.changes(old, new))[:1]
                if new.number == value.number and change.number
            ]
            right = [change for _, change in moves if change.number * stated.direction > 0]
            if not right and (wrong := [change for _, change in moves if change.fit is Fit.YES]):
                is_sure = not any(fact.value < 0 for fact in wrong[0].facts)
                standing = Standing.CLASH if is_sure else Standing.ELSEWHERE
                return CellMatch(standing, given(wrong[0]), wrong[0].facts, is_about_it=True)
            fit = min(fit, max((change.fit for change in right), default=Fit.MAYBE))
            value = replace(
                value, facts=tuple(dict.fromkeys(value.facts + (right[0].facts if right else ())))
            )
        if stated.direction and value.number < 0 and not stated.is_change and not stated.negative:
            fit = Fit.MAYBE
        if any(fact.value < 0 for fact in value.facts) and stated.is_change and value.working:
            fit = min(fit, Fit.YES if stated.names_loss else Fit.MAYBE)
        standing = Standing.PROVEN if fit is Fit.YES else Standing.LIKELY
        return CellMatch(standing, given(value), value.facts, value.working)

    def _differing(self, values: Sequence[Value]) -> CellMatch:
        stated, amount = self.stated, self.stated.amount
        votes = Counter(each.number for each in values)
        right = max(
            values,
            key=lambda each: (
                *rank(each)[:2],
                _kind(each)[0] == ("@attributable" in self.words),
                votes[each.number],
            ),
        )
        peers = [each for each in values if _kind(each) == _kind(right)]
        rivals = [each for each in peers if abs(each.number - right.number) > each.slack + right.slack]
        is_sure = _weight([each for each in peers if each not in rivals]) > _weight(rivals)
        is_sure &= self.words != {"@profit"}  # a filing has many losses
        other = self._other_use(right)
        if self.is_borrowed and any(fact.period for fact in right.facts):
            is_sure &= other is None or other.needs != right.facts[0].needs
            is_sure &= other is not None or right.has_size(amount)
        is_sure &= not amount.loose and not (self.is_guess and any(fact.period for fact in right.facts))
        if right.has_size(amount):
            is_sure &= stated.is_change or bool(self.words & RESULTS)
            is_sure &= not stated.is_change or all(
                fact.value > 0 or not right.working for fact in right.facts
            )
            slip = "The claim has the sign or direction wrong."
        elif amount.number and _digits(amount.number) == _digits(abs(right.number)):
            is_same = same_currency(amount.unit, right.unit)
            slip = f"The claim has the {'scale' if is_same else 'currency'} wrong."
            # A table with no scale may have one that was not found.
            is_sure &= not is_same or (
                bool(right.facts[0].cell.power) and (amount.unit != COUNT or amount.power > 0)
            )
        else:
            slip = f"{other.spelling} is {other.subject}{other.when}." if other else ""
            # A loose figure that is a little out is not the opposite of the truth.
            is_sure &= not right.has_size(replace(amount, bound=Bound.ABOUT)) or other is not None
            is_sure &= amount.bound in (Bound.EXACT, Bound.ABOUT) and not amount.range_end and not amount.per
            is_sure &= not (right.working and amount.bound is Bound.ABOUT and "@margin" in self.words)
            is_sure &= not ("@margin" in self.words and stated.is_change and amount.unit == PERCENT)
        reason = f"The claim says {amount.text}. {given(right)} {slip}".strip()
        facts = right.facts + ((other,) if other and other.spelling in slip else ())
        return CellMatch(Standing.CLASH if is_sure else Standing.ELSEWHERE, reason, facts, is_about_it=True)

    def _other_use(self, right: Value | None) -> Fact | None:
        """The cell that the claim's figure was most likely taken from."""
        amount, words = self.stated.amount, self.words
        if amount.bound is not Bound.EXACT:
            return None
        is_precise = len(_digits(amount.number)) > 2
        table = right.facts[0].setting if right else None
        found = [
            fact
            for fact in self.index.near(amount.value)
            if self.is_like(Value.of(fact, Fit.NO))
            and agrees(amount, fact.amount)
            and not fact.cell.doubt
            and (is_precise or fact.needs & words)
            and not (right and fact in right.facts)
        ]
        return max(
            found,
            key=lambda fact: (
                len(fact.needs & words),
                fact.setting is table,
                self.fit(fact, self.time),
                fact.setting.is_statement,
                -abs(abs(fact.value) - amount.value),
            ),
            default=None,
        )


def given(value: Value) -> str:
    cells = [f"{fact.subject}{fact.when} as {fact.spelling}" for fact in value.facts]
    return f"The page gives {', and '.join(cells)}. {value.working}".strip()


def is_its_sum_or_part(one: Fact, other: Fact) -> bool:
    return one.setting is other.setting and ("@total" in one.own) != ("@total" in other.own)


def _kind(value: Value) -> tuple[bool, bool, str]:
    """Values of one kind ought to be equal."""
    return "@attributable" in value.facts[0].own, bool(value.working), value.unit.dimension


def _weight(values: Sequence[Value]) -> tuple[int, int]:
    return sum(each.facts[0].setting.is_statement for each in values), len(values)


def _digits(number: Decimal) -> str:
    return "".join(filter(str.isdigit, f"{number:f}")).strip("0")
