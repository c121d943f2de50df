"""Finding the sentence in which a page takes back or denies what a claim says."""

import re

from citewell.report.words import WORD, term_of, terms
from citewell.review.passages import Excerpt

_REVERSAL = re.compile(
    r"\b(?:revok(?:ed|es|ing)|revocation|rescind(?:ed|s)|withdr(?:ew|awn|aws)|retract(?:ed|s|ion)"
    r"|cancel(?:l?ed|s)|annulled|overturned|quashed|repealed|voided|reversed|scrapped|abandoned"
    r"|den(?:ied|ies|y)|refuted|debunked|disproved|called off|fell through|untrue|unfounded"
    r"|(?:is|was|are|were|proved) (?:false|incorrect|wrong))\b",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"\b(?:not(?! only)|never|no longer|cannot)\b|n['’]t\b", re.IGNORECASE)
_POINTS_BACK = re.compile(
    r"^(?:\w+, |But )?(?:it|this|that)\b|\b(?:it|this|that)\W*$"
    r"|\b(?:the|this|that|these|those) (?:decision|claim|report|statement|ruling|plan|figure|rumou?r|story)",
    re.IGNORECASE,
)
_REACH = 3  # terms on either side of a reversing word that can be what it reverses
_SAME_STATEMENT = 0.8  # the share of a claim's terms that a plain negation of it repeats


def find_reversal(statement: str, excerpt: Excerpt) -> int | None:
    """The position of such a sentence, anywhere on the page."""
    if not excerpt.positions:
        return None
    index, best = excerpt.index, excerpt.positions[0]
    wanted = set(terms(statement))
    # A shared name or number says only that two sentences are about the same company or year.
    matter = {term_of(word) for word in WORD.findall(statement) if word.islower()} - {""}
    matter |= {term for term in terms(statement)[:1] if not _is_name(statement, excerpt)}
    says_so_itself = _REVERSAL.search(statement) is not None
    negated = _NEGATION.search(statement) is not None
    related = {position for term in wanted for position in index.holders(term)}
    nearby = {position for position in (best - 1, best + 1) if 0 <= position < len(index.sentences)}
    for position in sorted(related | nearby, key=lambda at: (abs(at - best), at)):
        text = index.sentences[position].text
        adjoins = (position == best + 1 and _POINTS_BACK.search(text) is not None) or (
            position == best - 1 and text.endswith(":")
        )
        if not says_so_itself and _reverses(text, matter, adjoins):
            return position
        if not negated and _negates(text, wanted):
            return position
    return None


def _is_name(statement: str, excerpt: Excerpt) -> bool:
    """Whether the first word is one: the page never writes its term in lower case."""
    term = terms(statement)[0]
    sentences = (excerpt.index.sentences[position].text for position in excerpt.index.holders(term))
    return not any(
        word.islower() and term_of(word) == term for text in sentences for word in WORD.findall(text)
    )


def _reverses(text: str, matter: set[str], adjoins: bool) -> bool:
    for word in _REVERSAL.finditer(text):
        before, after = text[: word.start()], text[word.end() :]
        if _NEGATION.search(" ".join(before.split()[-_REACH:])):
            continue
        if adjoins or matter.intersection(terms(before)[-_REACH:] + terms(after)[:_REACH]):
            return True
    return False


def _negates(text: str, wanted: set[str]) -> bool:
    return any(
        wanted.intersection(terms(text[word.end() :])[:1])
        and len(wanted.intersection(terms(text))) >= _SAME_STATEMENT * len(wanted)
        for word in _NEGATION.finditer(text)
    )
