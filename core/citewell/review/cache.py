"""Remembering verdicts, so that the same claim on the same pages is reviewed once."""

import hashlib
import json
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from citewell.concurrency import Cancel, raise_if_stopped
from citewell.errors import CitewellError
from citewell.report.sources import Passage
from citewell.report.verdicts import Coverage, Route, Status, Verdict
from citewell.review.reviewer import Case, Reviewer

CHECKS_VERSION = 10  # raise it with any change to a check, a prompt, or the choice of passages

_SCORE_OF_SOURCE = re.compile(r"(?<=source )\d+")  # the number in a score's name, such as "source 2"
_log = logging.getLogger(__name__)


class VerdictStore(Protocol):
    def cached_verdict(self, key: str) -> str | None: ...

    def cache_verdict(self, key: str, verdict: str) -> None: ...


class CachedReviewer:
    def __init__(self, reviewer: Reviewer, store: VerdictStore) -> None:
        self._reviewer = reviewer
        self._store = store
        self._writable = True

    @property
    def name(self) -> str:
        return self._reviewer.name

    @property
    def identity(self) -> str:
        return self._reviewer.identity

    def review(self, cases: Sequence[Case], cancel: Cancel) -> Iterator[tuple[Case, Verdict]]:
        fresh = []
        for case in cases:
            raise_if_stopped(cancel)
            if verdict := self._recall(case):
                yield case, verdict
            else:
                fresh.append(case)
        if not fresh:
            return
        for case, verdict in self._reviewer.review(fresh, cancel):
            if not (verdict.reviewer_failed or verdict.escalation_failure):
                verdict = replace(verdict, cache_key=self._key(case))
                self._keep(case, verdict)
            yield case, verdict

    def coverage(self, question: str, passages: Sequence[Passage], cancel: Cancel) -> Coverage:
        return self._reviewer.coverage(question, passages, cancel)

    def _recall(self, case: Case) -> Verdict | None:
        try:
            stored = self._store.cached_verdict(self._key(case))
            return _restored(stored, case) if stored else None
        except (CitewellError, ValueError, LookupError, TypeError):
            return None  # reviewed afresh, which replaces the entry

    def _keep(self, case: Case, verdict: Verdict) -> None:
        try:
            if self._writable:
                self._store.cache_verdict(verdict.cache_key, _stored(verdict, case))
        except CitewellError as error:
            self._writable = False  # each try may wait a minute for a lock
            _log.warning("Verdicts are not being cached. %s", error)

    def _key(self, case: Case) -> str:
        claim = case.claim
        pages = [
            (each.page.sha256, each.source.title, each.source.state, each.source.published)
            for each in case.evidence
        ]
        read = [CHECKS_VERSION, self.identity, claim.text, claim.heading, claim.lead_in, claim.columns, pages]
        read += [claim.hints] if claim.hints else []
        return hashlib.sha256(json.dumps(read).encode()).hexdigest()


def _stored(verdict: Verdict, case: Case) -> str:
    return json.dumps(
        vars(verdict)
        | {
            "scores": dict(verdict.scores),
            "passages": [(each.source, each.start, each.end) for each in verdict.passages],
            "sources": [each.source.number for each in case.evidence],
        }
    )


def _restored(stored: str, case: Case) -> Verdict:
    """In this case's terms: another report may have given the same pages other numbers."""
    fields = json.loads(stored)
    evidence = dict(zip(fields.pop("sources"), case.evidence, strict=True))
    numbers = {old: each.source.number for old, each in evidence.items()}
    fields |= {
        "status": Status(fields["status"]),
        "route": Route(fields["route"]),
        "idle_sources": tuple(numbers[old] for old in fields["idle_sources"]),
        "scores": {
            _SCORE_OF_SOURCE.sub(lambda old: str(numbers[int(old[0])]), name): score
            for name, score in fields["scores"].items()
        },
        "unsupported_words": tuple((start, end) for start, end in fields["unsupported_words"]),
        "passages": tuple(
            Passage.of(numbers[old], evidence[old].page, start, end) for old, start, end in fields["passages"]
        ),
    }
    return Verdict(**fields)
