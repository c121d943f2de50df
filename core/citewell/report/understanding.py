"""What was understood of an imported report, in the lines that every front end shows."""

from collections.abc import Sequence

from citewell.report.drafts import Draft
from citewell.report.imports import Import
from citewell.report.sources import Source

_MOST_NAMED = 10


def understood(imported: Import, draft: Draft, sources: Sequence[Source]) -> list[str]:
    """The advice, if there is any, comes last."""
    cited = {number for claim in draft.claims for number in claim.sources}
    citing = sum(bool(claim.sources) for claim in draft.claims)
    lost = sum(claim.citation_lost for claim in draft.claims)
    lines = [
        f"Citation style: {imported.style}",
        f"Claims: {len(draft.claims):,} ({citing:,} with a citation"
        + (f", {lost:,} whose citation was lost)" if lost else ")"),
        f"Sources: {len(sources):,} ({sum(each.number in cited for each in sources):,} cited by a claim)",
        f"Markers that did not resolve: {len(imported.unresolved):,}",
    ]
    distinct = list(dict.fromkeys((" ".join(each.marker.split()), each.why) for each in imported.unresolved))
    lines += [f"“{marker}”: {why}" for marker, why in distinct[:_MOST_NAMED]]
    if len(distinct) > _MOST_NAMED:
        lines.append(f"… and {len(distinct) - _MOST_NAMED:,} more")
    return [*lines, imported.advice] if imported.advice else lines
