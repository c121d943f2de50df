"""What to ask, and what to read, for a brief on a story."""

import re
import textwrap
from dataclasses import dataclass

from citewell.errors import CitewellError
from citewell.radar.screened import screened
from citewell.radar.stories import Story

_MOST_LINKS = 6
_LONGEST_HEADLINE = 200
_LABELS = re.compile(r"^(?:show|ask|tell|launch) hn: ?| ?\[(?:pdf|video)\]$", re.I)


@dataclass(frozen=True)
class Brief:
    question: str
    headline: str
    links: tuple[str, ...]


def brief_on(story: Story) -> Brief:
    entries = [item.entry for item in story.items]
    links = [each.url for each in entries if each.url] or [
        each.discussion for each in entries if each.discussion
    ]
    titles = [each.title for each in entries if screened(each).title == each.title]
    if not titles:
        raise CitewellError("held")
    headline = _LABELS.sub("", " ".join(titles[0].split()))[:_LONGEST_HEADLINE]
    return Brief(f"What is reported about “{headline}”?", headline, tuple(dict.fromkeys(links))[:_MOST_LINKS])
