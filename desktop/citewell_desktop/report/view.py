"""The middle pane for one report, while it is being made and afterwards."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabWidget, QWidget

from citewell.report.drafts import BlockKind
from citewell.report.events import Event, EventKind, Stage, sent, total
from citewell.report.reports import Report, ReportKind, RunState
from citewell.report.sources import Passage, Source
from citewell_desktop.display.documents import Browser, style
from citewell_desktop.display.theme import changed, colour, current, interface_font, reading_font
from citewell_desktop.display.widgets import OneLine, boxed, button, column, label, row, tooltip
from citewell_desktop.display.wording import counted, day_and_time, dotted, one_line, report_title
from citewell_desktop.evidence.decisions import DecisionRecorder
from citewell_desktop.evidence.pane import ShownEvidence
from citewell_desktop.jobs import Jobs, Latest
from citewell_desktop.report.banner import Banner
from citewell_desktop.report.claims_tab import ClaimsTab
from citewell_desktop.report.conversation import Conversation, can_follow
from citewell_desktop.report.grid_view import GridView
from citewell_desktop.report.recheck_tab import RecheckTab
from citewell_desktop.report.record_tabs import RepairTab, SentTab, TimelineTab, in_brief
from citewell_desktop.report.run_progress import RunProgress
from citewell_desktop.report.sources_tab import SourcesTab
from citewell_desktop.report.text import ReportTextView
from citewell_desktop.runs import LiveRun, LiveRuns
from citewell_desktop.status_line import state_download

_INDENT = 20
_LONG_TITLE = 45


class ArrivingDraft(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.text = Browser("Draft, not yet reviewed")
        self.text.document().setDefaultFont(reading_font())
        self.text.document().setDefaultStyleSheet(
            f"* {{ color: {colour('muted').name()}; }} p, li {{ line-height: 130%; }}"
            "h1, h2, h3, h4 { font-size: medium; } td, th { padding: 4px 16px 4px 0; text-align: left; }"
        )
        self.warning = label("DRAFT · NOT YET REVIEWED", "caption")
        self.setLayout(column(12, self.warning, self.text))
        self._wanted = ("", "")
        self._renderer = Latest(jobs, self._show_html)

    def show_draft(self, report_id: str, draft: str) -> None:
        if report_id != self._wanted[0]:
            self.text.clear()
        if (report_id, draft) != self._wanted:
            self._wanted = (report_id, draft)
            self._renderer.request(partial(_render, report_id, draft))

    def _show_html(self, outcome: Future[tuple[str, str]]) -> None:
        report_id, html = outcome.result()
        if report_id == self._wanted[0]:
            bar = self.text.verticalScrollBar()
            place, following = bar.value(), bar.value() == bar.maximum()
            self.text.setHtml(html)
            self.text.scroll_to(round(self.text.document().size().height()) if following else place)


def _render(report_id: str, draft: str) -> tuple[str, str]:
    from citewell.citations.outline import draft_html

    return report_id, draft_html(draft)


class NoText(Browser):
    def __init__(self) -> None:
        super().__init__("Why there is no text")
        self._shown: tuple[str, list[Event]] = ("", [])
        self.setTabStopDistance(_INDENT)
        self.setViewportMargins(0, 14, 8, 0)

    def show_report(self, report: Report | None, events: Sequence[Event]) -> None:
        ended_empty = report and report.state is not RunState.RUNNING and not report.draft.claims
        searches = [event for event in events if _is_search(event)] if ended_empty else []
        reason = _why(report) if report else ""
        if (reason, searches) == self._shown:
            return
        self._shown = reason, searches
        with self.rewriting() as pen:
            pen.paragraph()
            pen.write(reason, style("muted"))
            if searches:
                pen.paragraph(16)
                pen.write("The searches that were made", style(font=interface_font(1.1), bold=True))
            for search in searches:
                pen.paragraph(6, hang=_INDENT)
                ink = "error" if search.kind is EventKind.PROBLEM else "text"
                pen.write(f"•\t{one_line(search.message, 600)}", style(ink))


def _is_search(event: Event) -> bool:
    return event.stage is Stage.SEARCH and "query" in event.data


def _why(report: Report) -> str:
    if report.withheld and (report.draft.claims or report.state is RunState.RUNNING):
        return "The text stays hidden until it has been reviewed."
    if report.state is RunState.RUNNING:
        return "The draft will appear here as it is written."
    return "There is no text. The Sources and Timeline tabs show how far the run got."


class ReportView(QFrame):
    """Owns the choice of claim, which the text, the table and the evidence pane all follow."""

    changed = Signal()
    follow_up_requested = Signal()
    edited = Signal()
    exhausted = Signal()

    def __init__(self, jobs: Jobs, evidence: ShownEvidence, runs: LiveRuns) -> None:
        super().__init__()
        self.setObjectName("page")
        self.report: Report | None = None
        self.run: LiveRun | None = None
        self.claim_id = ""
        self._events: Sequence[Event] = ()
        self._jobs = jobs
        self._evidence = evidence
        self._showing_source = False
        self._wanted: Callable[[Report], bool] | None = None  # goes to a place, once a report has it
        self._recorder = DecisionRecorder(jobs, evidence)

        self.title = label(look="title")
        self.meta = OneLine("muted")
        self.progress = RunProgress()
        self.banner = Banner()
        self.text = ReportTextView(lambda report, ids: evidence.app.exports.for_clipboard(report, ids))
        self.arriving = ArrivingDraft(jobs)
        self.no_text = NoText()
        self.grid = GridView()
        self.claims = ClaimsTab()
        self.sources = SourcesTab()
        self.changes = RecheckTab()
        self.repair = RepairTab()
        self.timeline = TimelineTab()
        self.sent = SentTab()
        self.follow_up = button("Ask a follow-up", self.follow_up_requested.emit, "link")
        self.conversation = Conversation(evidence.app, jobs, runs)
        self._body = QStackedWidget()
        for state in (self.no_text, self.arriving, self.text, self.grid):
            self._body.addWidget(state)
        self.tabs = QTabWidget()
        self.tabs.addTab(self._body, "Report")
        for tab in (self.claims, self.sources, self.repair, self.timeline, self.sent, self.changes):
            self.tabs.addTab(tab, tab.accessibleName())
        corner = boxed(row(self.follow_up))
        corner.setContentsMargins(0, 0, 0, 6)  # level with the tabs' names
        self.tabs.setCornerWidget(corner)

        layout = column(column(self.title, self.meta, spacing=3), self.progress, self.banner, self.tabs)
        layout.addWidget(self.conversation)
        layout.setStretchFactor(self.tabs, 1)
        layout.setContentsMargins(32, 16, 28, 0)
        self.setLayout(layout)
        self.tabs.currentChanged.connect(self._fill_tab)
        self.text.claim_chosen.connect(self.choose_claim)
        self.grid.claim_chosen.connect(self.choose_claim)
        self.claims.claim_chosen.connect(self._go_to_claim)
        self.sources.source_chosen.connect(self._show_source)
        self.sources.claim_chosen.connect(self._go_to_claim)
        self.changes.claim_chosen.connect(self._go_to_claim)
        self.changes.copy_chosen.connect(self._show_copy)
        self.banner.changes_requested.connect(lambda: self.tabs.setCurrentWidget(self.changes))
        for scrolling in (self.text, self.claims.table):
            scrolling.verticalScrollBar().valueChanged.connect(self._follow_screen)
        for starting in (self.banner.review_requested, self.banner.resume_requested):
            starting.connect(self._name_visible_claims)
        evidence.app.review_first(())  # so a review that begins out of sight still goes in batches
        evidence.step_requested.connect(self.step)
        self._recorder.edited.connect(self.edited)
        self._recorder.exhausted.connect(self.exhausted)
        self._recorder.claim_wanted.connect(self.go_to)
        self.addActions(self.actions_for_menu())
        changed().restyled.connect(self._restyle)

    def actions_for_menu(self) -> list[QAction]:
        evidence, bar = self._evidence, self._evidence.bar
        deciding = [bar.holds, bar.wrong, bar.edit, bar.remove, bar.undo]
        return [
            *deciding,
            *bar.proposing,
            evidence.find_in_page,
            evidence.attach_selection,
            evidence.views.toggle,
        ]

    def go_to(self, claim_id: str) -> None:
        def arrive(report: Report) -> bool:
            found = not report.withheld and any(claim.id == claim_id for claim in report.draft.claims)
            if found:
                self._go_to_claim(claim_id)
            return found

        self._want(arrive)

    def go_to_page(self, sha256: str, start: int, end: int) -> None:
        def arrive(report: Report) -> bool:
            source = next((source for source in report.sources if source.sha256 == sha256), None)
            if source:
                self._show_source(source.number, Passage(source.number, sha256, start, end, ""))
            return source is not None

        self._want(arrive)

    def _want(self, arrive: Callable[[Report], bool]) -> None:
        self._wanted = None if self.report and arrive(self.report) else arrive

    def _restyle(self) -> None:
        self.text.forget()
        self.sources.forget()
        self.banner.forget()
        self.changes.forget()
        self.conversation.restyle()
        if self.report:
            self.show_report(self.report, self._events)

    def reset(self, run: LiveRun | None) -> None:
        """Show nothing of the last report while the next is being read."""
        self.report, self._events = None, ()
        self._show_title(run.title if run else "")
        self.meta.setText("")
        self.progress.show_events(())
        self.banner.hide()
        self.conversation.show_report(None)
        self.tabs.setCurrentIndex(0)
        self.choose_claim("")
        self.show_run(run)

    def show_run(self, run: LiveRun | None) -> None:
        self.run = run
        self.progress.setVisible(run is not None)
        self.follow_up.setVisible(self.can_follow_up)
        if run:
            self.progress.show_run(run, self.report.kind if self.report else None)
        self._fill_body()
        self._follow_screen()

    def _follow_screen(self) -> None:
        if self.run:
            self._name_visible_claims()

    def _name_visible_claims(self) -> None:
        shown = self.claims if self.claims.isVisible() else self.text
        self._evidence.app.review_first([self.claim_id, *shown.visible_claims()])

    def show_report(self, report: Report, events: Sequence[Event]) -> None:
        self.report, self._events = report, events
        self._show_title(report_title(report.summary))
        self.title.setToolTip(tooltip(report.question))
        self.meta.setText(_meta(report, events))
        self.progress.show_events(events)
        self.banner.show_report(report)
        self.conversation.show_report(report)
        if report.better_reviewer and not self.run:
            state_download(self._evidence.app, self._jobs, self.banner.download)
        self.banner.setVisible(self.run is None or bool(report.draft.claims))
        if not report.withheld:
            self.text.show_report(report)
            self.grid.show_report(report)
        self.show_run(self.run)
        self._fill_tab()
        wanted = self._wanted
        if self._showing_source:
            self._recorder.follow(report, "")
        else:
            self.choose_claim(self._claim_to_show(report))
        if wanted:
            self._want(wanted)

    @property
    def can_follow_up(self) -> bool:
        return bool(self.report and can_follow(self.report))

    @property
    def can_rewrite(self) -> bool:
        report = self.report
        if not report or self.run or report.withheld or report.kind is not ReportKind.RESEARCH:
            return False
        has_sections = any(each.kind is BlockKind.HEADING and each.level > 1 for each in report.draft.blocks)
        return has_sections and not report.grid and report.state is RunState.FINISHED

    @property
    def can_step(self) -> bool:
        return bool(self.report and not self.report.withheld and self.report.open_claims)

    def step(self, by: int) -> None:
        """Go to the next or the previous open claim, worst first."""
        if self.report and self.can_step:
            ids = [claim.id for claim in self.report.open_claims]
            place = ids.index(self.claim_id) + by if self.claim_id in ids else min(by, 0)
            self._go_to_claim(ids[place % len(ids)])

    def choose_claim(self, claim_id: str) -> None:
        self.claim_id, self._showing_source = claim_id, False
        self._wanted = None
        self.text.outline(claim_id)
        self.claims.mark(claim_id)
        self.grid.mark(claim_id)
        claims = self.report.draft.claims if self.report else ()
        claim = next((claim for claim in claims if claim.id == claim_id), None)
        if self.report and claim:
            self._evidence.show_claim(self.report, claim)
        else:
            self._evidence.show_legend()
        self._recorder.follow(self.report, claim_id if claim else "")
        self.changed.emit()

    def _claim_to_show(self, report: Report) -> str:
        claims = report.draft.claims
        if report.withheld or not claims:
            return ""
        if any(claim.id == self.claim_id for claim in claims):
            return self.claim_id
        return "" if report.state is RunState.RUNNING else (report.open_claims or claims)[0].id

    def _go_to_claim(self, claim_id: str) -> None:
        self.choose_claim(claim_id)
        self.text.reveal(claim_id)

    def _show_source(self, number: int, passage: Passage | None = None) -> None:
        if self.report and (source := self.report.source(number)):
            self._show_copy(source, passage)

    def _show_copy(self, source: Source, passage: Passage | None) -> None:
        self.choose_claim("")
        self._showing_source = True
        self._evidence.show_source(source, passage)

    def _show_title(self, title: str) -> None:
        self.title.setText(title)
        self.title.setStyleSheet(f"font-size: {12 * current().zoom:g}pt" if len(title) > _LONG_TITLE else "")

    def _fill_body(self) -> None:
        report, run = self.report, self.run
        readable = report is not None and not report.withheld
        self.tabs.setTabVisible(self.tabs.indexOf(self.changes), bool(report and report.rechecks))
        self.tabs.setTabVisible(self.tabs.indexOf(self.repair), bool(report and report.repairs))
        for tab in (self.claims, self.repair, self.changes):
            self.tabs.setTabEnabled(self.tabs.indexOf(tab), readable)
        for any_report in (self.sources, self.timeline, self.sent):
            self.tabs.setTabEnabled(self.tabs.indexOf(any_report), report is not None)
        if report and readable and report.grid:
            self._body.setCurrentWidget(self.grid)
        elif report and readable and report.draft.blocks:
            self._body.setCurrentWidget(self.text)
        elif report and readable and run and run.draft:
            self.arriving.show_draft(report.id, run.draft)
            self._body.setCurrentWidget(self.arriving)
        else:
            self.no_text.show_report(report, self._events)
            self._body.setCurrentWidget(self.no_text)

    def _fill_tab(self) -> None:
        tab = self.tabs.currentWidget()
        self.conversation.setVisible(tab is self._body)
        if tab is self.timeline:
            self.timeline.show_events(self._events, with_spending=self.run is None)  # else it is above
        elif tab is self.sent:
            self.sent.show_sent(sent(self._events))
        elif self.report and isinstance(tab, ClaimsTab | SourcesTab | RepairTab | RecheckTab):
            tab.show_report(self.report)


def _meta(report: Report, events: Sequence[Event]) -> str:
    when = day_and_time(report.created_at)
    read = sum(source.sha256 is not None for source in report.sources)
    return dotted(
        when[0].upper() + when[1:],
        f"{counted(len(report.sources), 'source')}, {read:,} read" if report.sources else "",
        "repaired once" if any(repair.taken for repair in report.repairs) else "",
        in_brief(total(events)),
        report.writer and f"writer: {report.writer}",
    )
