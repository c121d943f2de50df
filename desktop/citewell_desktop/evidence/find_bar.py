"""Find in the whole of a saved page, including the part that is not laid out."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from citewell_desktop.display.widgets import Stepper, field, row
from citewell_desktop.evidence.saved_page import SavedPage


class FindBar(QWidget):
    def __init__(self, page: SavedPage) -> None:
        super().__init__()
        self._page = page
        self._found: list[tuple[int, int]] = []
        self._place = 0
        self.words = field("Find in page", "Find in page")
        self.matches = Stepper("match")
        self.setLayout(row(self.words, self.matches))
        self.words.textChanged.connect(self._search)
        self.matches.stepped.connect(self._step)
        page.turned.connect(self.hide)
        self.hide()

    def begin(self) -> None:
        self.show()
        self.words.setFocus()
        self.words.selectAll()
        self._search()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._page.setFocus()
            self.hide()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        else:
            super().keyPressEvent(event)

    def _search(self) -> None:
        pattern = r"\s+".join(map(re.escape, self.words.text().split()))
        matches = re.finditer(pattern, self._page.page_text, re.IGNORECASE) if pattern else ()
        self._found, self._place = [match.span() for match in matches], 0
        self.matches.position.setText("Not found" if pattern else "")
        self._page.deselect()
        self._step(0)

    def _step(self, by: int) -> None:
        if self._found:
            self._place = (self._place + by) % len(self._found)
            self.matches.position.setText(f"{self._place + 1:,} of {len(self._found):,}")
            self._page.select(*self._found[self._place])
