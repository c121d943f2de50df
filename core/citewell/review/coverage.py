"""Whether a handful of passages answers a question, judged on this computer.

The reranker alone says yes to whatever is on topic, so code also looks for what the question names and
for the kind of answer that it asks for.
"""

import re
from collections.abc import Sequence

from citewell.concurrency import Cancel
from citewell.ports import Relevance
from citewell.report.sources import Passage
from citewell.report.words import WORD, term_of, terms
from citewell.review.quantities.amounts import Amount
from citewell.review.quantities.check import figures_in

_ASKING = frozenset(
    terms(
        "many long old large big happen happened say said tell describe explain list give compare summarise "
        "summarize identify find outline according regarding approximately roughly among since besides "
        "overview main key latest recent current currently known name named called kind type year"
    )
)
_WANTS_AMOUNT = re.compile(
    r"\b(?:how (?:many|much|old|tall|far)|what (?:percentage|percent))\b", re.IGNORECASE
)
_WANTS_DATE = re.compile(r"^when\b|\b(?:what|which) (?:year|date|month)\b", re.IGNORECASE)
_DATE = re.compile(
    r"\d|\b(?:January|February|March|April|May|June|July|August|September|October|November|December"
    r"|century|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)\b"
)
_LONGEST_INITIALS = 3
_LACKING = 0.25  # what is left of the probability when something that the question needs is absent
_ON_THE_POINT = 0.0015  # scores fall steeply without the names; unrelated text gets a tenth of this


def judge_coverage(
    question: str, passages: Sequence[Passage], reranker: Relevance, cancel: Cancel
) -> tuple[float, str]:
    """The probability that they do, and the reason if that is low."""
    if not passages:
        return 0.0, "No passage about it was found."
    texts = [passage.text for passage in passages]
    by_source: dict[int, list[str]] = {}
    for passage in sorted(passages, key=lambda passage: passage.start):
        by_source.setdefault(passage.source, []).append(passage.text)
    # One sentence may name the subject and the next give the answer.
    joined = [" ".join(group) for group in by_source.values() if len(group) > 1]
    relevance = max(reranker.score(question, texts + joined, cancel))

    everything = "\n".join(texts)
    present = set(terms(everything))
    names = _names(question)
    if absent := [name for name in names if not _mentioned(name, present)]:
        return relevance * _LACKING, f"The passages that were found do not mention {', '.join(absent)}."
    if not _has_kind_of_answer(question, everything):
        return relevance * _LACKING, "The passages that were found give no figure or date for it."
    point = _without([name for name in names if not name.isdecimal()], question)
    wanted = set(terms(point)) - _ASKING
    # A shared name alone scores high. The rest of the question must be there too, in its own words or others.
    in_own_words = not wanted or len(wanted & present) > len(wanted) / 2
    if not in_own_words and max(reranker.score(point, texts, cancel)) < _ON_THE_POINT:
        return relevance * _LACKING, "The passages that were found are near the topic, but do not answer it."
    return relevance, "" if relevance > 0.5 else "No passage that was found answers it."


def _names(question: str) -> list[str]:
    """Its years and its runs of capitalised words."""
    runs: list[tuple[int, int]] = []
    for word in WORD.finditer(question):
        if word[0][0].isupper() and term_of(word[0]) and term_of(word[0]) not in _ASKING:
            continues = runs and question[runs[-1][1] : word.start()] in (" ", "-", ".", ". ")
            runs.append((runs.pop()[0] if continues else word.start(), word.end()))
    years = [figure.text for figure in figures_in(question) if figure.is_year]
    names = [question[start:end] for start, end in runs]
    # "CEO" or "EU" may be spelled out, so initials count as ordinary words.
    return [name for name in names if not (name.isupper() and len(name) <= _LONGEST_INITIALS)] + years


def _without(names: Sequence[str], question: str) -> str:
    for name in sorted(names, key=len, reverse=True):
        question = re.sub(rf"\b{re.escape(name)}\b(?:['’]s?)?", "", question)
    return question


def _mentioned(name: str, present: set[str]) -> bool:
    first, *rest = terms(name)
    return first in present or (len(rest) > 1 and present.issuperset(rest))  # names get shortened


def _has_kind_of_answer(question: str, text: str) -> bool:
    if _WANTS_AMOUNT.search(question):
        return any(isinstance(figure, Amount) for figure in figures_in(text))
    return not _WANTS_DATE.search(question) or _DATE.search(text) is not None
