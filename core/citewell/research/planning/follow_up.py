"""A question that goes on from an earlier report."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from citewell.asking import as_data
from citewell.concurrency import Cancel
from citewell.ports import ChatModel, Prompt, Reply
from citewell.report.reports import ReportKind
from citewell.report.words import terms
from citewell.research.gathering.gatherer import is_in_scope
from citewell.research.planning.topics import subject_of
from citewell.research.request import Request
from citewell.research.run import Run
from citewell.research.source_set import SourceSet

_IN_FULL = "question in full"
_CARRIES_ON = re.compile(r"(?:(?:and|also|so|then|what about|how about)\b[\s,]*)+", re.IGNORECASE)
_PRONOUN = re.compile(r"\b(?:(its|their|his|her)|it|they|them|he|she|the (?:company|firm|group))\b", re.I)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


def earlier_question(run: Run, request: Request) -> str:
    earlier = run.store.report(request.follows)
    if earlier.kind is ReportKind.AUDIT and request.web and not request.share_own_words:
        run.step("The audit's title comes from your file, so it is not used to plan web searches.")
        return ""
    return str(run.store.recall(earlier.id, _IN_FULL) or earlier.question)


def remember_in_full(run: Run, request: Request) -> None:
    """For the next follow-up, unless that would hand it an audit's title without consent."""
    if run.store.report(request.follows).kind is not ReportKind.AUDIT:
        run.remember(_IN_FULL, request.question)


def in_full(question: str, earlier: str) -> str:
    """The question in a form that stands alone: "and its debt?" names whose debt."""
    opening = _CARRIES_ON.match(question)
    rest = question[opening.end() if opening else 0 :].strip(" ?")
    if not earlier or not rest:
        return question
    subject, own_subject = subject_of(earlier), subject_of(f"and {rest}" if opening else rest)
    years = _YEAR.findall(rest)
    if len(years) == 1 and terms(rest) == terms(years[0]) and _YEAR.search(earlier):
        return _YEAR.sub(years[0], earlier)
    if opening and subject and own_subject and terms(rest) == terms(own_subject):
        return earlier.replace(subject, own_subject)
    if subject and set(terms(subject)) & set(terms(rest)):
        named = rest
    elif subject and _PRONOUN.search(rest):
        named = _PRONOUN.sub(lambda pronoun: f"{subject}'s" if pronoun[1] else subject, rest, count=1)
    elif own_subject and not opening:
        return question
    else:
        named = f"{rest} ({subject or earlier.strip(' ?')})"
    return f"{named[0].upper()}{named[1:]}?"


@dataclass(frozen=True)
class WithEarlierQuestion:
    """A planner that is also told what was asked before."""

    planner: ChatModel
    earlier: str

    @property
    def name(self) -> str:
        return self.planner.name

    def window(self, cancel: Cancel) -> int:
        return self.planner.window(cancel)

    def complete(self, prompt: Prompt, cancel: Cancel, on_text: Callable[[str], None] | None = None) -> Reply:
        context = "The question follows this one, which is context only and needs no plan:"
        system = f"{prompt.system}\n\n{context}\n{as_data('earlier', self.earlier)}"
        return self.planner.complete(replace(prompt, system=system), cancel, on_text)


def take_over_sources(run: Run, request: Request, in_hand: SourceSet) -> None:
    """The earlier report's saved pages become this one's. Nothing is fetched."""
    earlier, taken = run.store.report(request.follows), 0
    for source in earlier.sources:
        if not source.sha256 or not is_in_scope(request, source.url, source.published):
            continue
        taken += 1
        ours = in_hand.at(source.url) or in_hand.add(source.url, source.title)
        if not ours.sha256:
            in_hand.save(ours.number, source.as_reading(run.store.page(source.sha256)))
    run.step(f"Starting from {taken} saved sources of report {earlier.id}", follows=earlier.id)
