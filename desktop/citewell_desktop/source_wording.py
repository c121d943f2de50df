"""What came of reading a source, in the words that the Sources tab and the evidence pane share."""

from datetime import date

from citewell.report.sources import Obstacle, Source, SourceState
from citewell_desktop.wording import day_and_time, dotted, is_on_the_web, one_line

SUPPLY = "Supply this source…"
USE_ARCHIVE = "Use the Internet Archive's copy"
_STATES = {
    SourceState.READ: "Read",
    SourceState.PARTIAL: "Read in part",
    SourceState.BLOCKED: "Blocked",
    SourceState.DEAD: "Dead",
    SourceState.EMPTY: "No usable text",
    SourceState.REFUSED: "Refused",
    SourceState.NOT_FETCHED: "Not fetched",
}
_OBSTACLES = {Obstacle.PAYWALL: "Paywalled", Obstacle.ABSTRACT_ONLY: "Abstract only"}


def state(source: Source) -> str:
    return _OBSTACLES.get(source.obstacle) or _STATES[source.state]


def state_ink(source: Source) -> str:
    if source.state is SourceState.NOT_FETCHED:
        return "muted"
    if not source.sha256:
        return "error"
    return "unsure_ink" if can_be_supplied(source) else "text"


def dates(source: Source) -> str:
    """When the report says that it saw the page, and when we did."""
    fetched = day_and_time(source.fetched_at) if source.fetched_at else ""
    tried = source.state is not SourceState.NOT_FETCHED
    return dotted(
        source.cited_on and f"cited {_day(source.cited_on)}",
        f"{'saved' if source.sha256 else 'tried'} {fetched}" if fetched and tried else "",
    )


def read_from(source: Source) -> str:
    elsewhere = source.read_from not in ("", source.url)
    return f"Read from {one_line(source.read_from, 200)}" if elsewhere else ""


def stand_in(source: Source) -> str:
    if source.archived:
        return f"The Internet Archive's copy of {_day(source.archived)}, not the live page."
    if source.via:
        return f"Stand-in copy from {source.via}: Citewell could not fetch this page itself."
    return ""


def can_be_supplied(source: Source) -> bool:
    return source.state is not SourceState.READ or source.obstacle is not Obstacle.NONE


def may_be_archived(source: Source) -> bool:
    return source.state is SourceState.DEAD and is_on_the_web(source)


def _day(iso: str) -> str:
    try:
        then = date.fromisoformat(iso)
    except ValueError:  # an imported library may hold anything
        return one_line(iso, 20)
    return f"{then.day} {then:%b %Y}"
