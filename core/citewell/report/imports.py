"""What an imported report was before it became a draft."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Unresolved:
    """A citation marker that leads to no source, or a number that may or may not be one."""

    marker: str
    offset: int  # in the original text
    why: str  # for people


@dataclass(frozen=True)
class Import:
    style: str  # for people, such as "Perplexity footnotes"
    original: str  # the text as it came; the draft has the same words, cited as "[1]"
    unresolved: tuple[Unresolved, ...] = ()
    advice: str = ""  # if the export lost its addresses: says so, and names a better export
