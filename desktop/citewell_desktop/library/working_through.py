"""Carries the analyst from report to report, once they have started from To check."""

from concurrent.futures import Future
from functools import cache, partial

from PySide6.QtCore import QObject, Signal

from citewell.app import App
from citewell.report.decisions import OpenClaim
from citewell_desktop.display.notice import Notice
from citewell_desktop.error_dialog import show_error
from citewell_desktop.jobs import Jobs


class WorkingThrough(QObject):
    claim_reached = Signal(str, str)
    undone = Signal()

    def __init__(self, app: App, jobs: Jobs, notice: Notice) -> None:
        super().__init__(notice)
        self._app, self._jobs, self._notice = app, jobs, notice
        self._report_id = ""  # "" unless the queue led to the report on show

    def begin(self, report_id: str, claim_id: str) -> None:
        self.claim_reached.emit(report_id, claim_id)
        self._report_id = report_id

    def follow(self, report_id: str) -> None:
        """Going anywhere else ends it."""
        if report_id != self._report_id:
            self._report_id = ""

    def go_on(self) -> None:
        if self._report_id:
            self._jobs.start(partial(_first_undecided, self._app), partial(self._go_to, self._report_id))

    def _go_to(self, finished: str, outcome: Future[OpenClaim | None]) -> None:
        if error := outcome.exception():
            show_error(error, self._notice.window())
        elif finished == self._report_id:
            claim = outcome.result()
            if claim is None:
                self._notice.say("Every open claim has your decision.")
            elif claim.report_id != finished:  # else an undo has reopened one
                self._notice.say("Decision recorded. This is the next report.", partial(self._undo, finished))
                self.begin(claim.report_id, claim.claim_id)

    def _undo(self, report_id: str) -> None:
        """The key for undo now serves the next report, so the notice offers the way back."""

        def go_back(outcome: Future[str | None]) -> None:
            if error := outcome.exception():
                show_error(error, self._notice.window())
            elif claim_id := outcome.result():
                self.begin(report_id, claim_id)
                self.undone.emit()

        self._jobs.start(partial(self._app.desk.undo, report_id), go_back)


def _first_undecided(app: App) -> OpenClaim | None:
    """A claim marked wrong stays open until it is mended, but asks for no second decision."""

    @cache
    def decided(report_id: str) -> set[str]:
        report = app.report(report_id)
        return {claim.id for claim in report.open_claims if report.decision(claim)}

    return next((each for each in app.desk.to_check() if each.claim_id not in decided(each.report_id)), None)
