"""One search over reports, claims, saved pages and the analyst's notes."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from citewell.concurrency import Cancel
from citewell.library.library import Library
from citewell.library.search import hits, words
from citewell.library.search.hits import Hit
from citewell.library.search.queries import Query
from citewell.report.reports import Summary

if TYPE_CHECKING:
    from citewell.sources.ranking import Ranker

__all__ = ["Hit", "Search"]

_FUSED = 40  # from each ranking
_RERANKED = 20
_PASSAGES_A_SEARCH = 64
_PASSAGES_A_CATCH_UP = 2000
_RELATED = 8


class Search:
    """A page is found once, at its best passage."""

    def __init__(self, library: Library, ranker: Callable[[], "Ranker"]) -> None:
        self._library = library
        self._ranker = ranker

    def words(self, text: str, limit: int = 30) -> list[Hit]:
        """What holds every word, the last as a prefix. It loads no model."""
        with self._library.connections.snapshot() as db:
            return list(words.search(db, Query.all_of(text), limit).values())

    def hybrid(self, text: str, cancel: Cancel, limit: int = 30) -> list[Hit]:
        """Words and meaning fused, then reranked; a model that is not there is left out."""
        from citewell.library.search import meaning
        from citewell.sources.ranking import fuse

        text = text.encode(errors="replace").decode()
        if not (query := Query.all_of(text)).terms:
            return []
        ranker, depth, connections = self._ranker(), max(limit, _FUSED), self._library.connections
        vector = None
        if embedder := ranker.embedder:
            meaning.catch_up(connections, embedder, _PASSAGES_A_SEARCH, cancel)
            vector = embedder.embed([text], cancel)[0]
        with connections.snapshot() as db:
            by_words = words.search(db, query, depth)
            if len(by_words) < depth:
                by_words |= words.search(db, Query.any_of(text), depth) | by_words
            by_meaning = {} if vector is None else meaning.search(db, vector, depth, cancel)
        fused = list(fuse(by_words, by_meaning))
        best, rest = (
            [[found[at] for found in (by_words, by_meaning) if at in found] for at in part]
            for part in (fused[:_RERANKED], fused[_RERANKED:])
        )
        if best and (relevance := ranker.relevance):
            # Words and meaning may each have chosen another passage of a page.
            rivals = list(dict.fromkeys(hit for each in best for hit in each))
            scores = dict(
                zip(rivals, relevance.score(text, list(map(_as_read, rivals)), cancel), strict=True)
            )
            best = [[max(each, key=scores.__getitem__)] for each in best]
            best.sort(key=lambda each: -scores[each[0]])
        return [each[0] for each in best + rest][:limit]

    def catch_up(self, cancel: Cancel) -> bool:
        """Embed a bounded share of what is new. True if another call has more to do."""
        with self._library.connections.snapshot() as db:
            if not db.execute("SELECT 1 FROM search_waiting LIMIT 1").fetchone():
                return False
        from citewell.library.search import meaning

        if not (embedder := self._ranker().embedder):
            return False
        return meaning.catch_up(self._library.connections, embedder, _PASSAGES_A_CATCH_UP, cancel)

    def related(self, report_id: str) -> list[Summary]:
        """Reports that rest on the same pages, then those with its question's words. It loads no model."""
        report = self._library.report(report_id)
        with self._library.connections.snapshot() as db:
            ids = hits.sharing_pages(db, report.id)
            ids += words.reports(db, Query.any_of(report.question), len(report.draft.claims) + _FUSED)
        listed = {each.id: each for each in self._library.summaries() if each.id != report.id}
        return [listed[each] for each in dict.fromkeys(ids) if each in listed][:_RELATED]


def _as_read(hit: Hit) -> str:
    return f"{hit.title}: {hit.text}" if hit.kind == "page" else hit.text
