"""Making a supplied file, or an archived copy, the page of a source."""

from collections.abc import Sequence
from dataclasses import replace

from citewell.report.drafts import Claim
from citewell.report.events import Stage
from citewell.report.sources import Reading, Source
from citewell.research.reading import save_reading
from citewell.research.reviewing import review, withdraw_verdicts
from citewell.research.revisiting.renewing import withdraw_coverage
from citewell.research.run import Run
from citewell.research.source_set import SourceSet
from citewell.review.reviewer import Reviewer
from citewell.sources.ranking import Ranker


def replace_page(run: Run, source: Source, reading: Reading) -> list[Claim]:
    """Make another copy the source's page. Returns the claims that are now due for review."""
    claims = withdraw_verdicts(run, {source.number})
    withdraw_coverage(run, source.number)
    run.stage = Stage.READ
    save_reading(run, SourceSet(run, Ranker()), source, replace(reading, url=source.url))
    return claims


def review_only(run: Run, claims: Sequence[Claim], reviewer: Reviewer) -> None:
    run.begin(Stage.REVIEW, "Checking the source's claims")
    review(run, claims, run.report().draft, SourceSet(run, Ranker()), reviewer)
