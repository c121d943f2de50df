"""Reviewing bare pairs of a claim and a document, outside any report."""

from collections.abc import Iterator, Sequence

from citewell.concurrency import Cancel
from citewell.report.drafts import Claim
from citewell.report.sources import Page, Source, SourceState
from citewell.report.verdicts import Status, Verdict
from citewell.review.reviewer import Case, Evidence, Reviewer

_BATCH = 64  # enough to fill the reviewer, few enough that verdicts keep coming
_LARGEST_DOCUMENT = 20_000_000


def check_pairs(pairs: Sequence[tuple[str, str]], reviewer: Reviewer, cancel: Cancel) -> Iterator[Verdict]:
    for start in range(0, len(pairs), _BATCH):
        yield from _check_batch(pairs[start : start + _BATCH], reviewer, cancel)


def _check_batch(pairs: Sequence[tuple[str, str]], reviewer: Reviewer, cancel: Cancel) -> list[Verdict]:
    verdicts: dict[str, Verdict] = {}
    cases: list[Case] = []
    for position, (claim, document) in enumerate(pairs):
        if reason := _objection(claim, document):
            verdicts[str(position)] = Verdict(Status.UNREVIEWED, reason)
        else:
            page = Page(document)
            source = Source(1, "", "", SourceState.READ, sha256=page.sha256)
            cases.append(Case(Claim(str(position), claim.strip(), (1,)), (Evidence(source, page),)))
    verdicts.update((case.claim.id, verdict) for case, verdict in reviewer.review(cases, cancel))
    return [verdicts[str(position)] for position in range(len(pairs))]


def _objection(claim: str, document: str) -> str:
    if not claim.strip():
        return "The claim is empty."
    if not document.strip():
        return "The document is empty."
    if len(document) > _LARGEST_DOCUMENT:
        return "The document is over the limit of 20 MB. Split it."
    return ""
