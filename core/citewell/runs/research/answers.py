"""The figure that a question asks for, as one sentence that the cells of its source prove."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from citewell.documents import screening
from citewell.documents.compose import notice_of
from citewell.documents.structure import Timespan
from citewell.documents.timespans import timespans_in
from citewell.report.drafts import Claim
from citewell.report.sources import Passage
from citewell.retrieval.filers import Filer, best_first, filer_of, named_in
from citewell.review.figures import workings
from citewell.review.figures.cells import Fact, as_sentence, cells_of, find_cells
from citewell.review.figures.check import check_figures
from citewell.review.figures.stated import Stated, read_sentence
from citewell.review.figures.times import Fit
from citewell.review.figures.workings import Value
from citewell.review.reviewer import Evidence
from citewell.runs.research.evidence.questions import FigureQuestion, Operation, as_defined, read_question
from citewell.text.figures.measures import BASES, MARKS, MEASURES, RECAST, measure_words
from citewell.text.figures.mentions import Role
from citewell.text.figures.units import COUNT, PERCENT, TIMES
from citewell.text.words import MONTHS, STOP_WORDS, subjects_of, terms

_OPENING = 200  # characters in which a page that is no filing says whom it is about
_QUARTERS = ("first", "second", "third", "fourth")
_COUNTS = {2: "two", 3: "three", 4: "four", 5: "five"}
_MOST_TRIED = 3
_NEAR = 60  # characters between a figure in prose and the words for it
_SENTENCE = re.compile(r"(?![a-z#|]).{15,600}\.[\"”)]*")


@dataclass(frozen=True)
class FigureAnswer:
    sentence: str  # plain, with no marker
    value: str  # short, as printed: "-$73 million"
    number: Decimal  # in base units, with its sign: -73000000
    sources: tuple[int, ...]
    passages: tuple[Passage, ...]  # the cell or the sentence first
    working: tuple[str, ...] = ()  # a sentence for each figure from which it was worked out
    is_quoted: bool = False  # the sentence is the source's own


def about(name: str, evidence: Evidence) -> bool:
    """Whether it is that company's own document or, if it is nobody's, is headed by that name."""
    if filer := filer_of(evidence.page):
        return bool(filer.mentions(name))
    heading = f"{evidence.source.title} {evidence.page.text[:_OPENING].partition('|')[0]}"
    return bool(terms(name)) and set(terms(name)) <= set(terms(heading))


def answer(question: str, sources: Sequence[Evidence]) -> FigureAnswer | None:
    """None unless a source of the company asked about gives that very figure, for that very period."""
    readers = [_Reader(each, who, asked) for each, who, asked in _readings(question, sources)]
    if readers and not any(time.year for time in readers[0].asked.times):
        readers = _newest(readers)
    found = (each for way in (_Reader.from_cells, _Reader.from_prose) for each in map(way, readers))
    return next(filter(None, found), None)


def wants_a_figure(question: str, sources: Sequence[Evidence]) -> bool:
    """Whether it asks for nothing but a figure, of a company that only filings speak of."""
    filers = {at: filer for at, each in enumerate(sources) if (filer := filer_of(each.page))}
    named = list(named_in(question, filers).values())
    others = [each.page.text for at, each in enumerate(sources) if at not in filers]
    if len({each.name.casefold() for each in named}) > 1 or not filers:
        return False
    if any(not named or named[0].name in text for text in others):
        return False
    asked = read_question(without_names(question, named))
    return asked is not None and asked.is_plain


def _readings(question: str, sources: Sequence[Evidence]) -> Iterator[tuple[Evidence, str, FigureQuestion]]:
    """Each source that may answer, likeliest first, with whose it is and what is asked of it."""
    standing = [each for each in sources if not notice_of(each.page)]
    filers = {at: filer for at, each in enumerate(standing) if (filer := filer_of(each.page))}
    # With no company named, the only one is meant. Any other name stays in the question, and fits no cell.
    named = named_in(question, filers) or _speaking_of(question, filers, standing)
    if len({each.name.casefold() for each in named.values()}) == 1:
        rest = without_names(question, [*named.values()])
        if asked := read_question(rest):
            yield from ((standing[at], named[at].name, asked) for at in best_first(question, named))
    for each in (each for at, each in enumerate(standing) if at not in filers):
        who = next((name for name in subjects_of(question) if about(name, each) and _is_a_name(name)), "")
        rest = re.sub(rf"{re.escape(who)}(?:['’]s?)?", " ", question) if who else question
        if (who or len(sources) == 1) and (asked := read_question(rest)):
            yield each, who, asked


def _speaking_of(question: str, filers: dict[int, Filer], sources: Sequence[Evidence]) -> dict[int, Filer]:
    """The filings that have the question's names, such as that of a segment."""
    names = [name for name in subjects_of(question) if _is_a_name(name)]
    return {at: each for at, each in filers.items() if all(name in sources[at].page.text for name in names)}


def _is_a_name(name: str) -> bool:
    return not measure_words(name) & (MEASURES | BASES) and not timespans_in(name)


def without_names(question: str, filers: Sequence[Filer]) -> str:
    for filer in filers:
        for start, end in reversed(filer.mentions(question)):
            question = f"{question[:start]} {question[end:]}"
    return question


def _newest(readers: Sequence["_Reader"]) -> list["_Reader"]:
    """An older filing's figure is not the latest, even if the newest lacks the line. Counts come yearly."""
    ends = [each.latest_end() for each in readers]
    months = 12 if readers[0].asked.is_count and readers[0].asked.months != 3 else 1
    return [each for each, end in zip(readers, ends, strict=True) if max(ends) - end < months]


class _Reader:
    """One question, put to one source."""

    def __init__(self, evidence: Evidence, who: str, asked: FigureQuestion) -> None:
        self._evidence, self._page, self._who, self.asked = evidence, evidence.page, who, asked
        self._whose = who and (f"{who}' " if who.endswith("s") else f"{who}'s ")

    def latest_end(self) -> int:
        """In months."""
        calendar = cells_of(self._page).calendar
        time = next(iter(self._times()), [None])[-1]
        return 12 * (time.year or 0) + (calendar.closing(time) or 12) if time else 0

    def from_cells(self) -> FigureAnswer | None:
        for asked in filter(None, (self.asked, as_defined(self.asked))):
            for times in self._times():
                for subject in _wordings(self._in_full(asked.subject, times[-1])):
                    for sentence, value in self._sentences(replace(asked, subject=subject), times):
                        if passages := self._proof(sentence := sentence[0].upper() + sentence[1:]):
                            return self._answer(sentence, value, passages)
        return None

    def _in_full(self, subject: str, time: Timespan | None) -> str:
        """In the source's own capitals, and with the segment to which its table is confined."""
        subject = self._as_written(subject)
        for value in self._levels(subject, time)[:1]:
            part = re.match(r"(\w+) segment\b", value.facts[0].setting.caption)
            words = measure_words(part[1]) if part else frozenset()
            if part and words in cells_of(self._page).segments and not words <= measure_words(subject):
                return f"{part[1]} {subject}"
        return subject

    def _times(self) -> list[Sequence[Timespan | None]]:
        """What the question may mean, likeliest first."""
        calendar, asked = cells_of(self._page).calendar, self.asked
        if asked.times:
            return [[calendar.completed(time) for time in asked.times]]
        if not (latest := calendar.latest) or not latest.year:
            return [[None]]
        months = calendar.closing(latest) or 12
        year = Timespan("", 12, year=latest.year - (months < 12))
        quarter = Timespan("", 3, latest.end, latest.year, months // 3)
        order = {3: [quarter], 12: [year]}.get(
            asked.months or 0, [year, quarter] if months == 12 else [quarter]
        )
        return [[calendar.completed(time)] for time in order]

    def _proof(self, sentence: str) -> tuple[Passage, ...]:
        check = check_figures(
            Claim("", sentence, (self._evidence.source.number,)), sentence, [self._evidence]
        )
        return check.passages if check.proof else ()

    def _answer(self, sentence: str, value: Value, passages: tuple[Passage, ...]) -> FigureAnswer:
        operands = value.facts if value.working and self.asked.operation is not Operation.CHANGE else ()
        steps = (next(filter(self._proof, self._plainly(fact)), "") for fact in dict.fromkeys(operands))
        number = self._evidence.source.number
        return FigureAnswer(
            sentence, value.spelling, value.number, (number,), passages, (*filter(None, steps),)
        )

    def _plainly(self, fact: Fact) -> Iterator[str]:
        subject = self._as_written(fact.subject)
        yield f"{self._who or 'The source'} reported {subject} of {fact.spelling}{self._when(fact)}."
        yield as_sentence(self._page, fact)

    def _as_written(self, text: str) -> str:
        """Without the capitals of a heading. A segment keeps its own."""
        index = cells_of(self._page)

        def plain(word: re.Match[str]) -> str:
            is_common = _has_term(word[0]) or index.uses_plainly(word[0])
            return word[0].lower() if is_common and measure_words(word[0]) not in index.segments else word[0]

        return re.sub(r"\b[A-Z][a-z]+\b", plain, text)

    # Values

    def _levels(self, subject: str, time: Timespan | None) -> list[Value]:
        """Those of different size, likeliest first."""
        words, index = measure_words(subject), cells_of(self._page)
        facts = [
            fact
            for fact in find_cells(self._page, subject, time)
            if not fact.cell.doubt
            and not (fact.period and fact.period.is_forecast)
            and ("@change" in fact.needs) == ("@change" in words)
            and (fact.unit != PERCENT or not fact.needs & MEASURES or fact.needs & _RATES)
        ]
        votes = Counter(fact.value for fact in facts)
        facts.sort(
            key=lambda fact: (
                not words - MARKS - index.owner <= fact.own | fact.needs,
                ("@attributable" in fact.own) != ("@attributable" in words),
                not fact.setting.is_statement,
                fact.is_balance and bool(fact.period and fact.period.months),
                -votes[fact.value],
            )
        )
        values = [*{fact.value: Value.of(fact, Fit.YES) for fact in reversed(facts)}.values()]
        values.sort(key=lambda value: facts.index(value.facts[0]))
        return values[:_MOST_TRIED] or self._worked_out(subject, time)

    def _worked_out(self, subject: str, time: Timespan | None) -> list[Value]:
        parts: list[Value | None] = []
        if (margin := _MARGIN.fullmatch(subject)) and "@margin" in measure_words(subject):
            line = f"{margin['line']} {_MARGIN_OF.get(margin['line'].split()[-1].lower(), '')}"
            segment = " ".join(word for word in subject.split() if word.istitle() and not _has_term(word))
            segment = segment if measure_words(segment) <= cells_of(self._page).segment_words else ""
            pairs = zip(self._levels(line, time), self._levels(f"{segment} revenue", time)[:1], strict=False)
            parts = [workings.share(part, whole) for part, whole in pairs]
        elif re.fullmatch("gross profit", subject, re.IGNORECASE):
            pairs = zip(self._levels("revenue", time), self._levels("cost of sales", time)[:1], strict=False)
            parts = [workings.less(sales, cost) for sales, cost in pairs]
        elif subject.startswith("average ") and time:
            ends = (cells_of(self._page).calendar.months_before(time, 12), time)
            parts = [workings.mean(self._each(subject.removeprefix("average "), ends))]
        return [each for each in parts if each]

    def _each(self, subject: str, times: Sequence[Timespan | None]) -> list[Value]:
        """One for each time, or none at all."""
        values = [value for time in times for value in self._levels(subject, time)[:1]]
        return values if len(values) == len(times) else []

    # Sentences

    def _sentences(
        self, asked: FigureQuestion, times: Sequence[Timespan | None]
    ) -> Iterator[tuple[str, Value]]:
        if asked.operation is Operation.CHANGE:
            return self._changes(asked, times)
        if asked.other:
            return self._comparisons(asked, times[-1]) if len(times) == 1 else iter(())
        if asked.operation is not Operation.LEVEL:
            return self._totals(asked, times)
        return self._amounts(asked, times)

    def _amounts(
        self, asked: FigureQuestion, times: Sequence[Timespan | None]
    ) -> Iterator[tuple[str, Value]]:
        who, subject = self._who or "The source", asked.subject
        if len(times) > 1:
            if values := self._each(subject, times):
                said = [f"{each.spelling}{self._when(each.facts[0])}" for each in values]
                yield f"{who} reported {subject} of {', '.join(said[:-1])} and {said[-1]}.", values[-1]
            return
        for value in self._levels(subject, times[0]):
            fact = value.facts[0]
            size = value.spelling.lstrip("-") if re.search(r"\bloss", subject) else value.spelling
            for when in dict.fromkeys((self._when(fact), fact.when)):
                if asked.is_count and value.unit == COUNT:
                    yield f"{who} had {size} {subject}{when}.", value
                    yield f"{who} had {size} {subject} in total{when}.", value
                elif not asked.is_count or not value.unit.currency:
                    article = "a " * bool(re.fullmatch(r"(?:net|gross) (?:loss|margin)", subject))
                    yield f"{who} reported {article}{subject} of {size}{when}.", value
            if not value.working and not (asked.is_count and value.unit.currency):
                yield from ((sentence, value) for sentence in self._plainly(fact))

    def _changes(
        self, asked: FigureQuestion, times: Sequence[Timespan | None]
    ) -> Iterator[tuple[str, Value]]:
        if (end := times[-1]) is None:
            return
        start = times[0] if len(times) > 1 else cells_of(self._page).calendar.months_before(end, 12)
        opening = f"{self._whose}{asked.subject}"
        if values := self._each(asked.subject, (start, end)):
            old, new = values
            moves = [each for each in workings.changes(old, new) if each.unit != TIMES]
            span = (
                f"from {old.spelling}{self._when(old.facts[0])} to {new.spelling}{self._when(new.facts[0])}"
            )
            for move in moves if asked.wants_amount or new.unit == PERCENT else moves[::-1]:
                if move.unit == PERCENT and "." not in move.spelling:
                    move = replace(move, spelling=move.spelling.replace("%", ".0%"))
                yield f"{opening} {_moved(move)}, {span}.", move
                yield f"{self._whose}total {asked.subject} {_moved(move)}, {span}.", move
        for value in self._levels(f"{asked.subject} change", end) if len(times) == 1 else ():
            yield f"{opening} {_moved(value)}{self._when(value.facts[0])}.", value

    def _comparisons(self, asked: FigureQuestion, time: Timespan | None) -> Iterator[tuple[str, Value]]:
        subject = asked.subject if measure_words(asked.subject) & MEASURES else ""
        subject = subject or f"{asked.subject} {asked.other.removeprefix('total ')}"
        for one, other in zip(self._levels(subject, time), self._levels(asked.other, time)[:1], strict=False):
            moves = list(workings.changes(other, one, is_over_time=False))
            if asked.operation is Operation.SHARE:
                value, link = workings.share(one, other), "of"
            elif asked.operation is Operation.MULTIPLE:
                value, link = next((each for each in moves if each.unit == TIMES), None), "its"
            else:
                value, link = (
                    next(iter(moves), None),
                    f"{'more' if one.number > other.number else 'less'} than",
                )
            if value:
                size = value.spelling.lstrip("-") if link.endswith("than") else value.spelling
                when = self._when(one.facts[0])
                yield f"{self._whose}{subject}{when} came to {size} {link} {asked.other}.", value

    def _totals(self, asked: FigureQuestion, times: Sequence[Timespan | None]) -> Iterator[tuple[str, Value]]:
        if len(times) == 1:
            items = [self._levels(item, times[0])[:1] for item in re.split(r",? and |, ", asked.subject)]
            if all(items) and (value := workings.total([found[0] for found in items])):
                when = self._when(value.facts[0])
                yield f"{self._whose}{asked.subject}{when} came to {value.spelling} in total.", value
            return
        values, is_sum = self._each(asked.subject, times), asked.operation is Operation.SUM
        value = workings.total(values) if is_sum else workings.mean(values)
        period = values[-1].facts[0].period if values else None
        if value and period and (end := period.end) and len(times) in _COUNTS:
            when = f"for the {_COUNTS[len(times)]} years ended {MONTHS[end.month - 1]} {end.day}, {end.year}"
            kind = "total" if is_sum else "average"
            yield f"{self._whose}{kind} {asked.subject} {when} came to {value.spelling}.", value

    def _when(self, fact: Fact) -> str:
        period = fact.period
        if not period or not period.year or period.months == 0:
            return fact.when
        if fact.is_balance and (end := period.end):
            return f" as of {MONTHS[end.month - 1]} {end.day}, {end.year}"
        year = f"{'fiscal ' * period.is_fiscal}{period.year}"
        link = " at the end of " if fact.is_balance or self.asked.is_count else " for "
        if period.months == 3 and period.part:
            return f"{link}the {_QUARTERS[period.part - 1]} quarter of {year}"
        return f"{link}{year}" if period.months == 12 else fact.when

    # Prose

    def from_prose(self) -> FigureAnswer | None:
        """The sentence whose figure stands beside the thing asked for, in a paragraph about the rest."""
        asked, text = self.asked, self._page.text
        if (
            not asked.is_plain
            or asked.operation not in (Operation.LEVEL, Operation.CHANGE)
            or asked.times[1:]
        ):
            return None
        head, wanted = _head(asked.subject), measure_words(asked.subject) - MARKS - STOP_WORDS
        names = measure_words(" ".join(re.findall(r"\b[A-Z]\w+", asked.subject))) - MARKS
        found: list[tuple[float, Stated, int, int]] = []
        for start, end in screening.readable_spans(self._page) if head else ():
            sentence = text[start:end].removeprefix("- ")
            if not (re.search(r"\d", sentence) and _SENTENCE.fullmatch(sentence)):
                continue
            if not head <= (own := measure_words(sentence)):
                continue
            around = measure_words(text[text.rfind("\n", 0, start) + 1 : end])
            if names <= around and 3 * len(wanted - head & around) >= len(wanted - head):
                figures = (each for each in read_sentence(sentence).figures if self._gives(each, sentence))
                if stated := next(figures, None):
                    found.append(
                        (len(wanted & own) + len(wanted & around) / 2, stated, end - len(sentence), end)
                    )
        if not found:
            return None
        _, stated, start, end = max(found, key=lambda each: each[0])
        is_negative = stated.direction < 0 if stated.is_change else stated.negative
        number, source = abs(stated.amount.value), self._evidence.source.number
        value = "-" * is_negative + stated.amount.text.lstrip("-−")
        passage = Passage.of(source, self._page, start, end)
        return FigureAnswer(
            passage.text, value, -number if is_negative else number, (source,), (passage,), (), True
        )

    def _gives(self, stated: Stated, sentence: str) -> bool:
        asked, amount, index = self.asked, stated.amount, cells_of(self._page)
        head, wanted = _head(asked.subject), measure_words(asked.subject)
        near = measure_words(sentence[max(amount.start - _NEAR, 0) : amount.end + _NEAR])
        added = stated.words - wanted - MARKS - index.owner - measure_words(self._who)
        is_gain = "gain" in head  # a thing here, and no move
        if stated.role is Role.FROM or (stated.is_change and not is_gain) != (
            asked.operation is Operation.CHANGE
        ):
            return False
        if (
            not head <= (stated.words | {"gain"}) & near
            or added & RECAST
            or (asked.is_count and amount.unit != COUNT)
        ):
            return False
        wants_rate = asked.operation is Operation.CHANGE and not asked.wants_amount
        if (not asked.is_count and amount.unit == COUNT) or (wants_rate and amount.unit.currency):
            return False
        # A line of the accounts has many namesakes, so nothing may narrow it.
        is_line = wanted - MARKS <= MEASURES | BASES | index.segment_words
        if is_line and (
            stated.is_forecast or stated.other or added - _HARMLESS or not wanted - MARKS <= stated.words
        ):
            return False
        if amount.unit == PERCENT and is_line and not stated.is_change and not wanted & _RATES:
            return False
        return self._is_for(stated.time, is_line)

    def _is_for(self, stated: Timespan | None, is_line: bool) -> bool:
        calendar, filer = cells_of(self._page).calendar, filer_of(self._page)
        given = calendar.completed(stated) if stated else calendar.latest
        if not self.asked.times and not (calendar.latest and (is_line or stated)):
            return True
        times = [each[0] for each in self._times() if each[0]]
        if filer and any(each.end and each.end.isoformat() == filer.published for each in times):
            return True
        is_balance = self.asked.is_count or not is_line
        return given is not None and any(calendar.fit(each, given, is_balance) is Fit.YES for each in times)


_RATES = frozenset({"@margin", "@change", "@tax_rate", "@comparable_sales"})
_MARGIN = re.compile(
    r"(?P<line>.+?) (?:margin|(?:as an? )?(?:%|percent(?:age)?) of (?:net )?(?:revenue|sale)s?)", re.I
)
_MARGIN_OF = {"gross": "profit", "operating": "income", "net": "income"}
_HARMLESS = measure_words("we our approximately about full time part people year worldwide compared")


def _has_term(text: str) -> bool:
    return any(term.startswith("@") for term in measure_words(text)) or text.lower() in _MARGIN_OF


def _head(subject: str) -> frozenset[str]:
    """The thing itself, without what follows to say which: "gain" of "gain from the sale"."""
    opening = re.split(r" (?:that|which|from|on|as|in|for|to|\w+ing to)\b", subject, maxsplit=1)[0]
    return measure_words(opening) - MARKS


def _wordings(subject: str) -> list[str]:
    """As asked, and then as the accounts would have it."""
    words = measure_words(subject)
    meant = [subject, re.sub(r"(?i)^net ", "", subject) if "net" in words else subject]
    if "@eps" in words and not words & {"@basic", "@diluted"}:
        meant.insert(0, f"diluted {subject}")
    if words - MARKS == {"@profit"}:
        meant.insert(0, "net income")
    if words - MARKS == {"@equity"} or words - MARKS == {"equiti"}:
        meant += ["shareholders' equity", "total equity"]
    return list(dict.fromkeys(meant))


def _moved(change: Value) -> str:
    return f"{'fell' if change.number < 0 else 'rose'} by {change.spelling.lstrip('-')}"
