"""Keeps search by meaning up to date. It loads a model, so mere browsing never asks for it."""

from concurrent.futures import Future

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from citewell.app import App
from citewell.concurrency import Cancel
from citewell.errors import CitewellError
from citewell_desktop.error_dialog import show_error
from citewell_desktop.jobs import Jobs, Latest


class Indexing(QObject):
    caught_up = Signal()

    def __init__(self, app: App, jobs: Jobs, window: QWidget) -> None:
        super().__init__(window)
        self.cancel = Cancel()  # set when the window closes
        self.trouble = ""  # told with the next search's results
        self._app, self._window = app, window
        self._job: Latest[bool] = Latest(jobs, self._finish)

    def catch_up(self) -> None:
        self._job.request(lambda: self._app.search.catch_up(self.cancel))

    def _finish(self, outcome: Future[bool]) -> None:
        error = outcome.exception()
        self.trouble = str(error) if isinstance(error, CitewellError) else ""
        if error and not self.trouble:
            show_error(error, self._window)
        if not error and outcome.result():
            self.catch_up()
        else:
            self.caught_up.emit()
