"""The reviewer that runs on this computer: find the passage, complete it, ask the model, and decide."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from citewell.concurrency import Cancel, in_parallel
from citewell.errors import ServiceError
from citewell.ports import Embedder, Entailment, Relation, Relevance
from citewell.report.sources import Passage
from citewell.report.verdicts import Coverage, Route, Status, Verdict
from citewell.review.checks.findings import Findings, examine, noting_idle
from citewell.review.decide import NO_WORDS, failed, prevailing
from citewell.review.entailment.corrections import corrections
from citewell.review.entailment.coverage import judge_coverage
from citewell.review.entailment.languages import unread_language
from citewell.review.passages.excerpts import FEWER_WORDS, WORDS
from citewell.review.reviewer import Case, Objection
from citewell.text.figures.amounts import agrees, amounts_in
from citewell.text.figures.periods import periods_in
from citewell.text.figures.vocabulary import FORECAST
from citewell.text.strings import spliced
from citewell.text.words import WORD, names_in, term_of, terms

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray

NAME = "builtin"
THRESHOLD = 0.8  # the score from which a claim is green
_NO_SIGN = 0.03  # of entailment
_SURE_SLIP = 0.9
_COPY_DOUBT = 0.05
_FAINT = 0.2  # a score
_SURE_CONTRADICTION = 0.9
_BEARING_TERMS = 0.3  # the share of a claim's terms, names aside, from which a passage bears on it
_BEARING_LIKENESS = 0.35
_SAME_MATTER = 0.7  # a likeness that shared names alone do not reach
_NEAR_COPY = 0.7
_MOST_MARKED = 3
_AT_ONCE = min(os.cpu_count() or 1, 6)
_VECTORS_KEPT = 5_000
_REPORTED = re.compile(r"(?<![\w-])(?<!non )(?<!Non )(?:U\.?S\.? )?GAAP (?=[a-z])(?!and|to|or|basis|measure)")
_HEDGE = re.compile(rf"{FORECAST.pattern}|\b(?:some|only|partly|possibl[ey]|up to)\b", re.IGNORECASE)
_QUOTED = "The page has this sentence, word for word."
_LIFTED = "The page has these words, but may not give them as its own fact. Read what stands around them."
_NOTHING = "Nothing on the page bears on the claim."
_TOO_LONG = "The claim and its passage are too long for the built-in reviewer. Check it yourself."


class BuiltinReviewer:
    name = NAME

    def __init__(self, entailment: Entailment, reranker: Relevance, embedder: Embedder) -> None:
        self._entailment = entailment
        self._reranker = reranker
        self._embedder = embedder
        self._vectors: dict[str, NDArray[float32]] = {}

    @property
    def identity(self) -> str:
        return self._entailment.name

    def review(self, cases: Sequence[Case], cancel: Cancel) -> Iterator[tuple[Case, Verdict]]:
        failures: list[Verdict] = []  # a model that is missing or broken stays so for the next claim

        def review_one(case: Case) -> tuple[Case, Verdict]:
            try:
                if not failures:
                    self._entailment.require()
                    return case, self._review(case, cancel)
            except ServiceError as error:
                failures.append(failed(NAME, str(error)))
            return case, failures[0]

        return in_parallel(cases, review_one, _AT_ONCE, cancel)

    def coverage(self, question: str, passages: Sequence[Passage], cancel: Cancel) -> Coverage:
        try:
            probability, reason = judge_coverage(question, passages, self._reranker, self._entailment, cancel)
        except ServiceError as error:
            return Coverage(question, False, None, self.name, str(error))
        return Coverage(question, probability > 0.5, probability, self.name, reason)

    def _review(self, case: Case, cancel: Cancel) -> Verdict:
        by_page = {
            each.source.number: self._judge(Case(case.claim, (each,)), cancel) for each in case.evidence
        }
        bearing = tuple(each for each in case.evidence if by_page[each.source.number].route != Route.OVERLAP)
        # Each page may hold a part of the claim.
        is_shared = len(bearing) > 1 and not _settled(by_page)
        return _combined(by_page, self._judge(Case(case.claim, bearing), cancel) if is_shared else None)

    def findings(self, case: Case, cancel: Cancel, words: int = WORDS) -> Findings:
        room = max(words // len(case.evidence), FEWER_WORDS)
        return examine(case.claim, case.evidence, room, partial(self._likeness, cancel))

    def _judge(self, case: Case, cancel: Cancel) -> Verdict:
        for words in (WORDS, FEWER_WORDS):
            findings = self.findings(case, cancel, words)
            if not findings.excerpts:
                return NO_WORDS
            if not (verdict := _without_model(findings)):
                [relation] = self._entailment.relate_all([pair_of(findings)], cancel)
                if relation and relation.holds < 0.5 and (slip := self._slip(findings, cancel)):
                    findings = replace(findings, objections=(slip,))
                verdict = _from_model(findings, relation) if relation else None
            if verdict:
                return verdict if verdict.score is None else replace(verdict, model=self.identity)
        return Verdict(Status.UNREVIEWED, _TOO_LONG, None, NAME, findings.passages)

    def _slip(self, findings: Findings, cancel: Cancel) -> Objection | None:
        """A figure is wrong if the passage supports the claim with its own figure in that place."""
        for objection, corrected in corrections(findings):
            [relation] = self._entailment.relate_all([(findings.text, corrected)], cancel)
            if relation and relation.holds >= _SURE_SLIP:
                return objection
        return None

    def _likeness(self, cancel: Cancel, some: Sequence[str], others: Sequence[str]) -> list[list[float]]:
        if len(self._vectors) > _VECTORS_KEPT:
            self._vectors = {}
        known = self._vectors
        new = [text for text in dict.fromkeys([*some, *others]) if text not in known]
        known.update(zip(new, self._embedder.embed(new, cancel), strict=True))
        return [[float(known[one] @ known[other]) for other in others] for one in some]


def _without_model(findings: Findings) -> Verdict | None:
    """The verdict, where something cheaper than the model settles it."""
    if passage := word_for_word(findings):
        # The model reads a quoted sentence only for what stands around it.
        is_alone = findings.claim.columns or len(findings.excerpts[0].index.sentences) == 1
        if not (is_alone or unread_language(findings.text)):
            return None
        return binding(findings).gated(_verdict(Status.SUPPORTED, _QUOTED, 1.0, (passage,), Route.VERBATIM))
    if (figures := findings.figures).proof:
        proven = _verdict(Status.SUPPORTED, figures.proof, 1.0, figures.passages, Route.FIGURES)
        return binding(findings).gated(proven)
    for what, text in (("claim", findings.statement), ("page", findings.text)):
        if language := unread_language(text):
            reason = (
                f"The {what} is in {language}, which the built-in reviewer cannot read. Check it yourself."
            )
            return Verdict(Status.UNREVIEWED, reason, None, NAME, findings.passages, route=Route.LANGUAGE)
    if any(objection.clash for objection in findings.objections):
        return findings.gated(_verdict(Status.UNSURE, "It clashes.", 0.0, findings.passages, Route.FIGURES))
    if not _bears(findings):
        return findings.gated(_verdict(Status.UNSUPPORTED, _NOTHING, 0.0, findings.passages, Route.OVERLAP))
    return None


def binding(findings: Findings) -> Findings:
    """The page's own words or cells cannot misstate its figures or names."""
    kept = (each for each in findings.objections if each.route in (Route.REVERSAL, Route.HEARSAY))
    return replace(findings, objections=tuple(kept))


def _from_model(findings: Findings, relation: Relation) -> Verdict:
    status, reason, route = Status.SUPPORTED, "The passage supports the claim.", Route.MODEL
    passages = findings.passages
    words: list[tuple[int, int]] = []
    is_near = findings.overruled or _shared(findings) or findings.excerpts[0].likeness >= _SAME_MATTER
    score = relation.holds
    if quoted := word_for_word(findings):
        findings, score = binding(findings), copy_score(relation.holds, relation.asserted)
        reason, route, passages = _QUOTED, Route.VERBATIM, (quoted,)
    is_in_doubt = relation.asserted < THRESHOLD and findings.claim.text in findings.text
    if score < THRESHOLD and (quoted or is_in_doubt or relation.lifted > 0.5):
        status, reason, route = Status.UNSURE, _LIFTED, Route.MODEL
        passages = (*passages[:1], *findings.excerpts[0].setting)
    elif score < _FAINT and relation.entailment < _NO_SIGN and not is_near:
        status, reason = Status.UNSUPPORTED, _NOTHING  # only its names made the passage seem close
    elif score < THRESHOLD:
        status, (reason, words) = Status.UNSURE, _why_not(findings, relation)
    verdict = _verdict(status, reason, score, passages, route)
    return findings.gated(replace(verdict, scores=vars(relation), unsupported_words=tuple(words)))


def copy_score(holds: float, asserted: float) -> float:
    """The head for copies has learnt from few plain pages, so a sure answer of the general one stands."""
    return max(asserted, holds - _COPY_DOUBT)


def pair_of(findings: Findings) -> tuple[str, str]:
    """What the model reads."""
    text = _respelled(findings)
    # With no basis named, the reported one is meant.
    return text if "GAAP" in findings.statement else _REPORTED.sub("", text), findings.statement


def _respelled(findings: Findings) -> str:
    """The passages, with each figure that agrees with the claim's spelt as the claim spells it.

    To the model, "1,310" is not "1310", and "196.4 million" is not "roughly $196 million".
    """
    text, statement = findings.text, findings.statement
    ours = [each for each in amounts_in(statement, periods_in(statement)) if not each.range_end]
    edits = []
    for given in amounts_in(text, periods_in(text)) if ours else ():
        same = [
            each
            for each in ours
            if agrees(each, given)
            and abs(each.value - given.value) <= given.value / 8  # "over 6" is true of 9, but is not it
            and (each.negative, given.range_end) == (given.negative, 0)
            and (each.unit.dimension == given.unit.dimension or (each.unit.currency and given.power))
        ]
        if same:
            spelling = min(same, key=lambda each: abs(each.value - given.value)).text
            spelling = spelling.replace(spelling[0], spelling[0].lower(), spelling[1:2].islower())
            is_of = " in " in given.text and "%" in spelling and not text.startswith(" of", given.end)
            edits.append((given.start, given.end, spelling + " of" * is_of))  # "one in five workers"
    return spliced(text, edits)


def _verdict(
    status: Status, reason: str, score: float, passages: tuple[Passage, ...], route: Route
) -> Verdict:
    return Verdict(
        status, reason, score, NAME, passages, route=route, threshold=THRESHOLD, scores={route.value: score}
    )


def word_for_word(findings: Findings) -> Passage | None:
    claim, excerpt = findings.claim, findings.excerpts[0]
    position = excerpt.index.find(findings.statement if claim.columns else claim.text)
    if position is None:
        return None
    if claim.columns:  # the same row under the same headers
        return None if findings.objections else excerpt.passage(position)
    # The same words say something else when "it" follows another sentence.
    leans = findings.statement != claim.text and claim.lead_in
    return None if leans and excerpt.index.find(claim.lead_in) != position - 1 else excerpt.passage(position)


def _bears(findings: Findings) -> bool:
    """Shared words and likeness only earn a claim a reading by the model. They never add to its score."""
    return (
        bool(findings.figures.confirmed or findings.overruled)
        or _shared(findings) >= _BEARING_TERMS
        or any(excerpt.likeness >= _BEARING_LIKENESS for excerpt in findings.excerpts)
    )


def _shared(findings: Findings) -> float:
    """The share of the claim's terms, names aside, that the passages have."""
    names = terms(" ".join(names_in(findings.statement)))
    wanted = set(terms(findings.statement)).difference(names) or set(names)
    return len(wanted.intersection(terms(findings.text))) / max(len(wanted), 1)


def _why_not(findings: Findings, relation: Relation) -> tuple[str, list[tuple[int, int]]]:
    """The reason for a claim that the model did not confirm, with the ranges of the words that it names."""
    claim = findings.claim.text
    denies = relation.contradiction >= _SURE_CONTRADICTION  # the model says so too readily for a red verdict
    if denies and (swap := _swapped(findings)):
        (start, end), theirs = swap
        return f"The claim says “{claim[start:end]}” where the passage says “{theirs}”.", [(start, end)]
    reason = "The passage may say otherwise." if denies else "The reviewer could not confirm all of it."
    if relation.overstated > 0.5:
        hedges = (
            each[0]
            for each in _HEDGE.finditer(findings.passages[0].text)
            if each[0].lower() not in claim.lower()
        )
        named = f", such as “{hedge}”" if (hedge := next(hedges, "")) else ""
        reason = f"The claim may leave out a hedge or a limit that the passage has{named}."
    if lacking := _lacking(findings):
        quoted = ", ".join(f"“{claim[start:end]}”" for start, end in lacking)
        reason += f" The closest passages do not have the words {quoted}."
    return reason, lacking


def _swapped(findings: Findings) -> tuple[tuple[int, int], str] | None:
    """For a near copy of a sentence with one stretch changed: that stretch, and the page's words for it."""
    excerpt = findings.excerpts[0]
    sentence = excerpt.index.sentences[excerpt.positions[0]].text
    ours, theirs = (list(WORD.finditer(text)) for text in (findings.claim.text, sentence))
    first, second = ([term_of(word[0]) or word[0].lower() for word in words] for words in (ours, theirs))
    steps = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
    kept = sum(end - start for step, start, end, _, _ in steps if step == "equal")
    changes = [places for step, *places in steps[1:] if step == "replace"]
    if len(changes) != 1 or kept < _NEAR_COPY * len(ours):
        return None
    start, end, their_start, their_end = changes[0]
    if their_end - their_start > 2 * _MOST_MARKED:
        return None
    return (ours[start].start(), ours[end - 1].end()), sentence[
        theirs[their_start].start() : theirs[their_end - 1].end()
    ]


def _lacking(findings: Findings) -> list[tuple[int, int]]:
    """The longest stretches of the claim whose words the passages lack, in order."""
    given = set(terms(f"{findings.text} said says"))
    words = [word for word in WORD.finditer(findings.claim.text) if term_of(word[0])]
    grouped = groupby(words, lambda word: word[0].isalpha() and term_of(word[0]) not in given)
    runs = sorted((list(run) for is_lacking, run in grouped if is_lacking), key=len, reverse=True)
    longest = [run for run in runs[:_MOST_MARKED] if 2 * len(run) >= len(runs[0])]
    return sorted((run[0].start(), run[-1].end()) for run in longest)


def _settled(by_page: dict[int, Verdict]) -> bool:
    return prevailing(by_page.values()).status in (Status.SUPPORTED, Status.CONTRADICTED)


def _combined(by_page: dict[int, Verdict], together: Verdict | None) -> Verdict:
    verdict = prevailing(by_page.values() or [NO_WORDS])
    if len(by_page) < 2:
        return verdict
    parts = {f"source {number}": each for number, each in by_page.items()}
    if together and together.score is not None:
        parts["together"] = together
        verdict = prevailing([together, verdict])
    elif verdict.status is Status.SUPPORTED:
        agreeing = [
            each for each in by_page.values() if each.status is Status.SUPPORTED and each is not verdict
        ]
        verdict = replace(verdict, passages=verdict.passages + tuple(each.passages[0] for each in agreeing))
        verdict = noting_idle(
            verdict, [at for at, each in by_page.items() if each.status is Status.UNSUPPORTED]
        )
    scores = {f"{part} {name}": score for part, each in parts.items() for name, score in each.scores.items()}
    return replace(verdict, scores={**verdict.scores, **scores})
