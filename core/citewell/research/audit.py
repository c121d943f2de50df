"""Reviewing a report that someone else wrote."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from citewell.concurrency import interruptibly
from citewell.errors import CitewellError
from citewell.report.events import Stage
from citewell.report.importers.numbered import Imported, read_numbered
from citewell.report.sources import Reading, Source, SourceState
from citewell.research.reading import read_pages, save_reading
from citewell.research.reviewing import finish_review
from citewell.research.run import Run
from citewell.research.source_set import SourceSet, is_on_the_web
from citewell.review.reviewer import Reviewer
from citewell.sources.fetch import Fetcher
from citewell.sources.own_documents import read_file, read_text_file
from citewell.sources.ranking import Ranker

_LARGEST_REPORT = 2_000_000


def read_report(path: Path) -> Imported:
    imported = read_numbered(read_text_file(path, _LARGEST_REPORT))
    if not imported.draft.claims:
        raise CitewellError(f"{path.name} holds no claim to check. Choose a report written in Markdown.")
    return imported


def save_import(run: Run, imported: Imported) -> None:
    for source in imported.sources:
        run.store.save_source(run.id, source)
    run.store.save_draft(run.id, imported.draft)
    if not imported.sources or not any(claim.sources for claim in imported.draft.claims):
        run.store.add_notice(
            run.id,
            "No citations were understood. Cite as “[1]”, and end with lines such as “[1] Title: address”.",
        )


def audit(run: Run, own_files: Sequence[Path], fetcher: Fetcher | None, reviewer: Reviewer) -> None:
    """With no fetcher, no source is read, and only the citations are checked.

    Called again on the same report, it goes on from where that stopped.
    """
    in_hand = SourceSet(run, Ranker())
    if fetcher:
        run.begin(Stage.READ, "Reading pages")
        by_name: defaultdict[str, list[Path]] = defaultdict(list)
        for path in own_files:
            by_name[path.name.casefold()].append(path)
        waiting = [] if run.recall("pages tried") else [each for each in in_hand.sources if not each.sha256]
        for source in waiting:
            if not is_on_the_web(source.url):
                save_reading(run, in_hand, source, _read_own_file(run, source, by_name))
        read_pages(run, in_hand, [each for each in waiting if is_on_the_web(each.url)], fetcher, run.cancel)
        run.remember("pages tried", True)
    run.begin(Stage.REVIEW, "Checking claims")
    finish_review(run, in_hand, reviewer)


def _read_own_file(run: Run, source: Source, by_name: defaultdict[str, list[Path]]) -> Reading:
    """Only a file that the analyst handed over is opened, whatever path the report names."""
    name = PureWindowsPath(unquote(source.url or source.title)).name  # splits at either slash
    match by_name[name.casefold()]:
        case [path]:
            reading = interruptibly(lambda: read_file(path), run.cancel)
            return replace(reading, title=source.title) if source.title != source.url else reading
        case [] if not source.url:
            reason = "The report gives no address for it."
        case []:
            reason = f"“{name}” is not among the files given. Add it, or its folder, and audit again."
        case paths:
            reason = f"{len(paths)} of the files given are called “{name}”. Give only the one that is meant."
    return Reading(source.url, source.title, SourceState.NOT_FETCHED, reason)
