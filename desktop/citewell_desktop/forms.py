"""The forms that start a run."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QFileDialog,
    QLayout,
    QLineEdit,
    QListWidget,
    QPlainTextEdit,
    QRadioButton,
    QWidget,
)

from citewell.app import App
from citewell_desktop.runs import Work
from citewell_desktop.widgets import STRETCH, Sheet, button, column, label, row, say
from citewell_desktop.wording import one_line

_DOCUMENT_TYPES = "Documents (*.pdf *.docx *.html *.htm *.md *.markdown *.txt);;All files (*)"
_REPORT_TYPES = "Markdown (*.md *.markdown *.txt);;All files (*)"
_WEB_HINT = "Queries made from your question go to the search service."
_NO_WEB_HINT = "Web search is off. To turn it on, choose a search provider in Settings."


class OwnDocuments(QWidget):
    def __init__(self, purpose: str) -> None:
        super().__init__()
        self.paths: list[Path] = []
        self._list = QListWidget()
        self._list.setObjectName("card")
        self._list.setAccessibleName("Your documents")
        self._list.setFixedHeight(84)
        self._list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.add_files = button("Add files…", self._choose_files)
        self.add_folder = button("Add a folder…", self._choose_folder)
        self.remove = button("Remove", self._remove_current)
        buttons = row(self.add_files, self.add_folder, self.remove, STRETCH)
        self.setLayout(
            column(label("Your documents", "strong"), label(purpose, "muted"), self._list, buttons)
        )
        self._show_paths()

    def add(self, paths: Iterable[Path]) -> None:
        self.paths = list(dict.fromkeys([*self.paths, *paths]))
        self._show_paths()

    def _choose_files(self) -> None:
        self.add(map(Path, QFileDialog.getOpenFileNames(self, "Add files", "", _DOCUMENT_TYPES)[0]))

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Add a folder"):
            self.add([Path(folder)])

    def _remove_current(self) -> None:
        del self.paths[self._list.currentRow()]
        self._show_paths()

    def _show_paths(self) -> None:
        self._list.clear()
        self._list.addItems([str(path) for path in self.paths])
        self._list.setCurrentRow(len(self.paths) - 1)
        self._list.setVisible(bool(self.paths))
        self.remove.setVisible(bool(self.paths))


class Form(Sheet):
    """Keeps what was typed until its run has begun, so that a refusal loses nothing."""

    submitted = Signal(str, object)  # a title, and the Work

    def __init__(self, action: str) -> None:
        super().__init__()
        self.error = label(look="error")
        self.error.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.error.hide()
        self.start = button(action, self._submit, "primary")

    def refuse(self, reason: str) -> None:
        say(self.error, reason)
        self.start.setEnabled(True)

    def accept(self) -> None:
        self.start.setEnabled(True)

    def _lay_out(self, title: str, about: str, *fields: QWidget | QLayout) -> None:
        heading = column(label(title, "title"), label(about, "muted"), spacing=4)
        self.fill(column(heading, *fields, self.error, row(self.start, STRETCH), STRETCH, spacing=18))

    def _submit(self) -> None:
        raise NotImplementedError

    def _send(self, title: str, work: Work) -> None:
        say(self.error, "")
        self.start.setEnabled(False)
        self.submitted.emit(one_line(title, 180), work)


class _Question(QPlainTextEdit):
    entered = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        new_line = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not new_line:
            self.entered.emit()
        else:
            super().keyPressEvent(event)


class ResearchForm(Form):
    def __init__(self, app: App) -> None:
        super().__init__("Start research")
        self._app = app
        self.question = _Question(tabChangesFocus=True)
        self.question.setObjectName("field")
        self.question.setAccessibleName("Question")
        self.question.setPlaceholderText("What do you want to find out?")
        self.question.setFixedHeight(88)
        self.question.entered.connect(self.start.click)
        self.depths = {depth: QRadioButton(depth.capitalize()) for depth in ("brief", "standard", "deep")}
        self.depths["standard"].setChecked(True)
        self.web = QCheckBox("Search the web")
        self.web.setChecked(True)
        self.documents = OwnDocuments("Optional. PDF, Word, HTML, Markdown or text.")
        self.setFocusProxy(self.question)
        depth_hint = label("A deeper run asks more sub-questions and reads more pages.", "muted")
        self.web_hint = label(_WEB_HINT, "muted")
        self._lay_out(
            "New research",
            "Each claim in the answer is checked against a saved copy of the page it cites.",
            column(label("Question", "strong"), self.question),
            column(label("Depth", "strong"), row(*self.depths.values(), STRETCH, spacing=20), depth_hint),
            column(self.web, self.web_hint, spacing=4),
            self.documents,
        )

    def offer_web(self, offered: bool) -> None:
        if offered != self.web.isEnabled():  # otherwise the analyst's own choice stands
            self.web.setEnabled(offered)
            self.web.setChecked(offered)
            self.web_hint.setText(_WEB_HINT if offered else _NO_WEB_HINT)

    def accept(self) -> None:
        super().accept()
        self.question.clear()

    def _submit(self) -> None:
        question = self.question.toPlainText().strip()
        docs, web = tuple(self.documents.paths), self.web.isChecked()
        depth = next(depth for depth, choice in self.depths.items() if choice.isChecked())
        if not question:
            self.refuse("Type a question first.")
        elif not web and not docs:
            or_else = "search the web" if self.web.isEnabled() else "turn on web search in Settings"
            self.refuse(f"There is nothing to read. Add a file or a folder, or {or_else}.")
        else:
            self._send(question, partial(self._app.research, question, docs=docs, web=web, depth=depth))


class AuditForm(Form):
    def __init__(self, app: App) -> None:
        super().__init__("Start audit")
        self._app = app
        self.path = QLineEdit(placeholderText="A Markdown file")
        self.path.setAccessibleName("Report to audit")
        self.path.returnPressed.connect(self.start.click)
        self.fetch = QCheckBox("Read the pages and files that it cites")
        self.fetch.setChecked(True)
        self.documents = OwnDocuments("Optional. Files that the report cites by name.")
        self.setFocusProxy(self.path)
        shape = label("With citations such as [1], and a closing list such as “[1] Title: address”.", "muted")
        self._lay_out(
            "Audit a report",
            "Check someone else's text, claim by claim, against the sources that it cites.",
            column(label("Report", "strong"), row(self.path, button("Choose…", self._choose)), shape),
            self.fetch,
            self.documents,
        )

    def accept(self) -> None:
        super().accept()
        self.path.clear()

    def _choose(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Audit a report", "", _REPORT_TYPES)[0]:
            self.path.setText(name)

    def _submit(self) -> None:
        name = self.path.text().strip().strip('"')  # Windows puts quotes round a copied path
        if not name:
            self.refuse("Choose the report to audit first.")
            return
        path = Path.home() / name[2:] if name.startswith("~/") else Path(name)
        work = partial(self._app.audit, path, docs=tuple(self.documents.paths), fetch=self.fetch.isChecked())
        self._send(f"Audit: {path.name}", work)
