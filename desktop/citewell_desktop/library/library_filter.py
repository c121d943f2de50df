"""Narrows the library's list by status and by tag."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QSizePolicy, QWidget

from citewell.report.reports import ReportStatus, RunState, Summary
from citewell_desktop.display.widgets import row

_STATUSES: dict[str, Callable[[Summary], bool]] = {
    "Any status": lambda summary: True,
    "To check": lambda summary: summary.open_count > 0,
    "Approved": lambda summary: summary.status is ReportStatus.APPROVED,
    "Signed off": lambda summary: summary.signed_off,
    "Not signed off": lambda summary: not summary.signed_off,
    "Stopped or failed": lambda summary: summary.state in (RunState.STOPPED, RunState.FAILED),
}


class LibraryFilter(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.status, self.tag = QComboBox(), QComboBox()
        self.status.addItems(list(_STATUSES))
        self.tag.addItem("Any tag")
        self._tags: list[str] = []
        for box, name in ((self.status, "Filter by status"), (self.tag, "Filter by tag")):
            box.setAccessibleName(name)
            box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            box.currentIndexChanged.connect(lambda _index: self.changed.emit())
        self.setLayout(row(self.status, self.tag, spacing=6))
        self.setContentsMargins(6, 10, 4, 0)
        self.tag.hide()

    def offer_tags(self, summaries: Sequence[Summary]) -> None:
        spellings = {tag.casefold(): tag for summary in summaries for tag in summary.tags}
        tags = sorted(spellings)
        if tags != self._tags:
            chosen, self._tags = self._chosen_tag(), tags
            self.tag.blockSignals(True)
            self.tag.clear()
            self.tag.addItems(["Any tag", *(spellings[tag] for tag in tags)])
            self.tag.setCurrentIndex(tags.index(chosen) + 1 if chosen in tags else 0)
            self.tag.blockSignals(False)
            self.tag.setVisible(bool(tags))

    def kept(self, summaries: Sequence[Summary]) -> list[Summary]:
        has_status, tag = _STATUSES[self.status.currentText()], self._chosen_tag()
        return [
            summary
            for summary in summaries
            if has_status(summary) and (not tag or tag in map(str.casefold, summary.tags))
        ]

    def _chosen_tag(self) -> str:
        return self._tags[self.tag.currentIndex() - 1] if self.tag.currentIndex() > 0 else ""
