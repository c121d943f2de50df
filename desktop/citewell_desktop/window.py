"""The main window: library on the left, report in the middle, evidence on the right."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TypeAlias

from PySide6.QtCore import QEvent, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QShowEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QWidget

from citewell.app import App
from citewell.errors import CitewellError
from citewell.report.events import Event
from citewell.report.reports import Report, ReportKind, RunState, Summary
from citewell.settings import Settings
from citewell_desktop.appearance import Appearance
from citewell_desktop.audit_form import AuditForm
from citewell_desktop.auditing import Auditing
from citewell_desktop.banner import can_recheck
from citewell_desktop.commands import Commands, add_command
from citewell_desktop.desk import Desk
from citewell_desktop.error_dialog import show_error
from citewell_desktop.evidence import Evidence
from citewell_desktop.forms import Form
from citewell_desktop.jobs import Jobs, Latest
from citewell_desktop.places import Place
from citewell_desktop.plan_form import PlanForm
from citewell_desktop.radar.desk import RadarDesk
from citewell_desktop.report_view import ReportView
from citewell_desktop.research_form import ResearchForm
from citewell_desktop.runs import Run, Runs
from citewell_desktop.sidebar import Sidebar
from citewell_desktop.starting import Starting
from citewell_desktop.welcome import Welcome, is_sample_question
from citewell_desktop.widgets import OneLine, label, set_state
from citewell_desktop.wording import dotted

_Loaded: TypeAlias = tuple[str, Report, list[Event]]  # with the id as asked for, which may be a prefix
_POLL_MILLISECONDS = 2000
_AFTER_FIRST_PAINT_MILLISECONDS = 400


class Window(QMainWindow):
    def __init__(self, app: App, report_id: str = "") -> None:
        """Takes over `app`, and closes it when the window closes."""
        super().__init__()
        self._app = app
        self._report_id = ""
        self._last_read = ""  # where Library leads back to
        self.jobs = Jobs(self)
        self.runs = Runs(self.jobs, self)
        self._reports: Latest[_Loaded] = Latest(self.jobs, self._show_report)
        self._summaries = Latest(self.jobs, self._show_summaries)
        # A run in another process sends no events here.
        self._poll = QTimer(self, singleShot=True, interval=_POLL_MILLISECONDS)
        self._poll.timeout.connect(self._refresh)
        self._services = Latest(self.jobs, self._show_services)
        # A reviewer may go down, or come back, in the middle of a run.
        self._services_due = QTimer(self, singleShot=True)
        self._services_due.timeout.connect(lambda: self._services.request(app.services_in_use))

        self.commands = Commands(self)
        self.sidebar = Sidebar(self.runs, self.commands)
        self.evidence = Evidence(app, self.jobs)
        self.view = ReportView(self.jobs, self.evidence)
        self.desk = Desk(app, self.jobs, self.commands, self.view, self)
        self.radar = RadarDesk(app, self.jobs, self.runs, self.commands, self.sidebar.radar, self.desk, self)
        self.welcome = Welcome()
        self.research_form = ResearchForm(app)
        self.plan_form = PlanForm(app, self.jobs)
        self.audit_form = AuditForm(app, self.jobs)
        self._starting = Starting(self.runs, self.view)
        self._auditing = Auditing(app, self.audit_form, self.view, self.evidence, self._starting)
        self.drops = self._auditing.drops_on(self)
        self.services = OneLine("muted")
        self.private = label("Private mode: nothing leaves this computer", "strong", wrap=False)
        self._blank = QWidget()
        self._middle = QStackedWidget()
        self._lay_out()
        self._connect_commands()
        self._connect_views()
        self.appearance = Appearance(self, app.home, self.commands.view)

        self._show_page(self._blank)
        if report_id:
            self.open_report(report_id)
        self._refresh()
        self._read_settings()
        self._services_due.start(_AFTER_FIRST_PAINT_MILLISECONDS)  # importing the keyring would hold it up

    def open_report(self, report_id: str) -> None:
        self._open(report_id, self.runs.of(report_id))

    def open_settings(self) -> None:
        from citewell_desktop.settings_dialog import SettingsDialog

        dialog = SettingsDialog(self._app, self.jobs, self)
        dialog.finished.connect(self._refresh_services)
        dialog.open()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.ActivationChange and self.isActiveWindow():
            self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.drops.listen()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._poll.stop()
        self._services_due.stop()
        self.desk.indexing.cancel.set()
        self.radar.close()
        self.audit_form.stop_reading()
        self.runs.stop_all()
        if self.jobs.close():  # the runs need the library to record that they were stopped
            self._app.close()
        super().closeEvent(event)

    def _lay_out(self) -> None:
        self.setWindowTitle("Citewell")
        # From the outside in, because Qt styles all that a widget holds again whenever it gets a parent.
        panes = QSplitter(childrenCollapsible=False, handleWidth=1)
        self.setCentralWidget(panes)
        panes.addWidget(self.sidebar)
        panes.addWidget(self._middle)
        for page in (
            self._blank,
            self.welcome,
            self.research_form,
            self.plan_form,
            self.audit_form,
            self.view,
            self.desk.queue,
            self.desk.scores,
            self.radar.holder,
        ):
            self._middle.addWidget(page)
        self._middle.setMinimumWidth(440)
        panes.addWidget(self.evidence)
        panes.setStretchFactor(1, 1)
        panes.setSizes([240, 660, 380])
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addPermanentWidget(self.services, 1)
        self.statusBar().addPermanentWidget(self.desk.notice)
        self.statusBar().addPermanentWidget(self.private)
        self.desk.notice.hide()
        self.private.hide()
        self.resize(self.screen().availableSize().boundedTo(QSize(1440, 860)))

    def _connect_commands(self) -> None:
        commands = self.commands
        commands.research.triggered.connect(lambda: self._ask(None))
        commands.follow_up.triggered.connect(lambda: self._ask(self.view.report))
        self._auditing.serve(commands)
        commands.settings.triggered.connect(self.open_settings)
        commands.quit.triggered.connect(self.close)
        commands.next_claim.triggered.connect(lambda: self.view.step(1))
        commands.previous_claim.triggered.connect(lambda: self.view.step(-1))
        commands.stop.triggered.connect(self._stop_shown_run)
        commands.library.triggered.connect(self._show_library)
        commands.welcome.triggered.connect(lambda: self._show_page(self.welcome))
        commands.sample.triggered.connect(lambda: self._starting.start(Run("The sample"), self._app.demo))
        for number in range(self.view.tabs.count()):
            command = add_command(commands.view, self.view.tabs.tabText(number), f"Ctrl+{number + 1}")
            command.triggered.connect(lambda _checked=False, number=number: self._show_tab(number))

    def _connect_views(self) -> None:
        self.welcome.sample_requested.connect(self.commands.sample.trigger)
        self.welcome.research_requested.connect(self.commands.research.trigger)
        self.welcome.audit_requested.connect(self.commands.audit.trigger)
        self._starting.serve(self.research_form, self.plan_form, self.audit_form)
        self._starting.run_wanted.connect(self._open_run)
        self._auditing.page_wanted.connect(self._show_page)
        self.audit_form.export_found.connect(self.desk.sending.import_file)
        self.research_form.plan_requested.connect(self._edit_plan)
        self.plan_form.left.connect(lambda: self._show_page(self.research_form))
        self.plan_form.begun.connect(self.research_form.accept)
        self.view.follow_up_requested.connect(self.commands.follow_up.trigger)
        self.view.banner.resume_requested.connect(lambda: self._starting.go_on(self._app.resume))
        self.sidebar.library.chosen.connect(self.open_report)
        self.sidebar.run_chosen.connect(self._open_run)
        self.view.changed.connect(self._enable_commands)
        self.view.progress.stop_requested.connect(self._stop_shown_run)
        self.view.banner.review_requested.connect(lambda: self._starting.go_on(self._app.review_again))
        self.view.banner.retry_requested.connect(self._retry)
        self.view.banner.settings_requested.connect(self.open_settings)
        self.desk.report_wanted.connect(self.open_report)
        self.desk.page_wanted.connect(self._show_page)
        self.desk.changed.connect(self._refresh)
        self.desk.shelving.deleted.connect(self._leave_deleted)
        self.radar.run_wanted.connect(self._open_run)
        self.runs.progressed.connect(self._show_progress)
        self.runs.saved.connect(self._reload)
        self.runs.moved.connect(lambda: self._summaries.request(self._app.summaries))
        self.runs.ended.connect(self._end_run)

    def _show_page(self, page: QWidget) -> None:
        if page is not self.view:
            self._report_id = ""
            self.view.reset(None)
            self.sidebar.mark("", None)
        self.desk.working_through.follow(self._report_id)
        sidebar = self.sidebar
        places: dict[QWidget, Place] = {
            self.view: sidebar.reports,
            self.desk.queue: sidebar.to_check,
            self.desk.scores: sidebar.scores,
            self.radar.holder: sidebar.radar,
        }
        sidebar.mark_place(places.get(page))
        arriving = page is not self._middle.currentWidget()
        self._middle.setCurrentWidget(page)
        self.evidence.setVisible(page is self.view)
        if isinstance(page, Form):
            page.setFocus()
        elif arriving and page is self.view and not self.sidebar.library.hasFocus():
            page.setFocus()  # or Qt picks Stop, and a stray space ends the run

    def _show_library(self) -> None:
        self.sidebar.library.setFocus()
        if self._middle.currentWidget() in (self.desk.queue, self.desk.scores, self.radar.holder):
            self._show_page(self._blank)
            self._refresh()

    def _leave_deleted(self, report_id: str) -> None:
        if report_id == self._report_id:
            self._show_page(self._blank)

    def _show_tab(self, number: int) -> None:
        if self.view.tabs.isTabEnabled(number):
            self.view.tabs.setCurrentIndex(number)
            self.view.tabs.currentWidget().setFocus()

    def _enable_commands(self) -> None:
        can_step = self.view.can_step
        self.commands.next_claim.setEnabled(can_step)
        self.commands.previous_claim.setEnabled(can_step)
        self.commands.follow_up.setEnabled(self.view.can_follow_up)
        self.commands.stop.setEnabled(self.view.run is not None)
        report = self.view.report
        self.commands.recheck.setEnabled(bool(report and can_recheck(report) and not self.view.run))
        self.desk.enable_commands()

    def _open_run(self, run: Run) -> None:
        self._open(run.report_id, run)

    def _open(self, report_id: str, run: Run | None) -> None:
        if not report_id or report_id != self._report_id:
            self._report_id = self._last_read = report_id
            self.view.reset(run)
        self.view.show_run(run)
        self._show_page(self.view)
        self.sidebar.mark(report_id, run)
        self._enable_commands()
        self._reload(report_id)

    def _refresh(self) -> None:
        self._summaries.request(self._app.summaries)
        self._reload(self._report_id)
        self.desk.refresh()
        self.radar.refresh()

    def _reload(self, report_id: str) -> None:
        if report_id and report_id == self._report_id:
            self._reports.request(partial(self._read_report, report_id))

    def _read_report(self, report_id: str) -> _Loaded:
        report = self._app.report(report_id)
        return report_id, report, list(self._app.events(report.id))

    def _show_report(self, outcome: Future[_Loaded]) -> None:
        if error := outcome.exception():
            if self._report_id and self.view.report is None:
                self._show_page(self.welcome)
                show_error(error, self)
            else:
                self._show_trouble(error)
            return
        asked_for, report, events = outcome.result()
        if asked_for == self._report_id:
            if report.id != asked_for:
                self._report_id = report.id
                self.sidebar.mark(report.id, None)
            self.view.show_report(report, events)
            self.evidence.follow(report)
            if not self.view.run:  # the view says nothing while it shows a source
                self._enable_commands()

    def _show_summaries(self, outcome: Future[list[Summary]]) -> None:
        if error := outcome.exception():
            self._show_trouble(error)
            return
        # The list may have been read just before a deletion.
        summaries = [each for each in outcome.result() if not self.desk.shelving.has_deleted(each.id)]
        self.sidebar.show_summaries(summaries)
        if any(each.state is RunState.RUNNING and not self.runs.of(each.id) for each in summaries):
            self._poll.start()
        if self._middle.currentWidget() is self._blank:
            if summaries:
                last = (each for each in summaries if each.id == self._last_read)
                self.open_report(next(last, summaries[0]).id)
            else:
                self._show_page(self.welcome)

    def _refresh_services(self) -> None:
        self._services.request(self._app.services_in_use)
        self._read_settings()

    def _read_settings(self) -> None:
        self.jobs.start(self._app.settings, self._show_settings)
        self.jobs.start(
            lambda: sum(model.megabytes for model in self._app.missing_models()), self._show_download
        )

    def _show_services(self, outcome: Future[dict[str, str]]) -> None:
        if error := outcome.exception():
            self._show_trouble(error)
        else:
            self.services.setText(
                dotted(*(f"{part}: {service}" for part, service in outcome.result().items()))
            )
            set_state(self.services, "trouble", False)

    def _show_settings(self, outcome: Future[Settings]) -> None:
        if not isinstance(outcome.exception(), CitewellError):  # the status bar reports broken settings
            self.research_form.show_settings(outcome.result())
            self.private.setVisible(outcome.result().privacy.private)

    def _show_download(self, outcome: Future[int]) -> None:
        if not isinstance(outcome.exception(), CitewellError):  # the status bar reports broken settings
            self.welcome.show_download(outcome.result())

    def _show_trouble(self, error: BaseException) -> None:
        """For background reads. Closing a dialog activates the window, which would read and fail again."""
        if isinstance(error, CitewellError):
            self.services.setText(str(error))
            set_state(self.services, "trouble", True)
        else:
            show_error(error, self)

    def _ask(self, after: Report | None) -> None:
        self.research_form.follow(after)
        self._show_page(self.research_form)

    def _edit_plan(self, question: str, depth: str, research: Callable[..., object]) -> None:
        self._show_page(self.plan_form)
        self.plan_form.propose(question, depth, research)

    def _retry(self) -> None:
        report = self.view.report
        if report and is_sample_question(report.question):  # the web knows nothing of its company
            self.commands.sample.trigger()
        elif report and report.kind is ReportKind.RESEARCH:
            self.research_form.question.setPlainText(report.question)
            self._ask(None)
        else:
            self._show_page(self.audit_form)

    def _stop_shown_run(self) -> None:
        if self.view.run:
            self.runs.stop(self.view.run)

    def _show_progress(self) -> None:
        if self.runs.active and self.isVisible() and not self._services_due.isActive():
            self._services_due.start(_POLL_MILLISECONDS)
        if self.view.run:
            self.view.show_run(self.view.run)

    def _end_run(self, run: Run) -> None:
        if self.view.run is run:
            if run.report_id:
                self._open(run.report_id, None)
            else:
                self._show_page(self.welcome)
        self._refresh()
        self._refresh_services()
        self.desk.indexing.catch_up()
