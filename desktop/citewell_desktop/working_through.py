"""Carries the analyst from report to report, once they have started from To check."""

from concurrent.futures import Future
from functools import partial

from PySide6.QtCore import QObject, Signal

from citewell.app import App
from citewell.report.decisions import OpenClaim
from citewell_desktop.error_dialog import show_error
from citewell_desktop.jobs import Jobs
from citewell_desktop.notice import Notice


class WorkingThrough(QObject):
    claim_reached = Signal(str, str)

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
            self._jobs.start(lambda: self._app.desk.to_check(), partial(self._go_to_first, self._report_id))

    def _go_to_first(self, finished: str, outcome: Future[list[OpenClaim]]) -> None:
        if error := outcome.exception():
            show_error(error, self._notice.window())
        elif finished == self._report_id:
            waiting = outcome.result()
            if not waiting:
                self._notice.say("Nothing is left to check.")
            elif all(claim.report_id != finished for claim in waiting):  # an undo may have reopened one
                self._notice.say("That report has no open claim left. This is the next.")
                self.begin(waiting[0].report_id, waiting[0].claim_id)
