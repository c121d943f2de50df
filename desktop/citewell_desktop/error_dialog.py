"""Failures that have no place of their own in a view."""

import os
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMessageBox, QWidget

from citewell import log
from citewell.data_folder import home_folder
from citewell.errors import CitewellError

_UNEXPECTED = (
    "Citewell ran into a fault of its own. What was already saved is safe in your library.\n\n"
    "Try again. If it keeps happening, attach the log to a bug report:\n{log}"
)


def show_error(error: BaseException, parent: QWidget) -> None:
    log_if_unexpected(error)
    show_logged_error(error, parent)


def log_if_unexpected(error: BaseException) -> None:
    if not isinstance(error, CitewellError):
        log.unexpected(error)


def show_logged_error(error: BaseException, parent: QWidget) -> None:
    """A fault that repeats, as one in painting would, gets one dialog."""
    showing = {each.text() for each in parent.findChildren(QMessageBox) if each.isVisible()}
    dialog = _dialog(error, parent)
    if dialog.text() in showing:
        dialog.deleteLater()
    else:
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()


def cannot_start_dialog(error: BaseException, home: Path) -> QMessageBox:
    dialog = _dialog(error, None)
    dialog.setText(f"Citewell cannot start.\n\n{dialog.text()}")
    dialog.button(QMessageBox.StandardButton.Ok).setText("Quit")
    _offer_folder(dialog, "Open the data folder", home)
    return dialog


def open_folder(folder: Path) -> None:
    """Or the nearest one above it, if it could not be made."""
    nearest = next((each for each in (folder, *folder.parents) if os.access(each, os.X_OK)), folder)
    QDesktopServices.openUrl(QUrl.fromLocalFile(nearest))


def _dialog(error: BaseException, parent: QWidget | None) -> QMessageBox:
    dialog = QMessageBox(parent)
    dialog.setWindowTitle("Citewell")
    dialog.setTextFormat(Qt.TextFormat.PlainText)
    dialog.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    dialog.setStandardButtons(QMessageBox.StandardButton.Ok)
    dialog.setDefaultButton(QMessageBox.StandardButton.Ok)
    dialog.setEscapeButton(QMessageBox.StandardButton.Ok)
    if isinstance(error, CitewellError):
        dialog.setIcon(QMessageBox.Icon.Warning)
        dialog.setText(str(error))
    else:
        log_file = log.path(home_folder())
        dialog.setIcon(QMessageBox.Icon.Critical)
        dialog.setText(_UNEXPECTED.format(log=log_file))
        dialog.setDetailedText(log.trace(error))
        if parent:
            _offer_folder(dialog, "Open the log's folder", log_file.parent)
    return dialog


def _offer_folder(dialog: QMessageBox, text: str, folder: Path) -> None:
    offer = dialog.addButton(text, QMessageBox.ButtonRole.ActionRole)
    offer.clicked.disconnect()  # or the message would close just when it is needed
    offer.clicked.connect(lambda: open_folder(folder))
