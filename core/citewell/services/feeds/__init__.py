"""The radar's sources. The parsers and httpx load on first use."""

from citewell.services.feeds.builtin import builtin_feeds
from citewell.services.feeds.reader import FeedReader

__all__ = ["FeedReader", "builtin_feeds"]
