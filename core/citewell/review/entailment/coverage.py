"""Whether a handful of passages answers a question, judged on this computer.

The reranker alone says yes to whatever is on topic, so code also looks for what the question names and
for the kind of answer that it asks for.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations_with_replacement, dropwhile, takewhile

from citewell.concurrency import Cancel
from citewell.ports import Entailment, Relevance
from citewell.report.sources import Passage
from citewell.text.figures.amounts import Amount
from citewell.text.figures.measures import MEASURES, measure_words
from citewell.text.figures.mentions import figures_in
from citewell.text.figures.vocabulary import is_forecast
from citewell.text.words import MONTHS, WORD, names_in, term_of, terms

_ASKING = frozenset(
    terms(
        "many long old large big happen happened say said tell describe explain list give compare summarise "
        "summarize identify find outline according regarding approximately roughly among since besides "
        "fy overview main key latest recent current currently known name named called kind type year"
    )
)
_WANTS_AMOUNT = re.compile(
    r"\b(?:how (?:many|much|old|tall|far)|what (?:percentage|percent))\b", re.IGNORECASE
)
_WANTS_TIME = re.compile(r"\b(?:old|time|(?:year|month|week|day|hour|minute|second)s)\b", re.IGNORECASE)
_EXTREME = re.compile(
    r"\b(?:most|least|(?:larg|bigg|high|low|small|fast|strong|weak)e(?:st|r(?= than))|leading|top)\b"
)
_PART = re.compile(r"\b(segment|division|region|product|categor|brand)(?:s|y|ies)?\b")
_WANTS_DATE = re.compile(r"^when\b|\b(?:what|which) (?:year|date|month)\b", re.IGNORECASE)
_DATE = re.compile(
    rf"\d|\b(?:{'|'.join(MONTHS)}"
    r"|century|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)\b"
)
_NARROWING = r"\b(?:to|in|into|from|for|during) (?:the )?"
_TWO_STEPS = re.compile(r"\bthe (?:\w+ ){1,3}(?:where|who|that|which|whose)\b|\bof the \w+ of\b")
_ASKS_FOR = re.compile(
    r"\b(?:(?P<counted>how many)|how much|which|what(?: (?:is|are|was|were))?) (?P<rest>.+)", re.IGNORECASE
)
_SAME_THING = 0.5  # the entailment from which other words name what was asked for
_INSIDE_A_NAME = (" ", "-", ".", ". ", " & ", " to the ")
_LONGEST_INITIALS = 3
_MIDDLE_NAMES = 2
_IN_OWN_WORDS = 0.55  # the share of the question's other words that the passages must have
_SHORT = 1  # a single word may well have been reworded
_PLAUSIBLE = 0.15
_WORTH_DIGGING = 0.7  # answered, but not so plainly that the search should end
_LACKING = 0.25  # what is left of the probability when something that the question needs is absent
_ON_THE_POINT = 0.0015  # scores fall steeply without the names; unrelated text gets a tenth of this


def judge_coverage(
    question: str, passages: Sequence[Passage], reranker: Relevance, entailment: Entailment, cancel: Cancel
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
    names = _names(question)
    if absent := [name for name in names if not _mentioned(name, everything)]:
        return relevance * _LACKING, f"The passages that were found do not mention {', '.join(absent)}."
    if lacking := _kind_lacking(question, texts):
        return relevance * _LACKING, f"The passages that were found give no {lacking} for it."
    subjects = [name for name in names if not name.isdecimal()]
    point = _without(subjects, question)
    wanted = set(terms(point)) - _ASKING
    if not _TWO_STEPS.search(question) and not _in_one_place(question, names, wanted, texts):
        return relevance * _LACKING, "No one passage gives the very figure or fact that was asked for."
    pairs = _linked_pairs([" ".join(group) for group in by_source.values()], subjects)
    share = max((_share(wanted, f"{one} {other}") for one, other in pairs), default=0.0)
    # A shared name alone scores high. The rest of the question must be there too, in its own words or others.
    if share < _IN_OWN_WORDS and (
        len(wanted) > _SHORT or max(reranker.score(point, texts, cancel)) < _ON_THE_POINT
    ):
        return relevance * _LACKING, "The passages that were found are near the topic, but do not answer it."
    if relevance > _PLAUSIBLE and (lacking := _not_given(point, texts, entailment, cancel)):
        return relevance * _LACKING, f"The passages that were found do not give the {lacking}."
    if share == 1 and relevance > _PLAUSIBLE:
        relevance = max(relevance, _WORTH_DIGGING)  # the reranker undervalues an answer in two steps
    if relevance <= 0.5:
        return relevance, "No passage that was found answers it."
    in_one_source = any(_share(wanted, one) == 1 for one, other in pairs if one is other)
    return relevance if in_one_source and not _TWO_STEPS.search(question) else min(
        relevance, _WORTH_DIGGING
    ), ""


def _kind_lacking(question: str, texts: Sequence[str]) -> str:
    """What a measure was, and in which part, says neither what it will be nor which part leads."""
    if not _has_kind_of_answer(question, "\n".join(texts)):
        return "figure or date"
    measures = measure_words(question) & MEASURES - {"@profit"}
    own = [text for text in texts if measures & measure_words(text)]
    own = [text for text in own if "growth" not in question or re.search(r"%|per ?cent|\bgr[eo]w", text)]
    if (
        measures
        and is_forecast(question)
        and not any(is_forecast(text) or text.startswith("|") for text in own)
    ):
        return "forecast"
    part = _PART.search(question)
    ranks = (
        (measures or part)
        and _EXTREME.search(question)
        and re.match(r"(?:In |Among .*)?[Ww]hich|What", question)
    )
    ranked = (text for text in texts if _EXTREME.search(text) and (not part or part[1] in text.lower()))
    return "ranking" if ranks and not any(ranked) else ""


def _not_given(point: str, texts: Sequence[str], entailment: Entailment, cancel: Cancel) -> str:
    """What is asked for, unless a passage has it in these words or in others.

    Nine vessels are not nine electric vessels, but 840 people may be 840 staff.
    """
    if not (asks := _ASKS_FOR.search(point)) or not (words := _leading_words(asks["rest"])):
        return ""
    phrase, needed = " ".join(words), set(terms(" ".join(words)))
    if any(text.startswith("|") for text in texts):
        texts = ["\n".join(texts)]  # a table's header may be another passage
    if asks["counted"]:
        texts = [text for text in texts if _has_kind_of_answer(asks[0], text)]
    if any(_share(needed, text) == 1 for text in texts):
        return ""
    pairs = [
        (text, f"{text[:start]}{phrase}{text[end:]}")
        for text in texts
        for start, end in _places_for(words, text, is_counted=bool(asks["counted"]))
    ]
    if not pairs:  # one word may well have been reworded, and a measure has many names
        said = measure_words(" ; ".join(texts))
        is_absent = (
            len(needed) > _SHORT and said.isdisjoint(measure_words(phrase)) and asks[0].startswith("What w")
        )
        return phrase if asks["counted"] or is_absent else ""
    relations = entailment.relate_all(pairs, cancel)
    return "" if any(each and each.entailment >= _SAME_THING for each in relations) else phrase


def _leading_words(text: str) -> list[str]:
    """The noun that opens it, with its qualifiers: up to a small word or a verb in the past."""
    words = list(dropwhile(lambda word: word.lower() in ("the", "its", "their"), WORD.findall(text)))
    run = list(takewhile(lambda word: term_of(word) and not re.search(r"[^e]ed$", word), words[1:]))
    run = [*words[:1], *run] if words and term_of(words[0]) else []
    return [word for word in run if term_of(word) not in _ASKING and not word.isdecimal()]


def _places_for(words: Sequence[str], text: str, *, is_counted: bool) -> list[tuple[int, int]]:
    """Where the text names the thing without its qualifiers or, failing that, whatever it counts."""
    places = [found.span() for found in WORD.finditer(text) if term_of(found[0]) == term_of(words[-1])]
    if places or not is_counted:
        return places
    amounts = [
        figure.text for figure in figures_in(text) if isinstance(figure, Amount) and not figure.is_year
    ]
    counted = rf"(?<!\w)(?:{'|'.join(re.escape(each.split()[0]) for each in amounts) or '(?!)'})"
    return [found.span(1) for found in re.finditer(rf"{counted}(?: \w+illion| thousand)? ([\w-]+)", text)]


def _in_one_place(question: str, names: Sequence[str], wanted: set[str], texts: Sequence[str]) -> bool:
    """A total in one passage and "Chile" in another do not say how many went to Chile."""
    if not _WANTS_AMOUNT.search(question):
        names = [name for name in names if name.isdecimal()]
    wanted = wanted.difference(names)
    places = [
        text
        for text in texts
        if _has_kind_of_answer(question, text) and (len(wanted) <= _SHORT or _share(wanted, text))
    ]
    if any(text.startswith("|") for text in places):
        return True  # a page's table may have its header in another passage
    narrowing = [name for name in names if re.search(_NARROWING + re.escape(name) + r"(?!['’])", question)]
    is_given = bool(places) or not _WANTS_AMOUNT.search(question)
    return is_given and all(any(_mentioned(name, text) for text in places) for name in narrowing)


def _share(wanted: set[str], text: str) -> float:
    return len(wanted.intersection(terms(text))) / len(wanted) if wanted else 1.0


def _linked_pairs(sources: Sequence[str], names: Sequence[str]) -> list[tuple[str, str]]:
    """The sources whose words count: those about the question's names, and those sharing a name with one."""
    named = [{name.casefold() for name in names_in(text)} for text in sources]
    about = [not names or any(_mentioned(name, text) for name in names) for text in sources]
    return [
        (sources[one], sources[other])
        for one, other in combinations_with_replacement(range(len(sources)), 2)
        if (about[one] and about[other]) or ((about[one] or about[other]) and named[one] & named[other])
    ]


def _names(question: str) -> list[str]:
    """Its years and its runs of capitalised words."""
    runs: list[tuple[int, int]] = []
    for word in WORD.finditer(question):
        if word[0][0].isupper() and term_of(word[0]) and term_of(word[0]) not in _ASKING:
            gap = question[runs[-1][1] : word.start()] if runs else ""
            in_quotes = len(re.findall('["“”]', question[: word.start()])) % 2
            continues = gap in _INSIDE_A_NAME or (in_quotes and re.fullmatch(r"[a-z ]+", gap))
            runs.append((runs.pop()[0] if continues else word.start(), word.end()))
    years = [figure.text for figure in figures_in(question) if figure.is_year]
    names = [question[start:end] for start, end in runs]
    # "CEO" or "EU" may be spelled out, so initials count as ordinary words.
    return [name for name in names if not (name.isupper() and len(name) <= _LONGEST_INITIALS)] + years


def _without(names: Sequence[str], question: str) -> str:
    for name in sorted(names, key=len, reverse=True):
        question = re.sub(rf"\b{re.escape(name)}\b(?:['’]s?)?", "", question)
    return question


def _mentioned(name: str, text: str) -> bool:
    """In full, or shortened by a word. "Mark Twain" does not mention Mark King."""
    parts, present = terms(name), terms(text)
    places = (at for at, term in enumerate(present) if term == parts[0])
    if any(Counter(parts) <= Counter(present[at : at + len(parts) + _MIDDLE_NAMES]) for at in places):
        return True
    if not all(word[0].isupper() for word in name.split()):
        return False  # a title is not shortened as a company's name is
    shortened = [parts[:-1], parts[1:]] if len(parts) > 2 else [parts[:1]]
    return any(terms(other) in shortened for other in names_in(f" {text}"))


def _has_kind_of_answer(question: str, text: str) -> bool:
    if _WANTS_AMOUNT.search(question):
        amounts = (figure for figure in figures_in(text) if isinstance(figure, Amount))
        return any(each.unit.dimension != "time" or _WANTS_TIME.search(question) for each in amounts)
    return not _WANTS_DATE.search(question) or _DATE.search(text) is not None
