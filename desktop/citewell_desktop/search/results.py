"""The list that drops from the search box. The box keeps the keyboard."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFrame, QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from citewell_desktop.display.theme import colour, interface_font
from citewell_desktop.display.widgets import column, label, say
from citewell_desktop.display.wording import dotted
from citewell_desktop.library.library_list import Index

_WIDTH = 680
_ROWS_SHOWN = 9


@dataclass(frozen=True)
class Result:
    text: str
    detail: str
    aside: str  # what it is, or a command's keys
    follow: Callable[[], object] = field(compare=False)


class SearchResults(QFrame):
    chosen = Signal(Result)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setObjectName("card")
        self.results: Sequence[Result] = ()
        self.list = QListWidget()
        self.list.setObjectName("bare")
        self.list.setAccessibleName("Search results")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setMouseTracking(True)
        self.list.setItemDelegate(_Delegate(self))
        self.list.itemClicked.connect(lambda item: self.chosen.emit(self.results[self.list.row(item)]))
        self.note = label(look="muted")
        self.note.setContentsMargins(8, 6, 8, 6)
        layout = column(self.list, self.note, spacing=0)
        layout.setContentsMargins(5, 5, 5, 5)
        self.setLayout(layout)
        self.hide()

    @property
    def current(self) -> Result | None:
        return self.results[self.list.currentRow()] if self.results else None

    def show_under(self, box: QWidget, results: Sequence[Result], note: str, *, keep_choice: bool) -> None:
        choice = self.current if keep_choice and self.list.currentRow() > 0 else None
        self.results = results
        self.list.clear()
        self.list.addItems([dotted(each.text, each.detail, each.aside) for each in results])
        self.list.setCurrentRow(results.index(choice) if choice in results else 0)
        self.list.setVisible(bool(results))
        say(self.note, note)
        corner = box.mapTo(self.window(), QPoint(0, box.height() + 4))
        width = min(_WIDTH, self.window().width() - corner.x() - 8)
        rows = min(len(results), _ROWS_SHOWN) * self.list.sizeHintForRow(0)
        height = rows + (self.note.heightForWidth(width - 12) if note else 0) + 12
        self.setGeometry(corner.x(), corner.y(), width, min(height, self.window().height() - corner.y() - 8))
        self.show()
        self.raise_()

    def step(self, by: int) -> None:
        if self.results:
            self.list.setCurrentRow((self.list.currentRow() + by) % len(self.results))


class _Delegate(QStyledItemDelegate):
    def __init__(self, owner: SearchResults) -> None:
        super().__init__(owner)
        self._owner = owner

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(1, 2 * self._owner.fontMetrics().height() + 14)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        result = self._owner.results[index.row()]
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        if selected or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour("accent_wash" if selected else "hover"))
            painter.drawRoundedRect(option.rect, 6, 6)
        inside = option.rect.adjusted(8, 6, -8, -6)
        align = Qt.AlignmentFlag
        for text, scale, ink, place, width in (
            (result.text, 1.0, "text", align.AlignTop, inside.width() - 100),
            (result.detail, 0.88, "muted", align.AlignBottom, inside.width() - 100),
            (result.aside, 0.88, "muted", align.AlignVCenter | align.AlignRight, 96),
        ):
            painter.setFont(interface_font(scale))
            painter.setPen(colour(ink))
            fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, width)
            painter.drawText(inside, place, fitted)
        painter.restore()
