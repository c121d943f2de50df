"""Claims and table rows, reworded so that they can be understood alone."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from citewell.report.drafts import Claim

_PRONOUN = re.compile(
    r"(?:(?P<plain>It|He|She|They)|(?P<possessive>Its|His|Her|Their)|This|That|These|Those) "
)
_OPENING_NAME = re.compile(
    r"(?!(?:It|He|She|They|This|That|These|Those|There)\b)(?P<name>[A-Z][\w&.-]*(?: [A-Z][\w&.-]*){0,5})"
    r" (?:is|was|are|were|has|have|had|will|makes|made|sells|sold|bought|built|won|[a-z]{3,}ed)\b"
)
_SHORTEST_SENTENCE = 5  # words


def leans_back(text: str) -> bool:
    """Whether it opens with a pronoun, and so needs the sentence before it."""
    return _PRONOUN.match(text) is not None


def statement_of(claim: Claim) -> str:
    if claim.columns:
        return labelled(claim.columns, claim.text.split(" | "))
    if not claim.lead_in:
        return claim.text
    if pronoun := _PRONOUN.match(claim.text):
        # A name is better than the whole lead-in, which may rest on another source.
        if (pronoun["plain"] or pronoun["possessive"]) and (subject := _OPENING_NAME.match(claim.lead_in)):
            ending = "'s" if pronoun["possessive"] else ""
            return f"{subject['name']}{ending} {claim.text[pronoun.end() :]}"
        return f"{claim.lead_in} {claim.text}"
    fragment = claim.text[:1].islower() or len(claim.text.split()) < _SHORTEST_SENTENCE
    return f"{claim.lead_in} {claim.text}" if fragment and claim.lead_in.endswith(":") else claim.text


def labelled(columns: Sequence[str], cells: Sequence[str]) -> str:
    """A table row, with each cell beside its header."""
    pairs = ((column.strip(), cell.strip()) for column, cell in zip_longest(columns, cells, fillvalue=""))
    return "; ".join(f"{column}: {cell}" if column else cell for column, cell in pairs if cell) + "."
