"""What the radar keeps: feeds, items, stories, scores and thumbs."""

from citewell.library.radar.records import RadarRecords, Saved, View

__all__ = ["RadarRecords", "Saved", "View"]
