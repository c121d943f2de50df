"""Which items tell one story."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from citewell.radar.feeds import Entry
from citewell.sources.addresses import identity

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray

WINDOW = timedelta(days=4)


@dataclass(frozen=True, eq=False)
class Arrival:
    feed_id: int
    entry: Entry
    dated: datetime
    vector: "NDArray[float32] | None" = None


@dataclass(frozen=True, eq=False)
class Lead:
    story_id: int
    feed_id: int
    entry: Entry
    dated: datetime
    vector: "NDArray[float32] | None" = None


def story_key(url: str) -> str:
    return identity(url) if url else ""


def embedded_text(entry: Entry) -> str:
    return f"{entry.title}\n{entry.text[:300]}".strip()


def merge(arrivals: Sequence[Arrival], known: Sequence[Lead]) -> list[int]:
    """For each arrival, the id of a known story, or a negative number shared by one new story."""
    stories = {story_key(lead.entry.url) or lead.entry.content_hash: lead.story_id for lead in known}
    return [
        stories.setdefault(story_key(each.entry.url) or each.entry.content_hash, -1 - place)
        for place, each in enumerate(arrivals)
    ]
