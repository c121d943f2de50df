"""Qt's warnings go to the log, as well as to the terminal if there is one."""

import logging
import re
import sys
from contextlib import suppress

from PySide6.QtCore import QMessageLogContext, QtMsgType

_LEVELS = {
    QtMsgType.QtWarningMsg: logging.WARNING,
    QtMsgType.QtCriticalMsg: logging.ERROR,
    QtMsgType.QtFatalMsg: logging.CRITICAL,
}
_QUOTED = re.compile(r'".*"', re.DOTALL)  # Qt quotes the text that it was given, which may be a report's
_log = logging.getLogger(__name__)


def log_qt_message(kind: QtMsgType, _context: QMessageLogContext, message: str) -> None:
    _log.log(_LEVELS.get(kind, logging.INFO), "%s", _QUOTED.sub('"…"', message))
    with suppress(OSError):
        print(message, file=sys.stderr)
