"""Citewell as its front ends see it.

What only a run needs is imported when a run starts, so that browsing the library stays light.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from citewell.app.catalogue import Backups, Catalogue
from citewell.app.decisions import Decisions
from citewell.app.exports import Exports
from citewell.app.folders import Folders
from citewell.app.previews import Previews
from citewell.app.setup import Setup
from citewell.concurrency import Cancel, interruptibly
from citewell.data_folder import home_folder
from citewell.documents.model import Page, ReadResult, ScanWatcher, unwatched
from citewell.errors import CitewellError
from citewell.library.store import LibraryStore
from citewell.ports import Scope
from citewell.providers.keys import Keys
from citewell.report.drafts import Draft
from citewell.report.events import Event, EventKind, Sent, Watcher, sent
from citewell.report.grids import Grid
from citewell.report.reports import Report, Summary
from citewell.report.verdicts import Verdict
from citewell.review.circuit import Circuits
from citewell.settings import Settings
from citewell.settings_file import load_settings, save_settings

if TYPE_CHECKING:
    from citewell.app.proposals import Proposals
    from citewell.app.runs import Runs
    from citewell.app.scores import Scores
    from citewell.app.search import LibrarySearch
    from citewell.app.wiring import Wiring
    from citewell.citations.imports.reader import Imported
    from citewell.documents.pdf.pictures import PagePicture
    from citewell.documents.screening import Catch
    from citewell.radar.digest.digests import Digests
    from citewell.radar.radar import Radar
    from citewell.runs.plans import Plan
    from citewell.runs.request import Budget, Request


class App:
    """Runs block until they end. Bad input raises CitewellError before a report exists;
    after that, a failure or a stop is recorded in the report that is returned."""

    def __init__(self, home: Path | None = None) -> None:
        self.home = home or home_folder()
        self.keys = Keys()
        self._library = LibraryStore(self.home)
        self._circuits = Circuits()
        self._previews = Previews()
        self._on_screen: tuple[str, ...] | None = None  # None without a window
        self.decisions = Decisions(self._library, self.home, self._wiring)
        self.setup = Setup(self.home, self.keys, self._circuits, self._wiring)
        self.backups = Backups(self.home)
        self.folders = Folders(self.home)
        self.catalogue = Catalogue(self._library, self.home)
        self.exports = Exports(self._library, self.decisions, self.home, self.review_again)

    @cached_property
    def proposals(self) -> "Proposals":
        from citewell.app.proposals import Proposals

        return Proposals(self._library, self.decisions, self._wiring)

    @cached_property
    def scores(self) -> "Scores":
        from citewell.app.scores import Scores

        return Scores(self._library.connections, self.home)

    @cached_property
    def search(self) -> "LibrarySearch":
        from citewell.app.search import LibrarySearch

        return LibrarySearch(self._library, lambda: self._wiring().ranker())

    @cached_property
    def digests(self) -> "Digests":
        from citewell.radar.digest.digests import Digests

        return Digests(self._library, self.home, self.settings, self.keys)

    @cached_property
    def radar(self) -> "Radar":
        from citewell.radar.radar import Radar, RadarParts

        def parts() -> RadarParts:
            wiring = self._wiring()
            local, remote = (wiring.ranker().embedder, wiring.entailment()), wiring.remote
            return RadarParts(wiring.settings, wiring.meter, *local, remote.classifier, remote.ranking_chat)

        return Radar(self._library.connections, self.home, parts, self.digests.last_made)

    def close(self) -> None:
        self._library.close()

    # Settings

    def settings(self) -> Settings:
        return load_settings(self.home)

    def save_settings(self, settings: Settings) -> None:
        save_settings(self.home, settings)
        self._circuits.allow_probes()  # a key may have been put right

    # Reading the library

    def report(self, report_id: str) -> Report:
        from citewell.providers.models import BUILTIN_REVIEWER

        report = replace(self._library.report(report_id), builtin_model=BUILTIN_REVIEWER)
        return report.without_text() if report.withheld else report

    def summaries(self, newest: int | None = None) -> list[Summary]:
        return self._library.summaries(newest)

    def follow_ups(self, report_id: str) -> list[Report]:
        """The reports that follow this one, or one of those, oldest first."""
        return [self.report(each) for each in self._library.follow_ups(report_id)]

    def page(self, sha256: str) -> Page:
        return self._library.page(sha256)

    def page_picture(self, page: Page, number: int) -> "PagePicture | None":
        """One page, from 1, of the PDF that `page` was read from. None if only its text was saved."""
        from citewell.documents.pdf.pictures import picture_of

        content = self._library.original(page.sha256)
        return None if content is None else picture_of(content, page, number)

    def events(self, report_id: str) -> list[Event]:
        events = self._library.events(report_id)
        return list(map(_without_text, events)) if self._library.is_withheld(report_id) else events

    def sent(self, report_id: str) -> list[Sent]:
        """What left this computer for the report, oldest first."""
        return sent(self.events(report_id))

    def drafts(self, report_id: str) -> list[Draft]:
        """Oldest first; none while the report is withheld."""
        return [] if self._library.is_withheld(report_id) else self._library.drafts(report_id)

    # Research

    def plan(self, question: str, *, depth: str = "standard", cancel: Cancel) -> "Plan":
        """A plan to edit and hand to `research`, whose report then shows what the planning took."""
        from citewell.runs.request import Request

        request = Request(question.strip(), depth_name=depth)
        return self._previews.plan(request, self._wiring(), cancel)

    def research(
        self,
        question: str,
        *,
        docs: Sequence[Path] = (),
        web: bool | None = None,
        depth: str = "standard",
        scope: Scope | None = None,
        addresses: Sequence[str] = (),
        saved_pages: bool = False,
        follows: str = "",
        inherit: bool = True,
        plan: "Plan | None" = None,
        budget: "Budget | None" = None,
        share_own_words: bool = False,
        instructions: str = "",
        words: int | None = None,
        watch: Watcher,
        cancel: Cancel,
    ) -> Report:
        """A follow-up keeps the earlier folders and limits if `inherit`. Only `web=True` lifts no-web."""
        from citewell.runs.request import Budget, Request

        request = Request(
            question.strip(),
            docs=tuple(docs),
            web=web is not False,
            depth_name=depth,
            scope=scope or Scope(),
            addresses=tuple(addresses),
            saved_pages=saved_pages,
            follows=follows.strip(),
            plan=plan,
            budget=budget or Budget(),
            share_own_words=share_own_words,
            instructions=instructions.strip(),
            words=words,
        )
        return self.report(self._runs(watch, cancel).research(request, inherit, web is True))

    def compare(
        self,
        rows: Sequence[str],
        columns: Sequence[str],
        *,
        adds_to: str = "",
        docs: Sequence[Path] = (),
        web: bool | None = None,
        depth: str = "standard",
        scope: Scope | None = None,
        addresses: Sequence[str] = (),
        saved_pages: bool = False,
        follows: str = "",
        inherit: bool = True,
        budget: "Budget | None" = None,
        share_own_words: bool = False,
        watch: Watcher,
        cancel: Cancel,
    ) -> Report:
        """A new grid, or more rows and columns for the report `adds_to`. Sources are as in research."""
        from citewell.runs.request import Budget, Request

        if adds_to and follows:
            raise CitewellError("A comparison either adds to a report or follows one. Choose one of the two.")
        if not (grid := self._library.report(adds_to).grid if adds_to else Grid((), ())):
            raise CitewellError(f"Report {adds_to} is no comparison, so it has no grid to add to.")
        grid = grid.extended(rows, columns)
        request = Request(
            grid.title,
            docs=tuple(docs),
            web=web is not False,
            depth_name=depth,
            scope=scope or Scope(),
            addresses=tuple(addresses),
            saved_pages=saved_pages,
            follows=(adds_to or follows).strip(),
            budget=budget or Budget(),
            share_own_words=share_own_words,
        )
        runs = self._runs(watch, cancel)
        return self.report((runs.extend if adds_to else runs.compare)(request, grid, inherit, web is True))

    def request_of(self, report_id: str) -> "Request":
        """The folders and limits that a follow-up to this report inherits."""
        from citewell.runs.request import request_of

        return request_of(self._library, report_id)

    def research_story(self, story_id: int, *, watch: Watcher, cancel: Cancel) -> Report:
        """A brief from the story's links, and from the web if search is on."""
        from citewell.radar.brief import story_request

        request = story_request(self.radar.story(story_id), self.settings())
        return self.report(self._runs(watch, cancel).research(request))

    # Audits

    def parse_report(self, path: Path, cancel: Cancel) -> "Imported":
        """What `audit` would make of the file. Nothing is stored or fetched."""
        from citewell.runs.audit import parse_file

        return parse_file(path, cancel)

    def parse_pasted(self, text: str, html: str, cancel: Cancel) -> "Imported":
        from citewell.documents.report_files import read_pasted
        from citewell.runs.audit import parse_report

        return interruptibly(lambda: parse_report(read_pasted(text, html)), cancel)

    def audit(
        self,
        report: "Path | Imported",
        *,
        docs: Sequence[Path] = (),
        fetch: bool = True,
        find_sources: bool = False,
        watch: Watcher,
        cancel: Cancel,
    ) -> Report:
        imported = self.parse_report(report, cancel) if isinstance(report, Path) else report
        return self.report(self._runs(watch, cancel).audit(imported, docs, fetch, find_sources))

    # Later runs on a stored report

    def fetch_sources(self, report_id: str, *, watch: Watcher, cancel: Cancel) -> Report:
        """Read those sources of an audit that have no page, and review their claims."""
        return self.report(self._runs(watch, cancel).fetch_sources(report_id))

    def supply_source(
        self, report_id: str, number: int, path: Path, *, watch: Watcher, cancel: Cancel
    ) -> Report:
        """Read the analyst's file in place of the source's page, and review its claims."""
        return self.report(self._runs(watch, cancel).supply_source(report_id, number, path))

    def use_archived_copy(self, report_id: str, number: int, *, watch: Watcher, cancel: Cancel) -> Report:
        return self.report(self._runs(watch, cancel).use_archived_copy(report_id, number))

    def recheck(self, report_id: str, *, watch: Watcher, cancel: Cancel) -> Report:
        return self.report(self._runs(watch, cancel).recheck(report_id))

    def resume(self, report_id: str, *, watch: Watcher, cancel: Cancel) -> Report:
        """Go on with a stopped, failed or killed run: its own request, with today's settings."""
        return self.report(self._runs(watch, cancel).resume(report_id))

    def review_again(self, report_id: str, *, watch: Watcher, cancel: Cancel) -> Report:
        return self.report(self._runs(watch, cancel).review_again(report_id))

    def rewrite(
        self, report_id: str, section: str, instructions: str = "", *, watch: Watcher, cancel: Cancel
    ) -> Report:
        """Have the section with this heading or number written again. Raises if it stands as it was."""
        return self.report(self._runs(watch, cancel).rewrite(report_id, section, instructions))

    def review_first(self, claim_ids: Sequence[str]) -> None:
        """Name the claims that are on screen. Any review, under way or to come, takes them next."""
        self._on_screen = tuple(claim_ids)

    # The sample, and work that stores no report

    def demo(self, *, watch: Watcher, cancel: Cancel) -> list[Report]:
        """The real pipeline on the sample, with the parts that need no account whatever the settings say."""
        from citewell.app.demo import run_demo

        return run_demo(self.settings(), partial(self._runs, watch, cancel), self.report, cancel)

    def read(self, file_or_url: str, cancel: Cancel, on_scan: ScanWatcher = unwatched) -> ReadResult:
        from citewell.documents.own_files import read_file

        if file_or_url.lower().startswith(("http://", "https://")):
            return self._wiring().fetcher().read(file_or_url, cancel, on_scan)
        return read_file(Path(file_or_url), cancel, on_scan)

    def held_back(self, page: Page, cancel: Cancel) -> tuple[Sequence["Catch"], str]:
        """What screening catches on the whole page, and a warning if the model could not judge it."""
        from citewell.documents import screening

        if not (embedder := self._wiring().ranker().embedder):
            return screening.held_back(page), screening.RULES_ONLY
        return screening.judged(page, lambda texts: embedder.embed(texts, cancel)), ""

    def check(self, pairs: Sequence[tuple[str, str | Page]], cancel: Cancel) -> Iterator[Verdict]:
        """A verdict for each claim against its document, in order. No report is stored."""
        from citewell.runs.review_stage import check_pairs

        return check_pairs(pairs, self._wiring().reviewer(), cancel)

    def _runs(self, watch: Watcher, cancel: Cancel, settings: Settings | None = None) -> "Runs":
        from citewell.app.runs import Runs

        wiring = self._wiring(settings)
        return Runs(self._library, wiring, self._previews, watch, cancel, lambda: self._on_screen)

    def _wiring(self, settings: Settings | None = None, typed_key: str = "") -> "Wiring":
        from citewell.app.wiring import Wiring

        circuits = Circuits() if typed_key else self._circuits  # a key on trial says nothing of the saved one
        return Wiring(settings or self.settings(), self.keys, circuits, self._library, typed_key, self.home)


def _without_text(event: Event) -> Event:
    """What a reviewer or a repair is sent quotes the draft."""
    return replace(event, data={**event.data, "text": "Withheld."}) if event.kind is EventKind.SENT else event
