"""Takes what is dropped anywhere on the window, and says beforehand what the drop will do."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QLineEdit, QMainWindow, QPlainTextEdit, QWidget

from citewell_desktop.display.widgets import label
from citewell_desktop.start.incoming import Incoming

_HINT_MARGIN = 56


@dataclass(frozen=True)
class Offer:
    words: str
    take: Callable[[], object] | None  # None refuses the drop, for the reason in `words`


# What dropping this on that widget, at that point of the screen, would do.
Offering = Callable[[Incoming, QWidget, QPoint], Offer | None]


class Drops(QObject):
    """Listens to the native window, ahead of its widgets: a text field would take a file for its name."""

    def __init__(self, window: QMainWindow, *offerings: Offering) -> None:
        """The first offer wins."""
        super().__init__(window)
        self._window, self._offerings = window, offerings
        self._dragged = Incoming()
        self.hint = label(look="drop", wrap=False)
        self.hint.setParent(window)
        self.hint.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hint.hide()
        window.setAcceptDrops(True)

    def listen(self) -> None:
        """Call it when the window is shown: there is no native window before that."""
        self._window.windowHandle().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.DragLeave:
            self.hint.hide()
        if not isinstance(event, QDropEvent) or event.source() is not None:  # a drag within the window
            return False
        dropped = event.type() is QEvent.Type.Drop
        if event.type() is not QEvent.Type.DragMove:  # each read asks the other program
            self._dragged = Incoming.of(event.mimeData())
        offer = self._offer_at(event.position().toPoint())
        self._show_hint(offer.words if offer and not dropped else "")
        if offer is None:
            return False
        if offer.take is None:
            event.setAccepted(event.type() is QEvent.Type.DragEnter)  # or no move would follow
            return True
        event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the other program deletes its own
        event.accept()
        if dropped:
            QTimer.singleShot(0, self, offer.take)  # the other program waits until we return
        return True

    def _offer_at(self, point: QPoint) -> Offer | None:
        under = self._window.childAt(point) or self._window
        if self._dragged.is_empty or (not self._dragged.files and _takes_text(under)):
            return None
        on_screen = self._window.mapToGlobal(point)
        return next(filter(None, (each(self._dragged, under, on_screen) for each in self._offerings)), None)

    def _show_hint(self, words: str) -> None:
        hint, window = self.hint, self._window
        hint.setText(words)
        hint.setVisible(bool(words))
        hint.adjustSize()
        hint.move((window.width() - hint.width()) // 2, window.height() - hint.height() - _HINT_MARGIN)
        hint.raise_()


def _takes_text(widget: QWidget) -> bool:
    return any(
        isinstance(each, QLineEdit | QPlainTextEdit) and not each.isReadOnly()
        for each in (widget, widget.parentWidget())
    )
