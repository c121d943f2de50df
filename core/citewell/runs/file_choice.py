"""Which of the analyst's files a claim is about. Code chooses it before any review."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cached_property
from itertools import groupby

from citewell.concurrency import Cancel, raise_if_stopped
from citewell.documents.timespans import timespans_in
from citewell.report.drafts import BlockKind, Claim, Draft
from citewell.report.sources import Source
from citewell.retrieval.filers import best_first, filer_of
from citewell.retrieval.own_index import Indexed
from citewell.review.reviewer import Evidence
from citewell.runs.research.answers import about
from citewell.text.figures.measures import measure_words
from citewell.text.words import MONTHS, STOP_WORDS, names_in, terms

# A file's fit is the share of a claim's weight that its best passage has. The context adds to that.
_LEAST_FIT = 0.2
_PARAGRAPH, _SECTION, _HEADING = 0.6, 0.4, 0.2
_OWNER, _PERIOD = 0.3, 0.25
_NEAR_TIE = 0.03
_OFTEN = 8  # mentions: a filing names its own segments this often, and a rival less

_OPENING_NAME = re.compile(
    r"(?:(?:The|At|For|Meanwhile|However|But|And|By contrast),? )?"
    r"([A-ZÀ-Þ][\w&]+(?: (?:& )?[A-ZÀ-Þ][^\W\d]+\b)*)(?![\w-])(['’]s?)?"
)
_VERB = re.compile(
    r" \|| (?:also |now )?(?:\w+ed|is|has|had|was|will|said|says|saw|rose|fell|grew|sold|paid|made|cut|spent"
    r"|won|lost|took|built|bought|held|ran|expects|plans|makes|sells|employs|owns|operates|reports)\b"
)
_REFERS_BACK = re.compile(r"\b(?:its?|they|their|the (?:company|firm|group|business)|management)\b", re.I)
_OPINION = re.compile(
    r"\b(?:(?:in|to) (?:our|my) (?:view|opinion|mind|eyes|judge?ment)"
    r"|(?:we|I) (?:think|believe|recommend|rate|see|regard|read|prefer|would|doubt|suspect))\b",
    re.I,
)
_MEMO_WORDS = """
analysis appendix background bear bottom briefing bull catalysts conclusion context draft executive figures
findings highlights introduction investment key memo note numbers outlook overview preview recap
recommendation results review risks scorecard snapshot summary takeaways thesis update valuation verdict view
"""
_NO_NAMES = f"{_MEMO_WORDS} {' '.join(MONTHS)} management analysts officials q fy h"
_NUMBER = re.compile(r"[0-9]{1,18}(?:\.[0-9]{1,12})?")
_YEAR = re.compile(r"(?:19|20)[0-9]{2}")


@dataclass(frozen=True)
class _Place:
    """Where a claim stands in the memo."""

    claim: Claim
    paragraph: int
    section: int
    before: tuple[str, ...]  # the sentences that lead up to it, nearest first
    headings: tuple[str, ...]  # nearest first
    above: tuple[str, ...]  # the openings of the section's earlier paragraphs, nearest first

    @property
    def text(self) -> str:
        return " ".join([self.claim.text, *self.claim.columns])


def _places(draft: Draft) -> Iterator[_Place]:
    claims = {claim.id: claim for claim in draft.claims}
    levels: dict[int, str] = {}
    section = 0
    above: tuple[str, ...] = ()
    for at, block in enumerate(draft.blocks):
        texts = [part.text for part in block.parts]
        if block.kind is BlockKind.HEADING:
            levels = {level: text for level, text in levels.items() if level < block.level}
            levels[block.level], section, above = " ".join(texts), at, ()
        elif block.kind is not BlockKind.TABLE_HEADER:
            firsts = {part.claim_id: index for index, part in reversed(list(enumerate(block.parts)))}
            for claim_id, index in firsts.items():
                if claim := claims.get(claim_id or ""):
                    before = texts[:index][::-1]
                    if block.kind is not BlockKind.PARAGRAPH:
                        before += [
                            " ".join(claim.columns),
                            claims[block.parts[0].claim_id or claim.id].lead_in,
                        ]
                    yield _Place(claim, at, section, tuple(before), tuple(reversed(levels.values())), above)
            if block.kind is BlockKind.PARAGRAPH:
                above = (texts[0], *above)


def _digits(term: str, most: int = 30) -> str:
    """A figure without its scale, so that $22.7 billion meets 22,749 in a table of millions."""
    rounded = Context(most, ROUND_HALF_UP).normalize(Decimal(term))
    return "#" + "".join(map(str, rounded.as_tuple().digits))


def _is_figure(term: str) -> bool:
    return bool(_NUMBER.fullmatch(term)) and not _YEAR.fullmatch(term)


def _sought(text: str) -> set[str]:
    found = set(terms(text))
    return found | {key for term in filter(_is_figure, found) if len(key := _digits(term)) > 2}


def _takes_its_period(text: str) -> bool:
    """Whether it gives a figure for a measure, and leaves the year to its context."""
    is_measured = any(map(_is_figure, terms(text))) and any(term[0] == "@" for term in measure_words(text))
    return is_measured and not any(span.year for _, _, span in timespans_in(text))


class FileChoice:
    """Files go by their place in `files`, each of which has a page."""

    def __init__(self, draft: Draft, files: Sequence[Indexed], cancel: Cancel) -> None:
        self._places = {place.claim.id: place for place in _places(draft)}
        self._memo = draft.markdown
        self._evidence = [
            Evidence(Source.of(at, each.reading), page)
            for at, each in enumerate(files)
            if (page := each.reading.page)
        ]
        self._filers = {at: filer for at, each in enumerate(self._evidence) if (filer := filer_of(each.page))}
        self._passages: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        self._count = sum(len(each.cuts) for each in files)
        self._fits: dict[str, defaultdict[int, float]] = {}
        self._mentions: dict[tuple[str, int], int] = {}
        self._cancel = cancel
        wanted = _sought(" ".join([draft.markdown, *(claim.text for claim in draft.claims)]))
        for at, file in enumerate(files):
            raise_if_stopped(cancel)
            for index, cut in enumerate(file.cuts):
                held = set(cut.terms.split())
                held |= {_digits(term, most) for term in filter(_is_figure, held) for most in (2, 3, 4)}
                for term in held & wanted:
                    self._passages[term].append((at, index))

    def of(self, claim: Claim) -> list[int]:
        """The claim's file, two on a near tie, or none."""
        raise_if_stopped(self._cancel)
        place = self._places.get(claim.id)
        if not place or _OPINION.search(claim.text):
            return []
        allowed, owned = self._subject(place)
        fit, timely = self._fit(place.text), self._timely(place, allowed)
        if _takes_its_period(claim.text):  # the reviewer cannot tell that it has another period's figure
            allowed = timely
        paragraph = self._mean([each for each in self._places.values() if each.paragraph == place.paragraph])
        section = self._mean([each for each in self._places.values() if each.section == place.section])
        heading = self._fit(" ".join(place.headings[:1]))
        scores = {
            at: fit[at]
            + _PARAGRAPH * paragraph[at]
            + _SECTION * section[at]
            + _HEADING * heading[at]
            + _OWNER * (at in owned)
            + _PERIOD * (at in timely)
            for at in sorted(allowed)
        }
        ranked = sorted(scores, key=lambda at: -scores[at])[:2]
        if not ranked or fit[ranked[0]] < _LEAST_FIT:
            return []
        # Between two owners or two periods, a second try would be a second chance for a wrong figure.
        is_tie = (
            scores[ranked[0]] - scores[ranked[-1]] < _NEAR_TIE and len(set(map(self._about, ranked))) == 1
        )
        return ranked if is_tie and owned.issuperset(ranked) else ranked[:1]

    def allows(self, claim: Claim, at: int) -> bool:
        """Whether that file is about the claim's subject."""
        return claim.id not in self._places or at in self._subject(self._places[claim.id])[0]

    def _about(self, at: int) -> object:
        filer = self._filers.get(at)
        return (filer.name.casefold(), filer.year, filer.quarter) if filer else at

    def _fit(self, text: str) -> defaultdict[int, float]:
        if text not in self._fits:
            found: defaultdict[tuple[int, int], float] = defaultdict(float)
            total = 0.0
            for term in sorted(_sought(text)):
                passages = self._passages.get(term, ())
                weight = math.log(1 + (self._count + 1) / (len(passages) + 1))
                total += weight if passages else weight / 2
                for passage in passages:
                    found[passage] += weight
            best = self._fits[text] = defaultdict(float)
            for (at, _), weight in found.items():
                best[at] = max(best[at], weight / total)
        return self._fits[text]

    def _mean(self, places: Sequence[_Place]) -> defaultdict[int, float]:
        mean: defaultdict[int, float] = defaultdict(float)
        for place in places:
            for at, fit in self._fit(place.text).items():
                mean[at] += fit / len(places)
        return mean

    def _timely(self, place: _Place, allowed: set[int]) -> set[int]:
        """Of each company's files, those for the period that the claim, or else its context, names."""
        texts = (place.text, *place.before, *place.headings, *place.above)
        dated = next((text for text in texts if any(span.year for _, _, span in timespans_in(text))), "")
        filers = {at: filer for at, filer in self._filers.items() if at in allowed}
        return (allowed - filers.keys()) | set(best_first(dated, filers) if dated else filers)

    def _subject(self, place: _Place) -> tuple[set[int], set[int]]:
        """The files that may be about its subject, and the subject's own. The nearest name decides."""
        allowed = set(range(len(self._evidence)))
        own_name = self._name(place.claim.text)
        has_names = bool(names_in(place.claim.text) or re.match(r"[A-Z]{2,} [a-z]", place.claim.text))
        refers_back = bool(_REFERS_BACK.search(place.claim.text))
        for text in (place.claim.text, *place.before, *place.headings, *place.above):
            is_claim, is_heading = text is place.claim.text, text in place.headings
            name = own_name if is_claim else self._name(text, is_heading)
            if owned := self._named(text, only_first=not (is_claim or is_heading)):
                others = allowed - self._filers.keys()
                names = {own_name or self._filers[at].name for at in owned}
                others = {at for at in others if any(self._count_of(each, at) for each in names)}
                return (allowed & owned) | others, owned
            if not name or (own_name and not is_claim and not is_heading):
                continue
            is_proper = not self._is_common(name)
            may_move_on = has_names and not (is_claim or is_heading or refers_back)
            if is_proper and (owned := {at for at in allowed if about(name, self._evidence[at])}):
                return (owned | (allowed - self._filers.keys()) if may_move_on else owned), owned
            if may_move_on:  # as in a summary, where each sentence has a subject of its own
                allowed -= {at for at in self._filers if not self._count_of(name, at)}
                continue
            if is_claim or is_heading or refers_back or self._is_used_as_a_name(name):
                least = _OFTEN if is_heading else 1
                knowing = {
                    at for at in allowed if self._count_of(name, at) >= (least if at in self._filers else 1)
                }
                # A claim's own name, found in a file that is nobody's, outweighs its heading.
                allowed = knowing | (allowed - self._filers.keys() if own_name and not is_claim else set())
        # No company is named near it, so a filing may serve only if the memo can mean no other company.
        meant = self._named_in_memo or set(self._filers)
        is_clear = len({self._filers[at].name.casefold() for at in meant}) == 1
        return allowed - (self._filers.keys() - (meant if is_clear else set())), set()

    @cached_property
    def _named_in_memo(self) -> set[int]:
        return {at for line in self._memo.splitlines() for at in self._named(line, only_first=False)}

    def _named(self, text: str, only_first: bool) -> set[int]:
        """Every filing of the companies that it names, also those that lack the ticker by which it does."""
        named = sorted(
            (spans[0][0], filer.name.casefold())
            for at, filer in self._filers.items()
            if (spans := filer.mentions(text) or self._as_segment(text, at))
        )
        if only_first and named:
            named = list(next(groupby(named, key=lambda each: each[0]))[1])
        names = {name for _, name in named}
        return {at for at, filer in self._filers.items() if filer.name.casefold() in names}

    def _as_segment(self, text: str, at: int) -> list[tuple[int, int]]:
        """A longer name is the company's too if its filing often has the next word: "Boeing Defense"."""
        found = re.match(rf"{re.escape(self._filers[at].name)} ([A-Z]\w+)", text)
        return [found.span()] if found and self._count_of(found[1], at) >= _OFTEN else []

    def _name(self, text: str, is_heading: bool = False) -> str:
        """The name that a sentence or a heading opens with, if it does."""
        if not (found := _OPENING_NAME.match(text)):
            return ""
        words = [word for word in found[1].split() if word.lower() not in STOP_WORDS]
        name = " ".join(words[:1] if is_heading else words)  # a heading may give every word a capital
        if not name or set(terms(name)) <= set(terms(_NO_NAMES)) | set(filter(str.isdigit, terms(name))):
            return ""
        if any(term[0] == "@" for term in measure_words(name)) or (
            is_heading and name.endswith(("ing", "ly"))
        ):
            return name if self._is_used_as_a_name(name) and not self._is_common(name) else ""
        is_subject = is_heading or bool(found[2] or _VERB.match(text, found.end()))
        return name if is_subject and (" " in name or not self._is_common(name)) else ""

    def _is_used_as_a_name(self, name: str) -> bool:
        name = re.escape(name)
        return bool(re.search(rf"[a-z,] {name}\b|\b{name}['’]s|\b{name} (?:Inc|Corp|plc|Ltd)", self._memo))

    def _is_common(self, name: str) -> bool:
        """Whether each of its words is also written without a capital."""
        return self._common_terms.issuperset(terms(name))

    @cached_property
    def _common_terms(self) -> set[str]:
        texts = [self._memo, *(each.page.text for each in self._evidence)]
        words = {word for text in texts for word in re.findall(r"(?<!\S)[a-z]+(?![\w@]|\.\w)", text)}
        return set(terms(" ".join(words)))

    def _count_of(self, name: str, at: int) -> int:
        """How often the file has the rarest of its words. "Fed" counts in "Federal"."""
        if (name, at) not in self._mentions:
            text = f"{self._evidence[at].source.title} {self._evidence[at].page.text}"
            counts = (sum(map(text.count, {word, word.upper()})) for word in name.split() if word != "&")
            self._mentions[name, at] = min(counts, default=0)
        return self._mentions[name, at]
