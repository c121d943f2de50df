"""From sub-questions to saved sources."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from citewell.concurrency import in_parallel
from citewell.errors import ServiceError
from citewell.ports import Hit, WebSearch
from citewell.report.sources import Source
from citewell.research.own_files import OwnFiles
from citewell.research.plans import SubQuestion
from citewell.research.reading import read_pages, save_reading
from citewell.research.request import Depth
from citewell.research.run import Run
from citewell.research.source_set import SourceSet, in_turns
from citewell.sources.fetch import Fetcher

_SEARCHES_AT_ONCE = 8


@dataclass
class Gatherer:
    run: Run
    in_hand: SourceSet
    depth: Depth
    fetcher: Fetcher
    web: WebSearch | None
    own_files: OwnFiles | None
    searched: dict[str, list[Hit] | ServiceError] = field(default_factory=dict)

    def search_own_files(self, queries: Sequence[str], limit: int) -> None:
        if self.own_files is None:
            return
        found = in_turns(self.own_files.search(query, self.depth.hits_a_query) for query in queries)
        new = {reading.url: reading for reading in found if reading.url not in self.in_hand}
        for reading in list(new.values())[:limit]:
            save_reading(self.run, self.in_hand, self.in_hand.add(reading.url, reading.title), reading)

    def search_web(self, queries: Sequence[str], limit: int) -> list[Source]:
        """Up to `limit` new sources, not yet read. A query is sent once a run."""
        new = [query for query in dict.fromkeys(queries) if query not in self.searched]
        if self.web:
            self._send(self.web, new)
        results = (self.searched.get(query) for query in queries)
        sources: list[Source] = []
        for hit in in_turns(hits for hits in results if isinstance(hits, list)):
            if len(sources) < limit and hit.url not in self.in_hand:
                sources.append(self.in_hand.add(hit.url, hit.title))
        return sources

    def read(self, sources: Sequence[Source]) -> None:
        read_pages(self.run, self.in_hand, sources, self.fetcher, self.web)

    def search_failure(self, question: SubQuestion) -> ServiceError | None:
        """Why the web could not be searched for this at all."""
        errors = [
            error for query in question.queries if isinstance(error := self.searched.get(query), ServiceError)
        ]
        return errors[0] if len(errors) == len(question.queries) else None

    def _send(self, web: WebSearch, queries: Sequence[str]) -> None:
        def search(query: str) -> tuple[str, list[Hit] | ServiceError]:
            try:
                return query, web.search(query, self.depth.hits_a_query, self.run.cancel)
            except ServiceError as error:
                return query, error

        results = in_parallel(queries, search, _SEARCHES_AT_ONCE, self.run.cancel)
        for done, (query, result) in enumerate(results, 1):
            self.searched[query] = result
            if isinstance(result, ServiceError):
                self.run.problem(f"The search for “{query}” failed. {result}", query=query)
            else:
                self.run.step(f"Searched {web.name} for “{query}”: {len(result)} found", query=query)
            self.run.progress("Searching", done, len(queries))
