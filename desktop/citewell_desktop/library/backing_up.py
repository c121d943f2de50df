"""File > Back up the library."""

from concurrent.futures import Future
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QObject, QStandardPaths, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog

from citewell.app import App
from citewell.app.backups import Backup
from citewell.errors import CitewellError
from citewell_desktop.display.notice import Notice
from citewell_desktop.error_dialog import show_error
from citewell_desktop.jobs import Jobs


class BackingUp(QObject):
    def __init__(self, app: App, jobs: Jobs, command: QAction, notice: Notice) -> None:
        super().__init__(command)
        self._app, self._jobs, self._command, self._notice = app, jobs, command, notice
        self._folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        command.triggered.connect(self._choose_file)

    def _choose_file(self) -> None:
        kinds = "Citewell backup (*.sqlite)"
        dialog = QFileDialog(self._notice.window(), "Back up the library", self._folder, kinds)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("sqlite")
        dialog.selectFile(f"Citewell {datetime.now().astimezone():%Y-%m-%d}.sqlite")
        dialog.fileSelected.connect(self._back_up)
        dialog.open()

    def _back_up(self, file: str) -> None:
        self._folder = str(Path(file).parent)
        self._command.setEnabled(False)
        self._notice.say("Backing up the library…")
        self._jobs.start(lambda: self._app.backups.make(Path(file)), self._finished)

    def _finished(self, outcome: Future[Backup]) -> None:
        self._command.setEnabled(True)
        if error := outcome.exception():
            self._notice.hide()
            show_error(error, self._notice.window())
            return
        made = outcome.result()
        self._notice.say(f"Backed up to {made.file.name}")
        if made.warning:
            show_error(CitewellError(f"The backup is saved. {made.warning}"), self._notice.window())
