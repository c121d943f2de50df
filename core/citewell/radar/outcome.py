"""What a refresh came to."""

from dataclasses import dataclass

from citewell.radar.feeds import Feed, FeedState


def has_failed(feed: Feed) -> bool:
    return feed.state in (FeedState.FAILING, FeedState.GONE)


@dataclass(frozen=True)
class Refreshed:
    new_items: int = 0
    new_stories: int = 0
    feeds: tuple[Feed, ...] = ()  # those that were asked, each with its health
    problems: tuple[str, ...] = ()  # for people: what went wrong or is lacking, apart from the feeds
    unscored: bool = False  # the profile is broken, so what was stored waits for a score

    @property
    def failed(self) -> tuple[Feed, ...]:
        return tuple(filter(has_failed, self.feeds))

    @property
    def all_failed(self) -> bool:
        return bool(self.feeds) and len(self.failed) == len(self.feeds)
