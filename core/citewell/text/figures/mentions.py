"""The figures of a sentence or a table row, each with its subject, period and direction."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise

from citewell.text.figures import units
from citewell.text.figures.amounts import Amount, amounts_in
from citewell.text.figures.periods import Period, periods_in
from citewell.text.figures.units import COUNT, PERCENT, POINTS
from citewell.text.figures.vocabulary import (
    FORECAST,
    GAIN,
    LOSS,
    MEASURES,
    MOVE,
    direction_of,
    subject_terms,
)

Figure = Amount | Period

_BREAK = re.compile(
    r"[;()—]|, | – | (?=(?:and|but|while|whereas|although|versus|vs|against|compared|than|including|of which"
    r"|after|before|on (?:revenue|sales)|out of)\b)"
)
_TURN = re.compile(r";|\b(?:but|while|whereas|although|after|having)\b")
_FROM = re.compile(r"\b(?:from|compared (?:with|to)|against|versus|vs\.?)(?: (?:the|an?|just|only))? $", re.I)
_BY = re.compile(r"(?: \w+ly)?(?: by| of)?(?: an?| another| a further)? $")
_CHANGE_AFTER = re.compile(r" (?:(?:[\w-]+ )?(?:more|less)\b|(?:year.on.year |annual )?(?=\w))")
_YEAR_BEFORE = re.compile(r"\b(?:year (?:earlier|before|ago)|(?:previous|prior|last|preceding) year)\b")
_SINCE = re.compile(
    r"\b(?:since|than(?: in)?|(?:compared (?:with|to)|against|versus|over|on|from)) (?:the )?$"
)
_NOT_COUNTED = re.compile(
    r" (?:in|on|at|to|for|by|from|and|or|a|an|the|per|was|were|is|are|with|last|this)\b"
)


class Role(Enum):
    LEVEL = auto()
    FROM = auto()  # what it was before, or is compared with
    TO = auto()
    BY = auto()  # the size of a change


@dataclass(frozen=True, slots=True, eq=False)
class Mention:
    figure: Figure
    sentence: str
    own: frozenset[str] = frozenset()  # the terms of its clause
    counted: str = ""  # "plant" in "14 plants"
    period: Period | None = None
    role: Role = Role.LEVEL
    direction: int = 0
    negative: bool = False  # a minus sign, or a loss
    forecast: str = ""  # the word that makes it one
    column: int | None = None


def figures_in(text: str) -> list[Figure]:
    periods = periods_in(text)
    figures: list[Figure] = [*periods, *amounts_in(text, periods)]
    return sorted(figures, key=lambda figure: figure.start)


def _blanked(text: str, figures: Sequence[Figure]) -> str:
    letters = list(text)
    for figure in figures:
        letters[figure.start : figure.end] = "\0" * (figure.end - figure.start)
    return "".join(letters)


def _joined_period(periods: Sequence[Period]) -> Period | None:
    """The first, with its year or its months from another if it has none."""
    if not periods:
        return None
    first = periods[0]
    for other in periods[1:]:
        if bool(first.years) != bool(other.years) and bool(first.months) != bool(other.months):
            dated, part = (first, other) if first.years else (other, first)
            return replace(part, years=dated.years, text=f"{part.text} {dated.text}")
    return first


def sentence_mentions(text: str) -> list[Mention]:
    figures = figures_in(text)
    if not figures:
        return []
    sentence = _Sentence(text, figures)
    return [*sentence.amount_mentions(), *sentence.date_mentions()]


class _Sentence:
    def __init__(self, text: str, figures: Sequence[Figure]) -> None:
        self._text = text
        self._blank = _blanked(text, figures)
        self._amounts = [figure for figure in figures if isinstance(figure, Amount)]
        self._periods = [figure for figure in figures if isinstance(figure, Period)]
        self._terms = frozenset(subject_terms(self._blank))
        self._breaks = [0, *(found.end() for found in _BREAK.finditer(self._blank)), len(text)]

    def date_mentions(self) -> Iterator[Mention]:
        for start, end, periods in self._clauses(self._periods):
            own = frozenset(subject_terms(self._blank[start:end]))
            for period in periods:
                yield Mention(period, self._text, own or self._terms, role=self._role(period, start))

    def amount_mentions(self) -> list[Mention]:
        mentions: list[Mention] = []
        for start, end, amounts in self._clauses(self._amounts):
            own = frozenset(subject_terms(self._blank[start:end]))
            earlier = mentions[-1] if mentions else None
            for at, amount in enumerate(amounts):
                stop = amounts[at + 1].start if at + 1 < len(amounts) else end
                mention = self._mention(amount, own, start, stop)
                if earlier:
                    mention = self._continuing(mention, earlier, start)
                if mentions and isinstance(amount, Amount) and amount.range_end > 0:
                    mention = replace(mention, role=mentions[-1].role, direction=mentions[-1].direction)
                mentions.append(self._dated(mention, start, stop, end))
        mentions = self._paired(mentions) if "respectively" in self._text else mentions
        return self._with_inferred_periods(mentions)

    def _clauses(self, figures: Sequence[Figure]) -> Iterator[tuple[int, int, list[Figure]]]:
        """Stretches that have figures. One without any joins the next, or at the end the last."""
        start = 0
        for left, right in pairwise(self._breaks):
            if inside := [figure for figure in figures if left <= figure.start < right]:
                end = len(self._text) if inside[-1] is figures[-1] else right
                yield start, end, inside
                start = right

    def _mention(self, amount: Figure, own: frozenset[str], start: int, stop: int) -> Mention:
        before, after = self._blank[start : amount.start], self._blank[amount.end : stop]
        role = self._role(amount, start)
        moves = list(MOVE.finditer(before))
        direction = direction_of(moves[-1] if moves else None)
        if role is Role.LEVEL and (link := _CHANGE_AFTER.match(after)):
            if comparative := re.search("(more|less)$", link[0]):
                role, direction = Role.BY, 1 if comparative[0] == "more" else -1
            elif (move := MOVE.match(after, link.end())) and not re.match(r" from|ed", after[move.end() :]):
                role, direction = Role.BY, direction_of(move)
        turns = [0, *(turn.end() for turn in _TURN.finditer(self._blank, 0, amount.start))]
        next_break = min(at for at in self._breaks if at >= amount.end)
        forecast = FORECAST.search(self._text, turns[-1], amount.start) or re.search(
            r"^[^,;]{0,25}?\b(?:(?:is|are) (?:expected|forecast|projected|planned)|target|goal)\b",
            self._text[amount.end : next_break],
        )
        outcomes = sorted([*LOSS.finditer(before), *GAIN.finditer(before)], key=lambda word: word.start())
        loss = LOSS.match(" ".join(after.split()[:2]).removeprefix("net ")) or (
            outcomes and outcomes[-1].re is LOSS and role is not Role.BY
        )
        counted = [] if _NOT_COUNTED.match(after) else subject_terms(re.split(r"[^\w -]", after)[0])
        return Mention(
            amount,
            self._text,
            own,
            counted[0] if counted else "",
            role=role,
            direction=direction,
            negative=bool(loss) or (isinstance(amount, Amount) and amount.negative),
            forecast=forecast[0].split()[-1 if forecast.re is not FORECAST else 0] if forecast else "",
        )

    def _role(self, figure: Figure, start: int) -> Role:
        before = self._blank[start : figure.start]
        moves = list(MOVE.finditer(self._blank, start, figure.start))
        ranged = isinstance(figure, Amount) and figure.range_end
        if figure.text.startswith(("below", "above", "under")):
            return Role.LEVEL
        if _FROM.search(self._blank[: figure.start]) and not ranged:
            return Role.FROM
        if before.endswith(" to ") and not ranged and (moves or " from " in before):
            return Role.TO
        if (
            moves
            and not re.match("rais|added", moves[-1][0])
            and _BY.fullmatch(before, moves[-1].end() - start)
        ):
            return Role.BY
        return Role.BY if before.endswith(" by ") and moves else Role.LEVEL

    def _continuing(self, mention: Mention, earlier: Mention, start: int) -> Mention:
        """A clause such as "up from 40" goes on about the subject of the one before."""
        leading = subject_terms(self._blank[start : mention.figure.start])
        if not mention.own or (not leading and mention.role is not Role.LEVEL and len(mention.own) < 2):
            negative = mention.negative or (earlier.negative and bool(LOSS.search(self._text[:start])))
            mention = replace(mention, own=mention.own | earlier.own)
            return replace(mention, negative=negative and mention.role is not Role.BY)
        if earlier.counted and not mention.counted and len(mention.own) == 1:  # "closed 9 shops and opened 6"
            return replace(mention, own=mention.own | {earlier.counted}, counted=earlier.counted)
        if not mention.own & MEASURES:
            mention = replace(
                mention, own=mention.own | (earlier.own & MEASURES if not mention.counted else set())
            )
        return mention

    def _dated(self, mention: Mention, start: int, stop: int, end: int) -> Mention:
        figure = mention.figure
        free = [period for period in self._periods if not _SINCE.search(self._text[: period.start][-20:])]
        edge = min(stop, *(at for at in self._breaks if at > figure.end), len(self._text))
        following = [each for each in free if figure.end <= each.start < edge]
        preceding = [each for each in free if start <= each.start < figure.start and not self._follows(each)]
        if mention.role is Role.FROM:
            return replace(mention, period=_joined_period(following))
        spans = re.search(r"between \0+ and \0+|\0 (?:to|through) \0|\0[–-]\0", self._blank[start:end])
        if spans and "respectively" not in self._text:
            ends = [each for each in self._periods if each.start < start + spans.end() <= each.end]
            if ends:
                return replace(mention, period=ends[0] if mention.role is Role.BY else None)
        if following:  # a quarter that is named in an earlier clause is not of this year
            opening = max(at for at in self._breaks if at <= figure.start)
            preceding = [each for each in preceding if each.start >= opening or not following[0].years]
        return replace(mention, period=_joined_period(following + preceding[::-1]))

    def _follows(self, period: Period) -> bool:
        """Whether it dates the amount just before it."""
        gaps = (self._blank[each.end : period.start] for each in self._amounts if each.end <= period.start)
        return any(
            re.fullmatch(r"(?: \w+){0,2} (?:in|for|at|on|by)(?: the)?(?: end of)? ", gap) for gap in gaps
        )

    def _with_inferred_periods(self, mentions: list[Mention]) -> list[Mention]:
        main = next((each.period for each in mentions if each.period and each.role is not Role.FROM), None)
        old = next((each.period for each in mentions if each.period and each.role is Role.FROM), None)
        if main is None and old is None and len(self._periods) == 1:
            main = None if _SINCE.search(self._text[: self._periods[0].start]) else self._periods[0]
        dated = []
        for mention in mentions:
            earlier = (
                _YEAR_BEFORE.search(self._text[mention.figure.end :][:30]) and mention.role is not Role.BY
            )
            if mention.period is None and main:
                if mention.role is Role.FROM or (earlier and mention is mentions[-1] and len(mentions) > 1):
                    period = main.years_on(-1) if main.years else None
                    mention = replace(mention, period=period, role=Role.FROM)
                else:
                    mention = replace(mention, period=main)
            dated.append(mention)
        return dated

    def _paired(self, mentions: list[Mention]) -> list[Mention]:
        """ "A and B made 1 and 2 respectively" gives each amount its own item of the list."""
        cut = self._text.index("respectively")
        run = [mention for mention in mentions if mention.figure.end <= cut][-1:]
        for mention in mentions[: mentions.index(run[0])][::-1] if run else []:
            if not re.fullmatch(
                r"(?: \w+)?(?:,|,? and) ", self._blank[mention.figure.end : run[0].figure.start]
            ):
                break
            run.insert(0, mention)
        if len(run) < 2:
            return mentions
        items = self._listed(run)
        shared = self._terms.difference(*items)
        changed = {}
        for at, mention in enumerate(run):
            own = shared | (items[at] if items else self._terms)
            period = self._periods[at] if len(self._periods) == len(run) else run[0].period or run[-1].period
            figure, last = mention.figure, run[-1].figure
            if isinstance(figure, Amount) and isinstance(last, Amount) and last.unit in (PERCENT, POINTS):
                figure = replace(figure, unit=last.unit)
            changed[mention] = replace(run[0], figure=figure, own=own, period=period)
        return [changed.get(mention, mention) for mention in mentions]

    def _listed(self, run: Sequence[Mention]) -> list[frozenset[str]]:
        """The terms that set apart each item of the sentence's list."""
        item = r"(?:[A-Z][\w'’-]*(?: [A-Z][\w'’-]*){0,3}|[\w-]+)"
        pattern = ", (?:the )?".join([f"({item})"] * (len(run) - 1)) + f",? and (?:the |in )?({item})"
        found = re.search(rf"\b{pattern}", self._blank)
        if not found:
            return []
        items = [frozenset(subject_terms(each)) for each in found.groups()]
        return [each - frozenset.intersection(*items) for each in items]


def row_mentions(columns: Sequence[str], cells: Sequence[str]) -> list[Mention]:
    """The amounts of a row. Each one's range is within its cell."""
    headers = [*columns, *[""] * len(cells)]
    figures = [figures_in(cell) for cell in cells]
    has_label = bool(subject_terms(_blanked(cells[0], figures[0])))
    label = " ".join(cell for at, cell in enumerate(cells) if not figures[at] or (not at and has_label))
    mentions = []
    for column, (header, cell) in enumerate(zip(headers, cells, strict=False)):
        described = f"{label}; {header}; {cell}"
        forecast = FORECAST.search(f"{described}; {cells[0]}")
        changes = re.search(r"(?i)\b(?:change|growth|increase|yoy|y/y|year.on.year)\b", f"{header} {label}")
        is_loss = bool(LOSS.search(described)) and not GAIN.search(described)
        amounts = (each for each in figures[column] if isinstance(each, Amount))
        mentions += [
            Mention(
                amount,
                described,
                role=Role.BY if changes else Role.LEVEL,
                direction=0 if amount.negative else direction_of(MOVE.search(cell)),
                negative=amount.negative or is_loss,
                forecast=forecast[0] if forecast else "",
                column=column,
            )
            for amount in (_cell_amount(each, cell, [header, label, headers[0]]) for each in amounts)
        ]
    return mentions


def _cell_amount(amount: Amount, cell: str, labels: Sequence[str]) -> Amount:
    """With the sign that its brackets give it, and the unit and scale of the nearest label that has one."""
    if re.fullmatch(rf"\s*\({re.escape(amount.text)}\)%?\s*", cell):
        amount = replace(amount, negative=True, text=f"-{amount.text}")
    unit, spelling, power = amount.unit, "", amount.power
    for label in labels:
        named, name = units.label_unit(label)
        if unit == COUNT and named != COUNT:
            unit, spelling = named, name
        if not power and unit not in (PERCENT, units.POINTS) and named.dimension in ("", unit.dimension):
            power = units.label_power(label)
        # A count, or a sum for each share, is not in the millions of the table around it.
        if (
            re.search(r"(?i)\bper share|\bEPS\b|employees|headcount|staff|number of", label)
            and "except" not in label
        ):
            break
    text = amount.text
    if power != amount.power:
        text += next((f" {word}" for word, each in units.POWERS.items() if each == power), f" × 10^{power}")
    if spelling:
        symbol = unit.dimension == "money" and not spelling[-1].isalpha()
        text = spelling + text if symbol else f"{text}{'' if spelling == '%' else ' '}{spelling}"
    return replace(amount, text=text, unit=unit, power=power)
