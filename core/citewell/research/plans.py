"""A plan, and the one that code makes when no model does."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import date
from enum import StrEnum
from typing import Any

from citewell.report.sentences import sentence_spans
from citewell.report.words import STOP_WORDS, terms

_ASKS = r"(?:what|which|who|when|where|why|how|is|are|was|were|has|have|does|did|do|will|can)\b"
_NEXT_QUESTION = re.compile(
    rf"(?:;\s+(?:and\s+)?|,\s+and\s+)(?={_ASKS})|(?:,|\sand)\s+(?=(?:what|why|how)\b)", re.I
)
_NAME = re.compile(r"\b[A-Z][\w&-]*(?: [A-Z][\w&-]*)*")
_PRONOUN = re.compile(r"\b(?:(its|their|his)|it|they|he|she|the (?:company|firm|group))\b")
_ABOUT_NOW = re.compile(
    r"\b(?:latest|current(?:ly)?|recent(?:ly)?|now|today|this (?:year|quarter|month))\b", re.I
)


class QuestionKind(StrEnum):
    LOOK_UP = "look_up"
    COMPARISON = "comparison"
    DUE_DILIGENCE = "due_diligence"
    LITERATURE = "literature"
    NEWS = "news"


@dataclass(frozen=True)
class SubQuestion:
    text: str
    queries: tuple[str, ...]


@dataclass(frozen=True)
class Plan:
    sub_questions: tuple[SubQuestion, ...]
    kind: QuestionKind = QuestionKind.LOOK_UP

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Plan":
        return cls(
            tuple(SubQuestion(each["text"], tuple(each["queries"])) for each in stored["sub_questions"]),
            QuestionKind(stored.get("kind", QuestionKind.LOOK_UP)),
        )


def plan_in_code(question: str, today: date) -> Plan:
    """One sub-question for each thing asked, each naming its subject."""
    subject = _subject(question)
    texts = dict.fromkeys(_naming(subject, part) for part in _parts(question))
    return Plan(tuple(SubQuestion(text, (_query(text, today),)) for text in texts))


def _parts(question: str) -> list[str]:
    question = " ".join(question.split())
    sentences = [question[start:end] for start, end in sentence_spans(question)]
    if not all(sentence.endswith("?") for sentence in sentences):
        return [question]  # background and question depend on each other
    parts = [part.rstrip("?, ") for sentence in sentences for part in _NEXT_QUESTION.split(sentence)]
    if not all(terms(part) for part in parts):
        return [question]  # "..., and why?" cannot stand alone
    return [f"{part[0].upper()}{part[1:]}?" for part in parts]


def _subject(question: str) -> str:
    for found in _NAME.finditer(question):
        words = found[0].split()
        if found.start() == 0 and (len(words) == 1 or words[0].lower() in STOP_WORDS):
            words = words[1:]  # any first word has a capital
        if words and words[0].lower() not in STOP_WORDS:
            return " ".join(words)
    return ""


def _naming(subject: str, part: str) -> str:
    if not subject or set(terms(subject)) & set(terms(part)):
        return part
    return _PRONOUN.sub(lambda pronoun: f"{subject}'s" if pronoun[1] else subject, part, count=1)


def _query(text: str, today: date) -> str:
    if re.search(r"\blast year\b", text, re.I):
        return f"{text} {today.year - 1}"
    return f"{text} {today.year}" if _ABOUT_NOW.search(text) else text
