"""What the review found. Approval needs evidence, so no default can produce it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from citewell.report.sources import Passage


class Status(StrEnum):
    SUPPORTED = "supported"
    UNSURE = "unsure"
    UNSUPPORTED = "unsupported"
    CONTRADICTED = "contradicted"
    UNCITED = "uncited"
    UNREVIEWED = "unreviewed"
    INFERENCE = "inference"


# So that a status reads without colour.
MARKS = {
    Status.SUPPORTED: "✓",
    Status.UNSURE: "?",
    Status.UNSUPPORTED: "✗",
    Status.CONTRADICTED: "≠",
    Status.UNCITED: "∅",
    Status.UNREVIEWED: "–",
    Status.INFERENCE: "→",
}

WORST_FIRST = (
    Status.CONTRADICTED,
    Status.UNSUPPORTED,
    Status.UNCITED,
    Status.UNREVIEWED,
    Status.UNSURE,
    Status.INFERENCE,
    Status.SUPPORTED,
)

ESCALATION_FAILED = " Escalation failed, so this verdict stands: "  # in a reason, before the cause


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: str
    score: float | None = None  # None if no reviewer answered
    reviewer: str | None = None  # the provider that was asked, such as "builtin"
    passages: tuple[Passage, ...] = ()  # best first
    reviewer_failed: bool = False  # so reviewing again may change it
    route: str = ""  # which check settled it
    model: str = ""  # with its revision
    threshold: float | None = None
    scores: Mapping[str, float] = field(default_factory=dict)  # every probability behind `score`
    unsupported_words: tuple[tuple[int, int], ...] = ()  # ranges in the claim's text

    def __post_init__(self) -> None:
        if not self.reason:
            raise ValueError("A verdict needs a reason.")
        if self.score is not None and not 0 <= self.score <= 1:  # also catches NaN
            raise ValueError(f"{self.score} is not a score.")
        earned = self.reviewer and self.passages and (self.score or 0) > 0.5 and not self.reviewer_failed
        if self.status is Status.SUPPORTED and not earned:
            raise ValueError("Green needs a reviewer, a passage and a score above 0.5.")

    @property
    def escalation_failure(self) -> str:
        """Why a second opinion that was due is missing, if it is."""
        return self.reason.partition(ESCALATION_FAILED)[2]


AWAITING_REVIEW = Verdict(Status.UNREVIEWED, "Not reviewed yet.")


@dataclass(frozen=True)
class Coverage:
    """Whether the evidence answers one sub-question."""

    question: str
    answered: bool
    probability: float | None  # None if the reviewer failed
    reviewer: str
    reason: str = ""

    def __post_init__(self) -> None:
        if self.answered and self.probability is None:
            raise ValueError("A question cannot count as answered without a probability.")
