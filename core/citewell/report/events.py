"""What a run tells its watchers. The window, the timeline and the command line all read these."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, TypeAlias


class Stage(StrEnum):
    MODELS = "models"
    PLAN = "plan"
    SEARCH = "search"
    READ = "read"
    CRITIQUE = "critique"
    WRITE = "write"
    REVIEW = "review"
    COVERAGE = "coverage"
    REPAIR = "repair"
    FINISH = "finish"


class EventKind(StrEnum):
    STAGE = "stage"  # a stage began; all that came before it is saved
    STEP = "step"  # something was done or decided
    PROBLEM = "problem"  # a step failed, and the run went on
    SPENT = "spent"  # a finished call: its tokens, searches and cost
    SENT = "sent"  # something left this computer: what, and to whom
    PROGRESS = "progress"  # `done` of `total`; not stored
    TEXT = "text"  # `message` is the whole draft so far; not stored
    VERDICT = "verdict"  # `data["claim"]` has a new, saved verdict; not stored


@dataclass(frozen=True)
class Event:
    report_id: str
    stage: Stage
    kind: EventKind
    message: str  # for people
    done: int = 0
    total: int = 0
    data: Mapping[str, Any] = field(default_factory=dict)  # plain JSON values
    at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def lasting(self) -> bool:
        return self.kind not in (EventKind.PROGRESS, EventKind.TEXT, EventKind.VERDICT)


Watcher: TypeAlias = Callable[[Event], None]  # may be called on any thread
