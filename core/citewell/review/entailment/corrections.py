"""A claim with the closest sentence's figure in place of its own, for a model to try."""

from collections.abc import Iterator
from dataclasses import replace

from citewell.report.verdicts import Route
from citewell.review.checks.findings import Findings
from citewell.review.reviewer import Objection
from citewell.text.figures.amounts import Amount, Bound, agrees, amounts_in
from citewell.text.figures.periods import periods_in

_MOST_TRIED = 2


def corrections(findings: Findings) -> Iterator[tuple[Objection, str]]:
    """Each with the objection that it would prove. Only where the sentence lacks just one of the figures."""
    claim, excerpt = findings.claim, findings.excerpts[0]
    if findings.figures.workings or findings.overruled or claim.columns or not excerpt.telling:
        return
    sentence = excerpt.index.sentences[excerpt.telling[0]]
    ours, theirs = (amounts_in(text, periods_in(text)) for text in (claim.text, sentence.text))
    lacking = [each for each in ours if not any(_is_near(each, other) for other in theirs)]
    if len(lacking) != 1 or sentence.header is not None or not _is_flat(wrong := lacking[0]):
        return
    unused = (each for each in theirs if not any(_is_near(other, each) for other in ours))
    for right in [each for each in unused if _is_flat(each) and each.unit == wrong.unit][:_MOST_TRIED]:
        if findings.statement.count(wrong.text) == 1:
            reason = f"The claim says {wrong.text}; the passage says {right.text}."
            passages = (excerpt.passage(excerpt.telling[0]),)
            objection = Objection(Route.FIGURES, reason, ((wrong.start, wrong.end),), passages, clash=True)
            yield objection, findings.statement.replace(wrong.text, right.text)


def _is_near(claimed: Amount, given: Amount) -> bool:
    return agrees(claimed, given) or agrees(replace(claimed, bound=Bound.ABOUT), given)


def _is_flat(amount: Amount) -> bool:
    return amount.bound in (Bound.EXACT, Bound.ABOUT) and not (amount.range_end or amount.loose)
