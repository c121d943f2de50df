"""Before the window opens: finding one that is open already, tuning Python, and logging Qt's messages."""

import builtins
import gc
import hashlib
import logging
import os
import re
import secrets
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import PySide6.QtCore  # noqa: F401  (it installs the import hook)
from PySide6.QtCore import QEventLoop, QLockFile, QMessageLogContext, QObject, Qt, QtMsgType, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket
from PySide6.QtWidgets import QApplication, QLabel, QWidget

PATIENCE_SECONDS = 20.0  # the first may still be starting, or already closing

T = TypeVar("T")
_UNNOTICED_SECONDS = 0.5
_PAUSE_SECONDS = 0.05
_log = logging.getLogger(__name__)
_SWITCH_SECONDS = 0.0005
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_COLLECTIONS_PUT_OFF = 20
_LEVELS = {
    QtMsgType.QtWarningMsg: logging.WARNING,
    QtMsgType.QtCriticalMsg: logging.ERROR,
    QtMsgType.QtFatalMsg: logging.CRITICAL,
}
_QUOTED = re.compile(r'".*"', re.DOTALL)  # Qt quotes the text that it was given, which may be a report's


class OneWindow(QObject):
    """Keeps to one window for each data folder: a later launch hands its report to the first, and ends.

    A lock decides which is first. The socket has a random name, which is kept in the data folder.
    """

    wanted = Signal(str)  # by a later launch, with its report's id or ""

    def __init__(self, home: Path) -> None:
        super().__init__()
        self._home = home
        self._lock = QLockFile(str(home / "window.lock"))
        self._lock.setStaleLockTime(0)  # a window may stay open for weeks
        self._address_file = home / "window.address"
        self._prefix = f"citewell-{hashlib.sha256(os.fsencode(home.resolve())).hexdigest()[:8]}-"
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)

    def hand_over(self, report_id: str) -> bool:
        """Whether an open window took the launch. If none did, this one is to open, and hears later ones."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        try:
            while not self._is_first():
                if self._ask(report_id, deadline):
                    return True
                if time.monotonic() > deadline:
                    _log.warning("The open window did not answer, so another is opened.")
                    return False
                time.sleep(_PAUSE_SECONDS)
                # Clears a lock file that was copied, or left empty by a kill. A held lock stays.
                self._lock.removeStaleLockFile()
            self._listen()
        except OSError as error:  # a second window is harmless, so a full disk must not cost the first
            _log.warning("A later launch will not find this window: %s", error)
            self.close()
        return False

    def close(self) -> None:
        self._server.close()
        self._lock.unlock()

    def _is_first(self) -> bool:
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._lock.tryLock(0) and self._lock.error() is not QLockFile.LockError.LockFailedError:
            raise PermissionError
        return self._lock.isLocked()

    def _address(self) -> str:
        """Empty unless it is this folder's: a copied folder holds the address of the original's window."""
        try:
            address = os.fsdecode(self._address_file.read_bytes())
        except FileNotFoundError:
            return ""
        return address if self._prefix in address else ""

    def _listen(self) -> None:
        if left_behind := self._address():
            QLocalServer.removeServer(left_behind)
        if not self._server.listen(self._prefix + secrets.token_hex(8)):
            raise ConnectionError
        self._address_file.write_bytes(os.fsencode(self._server.fullServerName()))

    def _ask(self, report_id: str, deadline: float) -> bool:
        if not (address := self._address()):
            return False
        if sys.platform == "win32":  # there, only the program that was just started may pass the focus on
            import ctypes

            ctypes.windll.user32.AllowSetForegroundWindow(-1)
        socket = QLocalSocket()
        socket.connectToServer(address)
        if not socket.waitForConnected(1000):
            return False
        socket.write(f"{report_id}\n".encode(errors="replace"))
        return socket.waitForReadyRead(max(1, round((deadline - time.monotonic()) * 1000)))

    def _accept(self) -> None:
        while socket := self._server.nextPendingConnection():
            socket.disconnected.connect(socket.deleteLater)
            socket.readyRead.connect(partial(self._answer, socket))
            self._answer(socket)

    def _answer(self, socket: QLocalSocket) -> None:
        if socket.canReadLine():
            report_id = bytes(socket.readLine().data()).decode(errors="replace").strip()
            socket.write(b"\n")
            socket.flush()
            self.wanted.emit(report_id)


def bring_forward(window: QWidget) -> None:
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.raise_()
    (QApplication.activeModalWidget() or window).activateWindow()
    QApplication.alert(window)  # for desktops that let no program take the focus


def wait_in_view(work: Callable[[], T], message: str) -> T:
    """Does `work` on another thread. If it takes long, as a migration can, a small window says why."""
    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(work)
        if not wait([outcome], _UNNOTICED_SECONDS).done:
            note = QLabel(message, margin=32)
            note.show()
            while not wait([outcome], _PAUSE_SECONDS).done:
                # A later launch is left waiting, as there is no window yet to take its report.
                QApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeSocketNotifiers)
            note.hide()
        return outcome.result()


def remove_import_hook() -> None:
    """PySide reads the source of every module imported after it, for `__feature__`, which we never use.

    That adds half again to the time that the services' libraries take to load.
    """
    builtins.__import__ = vars(builtins).get("__orig_import__", builtins.__import__)


def tune_interpreter() -> None:
    remove_import_hook()
    # Qt gives up the interpreter's lock in many calls, and each time a busy thread keeps it this long.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # A collection stops every thread, and a full one for half a second once a few filings are open.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 1, 1_000)


def collect_unseen(state: Qt.ApplicationState) -> None:
    """The full collections that `tune_interpreter` puts off are made while the analyst is elsewhere."""
    if state is not Qt.ApplicationState.ApplicationActive and gc.get_count()[2] > _COLLECTIONS_PUT_OFF:
        gc.collect()


def log_qt_message(kind: QtMsgType, _context: QMessageLogContext, message: str) -> None:
    _log.log(_LEVELS.get(kind, logging.INFO), "%s", _QUOTED.sub('"…"', message))
    with suppress(OSError):
        print(message, file=sys.stderr)
