"""Whether a handful of passages answers a question, judged on this computer."""

from collections.abc import Sequence

from citewell.concurrency import Cancel
from citewell.ports import Relevance
from citewell.report.sources import Passage


def judge_coverage(
    question: str, passages: Sequence[Passage], reranker: Relevance, cancel: Cancel
) -> tuple[float, str]:
    """The probability that they do, and a reason."""
    probability = max(reranker.score(question, [passage.text for passage in passages], cancel), default=0.0)
    return probability, "" if probability > 0.5 else "No passage that was found answers it."
