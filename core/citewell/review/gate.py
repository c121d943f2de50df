"""The citation gate: what code can settle about a claim before any model is asked."""

from collections.abc import Callable, Collection, Sequence
from functools import cache

from citewell.report.drafts import Claim, ClaimKind
from citewell.report.verdicts import Status, Verdict
from citewell.review.inferences import Stated

_ROUTE = "gate"
_MOST_NAMED = 10


def gate_all(draft_claims: Sequence[Claim], source_numbers: Collection[int]) -> dict[str, Verdict]:
    """By id, for the claims that stop here: uncited, inference, or unreviewed (a lost citation)."""
    numbers = frozenset(source_numbers)
    stated = cache(
        lambda: Stated(each for each in draft_claims if each.sources and not _missing(each, numbers))
    )
    return {claim.id: verdict for claim in draft_claims if (verdict := _judge(claim, numbers, stated))}


def _missing(claim: Claim, numbers: Collection[int]) -> list[int]:
    return [number for number in claim.sources if number not in numbers]


def _judge(claim: Claim, numbers: Collection[int], stated: Callable[[], Stated]) -> Verdict | None:
    if claim.citation_lost and not any(number in numbers for number in claim.sources):
        reason = "Its citation was lost in export, or it had none, so there is no source to check it against."
        return Verdict(Status.UNREVIEWED, reason, route=_ROUTE)
    if missing := _missing(claim, numbers):
        named = ", ".join(f"[{number}]" for number in missing[:_MOST_NAMED])
        more = f" and {len(missing) - _MOST_NAMED} more" if len(missing) > _MOST_NAMED else ""
        return _uncited(f"It cites {named}{more}, but the report has no such source.")
    if claim.sources:
        return None
    if claim.links:
        return _uncited(
            f"It has no citation. Its link, {claim.links[0]}, is not one of the sources and was not fetched."
        )
    if claim.kind is ClaimKind.FACT:
        return _uncited("It has no citation.")
    if addition := stated().addition(claim.text):
        return _uncited(f"It is marked as {claim.kind}, but adds {addition}, which no cited claim gives.")
    reason = f"The writer's own {claim.kind}. No source was checked, so it is yours to judge."
    return Verdict(Status.INFERENCE, reason, route=_ROUTE)


def _uncited(reason: str) -> Verdict:
    return Verdict(Status.UNCITED, reason, route=_ROUTE)
