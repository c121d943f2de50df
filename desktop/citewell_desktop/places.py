"""The top of the sidebar: Library, To check and Reviewer scores."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from citewell_desktop.commands import keys_of
from citewell_desktop.theme import colour


class Place(QAbstractButton):
    def __init__(self, action: QAction) -> None:
        super().__init__()
        self.count = ""
        self.current = False
        self.setText(action.text().replace("&", ""))
        self.setToolTip(keys_of(action))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda: action.trigger())

    def show_count(self, count: int) -> None:
        self.count = f"{count:,}" if count else ""
        self.setAccessibleName(f"{self.text()}, {count:,}")
        self.update()

    def mark(self, current: bool) -> None:
        self.current = current
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(120, self.fontMetrics().height() + 13)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            if self.hasFocus():
                painter.setPen(colour("accent"))
            if self.current or self.underMouse():
                painter.setBrush(colour("accent_wash" if self.current else "hover"))
            painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            inside = self.rect().adjusted(8, 0, -8, 0)
            painter.setPen(colour("text"))
            painter.drawText(inside, Qt.AlignmentFlag.AlignVCenter, self.text())
            painter.setPen(colour("muted"))
            painter.drawText(inside, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, self.count)
