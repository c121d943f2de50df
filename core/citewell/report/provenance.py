"""Where a source's text came from, and when, in words."""

from citewell.report.sources import Obstacle, Source

SUPPLIED = "the analyst"  # `Source.via` for a file that was handed over in place of the page

_OBSTACLES = {Obstacle.PAYWALL: "paywalled", Obstacle.ABSTRACT_ONLY: "abstract only"}


def state_words(source: Source) -> str:
    """Such as "partial, paywalled"."""
    return ", ".join(filter(None, [source.state.replace("_", " "), _OBSTACLES.get(source.obstacle)]))


def copy_words(source: Source) -> str:
    """Whose copy was read, if it was not the page itself."""
    if source.archived:
        return f"{source.via or 'an archive'}'s copy of {source.archived}"
    if source.via == SUPPLIED:
        return f"a file supplied by {SUPPLIED}"
    return f"{source.via}'s copy" if source.via else ""
