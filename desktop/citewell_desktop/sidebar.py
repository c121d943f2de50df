"""The left pane: runs under way, then the library."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QScrollArea

from citewell.report.reports import Summary
from citewell_desktop.library_list import LibraryList
from citewell_desktop.run_progress import RunCard
from citewell_desktop.runs import Run, Runs
from citewell_desktop.widgets import STRETCH, boxed, column, label, row

_CARDS_BEFORE_SCROLLING = 4


class Sidebar(QFrame):
    run_chosen = Signal(Run)

    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self.setMinimumWidth(190)
        self.cards: dict[Run, RunCard] = {}
        self.library = LibraryList()
        self._runs = runs
        self._current: Run | None = None
        self._count = label(look="muted", wrap=False)
        self._empty = label("Reports are kept here, with the pages they cite.", "muted")
        self._empty.setContentsMargins(8, 4, 8, 0)
        self._caption = label("RUNNING", "caption")
        self._caption.setContentsMargins(8, 10, 8, 4)
        self._cards = column(spacing=0)
        self._running = QScrollArea(widgetResizable=True)
        self._running.setObjectName("bare")
        self._running.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._running.setWidget(boxed(self._cards, "sidebar"))

        heading = row(label("Library", "strong", wrap=False), STRETCH, self._count)
        heading.setContentsMargins(8, 6, 8, 4)
        layout = column(heading, self._caption, self._running, self._empty, self.library, spacing=0)
        layout.setContentsMargins(10, 10, 8, 0)
        self.setLayout(layout)
        runs.progressed.connect(self._show_runs)
        self._show_runs()

    def show_summaries(self, summaries: Sequence[Summary]) -> None:
        self._count.setText(f"{len(summaries):,}")
        self._empty.setVisible(not summaries)
        running = {run.report_id for run in self._runs.active}
        self.library.show_summaries([summary for summary in summaries if summary.id not in running])

    def mark(self, report_id: str, run: Run | None) -> None:
        self._current = run
        self.library.mark(report_id)
        self._show_runs()

    def _show_runs(self) -> None:
        for run in [run for run in self.cards if run not in self._runs.active]:
            ended = self.cards.pop(run)
            ended.hide()
            ended.deleteLater()
        for run in self._runs.active:
            if run not in self.cards:
                self.cards[run] = RunCard(run, self.run_chosen.emit, self._runs.stop)
                self._cards.addWidget(self.cards[run])
            self.cards[run].refresh(current=run is self._current)
        heights = [card.sizeHint().height() for card in self.cards.values()]
        self._running.setFixedHeight(sum(heights[:_CARDS_BEFORE_SCROLLING]))
        self._running.setVisible(bool(heights))
        self._caption.setVisible(bool(heights))
