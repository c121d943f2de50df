"""Failures that have no place of their own in a view."""

import traceback

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from citewell.errors import CitewellError

_UNEXPECTED = (
    "Citewell ran into a fault of its own. What was already saved is safe in your library.\n\n"
    "Try again. If it keeps happening, include the details in a bug report."
)


def error_dialog(error: BaseException, parent: QWidget | None = None) -> QMessageBox:
    dialog = QMessageBox(parent)
    dialog.setWindowTitle("Citewell")
    dialog.setTextFormat(Qt.TextFormat.PlainText)
    dialog.setStandardButtons(QMessageBox.StandardButton.Ok)
    if isinstance(error, CitewellError):
        dialog.setIcon(QMessageBox.Icon.Warning)
        dialog.setText(str(error))
    else:
        dialog.setIcon(QMessageBox.Icon.Critical)
        dialog.setText(_UNEXPECTED)
        dialog.setDetailedText("".join(traceback.format_exception(error)))
    return dialog


def show_error(error: BaseException, parent: QWidget) -> None:
    """A fault that repeats, as one in painting would, gets one dialog."""
    showing = {each.text() for each in parent.findChildren(QMessageBox) if each.isVisible()}
    dialog = error_dialog(error, parent)
    if dialog.text() in showing:
        dialog.deleteLater()
    else:
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()
