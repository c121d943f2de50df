"""The cells of a page that hold a number, by what they measure."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from citewell.documents.compose import structure_of
from citewell.documents.model import Page
from citewell.documents.screening import held_back, safe_title
from citewell.documents.structure import BlockType, Cell, Identity, TextBlock, Timespan
from citewell.documents.tables.times import UNCLEAR_PERIOD
from citewell.documents.timespans import dated, timespans_in
from citewell.review.figures.times import CALENDAR_YEARS, EARLIER, YEAR_EARLIER, Calendar, Fit, names_day
from citewell.review.passages.page_index import once_a_page
from citewell.text.figures.amounts import Amount
from citewell.text.figures.measures import (
    BALANCES,
    BASES,
    MARKS,
    MEASURES,
    OUTLAYS,
    RECAST,
    RESULTS,
    joined,
    loss_wording,
    measure_words,
)
from citewell.text.figures.units import COUNT, PERCENT, Unit, unit_named
from citewell.text.words import MONTHS

CASH_EFFECT = "@cash_effect"  # in a statement of cash flows, "Inventories" is not what is in stock

_SCALES = {3: " thousand", 6: " million", 9: " billion", 12: " trillion"}
_LENGTHS: dict[int | None, str] = {0: "", 3: "the three months ended ", 6: "the six months ended "}
_LENGTHS |= {9: "the nine months ended ", 12: "the twelve months ended "}
_SYMBOLS = {"$": "$", "USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
# The sections of a statement that only group its rows.
_GROUPING = MEASURES | measure_words(
    "operating investing financing activities cash flows; costs expenses other; current noncurrent non long "
    "term; adjustments reconcile reconciliation net; equity deficit commitments contingencies; "
    "statement statements balance "
    "sheet data selected financial operations results summary; provided used; items less common share"
)
_LISTS = BALANCES | {
    "@operating_expenses",
    "@operating_cash_flow",
    "@investing_cash_flow",
    "@financing_cash_flow",
}
_STATEMENT = re.compile(
    r"(?i)\b(?:statements? of (?:consolidated )?(?:income|operations|earnings|cash|financial|comprehensive)"
    r"|balance sheets?|(?:income|cash flows?) statements?)"
)
_UNITS = re.compile(
    r"\([^)]*(?:[$€£¥%]|illion|thousand|000|tonnes)[^)]*\)|[$€£¥] ?(?:bn|mn?|k)\b|\bexcept .*"
)
_FRAMING = re.compile(
    rf"{_STATEMENT.pattern}|\bby (?:\w+ )?(?:area|region|segment|category|type)(?: of business)?\b"
    r"|\b(?:vs\.? )?prior period\b|['’]\d\d\b|^[AEF]$|\b(?:mon|tue|wed|thu|fri|W/E)\b"
)
_IN_POUNDS = re.compile(r"\b(?:thousand|million)s of pounds\b(?! of)")
_SHORT_FORM = re.compile(r"(?<=[a-z] )\([A-Z&]{3,6}\)")
_AGO = re.compile(r"\b(year|week)[ -](?:ago|earlier)\b|^(?:last|prior|previous) (year|week)$", re.IGNORECASE)
_OPENING_NAME = re.compile(r"(?:# )?((?:[A-Z][\w&]* ?){0,4})")
_SHORT = 10  # words: a line that may head a table
_NONE: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True, eq=False)
class Setting:
    """What a table's surroundings say of all its cells."""

    block: TextBlock
    caption: str
    words: frozenset[str]  # that a claim may use without adding anything
    basis: frozenset[str]
    is_statement: bool  # one of the primary financial statements


@dataclass(frozen=True, slots=True, eq=False)
class Fact:
    cell: Cell
    setting: Setting
    needs: frozenset[str]  # the terms that a claim about it may not drop
    own: frozenset[str]  # those of its label, sections and headers
    value: Decimal  # in base units; negative for a loss, whatever the print
    unit: Unit
    period: Timespan | None
    segment: str = ""  # as a heading or the caption names it

    @property
    def is_balance(self) -> bool:
        is_instant = self.period is not None and self.period.months == 0
        measures = self.needs & MEASURES
        return measures <= BALANCES and (bool(measures) or is_instant) and "@change" not in self.needs

    @property
    def amount(self) -> Amount:
        return Amount("", 0, 0, abs(self.value), unit=replace(self.unit, size=Decimal(1)))

    @property
    def step(self) -> Decimal:
        """Half of its last printed digit."""
        exponent = int((self.cell.number or Decimal(0)).as_tuple().exponent)
        return Decimal(5).scaleb(exponent - 1 + self.cell.power) * self.unit.size

    @property
    def spelling(self) -> str:
        cell = self.cell
        number = (
            f"{abs(cell.number or 0):,}{_SCALES.get(cell.power, f' × 10^{cell.power}' * bool(cell.power))}"
        )
        if currency := self.unit.currency:
            number = _SYMBOLS.get(currency, f"{currency} ") + number
        return "-" * (self.value < 0) + number + ("%" if cell.unit == "%" else f" {cell.unit}".rstrip())

    @property
    def subject(self) -> str:
        cell = self.cell
        parts = [
            part for part in (*cell.sections, *map(_timeless, cell.headers)) if _words(part) & self.needs
        ]
        if self.needs & MEASURES - self.own or not self.own - MARKS:
            caption = _UNITS.sub("", self.setting.caption)
            spelt = _naming(caption, self.needs - self.own)
            parts.insert(
                0, " ".join(dict.fromkeys(spelt)) if caption.count(" ") > 4 and spelt else caption[:120]
            )
        label = _timeless(cell.label)
        parts = [part for part in parts if not _words(part) & self.needs <= _words(label) or not label]
        basis = [term[1:].replace("_", " ") for term in sorted(self.setting.basis)]
        # "Europe, net sales" reads more plainly than "Net sales, Europe".
        ordered = [*parts, label] if _words(label) & MEASURES else [label, *parts]
        named = (part.strip(" :.,-–") for part in (self.segment, *basis, *ordered))
        return ", ".join(dict.fromkeys(filter(None, named))) or "The figure"

    @property
    def when(self) -> str:
        if (period := self.period) is None:
            return ""
        times = dict.fromkeys(span.text for _, _, span in timespans_in(period.text))
        text = re.sub(r"(?i)^as (?:of|at) ", "", " ".join(times) or period.text)
        if (end := period.end) and period.months in _LENGTHS and names_day(period.text):
            text = f"{_LENGTHS[period.months]}{MONTHS[end.month - 1]} {end.day}, {end.year}"
        return (
            f" {text}"
            if period in EARLIER.values()
            else f" as of {text}"
            if period.months == 0
            else f" for {text}"
        )


class PageCells:
    def __init__(self, page: Page) -> None:
        structure = structure_of(page)
        identity = structure.identity
        self.has_issuer = bool(identity.issuer)
        self.who = safe_title(identity.issuer or identity.title)
        tables = list(_tables(page, structure.blocks))
        if tables and not identity.year_ends:
            identity = replace(identity, year_ends=_year_ends(page, identity, [t[2] for t in tables]))
        currencies = Counter(cell.currency for _, _, cells in tables for cell in cells if cell.currency)
        currency = next(iter(currencies)) if len(currencies) == 1 else ""
        if not currencies and _IN_POUNDS.search(page.text):  # beside a profit, they are no weight
            currency = "GBP" * any(_words(cell.label) & RESULTS for _, _, cells in tables for cell in cells)
        by_table = [list(_facts(setting, cells, identity, currency)) for setting, _, cells in tables]
        self.segments = _segments([fact for facts in by_table for fact in facts])
        self.segment_words = _NONE.union(*self.segments)
        self.facts = [
            fact
            for (_, headings, _), facts in zip(tables, by_table, strict=True)
            for fact in _in_segment(facts, headings, self.segments)
        ]
        opening = _OPENING_NAME.match(page.text)
        self.owner = _owner(identity.issuer or f"{identity.title} {opening[1] if opening else ''}")
        self.calendar = Calendar(identity, identity.period or _latest(self.facts))
        self._holders: defaultdict[str, list[Fact]] = defaultdict(list)
        for fact in self.facts:
            for term in fact.needs | fact.own:
                self._holders[term].append(fact)
        self._by_size = sorted(self.facts, key=lambda fact: abs(fact.value))
        self._plain_words = set(re.findall(r"(?<= )[a-z]+(?=[ ,])", page.text)) if tables else set()
        self._printed = {abs(fact.cell.number or 0) for fact in self.facts}

    def holding(self, words: frozenset[str]) -> list[Fact]:
        """The cells that have any of the terms, in the page's order."""
        found = {fact for term in words - MARKS for fact in self._holders.get(term, ())}
        return sorted(found, key=lambda fact: fact.cell.start)

    def names(self, term: str) -> bool:
        return term in self._holders

    def uses_plainly(self, word: str) -> bool:
        """Whether the page also writes it without a capital."""
        return word.lower() in self._plain_words

    def near(self, value: Decimal) -> list[Fact]:
        low = bisect_left(self._by_size, value * Decimal("0.94"), key=lambda fact: abs(fact.value))
        high = bisect_right(self._by_size, value * Decimal("1.06"), key=lambda fact: abs(fact.value))
        return self._by_size[low:high]

    def prints(self, number: Decimal) -> bool:
        return number in self._printed

    def describes(self, words: frozenset[str], fact: Fact) -> bool:
        """Whether the words drop nothing of the cell, and add nothing to it."""
        return bool(fact.needs) and fact.needs <= words and not self.added(words, fact)

    def added(self, words: frozenset[str], fact: Fact) -> frozenset[str]:
        extra = words - fact.own - fact.needs - MARKS
        borrowed = words & MEASURES - (fact.needs if fact.needs & MEASURES else fact.own)
        return borrowed | extra - fact.setting.words - self.owner


cells_of = once_a_page(PageCells)


def find_cells(page: Page, subject: str, period: Timespan | None = None) -> list[Fact]:
    """The cells for a measure with its segment and basis, such as "Europe net sales"; statements first.

    With no period, those of every period.
    """
    index, words = cells_of(page), measure_words(subject)
    time = period and index.calendar.completed(period)
    found = [
        fact
        for fact in index.holding(words)
        if index.describes(words, fact)
        and (not time or (fact.period and index.calendar.fit(time, fact.period, fact.is_balance) is Fit.YES))
    ]
    return sorted(found, key=lambda fact: (bool(fact.cell.doubt), not fact.setting.is_statement))


def as_sentence(page: Page, fact: Fact) -> str:
    who = cells_of(page).who
    verb = "is forecast at" if fact.period and fact.period.is_forecast else "was"
    return f"{who}{': ' * bool(who)}{fact.subject}{fact.when} {verb} {fact.spelling}."


def _naming(text: str, wanted: frozenset[str]) -> list[str]:
    """Its words that have any of the terms, or else the two that name one between them."""
    words = text.lower().split()
    pairs = [pair for pair in map(" ".join, pairwise(words)) if _words(pair) & wanted]
    return [word for word in words if _words(word) & wanted] or pairs[:1]


def _year_ends(
    page: Page, identity: Identity, tables: Sequence[Sequence[Cell]]
) -> tuple[tuple[int, date], ...]:
    """For a document that does not date its years: its latest quarter is the one that it reports on."""
    period = identity.period
    spans = {cell.period for cells in tables for cell in cells if cell.period and not cell.period.is_forecast}
    end = max((span.end for span in spans if span.end and span.months == 3), default=None)
    if end and period and period.year and period.part and period.months == 3:
        return ((period.year, end + timedelta(weeks=13 * (4 - period.part))),)
    return () if "fiscal" in page.text.lower() else CALENDAR_YEARS


def _tables(page: Page, blocks: Sequence[TextBlock]) -> Iterator[tuple[Setting, list[str], list[Cell]]]:
    """Each table with the lines that head it, nearest first. What screening holds back is left out."""
    held = held_back(page)
    headings: list[tuple[int, str]] = []
    lines: list[str] = []
    for block in blocks:
        text = page.text[block.start : block.end]
        caught = [each for each in held if each.start < block.end and block.start < each.end]
        if block.table is None:
            is_short = text.count(" ") < _SHORT and not caught
            if block.type is BlockType.HEADING:
                headings = [each for each in headings if each[0] < block.level]
                headings += [(block.level, text.removeprefix("# "))] * is_short
            lines = [*lines[-3:], text.removeprefix("# ")] if is_short else []
            continue
        caption = safe_title(block.table.caption)
        corner = "" if caught else text[2 : text.find(" |")][:100]
        above = list(dict.fromkeys([corner, *reversed(lines), *(text for _, text in reversed(headings))]))
        cells = [
            cell
            for cell in block.table.cells
            if cell.number is not None
            and not any(each.start <= max(cell.start, block.start) < each.end for each in caught)
            and not any(each.start <= block.start < each.end for each in caught)
        ]
        own = _NONE.union(*(_words(text) for cell in cells for text in (cell.label, *cell.headers)))
        around = _NONE.union(*map(_words, [caption, *above]))
        heads = " ".join([caption, *lines])
        is_statement = any(_STATEMENT.search(line) and len(line) < 150 for line in [caption, *lines])
        is_statement &= not re.search(r"(?i)parent|guarantor|consolidating|following", heads)
        basis = _NONE if "reconcil" in caption.lower() else _words(f"{caption}; {corner}") & BASES
        basis = _NONE if basis & own & RECAST else basis - own - {"@per_share", "@margin"}
        # A word that tells one row or column from another cannot be had from the caption.
        yield Setting(block, caption, around - own - BASES, basis, is_statement), [caption, *above], cells
        lines = []


@lru_cache(maxsize=50_000)
def _timeless(text: str) -> str:
    for start, end, _ in reversed(timespans_in(text)):
        text = text[:start] + text[end:]
    return " ".join(_UNITS.sub("", text).split()).strip(" ,")


@lru_cache(maxsize=50_000)
def _words(text: str) -> frozenset[str]:
    return measure_words(_FRAMING.sub(" ", _timeless(text))) - {"year", "quarter", "month", "week"}


@lru_cache(maxsize=50_000)
def _needed(text: str) -> frozenset[str]:
    """Without the short form that follows a name: "Latin America (LATAM)"."""
    return _words(_SHORT_FORM.sub("", text)) | _words(text) & (BASES | MEASURES)


def _facts(setting: Setting, cells: Sequence[Cell], identity: Identity, currency: str) -> Iterator[Fact]:
    caption = _words(setting.caption)
    # Rows that name no measure are parts of the one that their total names.
    measured = [words for label in {cell.label for cell in cells} if (words := _words(label)) & MEASURES]
    totals = _NONE.union(*measured)
    if len(totals & MEASURES) == 1 and "@total" in totals and not caption & MEASURES:
        caption |= totals & MEASURES
    has_cash_flows = any("@operating_cash_flow" in _words(cell.label) for cell in cells)
    row: list[Fact] = []
    for cell in map(_in_its_own_unit, cells):
        needs, own = _needs(cell.label, cell.sections, cell.headers, caption)
        unit = Unit("money", currency=cell.currency) if cell.currency else unit_named(cell.unit)
        if unit == COUNT and currency and not cell.unit and needs & MEASURES - {"@employees"}:
            unit = Unit("money", currency=currency)
        needs = _with_unit(joined(needs | {"@per_share"}) if cell.unit == "per share" else needs, unit)
        if has_cash_flows and needs & BALANCES and cell.period and cell.period.months:
            needs |= {CASH_EFFECT}
        row = [each for each in row if each.cell.row == cell.row]
        period = cell.period and dated(cell.period, identity)
        if "@change" not in needs and (earlier := _earlier(cell.headers, period, identity)):
            needs -= {"ago", "earlier", "last", "prior", "previous"}
            period = earlier
            cell = replace(cell, doubt="") if cell.doubt == UNCLEAR_PERIOD else cell
        if "@change" in needs and not (period and period.year):
            period = _latest([each for each in row if "@change" not in each.needs][-2:]) or period
        row.append(
            Fact(cell, setting, needs | setting.basis, own, _signed(cell, needs) * unit.size, unit, period)
        )
        yield row[-1]


def _with_unit(needs: frozenset[str], unit: Unit) -> frozenset[str]:
    if unit.dimension == "money":
        return needs - {"@margin"}  # some filers call their gross profit so
    if unit == PERCENT and "@comparable_sales" in needs:
        return needs | {"@change"}
    is_margin = unit == PERCENT and needs & RESULTS and not needs & {"@change", "@profit"}
    return needs | {"@margin"} if is_margin else needs


def _in_its_own_unit(cell: Cell) -> Cell:
    """A column of percentages does not share the currency of its row."""
    is_percent = cell.currency and cell.headers and cell.headers[-1].lower().startswith(("percent", "%"))
    return replace(cell, currency="", power=0, unit="%") if is_percent else cell


def _earlier(headers: Sequence[str], period: Timespan | None, identity: Identity) -> Timespan | None:
    """The time of a column that is headed "Year ago" or "Last week"."""
    if not (ago := next(filter(None, map(_AGO.search, headers)), None)):
        return None
    earlier = EARLIER[(ago[1] or ago[2]).lower()]
    if period and earlier == YEAR_EARLIER:
        return replace(Calendar(identity, None).months_before(period, 12), text=earlier.text)
    return earlier


@lru_cache(maxsize=50_000)
def _needs(
    label: str, sections: tuple[str, ...], headers: tuple[str, ...], caption: frozenset[str]
) -> tuple[frozenset[str], frozenset[str]]:
    needs = _needed(label).union(*map(_needed, headers))
    own = _words(label).union(*map(_words, (*sections, *headers)))
    for section in map(_needed, reversed(sections)):
        # "Products" under "Net sales" needs its section; "Goodwill" under "Assets" does not.
        is_list = section & MEASURES <= _LISTS or not section.isdisjoint(("reconcil", "reconcili"))
        is_named = needs & MEASURES or (needs - MARKS - BASES and is_list)
        if not (is_named and section - MARKS <= _GROUPING):
            needs |= section - MEASURES if needs & MEASURES and "@eps" not in section else section
    if not needs & MEASURES and len(caption & MEASURES) == 1:
        own |= caption & BALANCES  # "Raw materials" are plain without "inventories"
        needs |= caption & (MEASURES - BALANCES | {"@margin"})
    if not needs - MARKS - BASES:
        needs |= caption - _GROUPING | caption & MEASURES
    return joined(needs) - (MARKS - {"@change"}), joined(own)


def _signed(cell: Cell, needs: frozenset[str]) -> Decimal:
    value = (cell.number or Decimal(0)).scaleb(cell.power)
    if "@change" in needs:
        return value
    if needs & OUTLAYS:
        return abs(value)
    named = next(
        (text for text in (cell.label, *cell.sections[::-1], *cell.headers) if _words(text) & RESULTS), ""
    )
    is_loss, is_inverted = loss_wording(named)
    return -value if is_inverted else -abs(value) if is_loss else value


def _segments(facts: Sequence[Fact]) -> set[frozenset[str]]:
    """The parts of the business: whatever the page breaks its revenue down by."""
    parts = {
        _words(text) - MARKS - {"@revenue"}
        for fact in facts
        if "@revenue" in fact.needs and fact.unit != PERCENT
        for text in (fact.cell.label, *fact.cell.sections, *fact.cell.headers)
        if not _words(text) & MEASURES - {"@revenue"}
    }
    return {part for part in parts if 0 < len(part) < 5 and not part & BASES and not part <= _GROUPING}


def _in_segment(facts: list[Fact], headings: Sequence[str], segments: set[frozenset[str]]) -> list[Fact]:
    """A table under the name of one segment is that segment's, unless it names that one or its peers."""
    own = _NONE.union(*(fact.own for fact in facts))
    for heading in headings if facts and not facts[0].setting.is_statement else ():
        words = _words(heading)
        named = [part for part in segments if part <= words]
        named = [part for part in named if not any(part < other for other in named)]
        is_title = len(named) == 1 and (words - MARKS - _GROUPING <= named[0] or "segment" in heading.lower())
        if is_title and not named[0] <= own:
            spelt = " ".join(dict.fromkeys(word for word in heading.split() if _words(word) & named[0]))
            return [replace(fact, needs=fact.needs | named[0], segment=spelt) for fact in facts]
        if any("@total" in words and word in heading.lower() for word in ("consolidated", "group")):
            break
    return facts


def _owner(name: str) -> frozenset[str]:
    """The terms of the issuer's name, and its initials."""
    words = [word for word in re.findall(r"[^\W\d_]+", name) if measure_words(word)]
    initials = "".join(word[0] for word in words)
    short = measure_words(f"{initials} {' '.join(initials)}") if 1 < len(words) < 5 else _NONE
    return (_words(name) | short) - MEASURES - BASES


def _latest(facts: Sequence[Fact]) -> Timespan | None:
    known = [fact for fact in facts if fact.needs & MEASURES] or facts
    periods = {
        fact.period for fact in known if fact.period and fact.period.year and not fact.period.is_forecast
    }
    # A stray column for a later year does not date the document.
    years = Counter(fact.period.year for fact in known if fact.period in periods and fact.period)
    return max(
        (each for each in periods if 4 * years[each.year] >= max(years.values())),
        key=lambda each: (each.year, str(each.end or ""), each.part or 0, -(each.months or 13), each.text),
        default=None,
    )
