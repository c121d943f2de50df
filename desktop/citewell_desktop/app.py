"""Starts the window."""

import argparse
import os
import signal
import sys

from PySide6.QtWidgets import QApplication

from citewell.app import App
from citewell.errors import CitewellError
from citewell.settings import home_folder
from citewell_desktop.appearance import Remembered
from citewell_desktop.error_dialog import error_dialog, show_error
from citewell_desktop.import_hook import remove_import_hook
from citewell_desktop.theme import apply_theme
from citewell_desktop.window import Window


def main() -> int:
    parser = argparse.ArgumentParser(prog="citewell-desktop", description="Open Citewell's window.")
    parser.add_argument("report", nargs="?", default="", metavar="REPORT_ID", help="the report to open")
    arguments = parser.parse_args()

    # Qt's event loop gives Python's own Ctrl+C handler no turn.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    remove_import_hook()
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Citewell")
    apply_theme(application, Remembered.read(home_folder()).on(application.styleHints().colorScheme()))
    try:
        app = App()
    except CitewellError as error:
        print(error, file=sys.stderr)
        error_dialog(error).exec()
        return 1

    window = Window(app, arguments.report)
    sys.excepthook = lambda _kind, error, _trace: show_error(error, window)
    window.show()
    exit_code = application.exec()
    # The library is closed by now. A stopped run can leave a thread inside ONNX Runtime, and the
    # interpreter's usual shutdown would then abort the process.
    os._exit(exit_code)
