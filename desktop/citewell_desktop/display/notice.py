"""A few words in the status bar on what was just done, with a way to take it back."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from citewell_desktop.display.widgets import button, label, row
from citewell_desktop.display.wording import one_line

_SHOWN_MILLISECONDS = 20_000


class Notice(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.text = label(look="strong", wrap=False)
        self.undo = button("Undo", self._take_back, "link")
        self._undo: Callable[[], object] | None = None
        self._due = QTimer(self, singleShot=True, interval=_SHOWN_MILLISECONDS)
        self._due.timeout.connect(self.hide)
        self.setLayout(row(self.text, self.undo, 8, spacing=0))

    def say(self, text: str, undo: Callable[[], object] | None = None) -> None:
        self._undo = undo
        self.text.setText(one_line(text, 80))
        self.undo.setVisible(undo is not None)
        self.show()
        self._due.start()

    def _take_back(self) -> None:
        self.hide()
        if self._undo:
            self._undo()
