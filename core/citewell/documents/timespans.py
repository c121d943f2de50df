"""The time that a figure is for, read from a header or a sentence and dated by the issuer's fiscal years."""

import re
from calendar import monthrange
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from datetime import date, timedelta
from functools import lru_cache

from citewell.documents.structure import Identity, Timespan
from citewell.text.figures.periods import Length, Period, lengths_in, periods_in

_NO_IDENTITY = Identity()
_FISCAL = re.compile(r"fiscal|financial|(?<![a-z])FY", re.IGNORECASE)
_FORECAST = re.compile(
    r"(?<=\d\d) ?\(?(?-i:[EFef]|P)\b"
    r"|\b(?:forecasts?|guidance|outlook|projected|projections?)\b"
    r"|\b(?:budget|target)$|\d\d \(?est(?:\.|imated?)\)?$|^estimated?$",
    re.IGNORECASE,
)
_LINK = re.compile(
    r"(?:,(?= (?:19|20)\d\d\b(?![EF])| ended))? ?\(?"
    r"(?:(?:of|in|on|for|the|its|that|which|ended|ending)\b ?)*",
    re.IGNORECASE,
)
_ITS_QUARTER = re.compile(r" quarter\b(?![ -](?:end|on|over))")  # "the June quarter"
_DAYS_A_MONTH = 365.25 / 12
# A year of 52 or 53 weeks ends up to a week from where it did before.
_DRIFT = timedelta(days=10)


@dataclass(frozen=True, slots=True)
class _Parts:
    """What some words say of a time. A header's tiers each give a few of these."""

    months: int | None = None
    to_date: bool | None = None
    month: int | None = None
    day: int | None = None
    calendar_year: int | None = None  # that of the month
    year: int | None = None  # named alone, or with a quarter
    part: tuple[int, int] | None = None  # which one, and its length in months
    is_fiscal: bool | None = None

    def beside(self, other: "_Parts") -> "_Parts | None":
        """Both together, unless they disagree."""
        pairs = [(getattr(self, name), getattr(other, name)) for name in _PART_NAMES]
        if any(mine is not None and theirs is not None and mine != theirs for mine, theirs in pairs):
            return None
        both = _Parts(*(theirs if mine is None else mine for mine, theirs in pairs))
        if both.year and both.calendar_year and both.year != both.calendar_year:
            # A fiscal year may end in the next calendar year. A bare year after a date is another time.
            is_named = self.year or other.is_fiscal or other.part
            return both if is_named and abs(both.year - both.calendar_year) == 1 else None
        return both


_PART_NAMES = [field.name for field in fields(_Parts)]


def timespans_in(text: str, identity: Identity = _NO_IDENTITY) -> list[tuple[int, int, Timespan]]:
    """Each time that a sentence names, with its start and end in `text`."""
    found = []
    for start, end, parts in _phrases(text):
        is_forecast = bool(re.search(r"\d[EF]$", text[start:end]))
        found.append((start, end, dated(_timespan(text[start:end], parts, is_forecast), identity)))
    return found


def timespan_of(texts: Sequence[str], identity: Identity = _NO_IDENTITY) -> Timespan | None:
    """The one time that the tiers of a header name together. None if they name none, or several."""
    timespan = _joined(tuple(texts))
    return timespan and dated(timespan, identity)


@lru_cache(maxsize=4096)
def names_time(text: str) -> bool:
    return any(_phrases(text))


def dated(timespan: Timespan, identity: Identity) -> Timespan:
    """With the fiscal year and quarter of its last day, or the last day of its fiscal year."""
    ends = dict(identity.year_ends)
    anchors = ends or _implied_year_end(identity.period)
    if not anchors or "calendar" in timespan.text.lower():
        return timespan
    is_calendar = all((end.month, end.day) == (12, 31) for end in anchors.values())
    if timespan.end and timespan.months != 1:
        year, months_in = _place_in_year(timespan.end, anchors, _DRIFT if ends else 4 * _DRIFT)
        length, part = timespan.months, timespan.part
        if length is None and re.search(r"to.date|YTD", timespan.text, re.IGNORECASE):
            length = months_in
        if part is None and length in (3, 6) and months_in % length == 0:
            part = months_in // length
        return replace(timespan, months=length, year=year, part=part, is_fiscal=not is_calendar)
    if timespan.year is None or timespan.end:
        return timespan
    end = ends.get(timespan.year) if timespan.months == 12 else None
    if is_calendar and timespan.months and (timespan.part or timespan.months in (9, 12)):
        end = _month_end(timespan.year, timespan.months * (timespan.part or 1))
    return replace(timespan, end=end, is_fiscal=not is_calendar)


def _implied_year_end(reported: Timespan | None) -> dict[int, date]:
    """About when the year ends, from a quarter that has both a number and a date."""
    if not (reported and reported.year and reported.end and reported.part and reported.months):
        return {}
    year, month = divmod(
        reported.end.year * 12 + reported.end.month + 11 - reported.part * reported.months, 12
    )
    last = _month_end(year, month + 1)
    is_month_end = reported.end == _month_end(reported.end.year, reported.end.month)
    return {reported.year: last if is_month_end else last.replace(day=min(last.day, reported.end.day))}


def _place_in_year(day: date, ends: dict[int, date], drift: timedelta) -> tuple[int, int]:
    """The fiscal year that holds a day, and how many months of it have then passed."""
    year, end = min(ends.items(), key=lambda known: abs(known[1] - day))
    # Quarters of 12 and 16 weeks end up to a month from the calendar's.
    quarters = round((day - end).days / _DAYS_A_MONTH / 3)
    if quarters % 4 == 0 and day - end - timedelta(days=quarters / 4 * 365.25) > drift:
        return year + quarters // 4 + 1, 1
    return year + (quarters + 3) // 4, 3 * ((quarters - 1) % 4 + 1)


@lru_cache(maxsize=4096)
def _joined(texts: tuple[str, ...]) -> Timespan | None:
    text = " ".join(texts)
    whole: _Parts | None = None
    for _, _, parts in _phrases(text):
        if (whole := parts.beside(whole or _Parts())) is None:
            return None
    if whole is None:
        return None
    is_forecast = any(_FORECAST.search(each) for each in texts)
    words = " ".join(each for each in texts if names_time(each) or _FORECAST.search(each))
    if _FISCAL.search(words):
        whole = replace(whole, is_fiscal=True)
    return _timespan(words or text, whole, is_forecast)


def _phrases(text: str) -> Iterator[tuple[int, int, _Parts]]:
    """Joins "the first nine months" to "of fiscal 2024", and "quarter ended" to its date."""
    periods = periods_in(text)
    lengths = [
        length
        for length in lengths_in(text)
        if not any(period.start < length.end and length.start < period.end for period in periods)
    ]
    pieces: list[Period | Length] = [*periods, *lengths]
    phrase: tuple[int, int, _Parts] | None = None
    for piece in sorted(pieces, key=lambda piece: piece.start):
        parts = _parts(piece)
        if parts.month and not parts.months and (named := _ITS_QUARTER.match(text, piece.end)):
            piece, parts = replace(piece, end=named.end()), replace(parts, months=3)
        if phrase and _LINK.fullmatch(text, phrase[1], piece.start) and (both := phrase[2].beside(parts)):
            phrase = phrase[0], piece.end, both
            continue
        if phrase:
            yield phrase
        phrase = piece.start, piece.end, parts
    if phrase:
        yield phrase


def _parts(piece: Period | Length) -> _Parts:
    is_fiscal = bool(_FISCAL.search(piece.text)) or None
    if isinstance(piece, Length):
        return _Parts(months=piece.months, to_date=piece.months is None or None, is_fiscal=is_fiscal)
    year = piece.years[1] if piece.years else None
    if piece.months is None:
        years = piece.years[1] - piece.years[0] + 1 if piece.years else 1
        if years > 2:
            return _Parts(months=12 * years, year=year)
        return _Parts(year=year, is_fiscal=is_fiscal or years == 2 or None)  # "2023/24"
    first, last = piece.months
    if piece.is_part_of_year:
        length = last - first + 1
        return _Parts(year=year, part=(last // length, length), is_fiscal=is_fiscal)
    day = piece.days[1] if piece.days else None
    if day and first > 12:  # 06/30/2024
        first, day = day, first
    elif day and piece.either_order and day <= 12 and day != first:
        return _Parts(months=0, year=year)
    return _Parts(month=first, day=day, calendar_year=year)


def _timespan(text: str, parts: _Parts, is_forecast: bool) -> Timespan:
    months, part = parts.months, None
    if parts.part:
        part, length = parts.part
        if parts.to_date or (months and months != length and months == part * length):
            months, part = part * length, 1 if part * length in (3, 6) else None
        elif months in (None, 12, length) or not (months or parts.day):  # "Full year" over "Q1"; "end of Q1"
            months = length
        else:
            part = None
    elif months in (3, 6) and re.search(r"\bfirst\b", text, re.IGNORECASE):
        part = 1
    year, end = parts.calendar_year or parts.year, None
    if year and parts.month:
        with suppress(ValueError):  # 31 February
            end = date(year, parts.month, parts.day) if parts.day else _month_end(year, parts.month)
    if months is None and not parts.to_date:
        months = 0 if parts.day else 1 if parts.month else 12
    if end and months and months >= 3 and end.month == 1 and end.day < 8:
        year = end.year - 1  # a year of whole weeks may end in the first days of the next
    runs_over = months == 12 and end is not None and (end.month, end.day) != (12, 31)
    return Timespan(text, months, end, parts.year or year, part, parts.is_fiscal or runs_over, is_forecast)


def _month_end(year: int, month: int) -> date:
    return date(year, month, monthrange(year, month)[1])
