"""Searching the analyst's own files."""

from collections.abc import Sequence
from pathlib import Path

from citewell.concurrency import raise_if_stopped
from citewell.report.sources import Reading
from citewell.research.run import Run
from citewell.sources.own_documents import find_documents, read_documents
from citewell.sources.ranking import PassageIndex, Ranker

_SKIPS_NAMED_SINGLY = 20
_PASSAGES_A_DOCUMENT = 3  # a guess that only sizes the list of candidates


class OwnFiles:
    """The analyst's files, read and indexed. Only those that a query finds become sources."""

    def __init__(self, run: Run, paths: Sequence[Path], ranker: Ranker) -> None:
        self._run, self._ranker = run, ranker
        self._readings: list[Reading] = []
        self._index = PassageIndex()
        skipped: list[Reading] = []
        total = len(find_documents(paths))
        for done, reading in enumerate(read_documents(paths, run.cancel), 1):
            raise_if_stopped(run.cancel)
            if reading.page:
                self._index.add(len(self._readings), reading.title, reading.page)
                self._readings.append(reading)
            else:
                skipped.append(reading)
            if done % (total // 50 + 1) == 0:
                run.progress("Reading your files", done, max(done, total))
        run.step(f"Read {len(self._readings):,} of your files")
        _list_skipped(run, skipped)
        if not self._readings:
            run.problem("No readable file is among the files and folders given.")

    def search(self, query: str, limit: int) -> list[Reading]:
        matches = self._ranker.best(self._index, query, limit * _PASSAGES_A_DOCUMENT, self._run.cancel)
        positions = dict.fromkeys(match.passage.source for match in matches)
        return [self._readings[position] for position in positions][:limit]


def _list_skipped(run: Run, skipped: Sequence[Reading]) -> None:
    for reading in skipped[:_SKIPS_NAMED_SINGLY]:
        run.problem(f"Skipped {reading.title}: {reading.reason}", url=reading.url)
    if rest := skipped[_SKIPS_NAMED_SINGLY:]:
        run.problem(f"Also skipped, as unreadable: {', '.join(reading.title for reading in rest)}")
