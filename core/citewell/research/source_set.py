"""The sources that one run has in hand."""

from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest
from typing import TypeVar

from citewell.report.sources import Page, Reading, Source
from citewell.research.run import Run
from citewell.sources.addresses import identity
from citewell.sources.ranking import Match, PassageIndex, Ranker

T = TypeVar("T")


def in_turns(lists: Iterable[Sequence[T]]) -> list[T]:
    """The first of each list, then the second of each, and so on, so that a cut is fair to all."""
    return [item for turn in zip_longest(*lists) for item in turn if item is not None]


class SourceSet:
    def __init__(self, run: Run, ranker: Ranker) -> None:
        self.ranker = ranker
        self.pages: dict[str, Page] = {}
        self._run = run
        self._sources: dict[int, Source] = {}
        self._addresses: set[str] = set()
        self._index = PassageIndex()
        self._unindexed: list[tuple[Source, Page]] = []
        for source in run.report().sources:
            self._keep(source, run.store.page(source.sha256) if source.sha256 else None)

    @property
    def sources(self) -> list[Source]:
        return [self._sources[number] for number in sorted(self._sources)]

    def __contains__(self, url: str) -> bool:
        return identity(url) in self._addresses

    def add(self, url: str, title: str) -> Source:
        """Give an address the next number. A number never changes its meaning."""
        source = Source(max(self._sources, default=0) + 1, url, title or url)
        self._run.store.save_source(self._run.id, source)
        self._keep(source, None)
        return source

    def save(self, number: int, reading: Reading) -> None:
        self._keep(self._run.store.save_reading(self._run.id, number, reading), reading.page)

    def best(self, query: str, limit: int, among: Collection[int] | None = None) -> list[Match]:
        while self._unindexed:  # late, because an audit never searches
            source, page = self._unindexed.pop(0)
            self._index.add(source.number, source.title, page)
        return self.ranker.best(self._index, query, limit, self._run.cancel, among)

    def best_for_each(self, queries: Iterable[str], limit: int) -> list[Match]:
        matches = in_turns(self.best(query, limit) for query in queries)
        return list({match.passage: match for match in matches}.values())

    def _keep(self, source: Source, page: Page | None) -> None:
        self._sources[source.number] = source
        self._addresses.add(identity(source.url))
        if page and page.sha256 not in self.pages:  # the same text at a second address adds nothing
            self.pages[page.sha256] = page
            self._unindexed.append((source, page))
