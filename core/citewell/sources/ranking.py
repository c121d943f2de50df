"""Finding the passages of saved pages that speak to a query."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from citewell.concurrency import Cancel
from citewell.ports import Relevance
from citewell.report.sentences import sentence_spans
from citewell.report.sources import Page, Passage
from citewell.report.words import terms

PASSAGE_CHARACTERS = 700
_RERANKED = 24  # the cross-encoder is a thousand times slower than BM25, so it sees only the best
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75  # BM25's usual k1 and b


def passage_spans(page: Page) -> Iterator[tuple[int, int]]:
    """Runs of whole sentences. A heading or a PDF's next page starts a new one."""
    start = end = -1
    for first, last in _short_spans(page.text):
        if start >= 0 and (
            last - start > PASSAGE_CHARACTERS
            or (page.text.startswith("# ", first) and end - start > PASSAGE_CHARACTERS // 4)
            or page.page_number(first) != page.page_number(start)
        ):
            yield start, end
            start = -1
        start, end = first if start < 0 else start, last
    if start >= 0:
        yield start, end


def _short_spans(text: str) -> Iterator[tuple[int, int]]:
    """Sentences, with the endless ones cut so that no passage can swamp a prompt."""
    for first, last in sentence_spans(text):
        for start in range(first, last, 2 * PASSAGE_CHARACTERS):
            yield start, min(start + 2 * PASSAGE_CHARACTERS, last)


@dataclass(frozen=True)
class Match:
    passage: Passage
    title: str
    score: float  # comparable only among the matches of one query

    @property
    def text_with_title(self) -> str:
        return f"{self.title}: {self.passage.text}"


class PassageIndex:
    """BM25 over the passages of some pages. A passage counts its page's title among its words."""

    def __init__(self) -> None:
        self._pages: dict[int, tuple[str, Page]] = {}
        self._spans: list[tuple[int, int, int]] = []
        self._lengths: list[int] = []
        self._postings: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)

    def add(self, source: int, title: str, page: Page) -> None:
        self._pages[source] = (title, page)
        title_terms = terms(title)
        for start, end in passage_spans(page):
            counts = Counter(terms(page.text[start:end]) + title_terms)
            for term, count in counts.items():
                self._postings[term].append((len(self._spans), count))
            self._spans.append((source, start, end))
            self._lengths.append(counts.total())

    def search(self, query: str, limit: int, among: Collection[int] | None = None) -> list[Match]:
        usual_length = sum(self._lengths) / max(len(self._lengths), 1)
        scores: defaultdict[int, float] = defaultdict(float)
        for term in dict.fromkeys(terms(query)):
            postings = self._postings.get(term, [])
            rarity = math.log(1 + (len(self._spans) - len(postings) + 0.5) / (len(postings) + 0.5))
            for position, count in postings:
                if among is None or self._spans[position][0] in among:
                    length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * self._lengths[position] / usual_length
                    scores[position] += rarity * count / (count + _SATURATION * length)
        best = heapq.nlargest(limit, scores, key=scores.__getitem__)
        return [self._match(position, scores[position]) for position in best]

    def _match(self, position: int, score: float) -> Match:
        source, start, end = self._spans[position]
        title, page = self._pages[source]
        return Match(Passage.of(source, page, start, end), title, score)


@dataclass(frozen=True)
class Ranker:
    """Words first, then the cross-encoder if its model is there."""

    model: Relevance | None = None
    is_there: Callable[[], bool] = lambda: True  # asked late: a run may begin by downloading it

    @property
    def relevance(self) -> Relevance | None:
        return self.model if self.is_there() else None

    def best(
        self,
        index: PassageIndex,
        query: str,
        limit: int,
        cancel: Cancel,
        among: Collection[int] | None = None,
    ) -> list[Match]:
        matches = index.search(query, max(limit, _RERANKED), among)
        if matches and (relevance := self.relevance):
            scores = relevance.score(query, [match.text_with_title for match in matches], cancel)
            matches = [
                Match(old.passage, old.title, score) for old, score in zip(matches, scores, strict=True)
            ]
        return heapq.nlargest(limit, matches, key=lambda match: match.score)
