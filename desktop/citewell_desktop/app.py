"""Starts the window."""

import argparse
import os
import signal
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from PySide6.QtCore import qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from citewell import log
from citewell.data_folder import home_folder
from citewell.errors import CitewellError
from citewell_desktop.appearance import SavedAppearance
from citewell_desktop.display.theme import apply_style_sheet, apply_theme
from citewell_desktop.error_dialog import cannot_start_dialog, log_if_unexpected, show_logged_error
from citewell_desktop.launch import (
    OneWindow,
    bring_forward,
    collect_unseen,
    log_qt_message,
    tune_interpreter,
    wait_in_view,
)

if TYPE_CHECKING:
    from citewell.app import App
    from citewell_desktop.window import Window


def main() -> int:
    parser = argparse.ArgumentParser(prog="citewell-desktop", description="Open Citewell's window.")
    parser.add_argument("report", nargs="?", default="", metavar="REPORT_ID", help="the report to open")
    arguments = parser.parse_args()

    # Qt's event loop gives Python's own Ctrl+C handler no turn.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    tune_interpreter()
    home = home_folder()
    log.start(home)
    qInstallMessageHandler(log_qt_message)
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Citewell")
    launches = OneWindow(home)
    try:
        if launches.hand_over(arguments.report):
            return 0
        apply_theme(application, SavedAppearance.read(home).on(application.styleHints().colorScheme()))
        window = _open_window(arguments.report)
    except Exception as error:  # noqa: BLE001  (shown, as there may be no terminal)
        launches.close()  # the next launch may fare better
        _give_up(error, home)

    launches.wanted.connect(partial(_answer_launch, window))
    application.applicationStateChanged.connect(collect_unseen)
    exit_code = application.exec()
    launches.close()
    # The library is closed by now. A stopped run can leave a thread inside ONNX Runtime, and the
    # interpreter's usual shutdown would then abort the process.
    os._exit(exit_code)


def _open_window(report_id: str) -> "Window":
    # Not at the top: they load faster in the tuned interpreter, and a second launch needs neither.
    from citewell.app import App
    from citewell_desktop.window import Window

    app = wait_in_view(App, "Opening the library. After an update, this can take a while.")
    window = Window(app, report_id)
    show = window.jobs.on_ui_thread(partial(show_logged_error, parent=window))

    def tell(error: BaseException) -> None:
        log_if_unexpected(error)  # here, as the UI thread may never get to it
        show(error)

    log.on_uncaught(tell)
    window.commands.doctor.triggered.connect(lambda: _open_doctor(app, window))
    apply_style_sheet()  # last, or Qt would restyle each widget whenever it gets a parent
    window.show()
    return window


def _open_doctor(app: "App", window: "Window") -> None:
    from citewell_desktop.settings.doctor_dialog import DoctorDialog

    DoctorDialog(app, window.jobs, window).open()


def _answer_launch(window: "Window", report_id: str) -> None:
    bring_forward(window)
    if report_id:
        window.open_report(report_id)


def _give_up(error: Exception, home: Path) -> NoReturn:
    log_if_unexpected(error)
    print(error if isinstance(error, CitewellError) else log.trace(error), file=sys.stderr)
    apply_style_sheet()
    cannot_start_dialog(error, home).exec()
    sys.exit(1)
