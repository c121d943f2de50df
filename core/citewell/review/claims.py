"""The way of every claim: the citation gate, its pages, the reviewer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from citewell.concurrency import Cancel, raise_if_stopped
from citewell.errors import ServiceError
from citewell.report.drafts import Claim, Draft
from citewell.report.sources import Page, Source, SourceState
from citewell.report.verdicts import Status, Verdict
from citewell.review.gate import gate_all
from citewell.review.outcomes import failed
from citewell.review.reviewer import Case, Evidence, Reviewer


def review_claims(
    claims: Sequence[Claim],
    draft: Draft,
    sources: Sequence[Source],
    pages: Mapping[str, Page],
    reviewer: Reviewer,
    cancel: Cancel,
) -> Iterator[tuple[Claim, Verdict]]:
    """Exactly one verdict for each of `claims`, as it is reached. `pages` goes by SHA-256."""
    numbered = {source.number: source for source in sources}
    gated = gate_all(list({claim.id: claim for claim in (*draft.claims, *claims)}.values()), numbered.keys())
    cases: list[Case] = []
    unread: dict[str, str] = {}
    for claim in claims:
        raise_if_stopped(cancel)
        if claim.id in gated:
            yield claim, gated[claim.id]
            continue
        cited = [
            (numbered[number], _page(numbered[number], pages)) for number in dict.fromkeys(claim.sources)
        ]
        unread[claim.id] = " ".join(
            _why_unread(source, page)
            for source, page in cited
            if not page or source.state != SourceState.READ
        )
        if evidence := tuple(Evidence(source, page) for source, page in cited if page):
            cases.append(Case(claim, evidence))
        else:
            yield claim, Verdict(Status.UNREVIEWED, unread[claim.id])
    for claim, verdict in one_verdict_each(cases, reviewer, cancel):
        if verdict.status is Status.UNSUPPORTED and unread[claim.id]:
            reason = f"{unread[claim.id]} What could be read does not support the claim."
            yield claim, replace(verdict, status=Status.UNREVIEWED, reason=reason)
        else:
            yield claim, verdict


def one_verdict_each(
    cases: Sequence[Case], reviewer: Reviewer, cancel: Cancel
) -> Iterator[tuple[Claim, Verdict]]:
    waiting = {case.claim.id: case.claim for case in cases}
    reason = "The reviewer gave no verdict on this claim. Review again."
    try:
        for case, verdict in reviewer.review(cases, cancel):
            if claim := waiting.pop(case.claim.id, None):
                yield claim, verdict
    except ServiceError as error:
        reason = str(error)
    for claim in waiting.values():
        yield claim, failed(reviewer.name, reason)


def _page(source: Source, pages: Mapping[str, Page]) -> Page | None:
    readable = source.state in (SourceState.READ, SourceState.PARTIAL)
    return pages[source.sha256] if readable and source.sha256 and source.sha256 in pages else None


def _why_unread(source: Source, page: Page | None) -> str:
    if page:
        fault = "was read only in part"
    elif source.state is SourceState.NOT_FETCHED:
        fault = "was not fetched"
    else:
        fault = "could not be read"
    why = f": {source.reason.rstrip('.')}" if source.reason else ""
    return f"Source {source.number} {fault}{why}."
