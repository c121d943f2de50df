"""The values that a page's cells give for one stated figure, whether or not they agree with it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from citewell.documents.model import Page
from citewell.documents.structure import Timespan
from citewell.review.figures import workings
from citewell.review.figures.cells import Fact, cells_of
from citewell.review.figures.stated import Stated
from citewell.review.figures.times import EARLIER, QUARTER_EARLIER, WEEK_EARLIER, YEAR_EARLIER, Fit
from citewell.review.figures.workings import Value
from citewell.text.figures.measures import BALANCES, BASES, MARKS, MEASURES, OUTLAYS, measure_words
from citewell.text.figures.mentions import Role
from citewell.text.figures.units import COUNT, PERCENT, POINTS, TIMES

_NONE: frozenset[str] = frozenset()


class CellValues:
    def __init__(
        self, stated: Stated, page: Page, context: frozenset[str], times: Sequence[Timespan]
    ) -> None:
        """`context` and `times` are from the claim's heading and the sentence before it."""
        self.page, self.index = page, cells_of(page)
        self.calendar = self.index.calendar
        words = stated.words
        if stated.amount.unit.dimension == "money":
            words -= {"@margin"}
        # "Europe's sales were 9 and its profit 2" gives Europe's profit.
        self.is_whole = "@total" in words
        if not self.is_whole and not words & self.index.segment_words - self.index.owner:
            words = words.union(*(part for part in self.index.segments if part <= stated.carried))
        self.stated, self.words = stated, words
        names_issuer = bool(words & self.index.owner)
        self.context = stated.around | (_NONE if names_issuer else context - BASES)
        self._is_assumed = stated.time is None and not times
        self.is_borrowed = stated.time is None
        self.written = stated.time or next(iter(times), None)
        self.is_guess = not (self.written and self.written.year) and not self.calendar.identity.period
        time = self.written or self.calendar.latest
        self.time = time and self.calendar.completed(time)
        self._fits: dict[tuple[Timespan, Timespan, bool], Fit] = {}

    def is_like(self, value: Value) -> bool:
        ours, theirs = self.stated.amount.unit, value.unit
        if ours.dimension == theirs.dimension:
            return True
        is_counted = any(fact.cell.unit not in ("", "per share") for fact in value.facts)
        plain = not {ours, theirs} & {PERCENT, POINTS, TIMES}
        return plain and (ours == COUNT or (theirs == COUNT and not (is_counted and ours.currency)))

    def agrees(self, value: Value) -> bool:
        stated = self.stated
        if self.words & OUTLAYS and not stated.is_change:
            stated = replace(stated, negative=False)
        return not stated.amount.range_end and value.bears_out(stated)

    def values(self, words: frozenset[str]) -> list[Value]:
        """What the cells give for the stated figure, right or wrong."""
        stated, time = self.stated, self.time
        if stated.other and stated.is_change:
            other = self._levels(
                stated.other | (_NONE if stated.other & MEASURES else words & MEASURES), time
            )
            names = _NONE.union(*map(measure_words, stated.names)) - MEASURES - MARKS - BASES
            other = other or self._levels(stated.other | words - names, time)
            pairs = ((old, new) for new in _best(self._levels(words, time)) for old in _best(other))
            return [each for old, new in pairs for each in workings.changes(old, new, is_over_time=False)]
        if stated.is_change:
            printed = self._cells(words | {"@change"}, time)
            if stated.since not in (None, YEAR_EARLIER):
                printed = [replace(each, fit=Fit.MAYBE) for each in printed]
            moves = (each for old, new in self.moves(words) for each in workings.changes(old, new))
            return [*printed, *moves]
        if stated.role is Role.FROM:
            return [each for start, fit in self.starts() for each in self._at(words, start, fit)]
        return self._at(words, time, Fit.YES)

    def _at(self, words: frozenset[str], time: Timespan | None, fit: Fit) -> list[Value]:
        other = self.stated.other
        values = self._shares(words, other, time) if other else self._levels(words, time)
        return [replace(each, fit=min(each.fit, fit)) for each in values]

    def starts(self) -> list[tuple[Timespan, Fit]]:
        """When a change starts. Unless the claim says, that is a year earlier, or else the time before."""
        since, time, calendar = self.stated.since, self.time, self.calendar
        if since and since not in EARLIER.values():
            if time and time.year and since.year and since.text.isdecimal() and time.months != 12:
                return [(calendar.months_before(time, 12 * (time.year - since.year)), Fit.YES)]
            return [(calendar.completed(since), Fit.YES)]
        undated = [(since or YEAR_EARLIER, Fit.MAYBE)]  # a column that is headed "Year ago" and no more
        if time is None or since == WEEK_EARLIER:
            return undated
        if since:
            return [(calendar.months_before(time, 3 if since == QUARTER_EARLIER else 12), Fit.YES), *undated]
        others = {3, calendar.closing(time) or 12} - {12}
        return [
            (calendar.months_before(time, 12), Fit.YES),
            *((calendar.months_before(time, months), Fit.MAYBE) for months in sorted(others)),
        ]

    def moves(self, words: frozenset[str]) -> Iterator[tuple[Value, Value]]:
        news = self._levels(words, self.time)
        for start, fit in self.starts():
            olds = self._levels(words, start)
            pairs = [
                (old, new)
                for new in sorted(news, key=rank, reverse=True)
                for old in olds
                if _is_same_row(old, new) and old.facts[0].period != new.facts[0].period
            ]
            yield from ((replace(old, fit=min(old.fit, fit)), new) for old, new in pairs)

    def _cells(self, words: frozenset[str], time: Timespan | None) -> list[Value]:
        index = self.index
        described = (fact for fact in index.holding(words) if index.describes(words, fact))
        wanted = (fact for fact in described if ("@change" in words) == ("@change" in fact.needs))
        values = [Value.of(fact, fit) for fact in wanted if (fit := self.fit(fact, time))]
        if self.is_whole:  # a row may bear the company's own name, as one of its brands
            values = [each for each in values if not each.facts[0].needs & index.owner] or values
        if "@total" in words:
            values = [each for each in values if "@total" in each.facts[0].own] or values
        # A caption is asked only for what no label says.
        direct = [
            each for each in values if words - MARKS - index.owner <= each.facts[0].own | each.facts[0].needs
        ]
        return direct or values

    def _levels(self, words: frozenset[str], time: Timespan | None) -> list[Value]:
        values = self._cells(words, time)
        if not values and (over_years := self._over_years(words, time)):
            return [over_years]
        if "@margin" in words:
            whole = words - MEASURES - BASES | {"@revenue"}
            parts = self._cells(words - {"@margin"}, time) or self._gross_profit(words - {"@margin"}, time)
            return values + self._divided(parts, self._cells(whole, time))
        if "@tax_rate" in words and not values:
            tax, pretax = (self._cells(words - {"@tax_rate"} | {each}, time) for each in ("@tax", "@pretax"))
            return self._divided(tax, pretax)
        return values or self._gross_profit(words, time) or self._sum(words, time)

    def _gross_profit(self, words: frozenset[str], time: Timespan | None) -> list[Value]:
        """Many statements have no such line."""
        if "@gross_profit" not in words:
            return []
        lines = (words - {"@gross_profit"} | {each} for each in ("@revenue", "@cost_of_revenue"))
        pairs = zip(*(_best(self._cells(line, time)) for line in lines), strict=False)
        return [value for sales, cost in pairs if (value := workings.less(sales, cost))]

    def _over_years(self, words: frozenset[str], time: Timespan | None) -> Value | None:
        """The average or total of several years. A year's average balance is that of its two ends."""
        is_mean, words = "averag" in words, words - {"averag"}
        if not (time and time.months and time.months % 12 == 0 and (is_mean or "@total" in words)):
            return None
        is_balance = bool(words & MEASURES) and words & MEASURES <= BALANCES
        count = time.months // 12 + (is_mean and is_balance and time.months == 12)
        if count < 2 or (not is_mean and (is_balance or words & BASES)):
            return None
        last = self.calendar.completed(replace(time, months=12))
        years = [self.calendar.months_before(last, 12 * back) for back in reversed(range(count))]
        parts = [value for year in years for value in _best(self._levels(words, year))]
        return (workings.mean if is_mean else workings.total)(parts) if len(parts) == count else None

    def _shares(self, words: frozenset[str], whole: frozenset[str], time: Timespan | None) -> list[Value]:
        part = words - {"@margin"} if words & MEASURES else words | whole & MEASURES
        parts = self._levels(part, time) or self._levels(words | whole - MARKS, time)
        shares = self._divided(parts, self._levels(whole if whole - MARKS else words & MEASURES, time))
        if whole - MARKS != {"@revenue"}:
            return shares
        return shares + self._cells(part | {"@margin"}, time)

    def _divided(self, parts: Sequence[Value], wholes: Sequence[Value]) -> list[Value]:
        shares = (workings.share(part, whole) for part in _best(parts) for whole in _best(wholes))
        return [each for each in shares if each and each.number != 100]

    def _sum(self, words: frozenset[str], time: Timespan | None) -> list[Value]:
        """Of the rows or columns of one table that the words name between them."""
        tables: dict[object, dict[frozenset[str], Value]] = {}
        for fact in self.index.holding(words):
            if fact.needs and fact.needs <= words and fact.unit != PERCENT and (fit := self.fit(fact, time)):
                tables.setdefault(fact.setting, {}).setdefault(fact.needs, Value.of(fact, fit))
        sums = []
        for table in tables.values():
            parts = [value for needs, value in table.items() if not any(needs < other for other in table)]
            rest = words.difference(*(each.facts[0].needs for each in parts))
            if not self.index.added(rest, parts[0].facts[0]) and (total := workings.total(parts)):
                sums.append(total if "@total" in words else replace(total, fit=Fit.MAYBE))
        return sums

    def fit(self, fact: Fact, time: Timespan | None) -> Fit:
        period = fact.period
        is_forecast = bool(period and period.is_forecast)
        claims_forecast = self.stated.is_forecast or bool(self.written and self.written.is_forecast)
        if is_forecast != claims_forecast and self.stated.role is not Role.FROM:
            return Fit.MAYBE if claims_forecast and period is None else Fit.NO
        if period in EARLIER.values() or time in EARLIER.values():
            return Fit.MAYBE if period == time else Fit.NO
        if period is None or time is None:
            fit = Fit.YES if self._is_assumed and period is None and time is self.time else Fit.MAYBE
            fit = Fit.MAYBE if self.calendar.identity.period else fit
        else:
            key = time, period, fact.is_balance
            if key not in self._fits:
                self._fits[key] = self.calendar.fit(*key)
            fit = self._fits[key]
        return min(fit, Fit.MAYBE) if fact.cell.doubt or fact.setting.block.by_ocr else fit


def rank(value: Value) -> tuple[Fit, bool, bool, bool]:
    is_clear = not any(fact.cell.doubt for fact in value.facts)
    return value.fit, value.facts[0].setting.is_statement, is_clear, not value.working


def _best(values: Sequence[Value]) -> list[Value]:
    """The one to compute with, if there is any."""
    votes = Counter(each.number for each in values)
    plain = [each for each in values if each.unit != PERCENT] or values
    return sorted(plain, key=lambda each: (*rank(each), votes[each.number]), reverse=True)[:1]


def _is_same_row(old: Value, new: Value) -> bool:
    """Or, where each period has a table of its own, the row with the same label."""
    one, other = old.facts[0], new.facts[0]
    if (one.cell.label, one.cell.sections) == (other.cell.label, other.cell.sections):
        return one.setting is other.setting or one.setting.caption == other.setting.caption
    return one.setting is other.setting and one.cell.column == other.cell.column and one.own == other.own
