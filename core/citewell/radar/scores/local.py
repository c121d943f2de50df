"""The scores that cost nothing: a filter, and a logistic model of what the analyst wants."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from citewell.radar.feeds.model import Entry
from citewell.radar.profile import Profile
from citewell.radar.stories import Method, Score
from citewell.text.words import STOP_WORDS, terms

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese: a character counts as a word
# C++, C# and .NET are words of their own.
_WORD = re.compile(rf"[{_UNSPACED}]|(?:(?<!\S)\.)?[^\W_{_UNSPACED}]+(?:\+\+|#)?|[\U0001f300-\U0001faff]")
_ACCENTS = re.compile("[\u0300-\u036f\xad\u200b-\u200d]")
_LEGAL_FORMS = r"(?:Inc|Corp|Corporation|Ltd|Limited|LLC|[Pp]lc|PLC|GmbH|AG|S\.?A|N\.?V|ASA?|AB|SE)"
_LEGAL_FORM = re.compile(rf",? {_LEGAL_FORMS}\.?$")
_BETWEEN_PHRASES = re.compile(rf"[,;] (?!{_LEGAL_FORMS}\b)")  # people put several on one line
Vector: TypeAlias = NDArray[np.float32]
Numbers: TypeAlias = NDArray[np.float64]
# Cosines between a story and an interest, as the embedder gives them.
FAR = 0.15  # below it, a story is about something else
_EVEN = 0.31  # about as likely to matter as not
_NO_WORD_SHARED, _ALL_WORDS_SHARED = 0.17, 0.42  # stand in for a cosine where there is no vector
# The features: a constant, nearness, an interest's own words, a company, a boosted word.
_PRIOR = np.array([0.0, 12.0, 1.0, 3.2, 2.7])
_FREEDOM = np.array([0.1, 1.0, 0.3, 0.3, 0.3])  # little, so that a run of thumbs down cannot empty the stream
# The story's vector and its headline's words are features too, with weights that start at nothing.
_FREEDOM_OF_MEANING, _FREEDOM_OF_WORDS = 2.0, 2.0
_STEPS = 200
_TEXT_READ = 2000
_NOTICEABLE = 0.5  # log-odds
_LONGEST_QUOTED = 80
_CLOSE, _NEAR = 0.35, 0.27  # cosines


def _spaced(text: str) -> str:
    words = _WORD.findall(_ACCENTS.sub("", unicodedata.normalize("NFKD", text.replace("™", " "))))
    return f" {' '.join(words)} "


class Words:
    """A text, ready to be searched."""

    def __init__(self, text: str) -> None:
        self.as_written = _spaced(text)
        self.folded = self.as_written.casefold()


class Phrases:
    """Letter case, accents and the punctuation between words make no difference."""

    def __init__(self, entries: Iterable[str]) -> None:
        phrases = (phrase for entry in entries for phrase in _BETWEEN_PHRASES.split(entry))
        self._spaced = {phrase: spaced for phrase in phrases if (spaced := self._sought(phrase)).strip()}

    def first_in(self, words: Words) -> str:
        return next((phrase for phrase, spaced in self._spaced.items() if self._is_in(spaced, words)), "")

    def _sought(self, phrase: str) -> str:
        return _spaced(phrase).casefold()

    def _is_in(self, spaced: str, words: Words) -> bool:
        return spaced in words.folded


class Companies(Phrases):
    """Headlines drop the "Inc.", and an apple is not Apple."""

    def _sought(self, phrase: str) -> str:
        return _spaced(_LEGAL_FORM.sub("", phrase))

    def _is_in(self, spaced: str, words: Words) -> bool:
        folded = spaced.casefold()
        if folded not in words.folded:
            return False
        may_be_a_common_word = spaced.strip().isalnum() and (spaced.istitle() or spaced.isupper())
        return not may_be_a_common_word or words.folded.count(folded) > words.as_written.count(folded)


@dataclass(frozen=True)
class Signs:
    """What ties one story to the profile."""

    entry: Entry
    vector: Vector | None
    topic: str  # the nearest interest or goal, if the profile has any
    nearness: float
    by_meaning: bool  # else by words alone
    in_its_words: bool
    company: str
    boost: str
    mute: str


def _terms(text: str) -> set[str]:
    """US, IT and WHO are no stop words."""
    capitals = re.findall(r"\b[A-Z]{2,}\b", text)
    return {*terms(text), *(word for word in capitals if word.lower() in STOP_WORDS)}


class Matcher:
    def __init__(self, profile: Profile, topic_vectors: Vector | None) -> None:
        self._topics, self._vectors = profile.topics, topic_vectors
        self._terms = [_terms(topic) for topic in self._topics]
        self._companies = Companies(profile.companies)
        self._boost, self._mute = Phrases(profile.boost), Phrases(profile.mute)

    def signs(self, entry: Entry, vector: Vector | None) -> Signs:
        text = f"{entry.title}\n{entry.text[:_TEXT_READ]}"
        words = Words(text)
        named = (each.first_in(words) for each in (self._companies, self._boost, self._mute))
        return Signs(entry, vector, *self._nearest(text, vector), *named)

    def _nearest(self, text: str, vector: Vector | None) -> tuple[str, float, bool, bool]:
        if not self._topics:
            return "", _EVEN, False, False
        present = _terms(text)
        shared = np.array([len(wanted & present) / max(len(wanted), 1) for wanted in self._terms])
        if by_meaning := vector is not None and self._vectors is not None:
            nearness = np.dot(np.asarray(self._vectors), np.asarray(vector))
            # A long text may have "energy" and "transition" in places far apart.
            shared *= np.array([len(wanted) < 2 for wanted in self._terms]) | (nearness >= _NEAR)
        else:
            nearness = _NO_WORD_SHARED + (_ALL_WORDS_SHARED - _NO_WORD_SHARED) * shared
        best = int(np.argmax(_PRIOR[1] * nearness + _PRIOR[2] * (shared == 1)))
        return self._topics[best], float(nearness[best]), by_meaning, bool(shared[best] == 1)


@dataclass(frozen=True)
class Estimate:
    value: float
    shift: float  # in log-odds, owed to the thumbs
    like: str  # the headline of the thumbed story that did most to shift it


class LocalModel:
    """The most probable weights under a normal prior, solved by example: there are few, and many features."""

    def __init__(self, examples: Sequence[Signs], liked: Sequence[bool]) -> None:
        self._examples = examples
        self._pulls: Numbers = np.zeros(len(examples))
        if examples:
            likeness, prior = _likeness(examples, examples), _features(examples) @ _PRIOR
            # Newton's steps with the curvature at its bound of 1/4, which cannot overshoot.
            step = np.linalg.inv(np.eye(len(examples)) + likeness / 4)
            wanted = np.array(liked, float)
            for _ in range(_STEPS):
                self._pulls += step @ (wanted - _logistic(prior + likeness @ self._pulls) - self._pulls)

    def estimates(self, stories: Sequence[Signs]) -> list[Estimate]:
        if not stories:
            return []
        prior = _features(stories) @ _PRIOR
        if not self._examples:
            return [Estimate(float(value), 0.0, "") for value in _logistic(prior)]
        parts = _likeness(stories, self._examples) * self._pulls
        shifts = parts.sum(axis=1)
        strongest = (parts * np.sign(shifts)[:, None]).argmax(axis=1)
        return [
            Estimate(float(value), float(shift), self._examples[example].entry.title)
            for value, shift, example in zip(_logistic(prior + shifts), shifts, strongest, strict=True)
        ]


def _logistic(log_odds: Numbers) -> Numbers:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2, np.float64)


def _features(stories: Sequence[Signs]) -> Numbers:
    """Nearness has a floor, so that a watched company or a boosted word always lifts a story into view."""
    rows = [
        (1, max(s.nearness, 0.1) - _EVEN, s.in_its_words, bool(s.company), bool(s.boost)) for s in stories
    ]
    return np.array(rows, float)


def _likeness(stories: Sequence[Signs], examples: Sequence[Signs]) -> Numbers:
    width = next((len(each.vector) for each in examples if each.vector is not None), 0)
    known = sorted({term for each in examples for term in terms(each.entry.title)})
    columns = {term: column for column, term in enumerate(known)}

    def scaled(some: Sequence[Signs]) -> Vector:
        rows = np.zeros((len(some), len(columns) + width), np.float32)
        for row, each in zip(rows, some, strict=True):
            if own := set(terms(each.entry.title)):
                row[[columns[term] for term in own if term in columns]] = _FREEDOM_OF_WORDS / len(own) ** 0.5
            if width and each.vector is not None:
                row[len(columns) :] = _FREEDOM_OF_MEANING * each.vector
        return np.hstack([_features(some) * _FREEDOM, rows], dtype=np.float32)

    return (scaled(stories) @ scaled(examples).T).astype(np.float64)


def local_score(profile: Profile, signs: Signs, estimate: Estimate, thumbs: int, shown_from: float) -> Score:
    """`how` is one sentence, so that a note can follow it."""
    if signs.mute:
        return Score(0.0, f"You muted “{signs.mute}”.", "Filtered out by a muted word.", Method.FILTER)
    shown = estimate.value >= shown_from
    why = _reason(profile, signs, estimate, shown)
    if signs.by_meaning and signs.nearness < FAR and not shown:
        return Score(estimate.value, why, "Filtered out as far in meaning from your profile.", Method.FILTER)
    learnt = f" and {thumbs:,} of your thumbs" if thumbs else ""
    if not (signs.topic or signs.company or signs.boost):
        return Score(estimate.value, why, f"Ranked by date{learnt}.", Method.LOCAL)
    basis = "your profile" if signs.by_meaning else "the words of your profile"
    return Score(estimate.value, why, f"Scored on this computer, from {basis}{learnt}.", Method.LOCAL)


def _reason(profile: Profile, signs: Signs, estimate: Estimate, shown: bool) -> str:
    topic = f"your {'interest' if signs.topic in profile.interests else 'goal'} “{signs.topic}”"
    reasons = []
    if signs.company:
        reasons.append(f"Mentions {signs.company}, which you watch.")
    if signs.in_its_words or (signs.topic and signs.nearness >= _CLOSE):
        reasons.append(f"Matches {topic}.")
    elif signs.topic and signs.nearness >= _NEAR:
        reasons.append(f"{'May bear on' if signs.by_meaning else 'Shares words with'} {topic}.")
    if signs.boost:
        reasons.append(f"Mentions “{signs.boost}”, which you boost.")
    lifted = estimate.shift >= _NOTICEABLE or (shown and signs.topic and not reasons and estimate.shift > 0)
    lowered = estimate.shift <= -_NOTICEABLE and (reasons or not signs.topic)
    if lifted or lowered:
        reasons.append(_thumbed(signs, estimate))
    if reasons:
        return " ".join(reasons)
    if signs.by_meaning and signs.nearness >= FAR:
        return f"At most loosely related to {topic}."
    if signs.topic:
        return "Matches none of your interests or goals."
    return "Your profile names no interests yet, so the newest stories come first."


def _thumbed(signs: Signs, estimate: Estimate) -> str:
    thumb = "a thumb up" if estimate.shift > 0 else "a thumb down"
    if estimate.like == signs.entry.title:
        return f"You gave it {thumb}."
    title = estimate.like if len(estimate.like) <= _LONGEST_QUOTED else f"{estimate.like[:_LONGEST_QUOTED]}…"
    return f"Resembles “{title}”, which you gave {thumb}."
