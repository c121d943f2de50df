"""Every stored report, grouped by date. Only the rows on screen are drawn."""

from collections.abc import Sequence
from itertools import groupby
from typing import TypeAlias

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from citewell.report.reports import RunState, Summary
from citewell_desktop.display.statuses import paint_counts
from citewell_desktop.display.theme import colour, interface_font
from citewell_desktop.display.widgets import tooltip
from citewell_desktop.display.wording import day, dotted, period, report_title, standing, today

Index: TypeAlias = QModelIndex | QPersistentModelIndex


def _subtitle(summary: Summary) -> str:
    return dotted(
        "Signed off" if summary.signed_off else "",
        "" if summary.signed_off and not summary.open_count else standing(summary),
        day(summary.created_at),
        ", ".join(summary.tags),
    )


class _Model(QAbstractListModel):
    def __init__(self, parent: QListView) -> None:
        super().__init__(parent)
        self.rows: list[Summary | str] = []  # a string is a group's heading

    def replace(self, rows: list[Summary | str]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def flags(self, index: Index) -> Qt.ItemFlag:
        if index.isValid() and isinstance(self.rows[index.row()], Summary):
            return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return Qt.ItemFlag.NoItemFlags

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        entry = self.rows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return entry if isinstance(entry, str) else dotted(report_title(entry), _subtitle(entry))
        if role == Qt.ItemDataRole.ToolTipRole and isinstance(entry, Summary):
            return tooltip("\n".join(filter(None, (entry.question, ", ".join(entry.tags)))))
        return None


class _Delegate(QStyledItemDelegate):
    def __init__(self, model: _Model, view: QListView) -> None:
        super().__init__(view)
        self._model = model
        self._view = view

    @property
    def _line(self) -> int:
        return self._view.fontMetrics().height()

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        heading = isinstance(self._model.rows[index.row()], str)
        return QSize(1, self._line + 18 if heading else 2 * self._line + 30)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry = self._model.rows[index.row()]
        inside = option.rect.adjusted(8, 8, -8, -6)
        painter.save()
        if isinstance(entry, str):
            self._write(painter, inside, inside.top() + 4, entry.upper(), interface_font(0.88, bold=True))
        else:
            selected = bool(option.state & QStyle.StateFlag.State_Selected)
            if selected or option.state & QStyle.StateFlag.State_MouseOver:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colour("accent_wash" if selected else "hover"))
                painter.drawRoundedRect(option.rect.adjusted(0, 1, 0, -1), 8, 8)
            self._write(
                painter, inside, inside.top(), report_title(entry), interface_font(bold=selected), "text"
            )
            bar_top = inside.top() + self._line + 5
            paint_counts(painter, QRectF(inside.left(), bar_top, inside.width(), 5), entry.counts)
            ink = "error" if entry.state is RunState.FAILED else "muted"
            self._write(painter, inside, bar_top + 9, _subtitle(entry), interface_font(0.88), ink)
        painter.restore()

    def _write(
        self, painter: QPainter, inside: QRect, top: int, text: str, font: QFont, ink: str = "muted"
    ) -> None:
        painter.setFont(font)
        painter.setPen(colour(ink))
        fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, inside.width())
        painter.drawText(inside.left(), top + painter.fontMetrics().ascent(), fitted)


class LibraryList(QListView):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._model = _Model(self)
        self._current = ""
        self.setObjectName("bare")
        self.setAccessibleName("Library")
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(self._model, self))
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.selectionModel().selectionChanged.connect(self._choose)

    def show_summaries(self, summaries: Sequence[Summary]) -> None:
        rows: list[Summary | str] = []
        now = today()
        for heading, group in groupby(summaries, lambda summary: period(summary.created_at, now)):
            rows += [heading, *group]
        if rows != self._model.rows:
            place = self.verticalScrollBar().value()
            self._model.replace(rows)
            self.mark(self._current)
            self.verticalScrollBar().setValue(place)

    def mark(self, report_id: str) -> None:
        self._current = report_id
        for number, entry in enumerate(self._model.rows):
            if isinstance(entry, Summary) and entry.id == report_id:
                self.setCurrentIndex(self._model.index(number))
                return
        self.clearSelection()

    def _choose(self) -> None:
        for index in self.selectedIndexes():
            entry = self._model.rows[index.row()]
            if isinstance(entry, Summary) and entry.id != self._current:
                self.chosen.emit(entry.id)
