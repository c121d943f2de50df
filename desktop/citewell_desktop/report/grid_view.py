"""A comparison as a table. Choosing a cell shows the evidence for its claim."""

from collections.abc import Iterable

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QPen
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from citewell.report.grids import CellStanding, GridCell
from citewell.report.reports import Report, RunState
from citewell_desktop.display.statuses import ink
from citewell_desktop.display.theme import colour, interface_font
from citewell_desktop.display.widgets import button, column, label, row, tooltip
from citewell_desktop.display.wording import one_line

_Role, _Align = Qt.ItemDataRole, Qt.AlignmentFlag
_PADDING = 8
_BARE_HEADERS = "QHeaderView, QTableCornerButton::section { background: transparent; border: none; }"
_WRAPPED = _Align.AlignLeft | _Align.AlignTop | Qt.TextFlag.TextWordWrap


class _CellPainter(QStyledItemDelegate):
    """The chosen cell is outlined, since a selection's colour would hide its status."""

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        value, _, words = str(index.data()).partition("\n")
        area = option.rect.adjusted(1, 1, -1, -1)
        inner = area.adjusted(_PADDING, _PADDING, -_PADDING, -_PADDING)
        painter.save()
        painter.fillRect(area, index.data(_Role.BackgroundRole))
        painter.setPen(colour("text"))
        painter.setFont(interface_font(bold=True))
        painter.drawText(inner, _WRAPPED, value)
        painter.setPen(index.data(_Role.ForegroundRole).color())
        painter.setFont(interface_font(0.9))
        painter.drawText(inner, _Align.AlignLeft | _Align.AlignBottom | Qt.TextFlag.TextWordWrap, words)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(colour("text"), 2))
            painter.drawRect(area.adjusted(1, 1, -1, -1))
        painter.restore()


class GridView(QWidget):
    claim_chosen = Signal(str)  # "" for a cell that has none
    add_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._cells: dict[tuple[int, int], GridCell] = {}
        self._current = ""
        self.table = QTableWidget()
        self.table.setShowGrid(False)
        self.table.setTabKeyNavigation(False)
        self.table.setCornerButtonEnabled(False)
        self.table.setAccessibleName("Comparison")
        self.table.setStyleSheet(_BARE_HEADERS)
        self.table.setItemDelegate(_CellPainter(self))
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.table.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        for header in (self.table.horizontalHeader(), self.table.verticalHeader()):
            header.setSectionsClickable(False)
            header.setHighlightSections(False)
        self.table.horizontalHeader().setDefaultAlignment(
            _Align.AlignLeft | _Align.AlignBottom | _Align(Qt.TextFlag.TextWordWrap.value)
        )
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        fitting = QTimer(self, singleShot=True, interval=0)
        fitting.timeout.connect(self._fit)
        self.table.horizontalHeader().sectionResized.connect(lambda: fitting.start())
        self.add = button("Add rows or columns…", self.add_requested.emit)
        hint = label("Choose a cell to see its evidence.", "muted")
        self.setLayout(column(8, self.table, row(hint, self.add), 8))
        self.setFocusProxy(self.table)
        self.table.itemSelectionChanged.connect(self._choose)

    def show_report(self, report: Report) -> None:
        if not (grid := report.grid):
            return
        table = self.table
        self._cells = {(cell.place[0] - 1, cell.place[1] - 1): cell for cell in report.cells}
        table.blockSignals(True)
        table.setRowCount(len(grid.rows))
        table.setColumnCount(len(grid.columns))
        table.setVerticalHeaderLabels([one_line(name, 30) for name in grid.rows])
        table.setHorizontalHeaderLabels([one_line(name, 300) for name in grid.columns])
        for (down, across), cell in self._cells.items():
            table.setItem(down, across, _item(cell, report.standing(cell)))
        table.blockSignals(False)
        self._fit()
        self.add.setEnabled(report.state is RunState.FINISHED)
        self.mark(self._current)

    def mark(self, claim_id: str) -> None:
        self._current = claim_id
        for place, cell in self._cells.items():
            if any(claim.id == claim_id for claim in cell.claims):
                self.table.setCurrentCell(*place)
                return
        if (chosen := self._chosen()) and chosen.claims:
            self.table.clearSelection()

    def _fit(self) -> None:
        """The columns share the width, so values and headings may wrap."""
        table, header = self.table, self.table.horizontalHeader()
        metrics = QFontMetrics(interface_font(bold=True))
        header.setMinimumSectionSize(metrics.horizontalAdvance("$0,000,000") + 3 * _PADDING)
        room = QRect(0, 0, table.columnWidth(0) - 3 * _PADDING, 0)

        def height(items: Iterable[QTableWidgetItem | None]) -> int:
            heights = (metrics.boundingRect(room, _WRAPPED, each.text()).height() for each in items if each)
            return max(heights, default=0) + 2 * _PADDING

        columns = range(table.columnCount())
        header.setFixedHeight(height(map(table.horizontalHeaderItem, columns)))
        table.updateGeometries()  # or a header that changed height lies over the first row
        for down in range(table.rowCount()):
            table.setRowHeight(down, height(table.item(down, across) for across in columns) + _PADDING)

    def _chosen(self) -> GridCell | None:
        places = ((each.row(), each.column()) for each in self.table.selectedIndexes())
        return next(filter(None, map(self._cells.get, places)), None)

    def _choose(self) -> None:
        if (cell := self._chosen()) and all(claim.id != self._current for claim in cell.claims):
            self.claim_chosen.emit(cell.claim.id if cell.claim else "")


def _item(cell: GridCell, standing: CellStanding) -> QTableWidgetItem:
    item, status = QTableWidgetItem(f"{standing.text}\n{standing.words}"), standing.status
    item.setBackground(colour(f"{status.value}_wash" if status else "paper"))
    item.setForeground(colour(ink(status) if status else "muted"))
    item.setToolTip(tooltip(cell.claim.text if cell.claim else cell.question))
    return item
