"""The figures that a sentence or a report's table row states, each with what and when it is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from citewell.documents.structure import Timespan
from citewell.documents.timespans import timespan_of, timespans_in
from citewell.review.figures.times import EARLIER
from citewell.text.figures.amounts import Amount
from citewell.text.figures.measures import (
    BASES,
    MARKS,
    MEASURES,
    RECAST,
    RESULTS,
    joined,
    loss_wording,
    measure_terms,
    measure_words,
)
from citewell.text.figures.mentions import Mention, Role, row_mentions, sentence_mentions
from citewell.text.figures.units import PERCENT, POINTS, TIMES
from citewell.text.figures.vocabulary import FORECAST, GAIN, MOVE
from citewell.text.words import STOP_WORDS

_NO_MODIFIERS = MARKS | STOP_WORDS - {"other"}
_FIGURE, _TIME = "\0", "\1"  # stand in for their letters, so that offsets hold
_RELATIVE = re.compile(
    r"\b(?:(?P<year>(?:the same (?:quarter|period|time) (?:of |in )?)?(?:(?:a|one|the) )?"
    r"(?:year[ -](?:earlier|before|ago)|(?:previous|prior|preceding)[ -]year|(?<=period )last year"
    r"|(?<=quarter )last year|(?<=from )last year)(?:['’]s)?(?: (?:quarter|period))?"
    r"|year[ -](?:on|over)[ -]year|on the year|yoy|y/y)"
    r"|(?P<quarter>(?:previous|prior|preceding) quarter|sequentially|quarter[ -](?:on|over)[ -]quarter)"
    r"|(?P<week>(?:(?:a|the) )?week[ -](?:earlier|before|ago)|(?:previous|prior) week|on the week))\b",
    re.IGNORECASE,
)
_BARE_LENGTH = re.compile(
    r"\b(?:(?P<quarter>quarterly|(?:(?<=the )|(?<=this ))(?:latest )?quarter)"
    r"|annual|(?:(?<=the )|(?<=this ))(?:fiscal )?year)\b(?!-)",
    re.IGNORECASE,
)
_SINCE = re.compile(
    r"\b(?:since|than(?: in| at)?|compared (?:with|to)|against|versus|vs\.?|from|between) (?:the )?$"
)
_ASIDE = re.compile(
    r"\b(?:because|due to|owing to|thanks to|(?:driven|helped|held back|led|lifted|hurt|offset)(?: \w+ly)? by"
    r"|reflecting|despite|amid|mainly|mostly|largely|primarily|which|as (?!of |at |a pe|a %|reported|\x01)"
    r"|on (?:higher|lower|strong|weak|soft|reduced|increased)\w*"
    r"|(?:a |an )?(?:new )?(?P<word>record|all-time high)\b)"
    r"(?(word)|[^,;\0]*)|(?:;|\b(?:but|while|whereas|(?:al)?though)\b)[^\0]*$",
    re.IGNORECASE,
)
_BREAK = re.compile(
    r"[;(—]|,(?= )| (?=(?:and|but|while|whereas|although|versus|vs|against|compared|from|including|or|on|with"
    r"|of which|made up|makes up)\b)"
)
_OTHER = re.compile(
    r"\0 (?:(?:\w+ ){1,2}than|of|as (?:\w+ ){1,2}as|what (?:it|they) \w+ (?:on|in|for) |(?P<bare>))"
    r"(?P<words>[^,;\0]*)"
)
_LINKS = re.compile(
    r"\b(?:(?:made|makes?) up|account(?:s|ed)? for|represent(?:s|ed)?|while|whereas|but|or|than|since|between"
    r"|more|less|(?<!cash )(?:in|out)flow|negative|improved|only|just|what (?:it|they) \w+)\b",
    re.IGNORECASE,
)
_SHORTER = re.compile(r"\b(three|six|thirteen|twelve|3|6|12|13)-? and $", re.IGNORECASE)
_ENDED = re.compile(r"\b(?:end\w*|first|trailing)\b", re.IGNORECASE)
_JUST = re.compile(rf"{MOVE.pattern} (?:by )?(?:just|only) $", re.IGNORECASE)
_FROM_A = re.compile(r"\b(?:from an?|(?:against|versus|compared (?:with|to))(?: an?)?) (?:\w+ ){1,3}of $")
_RESTATING = re.compile(r",? or ")  # "$24 million, or $0.48 a share"
_FURTHER_BACK = re.compile(r" (?:in|for) [\w ]{1,25} and ")  # "against 9 in 2024 and 7 in 2023"
_LEVEL_BEFORE = re.compile(r"(?:\b(?:of|to|at|was|were|is|from|margin)|:) $")
_KNOWN = re.compile(r"\b(?:the|these|those|the other) $")  # "the two sides" counts nothing new
_CHANGE_NOUN = re.compile(r"\b(?:growth|increase|decline|decrease|change)\b", re.IGNORECASE)
_CHANGE_IN = re.compile(r"\b(?:an?|net) (?:(?P<rise>increase)|decrease|decline) in [^\d;]{1,60} of $")
_NO_PLAIN_MOVE = re.compile(r"accelerat|slow|rais|cut|added|hike|boost|lift|shed|gain\b|gains", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Stated:
    amount: Amount  # its range is in the text that was read
    role: Role
    direction: int
    negative: bool
    is_forecast: bool
    words: frozenset[str]  # of its clause: measure, segment, basis and whose it is
    modifiers: frozenset[str] = frozenset()  # those that stand right before a measure
    names: tuple[str, ...] = ()  # its words with a capital
    carried: frozenset[str] = frozenset()  # the words of the clauses before
    around: frozenset[str] = frozenset()  # those of the whole sentence
    other: frozenset[str] = frozenset()  # what it is a share of, or is compared with
    time: Timespan | None = None
    since: Timespan | None = None  # where a change starts, and so the time of a "from" figure
    names_loss: bool = False
    names_gain: bool = False

    @property
    def is_change(self) -> bool:
        return self.role is Role.BY or self.amount.unit == TIMES


@dataclass(frozen=True, slots=True)
class Statement:
    figures: tuple[Stated, ...]
    says_more: bool  # than its figures and their clauses


@dataclass(frozen=True, slots=True)
class _Time:
    start: int
    end: int
    span: Timespan
    is_start: bool  # of a change


@lru_cache(maxsize=4096)
def read_sentence(text: str) -> Statement:
    mentions = [each for each in sentence_mentions(text) if _is_amount(each, text)]
    if not mentions:
        return Statement((), True)
    mentions = _with_earlier_marked(text, mentions)
    blank = _blanked(text, [(each.figure.start, each.figure.end) for each in mentions], _FIGURE)
    times = _times(text, blank)
    blank = _blanked(blank, [(each.start, each.end) for each in times], _TIME)
    around = _words(blank)
    blank, asides = _ASIDE.subn(lambda found: ("" if found["word"] else ";").ljust(len(found[0])), blank)
    times = [each for each in times if blank[each.start] == _TIME]
    figures: list[Stated] = []
    is_clear = (
        not asides
        and "?" not in text
        and not _NO_PLAIN_MOVE.search(" ".join(m[0] for m in MOVE.finditer(blank)))
    )
    leading: list[Stated] = []  # what a later clause may go on about
    for start, end, inside in _clauses(blank, mentions):
        own = [each for each in times if start <= each.start < end]
        stated, is_dated = _in_clause(blank, start, end, inside, own)
        is_clear &= is_dated
        figures += [_continued(replace(each, around=around), leading) for each in stated]
        if not (_RESTATING.match(blank, start) and "@per_share" in stated[0].words):
            leading = figures.copy()
    is_clear &= "improv" not in text or all(each.direction or each.role is Role.FROM for each in figures)
    if "respectively" in text:
        cuts = [0, *[each.end() for each in re.finditer("respectively", text)][:-1], len(text)]
        figures = [each for part in pairwise(cuts) for each in _paired(figures, blank, times, range(*part))]
        is_clear = not asides
    return Statement(tuple(_sharing_times(figures)), not is_clear)


def _with_earlier_marked(text: str, mentions: Sequence[Mention]) -> list[Mention]:
    marked: list[Mention] = []
    for each in mentions:
        is_earlier = bool(_FROM_A.search(text[: each.figure.start][-50:]))
        if marked and marked[-1].role is Role.FROM:
            link = text[marked[-1].figure.end : each.figure.start]
            is_earlier = is_earlier or bool(_FURTHER_BACK.fullmatch(link))
            is_earlier = is_earlier or bool(_RESTATING.fullmatch(link) and "%" not in each.figure.text)
        marked.append(replace(each, role=Role.FROM) if is_earlier else each)
    return marked


def read_row(columns: Sequence[str], cells: Sequence[str]) -> Statement:
    """Each figure's range is in the cells joined by " | "."""
    mentions = [each for each in row_mentions(columns, cells) if _is_amount(each, cells[each.column or 0])]
    mentions = [each for each in mentions if each.column or not measure_words(_around(each, cells[0]))]
    filled = {each.column for each in mentions}
    labels = [cell for at, cell in enumerate(cells) if at not in filled]
    figures: list[Stated] = []
    says_more = False
    for mention in mentions:
        column, amount = mention.column or 0, mention.figure
        assert isinstance(amount, Amount)
        header = columns[column] if column < len(columns) else ""
        texts = [*labels, header, _around(mention, cells[column])]
        blanks = [_without_times(text) for text in texts]
        blank = " ; ".join(
            re.sub(r"\([^)]*[$€£¥%][^)]*\)|[$€£¥] ?(?:bn|mn?|k)\b", "", each) for each in blanks
        )
        dates = [text for text, left in zip(texts, blanks, strict=True) if text != left]
        time = timespan_of(dates) if dates else None
        since = next((each.span for each in _times(header, header) if each.span in EARLIER.values()), None)
        says_more |= bool(dates) and time is None
        shift = sum(len(cell) + len(" | ") for cell in cells[:column])
        placed = replace(amount, start=shift + amount.start, end=shift + amount.end)
        stated = replace(_stated(mention, placed, blank), time=time)
        if stated.is_change:
            stated = replace(stated, direction=-1 if stated.negative else mention.direction or 1)
            if figures and not _words(_without_times(header)) & MEASURES:  # "Change" is of the column before
                stated = replace(
                    stated, words=stated.words | figures[-1].words, time=time or figures[-1].time
                )
        role = Role.FROM if since and mention.role is not Role.BY else stated.role
        figures.append(replace(stated, role=role, since=since))
    return Statement(tuple(figures), says_more)


def _is_amount(mention: Mention, text: str) -> bool:
    """The "three months" of "three months ended June 30" are part of a time."""
    figure = mention.figure
    if (
        isinstance(figure, Amount)
        and figure.in_words
        and not figure.loose
        and _KNOWN.search(text[: figure.start])
    ):
        return False
    if not isinstance(figure, Amount) or figure.unit.dimension not in ("", "time"):
        return isinstance(figure, Amount)
    return not any(
        start <= figure.start < end
        and (span.year or _ENDED.search(span.text) or text[:start].endswith("the "))
        for start, end, span in _timespans(text)
    )


def _timespans(text: str) -> list[tuple[int, int, Timespan]]:
    """ "The three and nine months ended June 30" are two."""
    found = timespans_in(text)
    for start, _, span in found.copy():
        length = re.search(r"[ -](?:month|week).*", span.text)
        if (
            length
            and (count := _SHORTER.search(text[:start]))
            and (first := timespan_of([count[1] + length[0]]))
        ):
            found.append((*count.span(1), first))
    return found


def _around(mention: Mention, cell: str) -> str:
    return f"{cell[: mention.figure.start]} {cell[mention.figure.end :]}"


def _without_times(text: str) -> str:
    return _blanked(text, [(each.start, each.end) for each in _times(text, text)], _TIME)


def _blanked(text: str, ranges: Sequence[tuple[int, int]], mark: str) -> str:
    letters = list(text)
    for start, end in ranges:
        letters[start:end] = mark * (end - start)
    return "".join(letters)


def _times(text: str, blank: str) -> list[_Time]:
    found = [_Time(*each.span(), EARLIER[each.lastgroup or ""], True) for each in _RELATIVE.finditer(text)]
    named = _timespans(text) + [
        (
            *each.span(),
            Timespan(f"the {'quarter' if each['quarter'] else 'year'}", 3 if each["quarter"] else 12),
        )
        for each in _BARE_LENGTH.finditer(text)
    ]
    for start, end, span in named:
        if _FIGURE not in blank[start:end] and not any(old.start < end and start < old.end for old in found):
            found.append(_Time(start, end, span, bool(_SINCE.search(text[max(0, start - 25) : start]))))
    return sorted(found, key=lambda each: each.start)


def _clauses(blank: str, mentions: Sequence[Mention]) -> list[tuple[int, int, list[Mention]]]:
    """A sentence is cut only between two figures, so "research and development" stays whole."""
    clauses, start, inside = [], 0, [mentions[0]]
    for last, mention in pairwise(mentions):
        in_range = isinstance(mention.figure, Amount) and mention.figure.range_end > 0
        breaks = [each.start() for each in _BREAK.finditer(blank, last.figure.end, mention.figure.start)]
        cut = next((at for at in breaks if not re.match(r" (?:on|from) (?:the )?\x01", blank[at:])), None)
        if cut is not None and not in_range:
            clauses.append((start, cut, inside))
            start, inside = cut, []
        inside.append(mention)
    return [*clauses, (start, len(blank), inside)]


def _in_clause(
    blank: str, start: int, end: int, mentions: Sequence[Mention], times: Sequence[_Time]
) -> tuple[list[Stated], bool]:
    """Its figures, and whether it is clear which time each is for."""
    clause, other = blank[start:end], frozenset[str]()
    last = mentions[-1].figure
    if isinstance(last, Amount) and (tail := _OTHER.match(clause, last.end - start - 1)):
        is_share = last.unit == PERCENT and tail[0].startswith("\0 of")
        is_multiple = last.unit == TIMES and (
            tail["bare"] is None
            or tail["words"].startswith(("the ", "its ", "that of "))
            or (not last.loose and bool(_words(tail["words"]) & MEASURES))  # "three times EBITDA"
        )
        if is_share or is_multiple or (tail["bare"] is None and " than" in tail[0]):
            other = _words(tail["words"])
            clause = clause[: tail.start("words")] + clause[tail.end() :]
    starts = [each.span for each in times if each.is_start]
    ends = [each for each in times if not each.is_start]
    figures, is_clear = [], len(set(starts)) < 2
    for at, mention in enumerate(mentions):
        assert isinstance(mention.figure, Amount)
        stated = _stated(mention, mention.figure, clause)
        if isinstance(last, Amount) and mention.figure.unit == last.unit:
            stated = replace(stated, other=other)
        stop = mentions[at + 1].figure.start if at + 1 < len(mentions) else end
        following = [each for each in ends if mention.figure.end <= each.start < stop]
        has_from = any(each.role is Role.FROM for each in mentions)
        own = [each.span for each in (following if has_from else ends)]
        time = own[0] if len(own) == 1 else timespan_of([each.text for each in own]) if own else None
        is_clear &= time is not None or not own
        is_clear &= not has_from or not any(each.start < mentions[0].figure.start for each in ends)
        since = starts[0] if starts else None
        if mention.role is Role.FROM:
            since = time or since
            opening = (each.span for each in ends if each.start < mentions[0].figure.start)
            time = next(opening, None)
        elif since and not stated.is_change and not stated.direction and not time and len(mentions) == 1:
            stated = replace(stated, role=Role.FROM)  # "A year earlier it was 40."
        figures.append(replace(stated, time=time, since=since))
    return figures, is_clear


def _words(blank: str) -> frozenset[str]:
    return measure_words(_plain(blank)) - {"@change"}


def _plain(blank: str) -> str:
    return re.sub("[\0\1]+", " the ", _LINKS.sub("the", MOVE.sub("the", blank)))


def _role(mention: Mention, amount: Amount, clause: str) -> tuple[Role, int]:
    """With its direction. A change may be told without a verb."""
    role, direction = mention.role, mention.direction
    if role is Role.LEVEL and direction and _JUST.search(mention.sentence[: amount.start]):
        role = Role.BY
    if role is Role.LEVEL and amount.unit in (PERCENT, POINTS) and _CHANGE_NOUN.search(clause):
        role, direction = Role.BY, direction or 1
    if role is Role.LEVEL and (noun := _CHANGE_IN.search(mention.sentence[: amount.start])):
        role, direction = Role.BY, 1 if noun["rise"] else -1
    if role is Role.LEVEL and amount.unit == PERCENT and "@comparable_sales" in _words(clause):
        role, direction = Role.BY, direction or 1
    before, after = mention.sentence[: amount.start], mention.sentence[amount.end :]
    if mention.column is None and amount.unit.dimension in ("percent", "points") and role is not Role.BY:
        is_fall = amount.negative and (amount.unit != PERCENT or not _LEVEL_BEFORE.search(before))
        if is_fall or amount.text.startswith("+") or before.endswith("+"):  # "sales +7%"
            role, direction = Role.BY, 1
        elif before.endswith(" by ") and not after.startswith(" of"):
            role = Role.BY
    return role, -1 if role is Role.BY and amount.negative else direction


def _stated(mention: Mention, amount: Amount, clause: str) -> Stated:
    role, direction = _role(mention, amount, clause)
    before, after = mention.sentence[: amount.start], mention.sentence[amount.end :]
    if amount.unit == PERCENT and before.endswith(" lost ") and not after.startswith(" of"):
        mention, role, direction = replace(mention, negative=False), Role.BY, -1
    if "improved" in clause and not direction and role is Role.LEVEL and amount.unit != POINTS:
        direction = (-1 if mention.negative else 1) * bool(_words(clause) & (RESULTS | {"@revenue"}))
    plain = _plain(clause)
    terms = measure_terms(plain)
    modifiers = {before for before, term in pairwise(terms) if term in MEASURES and before} - _NO_MODIFIERS
    negative = mention.negative or bool(re.search(r"(?i)\bused (?:in|by|for)\b", clause))
    is_forecast = bool(mention.forecast) and bool(FORECAST.search(mention.sentence))
    names = tuple(re.findall(r"\b[A-Z][\w&]*|\b[a-z][A-Z]\w+", plain))
    stated = Stated(
        amount, role, direction, negative, is_forecast, _words(clause), frozenset(modifiers), names
    )
    return replace(stated, names_loss=loss_wording(clause)[0], names_gain=bool(GAIN.search(clause)))


def _continued(stated: Stated, before: Sequence[Stated]) -> Stated:
    """A clause such as "up from 40" or "and 9 in Asia" goes on about the measure of the one before."""
    if not before:
        return stated
    last = before[-1]
    words = stated.words
    if not words - BASES - MARKS:
        replaced = (
            BASES - {"@per_share", "@margin"} | {"@reported"}
            if words & (BASES | {"@reported"}) - {"@per_share"}
            else ()
        )
        if replaced and last.role is Role.BY and stated.role is Role.LEVEL and stated.amount.unit == PERCENT:
            # "rose 5%, or 9% in constant currency"
            stated = replace(
                stated, role=Role.BY, direction=-1 if stated.negative else stated.direction or last.direction
            )
        words = joined(words | last.words.difference(replaced))
        inherits_sign = (
            last.negative and stated.role is not Role.BY and not (last.amount.negative or stated.names_gain)
        )
        other = stated.other or (last.other if stated.role is Role.FROM else frozenset())
        stated = replace(stated, modifiers=last.modifiers & words, names=last.names, other=other)
        stated = replace(stated, negative=stated.negative or inherits_sign, names_loss=last.names_loss)
    elif words & MEASURES == {"@profit"} and last.words & MEASURES and stated.role is Role.FROM:
        words = joined(words | last.words)  # "against a loss of 9"
    elif not words & MEASURES and stated.amount.unit == last.amount.unit:
        words |= last.words & (MEASURES | BASES)
    return replace(stated, words=words, carried=last.words | last.carried)


def _sharing_times(figures: Sequence[Stated]) -> list[Stated]:
    """A figure with no time of its own has that of the one before, or else of the first that has one."""
    time = next((each.time for each in figures if each.time), None)
    dated = []
    for each in figures:
        time = each.time or time
        alike = (other.since for other in figures if other.since and other.words == each.words)
        dated.append(replace(each, time=time, since=each.since or next(alike, None)))
    return dated


def _paired(figures: Sequence[Stated], blank: str, times: Sequence[_Time], part: range) -> list[Stated]:
    """ "A and B were 1 and 2 respectively" gives each figure its own item, or its own time."""
    figures = [each for each in figures if each.amount.start in part]
    times = [each for each in times if each.start in part]
    if not figures:
        return []
    first, count = figures[0], len(figures)
    shared = frozenset().union(*(each.words for each in figures))
    before = blank[part.start : first.amount.start]
    sides = before, blank[figures[-1].amount.end : part.stop], before.partition(", ")[2]
    lists = ([words for item in re.split(r",? and |, ", side) if (words := _words(item))] for side in sides)
    items = next((each for each in lists if len(each) == count), [])
    paired = []
    for at, each in enumerate(figures):
        each = replace(each, role=first.role, direction=first.direction, carried=frozenset())
        if len(times) == count:
            spans = [time.span for time in times]
            fullest = max(spans, key=lambda span: len(span.text)).text
            text = re.sub(r"\d{4}", spans[at].text, fullest) if spans[at].text.isdecimal() else ""
            each = replace(each, words=shared, time=timespan_of([text]) if text else spans[at], since=None)
        elif items and len(times) < 2:
            others = frozenset().union(*items) - items[at]
            kept = frozenset() if items[at] & MEASURES else others & (MEASURES | BASES)
            kept -= RECAST if "@reported" in items[at] else frozenset()
            words = shared - others | kept
            names = tuple(name for name in first.names if measure_words(name) <= words)
            each = replace(each, words=words, modifiers=first.modifiers & words, names=names, around=words)
        else:  # no cell has this word, so a model must pair them
            each = replace(each, words=shared | {"respectively"})
        paired.append(each)
    return paired
