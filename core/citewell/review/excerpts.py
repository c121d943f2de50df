"""Choosing the part of a page that a reviewer reads."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from citewell.report.sources import Passage
from citewell.report.words import terms
from citewell.review.page_index import PageIndex, index_of
from citewell.review.reviewer import Evidence
from citewell.review.statements import leans_back

WORDS = 150
FEWER_WORDS = 50  # for a second try, when a model finds the first too long
_MOST_PICKS = 8
_MOST_SHOWN = 4
_ONCE_COVERED = 0.3  # what is left of a term's weight each time a chosen sentence has it


@dataclass(frozen=True)
class Excerpt:
    evidence: Evidence
    index: PageIndex
    positions: tuple[int, ...]  # of its sentences, best first
    telling: tuple[int, ...] = ()  # those that brought a term of the statement; the rest are context

    @property
    def needed(self) -> int:
        return len(self.telling)

    @property
    def text(self) -> str:
        """In the page's own order."""
        sentences = [self.index.sentences[position].text for position in sorted(self.positions)]
        return " ".join(f"{text}." if text[-1:].isalnum() else text for text in sentences)

    @property
    def passages(self) -> tuple[Passage, ...]:
        """What the analyst is shown."""
        positions = self.telling[:_MOST_SHOWN] or self.positions[:1]
        headers = [self.index.sentences[position].header for position in positions]
        shown = dict.fromkeys([*positions, *(header for header in headers if header is not None)])
        return tuple(dict.fromkeys(self._with_adjoining(position, shown) for position in shown))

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
    statement: str, evidence: Evidence, words: int = WORDS, hints: Sequence[str] = ()
) -> Excerpt:
    """About `words` words, picked greedily to cover the statement's rarest terms.

    A hint can add one sentence of the page to those. Its own words go nowhere.
    """
    index = index_of(evidence.page)
    weights = {term: index.rarity(term) for term in terms(statement)}
    uncovered = set(weights)
    chosen: list[int] = []
    telling: list[int] = []
    room = words
    best = index.find(statement)
    for _ in range(_MOST_PICKS):
        if best is None and (best := _best_addition(index, weights, uncovered, chosen, room)) is None:
            break
        sentence = index.sentences[best]
        for position in [best, best - 1] if best and leans_back(sentence.text) else [best]:
            if position not in chosen and (not chosen or index.sentences[position].words <= room):
                chosen.append(position)
                room -= index.sentences[position].words
        shared = weights.keys() & terms(sentence.text)
        if shared & uncovered:
            telling.append(best)
        uncovered -= shared
        for term in shared:
            weights[term] *= _ONCE_COVERED
        best = None
    context = _neighbours(index, chosen, room) if chosen else _opening(index, words)
    hinted = _hinted(index, hints, {*chosen, *context}, words)
    return Excerpt(evidence, index, (*chosen, *hinted, *context), (*telling, *hinted))


def _hinted(index: PageIndex, hints: Sequence[str], taken: Collection[int], words: int) -> list[int]:
    """The first sentence not yet taken that a hint singles out."""
    for hint in hints[:_MOST_PICKS]:
        holders = [set(index.holders(term)) for term in set(terms(hint))]
        found = set.intersection(*holders) if len(holders) > 1 else set()
        if len(found) == 1 and (at := found.pop()) not in taken and index.sentences[at].words <= words:
            return [at]
    return []


def _best_addition(
    index: PageIndex, weights: dict[str, float], uncovered: set[str], chosen: list[int], words: int
) -> int | None:
    gains: defaultdict[int, float] = defaultdict(float)
    for term, weight in weights.items():
        for position in index.holders(term):
            gains[position] += weight
    # A row that adds nothing is about something else, and models take its figures for a contradiction.
    adding = {position for term in uncovered for position in index.holders(term)}
    useful = (at for at in gains if at in adding or index.sentences[at].header is None)
    fitting = (at for at in useful if not chosen or (at not in chosen and index.sentences[at].words <= words))
    return max(fitting, key=lambda at: (gains[at], -at), default=None)


def _neighbours(index: PageIndex, chosen: list[int], room: int) -> list[int]:
    """A paraphrase may share no term with the sentence that completes it, which is usually next door."""
    added = []
    for position in (chosen[0] + 1, chosen[0] - 1):
        if position not in chosen and 0 <= position < len(index.sentences):
            sentence = index.sentences[position]
            if sentence.header is None and sentence.words <= room:
                added.append(position)
                room -= sentence.words
    return added


def _opening(index: PageIndex, words: int) -> list[int]:
    """For a page that shares no term with the statement, as one in another language may not."""
    positions: list[int] = []
    for position, sentence in enumerate(index.sentences[:_MOST_PICKS]):
        words -= sentence.words
        if positions and words < 0:
            break
        positions.append(position)
    return positions
