"""Dialogs that list some reports: the bin, and those related to the one on show."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QListWidget, QMessageBox, QPushButton, QWidget

from citewell.app import App
from citewell.errors import CitewellError
from citewell.report.reports import Summary
from citewell_desktop.display.widgets import STRETCH, button, column, label, row, say
from citewell_desktop.display.wording import counted, day, dotted, report_title
from citewell_desktop.error_dialog import show_error
from citewell_desktop.jobs import Jobs


class ReportList(QDialog):
    chosen = Signal(str)

    def __init__(self, jobs: Jobs, parent: QWidget, title: str, verb: str, *others: QPushButton) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.summaries: Sequence[Summary] = ()
        self.note = label("Looking…", "muted")
        self.list = QListWidget()
        self.list.setObjectName("card")
        self.list.setAccessibleName(title)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemDoubleClicked.connect(self._choose)
        self.choose = button(verb, self._choose, "primary")
        self._jobs = jobs
        self._gone = False
        self._need_reports = (self.choose, *others)
        buttons = row(*others, STRETCH, button("Close", self.reject), self.choose)
        layout = column(self.note, self.list, buttons, spacing=12)
        layout.setContentsMargins(20, 18, 20, 16)
        self.setLayout(layout)
        self.choose.setDefault(True)
        self.resize(560, 380)
        self._show([], "Looking…")

    def done(self, result: int) -> None:
        self._gone = True
        super().done(result)

    def fill(self, read: Callable[[], Sequence[Summary]], some: str, none: str) -> None:
        def show(outcome: Future[Sequence[Summary]]) -> None:
            if self._gone:
                return
            if error := outcome.exception():
                self._show([], str(error) if isinstance(error, CitewellError) else "")
                if not isinstance(error, CitewellError):
                    show_error(error, self)
            else:
                self._show(outcome.result(), some if outcome.result() else none)

        self._jobs.start(read, show)

    def _show(self, summaries: Sequence[Summary], note: str) -> None:
        self.summaries = summaries
        say(self.note, note)
        self.list.clear()
        self.list.addItems([dotted(report_title(each), day(each.created_at)) for each in summaries])
        self.list.setCurrentRow(0)
        self.list.setFocus()
        for each in self._need_reports:
            each.setEnabled(bool(summaries))

    def _choose(self) -> None:
        if self.summaries:
            self.accept()
            self.chosen.emit(self.summaries[self.list.currentRow()].id)


class BinDialog(ReportList):
    emptying = Signal()

    def __init__(self, app: App, jobs: Jobs, parent: QWidget) -> None:
        empty = button("Empty the bin…", lambda: self._confirm())
        super().__init__(jobs, parent, "Bin", "Restore", empty)
        self.empty = empty
        self.fill(
            lambda: app.shelf.binned(),
            "Deleted reports stay here until you empty the bin.",
            "The bin is empty. A report that you delete waits here, and can be restored.",
        )

    def _confirm(self) -> None:
        question = QMessageBox(self)
        question.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        question.setWindowTitle("Empty the bin")
        question.setIcon(QMessageBox.Icon.Warning)
        question.setText(f"Remove {counted(len(self.summaries), 'report')} for good?")
        question.setInformativeText(
            "Your decisions on them go too, and so do the saved pages that no other report uses. "
            "This cannot be undone."
        )
        question.addButton("Empty the bin", QMessageBox.ButtonRole.DestructiveRole).clicked.connect(
            self._empty
        )
        question.setDefaultButton(question.addButton(QMessageBox.StandardButton.Cancel))
        question.open()

    def _empty(self) -> None:
        self.accept()
        self.emptying.emit()
