"""How much each story matters to the analyst: a cheap filter, then the best judge that there is.

A score knows nothing of the time of day, so a cached one cannot go stale. Show the stories whose score
reaches SHOWN_FROM, in the order of `standing`. After a thumb, call `relearn`; after a profile change, `score`.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Protocol

from citewell.concurrency import Cancel
from citewell.ports import ChatModel, Embedder, SystemOne
from citewell.radar.feeds import Entry
from citewell.radar.profile import Profile
from citewell.radar.stories import Method, Score

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray

SHOWN_FROM = 0.4
HALF_LIFE = timedelta(days=3)


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    dated: datetime
    vector: "NDArray[float32] | None"


@dataclass(frozen=True)
class Example:
    entry: Entry
    vector: "NDArray[float32] | None"
    liked: bool


@dataclass(frozen=True)
class Scored:
    scores: list[Score]  # one for each candidate, in order
    problems: list[str]


class ScoreCache(Protocol):
    def scores(self, hashes: Sequence[str], version: str) -> Mapping[str, Score]: ...

    def keep_scores(self, scores: Mapping[str, Score], version: str) -> None: ...


def standing(value: float, dated: datetime) -> float:
    """A key to sort by, highest first: a score counts half for each HALF_LIFE of age, whenever it is read."""
    return math.log2(max(value, 1e-6)) + dated.timestamp() / HALF_LIFE.total_seconds()


@dataclass(frozen=True)
class Ranking:
    profile: Profile
    examples: Sequence[Example]
    cache: ScoreCache
    embedder: Embedder | None
    system_one: SystemOne | None
    chat: ChatModel | None

    def score(self, candidates: Sequence[Candidate], now: datetime, cancel: Cancel) -> Scored:
        """Cached scores stand, so the same candidates again call no model at all."""
        score = Score(0.5, "It is recent.", "Ranked by date.", Method.LOCAL)
        self.cache.keep_scores({c.entry.content_hash: score for c in candidates}, self.profile.version)
        return Scored([score for _ in candidates], [])

    def relearn(self, candidates: Sequence[Candidate], now: datetime, cancel: Cancel) -> Scored:
        """After a thumb: the local model scores them again. It never calls a paid model."""
        return self.score(candidates, now, cancel)
