"""Imported reports often cite once a paragraph, so its uncited sentences are tried against that."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from citewell.report.drafts import BlockKind, Claim, Draft
from citewell.report.verdicts import Status, Verdict

_PROSE = (BlockKind.PARAGRAPH, BlockKind.ITEM, BlockKind.QUOTE)
_MOST_LENDERS = 8  # the nearest; without a bound, one endless paragraph would cost claims times sources


def lenders(draft: Draft) -> dict[str, tuple[int, ...]]:
    """For each claim that cites nothing, by id, the numbers that its paragraph or list item cites."""
    claims = {claim.id: claim for claim in draft.claims}
    found: dict[str, tuple[int, ...]] = {}
    for block in draft.blocks:
        if block.kind in _PROSE:
            found.update(_in_paragraph([claims[part.claim_id] for part in block.parts if part.claim_id]))
    return found


def on_loan(uncited: Verdict, tried: Verdict, numbers: Sequence[int]) -> Verdict:
    """Only support stands. Any other outcome, a failure too, is told in the reason of the uncited verdict."""
    if tried.status is Status.SUPPORTED:
        return replace(tried, reason=f"The citation is borrowed from its paragraph. {tried.reason}")
    named = ", ".join(f"[{number}]" for number in numbers)
    return replace(
        uncited,
        reason=f"{uncited.reason} Its paragraph cites {named}, which was tried: {tried.reason}",
        reviewer=tried.reviewer if tried.reviewer_failed else None,
        reviewer_failed=tried.reviewer_failed,
    )


def _in_paragraph(claims: Sequence[Claim]) -> Iterator[tuple[str, tuple[int, ...]]]:
    cited = [number for claim in claims for number in claim.sources]
    distinct = tuple(sorted(set(cited)))
    at = 0
    for claim in claims if cited else ():
        at += len(claim.sources)
        if not claim.sources and not claim.citation_lost:
            yield claim.id, distinct if len(distinct) <= _MOST_LENDERS else _nearest(cited, at)


def _nearest(cited: Sequence[int], at: int) -> tuple[int, ...]:
    after, before = cited[at : at + _MOST_LENDERS], cited[max(at - _MOST_LENDERS, 0) : at]
    outwards = (number for pair in zip_longest(after, reversed(before)) for number in pair)
    return tuple(sorted(list(dict.fromkeys(each for each in outwards if each is not None))[:_MOST_LENDERS]))
