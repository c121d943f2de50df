"""The part of a page that a reviewer reads: the closest sentence, what completes it, and their context."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nsmallest

from citewell.documents.compose import structure_of
from citewell.documents.screening import safe_title
from citewell.report.sources import Passage
from citewell.review.passages.page_index import PageIndex, index_of
from citewell.review.passages.statements import leans_back
from citewell.review.reviewer import Evidence
from citewell.text.words import names_in, terms

# For each of the first texts, how alike in meaning each of the second is, from -1 to 1.
Likeness = Callable[[Sequence[str], Sequence[str]], list[list[float]]]

WORDS = 150
FEWER_WORDS = 50  # for a second try, when a model finds the first too long
_CANDIDATES = 70
_MOST_SCORED = 400
_MOST_PICKS = 5
_MOST_SHOWN = 4
_FIGURE_WEIGHT = 2.0
_NAME_WEIGHT = 1.5
_NEAR = 2  # sentences
_NEAR_FACTOR = 2.0
_FAR = 8  # sentences; nothing further off frames one
_TAKEN = 0.8  # with this share of a claim's terms, one sentence is its source
_LEAST_GAIN = 0.13
_LONGEST_TITLE = 25  # words
_SHORT_EXCERPT = 0.85  # of the room; with less filled, neighbours are added
_ON_THE_MATTER = 0.3  # the likeness that a far sentence needs
_ALIKE = 0.5
_MOST_ALIKE = 2
_OPENING = 4  # sentences; they say whose page it is
_LOCATED = 0.3  # the gain of a sentence in which one of the claim's figures was found
_PARTS = re.compile(r"[;:]|,(?!\d)| (?:and|but|while|whereas|although|though|because|after|as|with) ")


@dataclass(frozen=True)
class Excerpt:
    evidence: Evidence
    index: PageIndex
    positions: tuple[int, ...]  # of its sentences, best first
    telling: tuple[int, ...] = ()  # those that bear on the statement; the rest are context
    likeness: float = 0.0  # of the closest sentence, if meaning was compared

    @cached_property
    def pieces(self) -> list[tuple[int | None, str]]:
        """What a reviewer reads, with each sentence's position: the title first, then the page's order."""
        sentences = self.index.sentences
        context = (at for each in self.positions for at in (sentences[each].heading, sentences[each].lead_in))
        pieces: list[tuple[int | None, str]] = []
        speaker = note = ""
        for position in sorted({*self.positions, *(at for at in context if at is not None)}):
            sentence = sentences[position]
            text = sentence.text
            if sentence.speaker and sentence.speaker != speaker:
                text = f"{sentence.speaker} said: {text.removeprefix(f'{sentence.speaker}: ')}"
            if sentence.scale_note not in ("", note):
                pieces.append((None, sentence.scale_note))
            pieces.append((position, text))
            speaker, note = sentence.speaker, sentence.scale_note
        unsaid = [each for each in _origin(self.evidence) if not any(each in text for _, text in pieces)]
        return [*((None, each) for each in unsaid), *pieces]

    @property
    def text(self) -> str:
        return " ".join(f"{text}." if text[-1:].isalnum() else text for _, text in self.pieces)

    @property
    def passages(self) -> tuple[Passage, ...]:
        """What the analyst is shown."""
        positions = self.telling[:_MOST_SHOWN] or self.positions[:1]
        headers = [self.index.sentences[position].header for position in positions]
        shown = dict.fromkeys([*positions, *(header for header in headers if header is not None)])
        return tuple(dict.fromkeys(self._with_adjoining(position, shown) for position in shown))

    @property
    def setting(self) -> tuple[Passage, ...]:
        """All else that a reviewer read around the closest sentence."""
        best = self.positions[0]
        own = self.index.sentences[best]
        read = (at for at, _ in self.pieces if at is not None and at != best)
        around = [at for at in read if abs(at - best) <= _FAR or at in (own.heading, own.lead_in)]
        return tuple(dict.fromkeys(self._with_adjoining(at, around) for at in around))

    def passage(self, position: int) -> Passage:
        sentence = self.index.sentences[position]
        return Passage.of(self.evidence.source.number, self.evidence.page, sentence.start, sentence.end)

    def _with_adjoining(self, position: int, shown: Collection[int]) -> Passage:
        first = last = position
        while first - 1 in shown:
            first -= 1
        while last + 1 in shown:
            last += 1
        start, end = self.index.sentences[first].start, self.index.sentences[last].end
        return Passage.of(self.evidence.source.number, self.evidence.page, start, end)


def choose_excerpt(
    statement: str,
    evidence: Evidence,
    words: int = WORDS,
    hints: Sequence[str] = (),
    likeness: Likeness | None = None,
    located: Sequence[Passage] = (),
) -> Excerpt:
    """About `words` words. A hint can add one sentence of the page; its own words go nowhere.

    `located` are the places where the statement's figures were found.
    """
    index = index_of(evidence.page)
    located = [each for each in located if each.source == evidence.source.number]
    search = _Search(statement, index, " ".join(_origin(evidence)), likeness, located)
    telling: list[int] = []
    chosen: list[int] = []
    room = words
    best = index.find(statement)
    while (
        len(telling) < _MOST_PICKS
        and (best := search.next(chosen, room) if best is None else best) is not None
    ):
        telling.append(best)
        for position in [best, best - 1] if best and leans_back(index.sentences[best].text) else [best]:
            if position not in chosen and (not chosen or index.sentences[position].words <= room):
                chosen.append(position)
                room -= index.sentences[position].words
                search.take(position)
        best = None
    spare = room - round(words * (1 - _SHORT_EXCERPT))
    if not chosen:
        context = list(_opening(index, words))
    elif _is_taken_from(statement, index, chosen[0]):
        around = [*_setting(index, chosen[0]), *search.alike(chosen)[: index.find(statement) is None]]
        context = list(_fitting(index, around, chosen, spare))
    else:
        context = list(_fitting(index, _nearby(index, chosen, search.alike(chosen)), chosen, spare))
    hinted = _hinted(index, hints, {*chosen, *context}, words)
    closest = search.likeness(telling[0]) if telling else 0.0
    return Excerpt(evidence, index, (*chosen, *hinted, *context), (*telling, *hinted), closest)


class _Search:
    """Picks the sentence that adds most to the cover of a statement's terms, and of each part's sense."""

    def __init__(
        self,
        statement: str,
        index: PageIndex,
        title: str,
        likeness: Likeness | None,
        located: Sequence[Passage],
    ) -> None:
        self._index = index
        places = [(index.position_at(each.start), each) for each in located]
        # A cell that was matched is read out by itself, and rows would only add other figures.
        skips_rows = any(_is_row(index, at) and not each.text.startswith("|") for at, each in places)
        self._figures = {at for at, _ in places if not index.sentences[at].text.startswith("|")}
        names = self._names = set(terms(" ".join(names_in(f" {statement}"))))
        weights = {
            term: index.rarity(term)
            * (_FIGURE_WEIGHT if term[0].isdigit() else _NAME_WEIGHT if term in names else 1)
            for term in terms(statement)
        }
        # A term that the page lacks counts for a little, or one common word would seem to be the whole claim.
        total = sum(weight if index.holders(term) else weight / 3 for term, weight in weights.items())
        self._uncovered = {term: weight / total for term, weight in weights.items()}
        for term in names.intersection(terms(title)):
            self._uncovered.pop(term, 0)
        closest = _sharing_most(index, weights)
        rarest = (at for term in weights for at in index.holders(term)[:2])
        beside = (at + step for at in closest[:3] for step in (-1, 1) if _adjoins(index, at, at + step))
        found = list(dict.fromkeys([*sorted(self._figures), *closest, *beside, *rarest]))[: 2 * _CANDIDATES]
        if likeness and not found:  # a paraphrase may share no word with its page
            found = list(range(len(index.sentences)))[:_CANDIDATES]
        self._candidates = [at for at in found if not (skips_rows and _is_row(index, at))] or found
        self._terms = {at: self._terms_with_context(at) for at in self._candidates}
        parts = [statement, *(part for part in _PARTS.split(statement) if len(terms(part)) > 2)]
        parts = list(dict.fromkeys(parts))[: 1 + _MOST_PICKS]
        texts = [index.sentences[at].text for at in self._candidates]
        rows = likeness(parts, texts) if likeness and texts else []
        self._likeness = [dict(zip(self._candidates, row, strict=True)) for row in rows]
        self._covered = [0.0] * len(rows)

    def likeness(self, position: int) -> float:
        return max((row.get(position, 0.0) for row in self._likeness), default=0.0)

    def next(self, chosen: Sequence[int], room: int) -> int | None:
        open_ = [
            at
            for at in self._candidates
            if at not in chosen and (not chosen or self._index.sentences[at].words <= room)
        ]
        best = max(open_, key=lambda at: self._gain(at, chosen), default=None)
        return best if best is not None and (not chosen or self._gain(best, chosen) >= _LEAST_GAIN) else None

    def alike(self, chosen: Sequence[int]) -> list[int]:
        """Others that may say it in other words: the nearest in meaning or, failing that, in terms."""
        if not self._likeness:
            prose = [at for at in self._candidates if at not in chosen and _is_prose(self._index, at)]
            return prose[: 2 * _MOST_ALIKE]
        whole = self._likeness[0]
        others = [
            at for at in whole if at not in chosen and whole[at] >= _ALIKE and _is_prose(self._index, at)
        ]
        return nsmallest(_MOST_ALIKE, others, key=lambda at: -whole[at])

    def take(self, position: int) -> None:
        if self._index.is_heading(position):
            return  # it has the claim's words, but seldom says enough
        for term in self._terms_with_context(position):
            self._uncovered.pop(term, 0)
        self._covered = [
            max(old, row.get(position, 0.0)) for old, row in zip(self._covered, self._likeness, strict=True)
        ]

    def _gain(self, position: int, chosen: Sequence[int]) -> float:
        sentence = self._index.sentences[position]
        by_terms = sum(weight for term, weight in self._uncovered.items() if term in self._terms[position])
        whole = self._likeness[0][position] if self._likeness else _ON_THE_MATTER
        located = _LOCATED if position in self._figures and whole >= _ON_THE_MATTER / 2 else 0
        if not chosen:
            return (by_terms + whole + located / 2) / (2 if self._index.is_heading(position) else 1)
        rows = zip(self._likeness, self._covered, strict=True)
        by_meaning = max([0.0, *(row[position] - covered for row, covered in rows)])
        if sentence.text.endswith(":"):
            return 0  # it comes with whatever it introduces
        if sentence.header is None and any(abs(position - at) <= _NEAR for at in chosen):
            return located + (by_terms + by_meaning) * _NEAR_FACTOR
        # A far sentence that only happens to have one of the words is on another matter.
        is_relevant = whole >= _ON_THE_MATTER or position < _OPENING
        return located + (by_terms + by_meaning) * is_relevant

    def _terms_with_context(self, position: int) -> set[str]:
        sentence = self._index.sentences[position]
        above = [
            self._index.sentences[at].text for at in (sentence.heading, sentence.lead_in) if at is not None
        ]
        return {
            *terms(f"{sentence.text} {sentence.speaker}"),
            *self._names.intersection(terms(" ".join(above))),
        }


def _sharing_most(index: PageIndex, weights: Mapping[str, float]) -> list[int]:
    """The rarest terms' sentences are scored first, so a long page costs no more than a usual one."""
    scores: dict[int, float] = {}
    for term in sorted(weights, key=lambda term: len(index.holders(term))):
        holders = index.holders(term)
        for at in scores:
            place = bisect_left(holders, at)
            scores[at] += weights[term] * (holders[place : place + 1] == [at])
        for at in holders[: _MOST_SCORED - len(scores)]:
            scores.setdefault(at, weights[term])
    return nsmallest(_CANDIDATES, scores, key=lambda at: (-scores[at], at))


def _origin(evidence: Evidence) -> list[str]:
    """Whose page it is, its title and its date. Sentences often leave those unsaid."""
    identity, source = structure_of(evidence.page).identity, evidence.source
    title = " ".join(safe_title(identity.title).split()[:_LONGEST_TITLE])
    issuer = "" if identity.issuer.casefold() in title.casefold() else safe_title(identity.issuer)
    published = source.published or identity.published
    return list(filter(None, [issuer, title, published and f"Published {published}"]))


def _adjoins(index: PageIndex, position: int, other: int) -> bool:
    """Whether they are in one paragraph. Another table row would only lend its figures to the claim."""
    sentences = index.sentences
    return (
        0 <= other < len(sentences)
        and sentences[other].block == sentences[position].block
        and not _is_row(index, other)
    )


def _is_row(index: PageIndex, position: int) -> bool:
    return index.sentences[position].header is not None or index.sentences[position].text.startswith("|")


def _is_prose(index: PageIndex, position: int) -> bool:
    is_label = index.is_heading(position) or index.sentences[position].text.endswith(":")
    return not is_label and not _is_row(index, position)


def _is_taken_from(statement: str, index: PageIndex, position: int) -> bool:
    wanted = set(terms(statement))
    held = wanted.intersection(terms(index.sentences[position].text))
    return len(held) >= _TAKEN * len(wanted) and not _is_row(index, position)


def _setting(index: PageIndex, position: int) -> list[int]:
    """What may show a sentence to be a myth or a supposition: its neighbours, and its paragraph's ends.

    A list counts as a paragraph.
    """
    sentences, own = index.sentences, index.sentences[position]
    near = range(max(position - _FAR, 0), min(position + _FAR + 1, len(sentences)))
    in_list = [at for at in near if own.lead_in is not None and sentences[at].lead_in == own.lead_in]
    paragraph = [at for at in near if sentences[at].block == own.block]
    if in_list:
        places = [*paragraph, in_list[-1] + 1, (own.lead_in or 0) - 1]
    else:
        places = [position - 1, position + 1, paragraph[0], paragraph[-1], paragraph[0] - 1, position + 2]
    return [
        at for at in places if at in near and sentences[at].heading == own.heading and _is_prose(index, at)
    ]


def _nearby(index: PageIndex, chosen: Sequence[int], alike: Sequence[int]) -> list[int]:
    """A paraphrase may share no term with the sentence that completes it, which is usually next door."""
    beside = [at + step for at in chosen for step in (1, -1) if _adjoins(index, at, at + step)]
    return [*alike[:1], *beside[:2], *alike[1:], *beside[2:]]


def _fitting(index: PageIndex, wanted: Sequence[int], chosen: Sequence[int], room: int) -> Iterator[int]:
    for position in dict.fromkeys(wanted):
        if position not in chosen and (words := index.sentences[position].words) <= room:
            room -= words
            yield position


def _hinted(index: PageIndex, hints: Sequence[str], taken: Collection[int], words: int) -> list[int]:
    """The first sentence not yet taken that a hint singles out."""
    for hint in hints[: 2 * _MOST_PICKS]:
        holders = [set(index.holders(term)) for term in set(terms(hint))]
        found = set.intersection(*holders) if len(holders) > 1 else set()
        if len(found) == 1 and (at := found.pop()) not in taken and index.sentences[at].words <= words:
            return [at]
    return []


def _opening(index: PageIndex, words: int) -> Iterator[int]:
    """For a page that shares no term with the statement, as one in another language may not."""
    for position, sentence in enumerate(index.sentences[: 2 * _MOST_PICKS]):
        words -= sentence.words
        if position and words < 0:
            return
        yield position
