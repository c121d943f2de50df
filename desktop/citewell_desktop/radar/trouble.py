"""Something that is wrong with the radar, and where to put it right."""

from typing import NamedTuple


class Trouble(NamedTuple):
    text: str
    place: str  # the tab that helps, or "Settings"
