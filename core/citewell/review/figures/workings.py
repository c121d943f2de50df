"""Values that stand in a cell or follow from cells: margins, shares, sums, differences and changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from citewell.review.figures.cells import Fact
from citewell.review.figures.stated import Stated
from citewell.review.figures.times import Fit
from citewell.text.figures.amounts import Amount, Bound, agrees
from citewell.text.figures.units import PERCENT, POINTS, TIMES, Unit, same_currency


@dataclass(frozen=True, slots=True)
class Value:
    number: Decimal  # in base units, with its sign
    unit: Unit
    spelling: str
    facts: tuple[Fact, ...] = ()
    fit: Fit = Fit.YES
    slack: Decimal = Decimal(0)  # how far the rounding of its operands may have moved it
    working: str = ""

    @classmethod
    def of(cls, fact: Fact, fit: Fit) -> "Value":
        return cls(fact.value, fact.unit, fact.spelling, (fact,), fit, fact.step)

    def has_size(self, amount: Amount, generously: bool = False) -> bool:
        """`generously` allows for the rounding of the page's own figures."""
        size, unit = abs(self.number), replace(self.unit, size=Decimal(1))
        if generously:
            size = min(max(amount.value, size - self.slack), size + self.slack)
        return agrees(amount, Amount("", 0, 0, size, unit=unit))

    def bears_out(self, stated: Stated, generously: bool = False) -> bool:
        amount = stated.amount
        if not stated.is_change:
            has_sign = not self.number or stated.negative == (self.number < 0)
        else:
            has_sign = amount.unit == TIMES or stated.direction * self.number >= 0
        if self.working and amount.bound is Bound.EXACT and amount.unit == POINTS and amount.number % 10 == 0:
            generously = True  # basis points are given in tens, from margins rounded first
        return has_sign and self.has_size(amount, generously)


def alike(one: Value, other: Value) -> bool:
    return one.unit.dimension == other.unit.dimension and same_currency(one.unit, other.unit)


def share(part: Value, whole: Value) -> Value | None:
    if whole.number <= 0 or not alike(part, whole) or part.unit == PERCENT:
        return None
    number = 100 * part.number / whole.number
    slack = (100 * part.slack + abs(number) * whole.slack) / whole.number
    return _worked(number, PERCENT, (part, whole), slack, f"{part.spelling} is {{}} of {whole.spelling}.")


def total(parts: Sequence[Value]) -> Value | None:
    if len(parts) < 2 or not all(alike(parts[0], each) for each in parts):
        return None
    number, slack = (
        sum(each, Decimal(0)) for each in zip(*((p.number, p.slack) for p in parts), strict=True)
    )
    wording = " and ".join(each.spelling for each in parts) + " make {} in total."
    return _worked(number, parts[0].unit, parts, slack, wording)


def less(whole: Value, part: Value) -> Value | None:
    wording = f"{whole.spelling} less {part.spelling} leaves {{}}."
    number, slack = whole.number - part.number, whole.slack + part.slack
    return _worked(number, whole.unit, (whole, part), slack, wording) if alike(whole, part) else None


def mean(parts: Sequence[Value]) -> Value | None:
    if not (whole := total(parts)):
        return None
    wording = " and ".join(each.spelling for each in parts) + " average {}."
    number = (whole.number / len(parts)).quantize(
        Decimal(1).scaleb(min(each.slack.adjusted() for each in parts))
    )
    return _worked(number, whole.unit, parts, whole.slack / len(parts), wording)


def midpoint(low: Value, high: Value) -> Value:
    wording = f"The midpoint of {low.spelling} and {high.spelling} is {{}}."
    return _worked((low.number + high.number) / 2, high.unit, (low, high), high.slack, wording)


def rest(part: Value) -> Value | None:
    if part.unit != PERCENT or not 0 < part.number < 100:
        return None
    return _worked(
        100 - part.number, PERCENT, (part,), part.slack, f"{part.spelling} leaves {{}} for the rest."
    )


def before(level: Value, change: Value, direction: int) -> Value | None:
    """What it was before it moved by an amount."""
    if not direction or not (change.unit == POINTS if level.unit == PERCENT else alike(level, change)):
        return None
    wording = f"It {'rose' if direction > 0 else 'fell'} from {{}} to {level.spelling}."
    return _worked(level.number - direction * abs(change.number), level.unit, (level,), level.slack, wording)


def changes(old: Value, new: Value, is_over_time: bool = True) -> Iterator[Value]:
    """As an amount, a percentage and a multiple. A loss rises when it deepens."""
    if not alike(old, new):
        return
    sign = -1 if old.number < 0 and new.number < 0 else 1
    start, gap, slack = sign * old.number, sign * (new.number - old.number), old.slack + new.slack
    if is_over_time:
        what = "the loss" if sign < 0 else "it"
        wording = f"From {old.spelling} to {new.spelling}, {what} {'rose' if gap > 0 else 'fell'} by {{}}."
    else:
        wording = f"{new.spelling} is {{}} {'more' if gap > 0 else 'less'} than {old.spelling}."
    yield _worked(gap, POINTS if new.unit == PERCENT else new.unit, (new, old), slack, wording, False)
    if start > 0 and sign * new.number >= 0:
        yield _worked(100 * gap / start, PERCENT, (new, old), 100 * slack / start, wording, False)
        wording = f"{new.spelling} is {{}} {old.spelling}."
        yield _worked(1 + gap / start, TIMES, (new, old), slack / start, wording)


def _worked(
    number: Decimal, unit: Unit, operands: Sequence[Value], slack: Decimal, wording: str, signed: bool = True
) -> Value:
    spelling = _spelt(number, unit)
    steps = [each.working for each in operands if each.working]
    steps.append(wording.replace("{}", spelling if signed else spelling.lstrip("-")))
    facts = tuple(fact for each in operands for fact in each.facts)
    return Value(number, unit, spelling, facts, min(each.fit for each in operands), slack, " ".join(steps))


def _spelt(number: Decimal, unit: Unit) -> str:
    sign, size = "-" * (number < 0), abs(number)
    if unit in (PERCENT, POINTS, TIMES):
        name = {PERCENT: "%", POINTS: " percentage point" + "s" * (size != 1), TIMES: " times"}[unit]
        return f"{sign}{_digits(size, 1 if unit == PERCENT else 2)}{name}"
    size /= unit.size
    scale = " million" if size >= 10**6 else ""
    symbol = {"USD": "$", "$": "$", "EUR": "€", "GBP": "£", "": ""}.get(unit.currency, f"{unit.currency} ")
    return f"{sign}{symbol}{_digits(size.scaleb(-6) if scale else size, 3)}{scale}"


def _digits(number: Decimal, places: int) -> str:
    return f"{number:,.{places}f}".rstrip("0").rstrip(".")
