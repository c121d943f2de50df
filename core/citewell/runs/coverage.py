"""The coverage stage: whether the report answers each sub-question, and which named files were not read."""

import hashlib
import json
import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from urllib.parse import unquote, urlsplit

from citewell.concurrency import in_parallel
from citewell.documents import screening
from citewell.documents.detection import SUFFIXES
from citewell.report.drafts import Claim
from citewell.report.events import Stage
from citewell.report.reports import Report, ReportKind, unread_gap
from citewell.report.sources import Passage, Source
from citewell.report.verdicts import Coverage, Status
from citewell.retrieval.filers import filer_of
from citewell.review.passages.statements import statement_of
from citewell.review.reviewer import Reviewer
from citewell.runs.plans import listed, searches_of
from citewell.runs.run import Run
from citewell.text.addresses import is_on_the_web
from citewell.text.words import names_in, subjects_of, terms

_LACKS = "figures not found"  # a checkpoint
_QUESTIONS_AT_ONCE = 8
_NO_CLAIM = "No claim speaks to it."
FOUND_HERE = "cells found here"  # a checkpoint, which an import cannot forge: a sentence for each question
_ROOM = 4_000  # characters of a report that the reviewer reads for one question
_PAGE_OPENING = 300  # characters in which a page says whom it is about
_NO_SUBJECT = re.compile(r"(?:Its?|We|Our|The (?:company|firm|group|business))\b")

Judged = list[tuple[Coverage, Sequence[Passage]]]
# Formats that we cannot read are listed too, because such a file may hold the answer.
_DOCUMENT_SUFFIXES = SUFFIXES | {
    *(".doc", ".docm", ".rtf", ".odt", ".pages", ".wpd", ".epub", ".xps", ".eml", ".msg", ".mht", ".mhtml"),
    *(".xls", ".xlsb", ".ods", ".numbers", ".ppt", ".pptm", ".pps", ".ppsx", ".odp"),
}


def finish_coverage(run: Run, questions: Sequence[str], reviewer: Reviewer) -> None:
    """Judged on the standing claims: an answer that is only in a cited page is no use to a reader."""
    run.begin(Stage.COVERAGE, "Checking what is answered")
    report, judged_on = run.report(), None
    while report.standing_claims != judged_on:  # the analyst may change them while the reviewer reads
        judged_on = report.standing_claims
        if report.grid:
            found = [coverage for coverage, _ in _judge_cells(run, report, reviewer)]
        else:
            known = _settled_in_code(run, report)
            rest = [question for question in questions if question not in known]
            judged = judge_questions(run, rest, _Text(run, report).passages_for, reviewer, _NO_CLAIM)
            known |= {question: coverage for question, (coverage, _) in zip(rest, judged, strict=True)}
            found = [known[question] for question in questions]
        recorded = run.report().coverage
        save_coverage(run, [coverage for coverage in found if coverage not in recorded])
        report = run.report()


def _judge_cells(run: Run, report: Report, reviewer: Reviewer) -> Judged:
    """A cell is answered by its own claims alone. The reviewer reads those that code did not find here."""
    standing, found_here = set(report.standing_claims), run.load_checkpoint(FOUND_HERE) or {}
    settled: Judged = []
    to_read: dict[str, list[Passage]] = {}
    for cell in report.cells:
        claims = [claim for claim in cell.claims if claim in standing]
        if any(claim.text == found_here.get(cell.question) for claim in claims):
            settled.append((Coverage(cell.question, True, 1.0, "code", "It was found for this cell."), ()))
        else:
            to_read[cell.question] = [
                Passage(min(each.sources, default=0), "", each.start, each.end, statement_of(each))
                for each in claims
            ]
    return settled + judge_questions(run, list(to_read), to_read.__getitem__, reviewer, _NO_CLAIM)


def record_figures(run: Run, answers: Mapping[str, str], lacks: Mapping[str, str]) -> None:
    """By sub-question: the sentence that gives its figure, or why the sources have none."""
    run.save_checkpoint(FOUND_HERE, dict(answers))
    run.save_checkpoint(_LACKS, dict(lacks))


def figures_given(run: Run) -> dict[str, str]:
    return dict(run.load_checkpoint(FOUND_HERE) or {})


def figures_lacking(run: Run) -> dict[str, str]:
    return dict(run.load_checkpoint(_LACKS) or {})


def _settled_in_code(run: Run, report: Report) -> dict[str, Coverage]:
    """A figure's sentence answers only while it stands and is green."""
    lacks = figures_lacking(run)
    green = {each.text for each in report.standing_claims if report.verdict(each).status is Status.SUPPORTED}
    return {question: Coverage(question, False, 0.0, "code", why) for question, why in lacks.items()} | {
        question: Coverage(question, True, 1.0, "code")
        for question, sentence in figures_given(run).items()
        if sentence in green
    }


class _Text:
    """A report's standing claims, in the shape in which a reviewer reads evidence."""

    def __init__(self, run: Run, report: Report) -> None:
        self._statements = [(claim, statement_of(claim)) for claim in report.standing_claims]
        cited = {number for claim, _ in self._statements for number in claim.sources}
        self._filers = {
            source.number: filer
            for source in report.sources
            if source.sha256 and source.number in cited and (filer := filer_of(run.store.page(source.sha256)))
        }
        self._titles = {source.number: screening.safe_title(source.title) for source in report.sources}
        self._topics = {
            source.number: set(terms(self._titles[source.number]))
            | set(terms(run.store.page(source.sha256).text[:_PAGE_OPENING]))
            for source in report.sources
            if source.sha256 and source.number in cited
        }

    def passages_for(self, question: str) -> list[Passage]:
        """As many claims as there is room for, those with most of the question's words first."""
        wanted, subjects = set(terms(question)), subjects_of(question)
        texts = [
            (claim, self._with_filer(claim, text, question) or self._with_subject(claim, text, subjects))
            for claim, text in self._statements
            if not text.endswith(("?", "？"))
        ]
        if all(wanted.isdisjoint(terms(text)) for _, text in texts):
            return []
        texts.sort(
            key=lambda each: [-len(wanted & set(terms(words))) for words in (each[1], each[0].heading)]
        )
        passages: list[Passage] = []
        room = _ROOM
        for claim, text in texts:
            if passages and len(text) > room:
                break
            room -= len(text)
            source = min(claim.sources, default=0)
            text = text if any(each.source == source for each in passages) else self._titled(claim, text)
            passages.append(Passage(source, "", claim.start, claim.end, text))
        return passages

    def _titled(self, claim: Claim, text: str) -> str:
        """A quote stands under its page's title, which says whose it is unless it opens with another name."""
        title = self._titles.get(min(claim.sources, default=0), "")
        named, opening = set(terms(title)), [name for name in names_in(f" {text}") if text.startswith(name)]
        is_other = bool(opening) and named.isdisjoint(terms(opening[0]))
        return text if claim.heading != title or is_other or named <= set(terms(text)) else f"{title}: {text}"

    def _with_filer(self, claim: Claim, text: str, question: str) -> str:
        """What a filing says is about its issuer, under whatever name the question gives that."""
        for filer in filter(None, map(self._filers.get, claim.sources)):
            for start, end in filer.mentions(question):
                year = f", fiscal {filer.year}" if filer.year else ""
                return f"{question[start:end]} {filer.kind}{year}: {text}"
        return ""

    def _with_subject(self, claim: Claim, text: str, subjects: Sequence[str]) -> str:
        """A claim that names nobody, such as "The company employs 840", is about whom its page is about."""
        if names_in(text) and not (claim.columns or _NO_SUBJECT.match(text)):
            return text
        topics = [self._topics.get(number, set()) for number in claim.sources]
        for name in subjects:
            if any(topic.issuperset(terms(name)) for topic in topics):
                return text if name in text else f"{name}: {text}"
        return text


def judge_questions(
    run: Run,
    questions: Sequence[str],
    passages_for: Callable[[str], Sequence[Passage]],
    reviewer: Reviewer,
    if_none: str,
) -> Judged:
    ranking = threading.Lock()  # one question's call is under way while the next one's passages are ranked

    def judge(question: str) -> tuple[str, tuple[Coverage, Sequence[Passage]]]:
        with ranking:
            passages = passages_for(question)
        if not passages:
            return question, (Coverage(question, False, 0.0, reviewer.name, if_none), ())
        return question, (_judged_once(run, question, passages, reviewer), passages)

    found = dict(in_parallel(questions, judge, _QUESTIONS_AT_ONCE, run.cancel))
    return [found[question] for question in questions]


def _judged_once(run: Run, question: str, passages: Sequence[Passage], reviewer: Reviewer) -> Coverage:
    asked = [reviewer.identity, question, sorted(passage.text for passage in passages)]
    key = f"coverage: {hashlib.sha256(json.dumps(asked).encode()).hexdigest()}"
    if known := run.load_checkpoint(key):
        return Coverage(**known)
    coverage = reviewer.coverage(question, passages, run.cancel)
    if coverage.probability is not None:
        run.save_checkpoint(key, asdict(coverage))
    return coverage


def save_coverage(run: Run, coverage: Sequence[Coverage]) -> None:
    run.store.save_coverage(run.id, coverage)
    for each in coverage:
        if each.probability is None:
            run.problem(f"Coverage could not be checked for “{each.question}” {each.reason}")
        elif each.answered:
            run.step(f"Answered ({each.probability:.2f}): {each.question}", probability=each.probability)
        else:
            searches = searches_of(run, each.question)
            run.step(
                f"Not answered ({each.probability:.2f}): {each.question} {listed(searches)}",
                probability=each.probability,
                queries=list(dict.fromkeys(search.query for search in searches)),
            )


def may_be_evidence(path: Path) -> bool:
    """Of what a folder holds: a document with something in it, or a folder. Not a picture or a program."""
    is_document = path.suffix.lower() in _DOCUMENT_SUFFIXES
    try:
        return path.is_dir() or (is_document and path.stat().st_size > 0)
    except OSError:
        return is_document


def note_unread(run: Run, unread: Iterable[str], read: Iterable[str]) -> None:
    """Both by name. A resumed run may have read what it could not read before."""
    missing = dict.fromkeys(unread)
    for name in missing:
        run.store.add_failed_step(run.id, unread_gap(name))
    if now_read := set(read).difference(missing):
        run.store.drop_failed_steps(run.id, [unread_gap(name) for name in now_read])


def note_sources(run: Run, named: Iterable[Source]) -> None:
    if sources := list(named):
        unread = (_name(each) for each in sources if not each.sha256)
        note_unread(run, unread, (_name(each) for each in sources if each.sha256))


def close_gaps_now_read(run: Run) -> None:
    """After a page was supplied or fetched again. In research, a file that was not read is no source."""
    report = run.report()
    sources = [each for each in report.sources if report.kind is ReportKind.AUDIT or is_on_the_web(each.url)]
    still_unread = {_name(each) for each in sources if not each.sha256}
    note_unread(run, (), {_name(each) for each in sources} - still_unread)


def _name(source: Source) -> str:
    """Without a folder, a login or a query, any of which may be private."""
    if is_on_the_web(source.url):
        parts = urlsplit(source.url)
        return f"{parts.hostname}{parts.path}".rstrip("/")
    cited_as = source.title if source.url.lower().startswith("file-service:") else unquote(source.url)
    return cited_as.replace("\\", "/").rpartition("/")[2] or source.title
