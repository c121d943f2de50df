"""The top of the sidebar: Library, To check, Radar and Reviewer scores."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from citewell_desktop.commands import keys_of
from citewell_desktop.display.theme import colour


class Place(QAbstractButton):
    def __init__(self, action: QAction) -> None:
        super().__init__()
        self.count = ""
        self.warning = ""
        self.current = False
        self.setText(action.text().replace("&", ""))
        self.setToolTip(keys_of(action))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda: action.trigger())

    def show_count(self, count: int, ending: str = "") -> None:
        words = f"{count:,}{ending}"
        self.count = words if count else ""
        self.setAccessibleName(f"{self.text()}, {words}")
        self.update()

    def warn(self, warning: str) -> None:
        """Shown as a mark after its name."""
        self.warning = warning
        self.setAccessibleDescription(warning)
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
            right = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
            painter.drawText(inside, right, self.count)
            if self.warning:
                painter.setPen(colour("error"))
                after = inside.adjusted(self.fontMetrics().horizontalAdvance(self.text()) + 6, 0, 0, 0)
                painter.drawText(after, Qt.AlignmentFlag.AlignVCenter, "⚠")
