"""The log: where things went wrong, in a form that is safe to attach to a bug report.

An exception's message or another library's may quote a report or a key, and no filter could know them
all. So only Citewell's own messages are kept; of the rest, the log has the kind and the place in the code.
"""

import faulthandler
import logging
import os
import re
import sqlite3
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path

from citewell.errors import Stopped

MOST_BYTES = 1_000_000  # of each file

_LOCK_SECONDS = 0.5
_ADDRESS = re.compile(r"(https?://)(?:[^\s/@]*@)?([^\s/?#]*)\S*", re.IGNORECASE)
_log = logging.getLogger(__name__)


def path(home: Path) -> Path:
    return home / "logs" / "citewell.log"


def start(home: Path) -> None:
    """From now on, the process's warnings and crashes are recorded."""
    logging.getLogger().addHandler(SharedFile(path(home)))
    sys.unraisablehook = lambda raised: _log.warning("An error in clean-up", exc_info=raised.exc_value)
    with suppress(OSError):
        _trace_crashes(path(home).with_name("crashes.log"))


def on_uncaught(tell: Callable[[BaseException], None]) -> None:
    """`tell` is called on the thread that had the error."""

    def uncaught(error: BaseException | None) -> None:
        if error is not None and not isinstance(error, Stopped | SystemExit):
            tell(error)

    sys.excepthook = lambda _kind, error, _trace: uncaught(error)
    threading.excepthook = lambda raised: uncaught(raised.exc_value)


def unexpected(error: BaseException) -> None:
    from importlib.metadata import PackageNotFoundError, version

    release = "of unknown version"
    with suppress(PackageNotFoundError):
        release = version("citewell")
    python = sys.version.split()[0]
    _log.error(
        "Unexpected error in Citewell %s, Python %s, %s", release, python, sys.platform, exc_info=error
    )


def trace(error: BaseException) -> str:
    """Like Python's traceback, causes first, but without the errors' messages."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return "\nwhich led to\n".join(
        "".join([*traceback.format_tb(each.__traceback__), _kind(each)]) for each in reversed(chain)
    )


class SharedFile(logging.Handler):
    """Several processes write in turn. None keeps the file open, as Windows could not then rename it."""

    def __init__(self, file: Path) -> None:
        super().__init__(logging.WARNING)
        self._file = file

    def emit(self, record: logging.LogRecord) -> None:
        from filelock import FileLock

        # A log that cannot be written must not add a failure of its own.
        with suppress(Exception), ExitStack() as turn:
            _make_folder(self._file)
            with suppress(OSError):  # a stuck lock or an open viewer only puts the rotation off
                turn.enter_context(FileLock(self._file.with_suffix(".lock"), timeout=_LOCK_SECONDS))
                _rotate(self._file)
            with self._file.open("ab") as file:
                file.write(f"{self.format(record)}\n".encode(errors="replace"))

    def format(self, record: logging.LogRecord) -> str:
        when = datetime.fromtimestamp(record.created).astimezone().isoformat(" ", "seconds")
        line = f"{when} [{record.process}] {record.levelname} {record.name}: {_words(record)}"
        error = record.exc_info[1] if record.exc_info else None
        return line if error is None else f"{line}\n{trace(error)}"


def _words(record: logging.LogRecord) -> str:
    if not record.name.startswith("citewell"):
        return f"at {record.filename}:{record.lineno}"
    words = str(record.msg)
    if record.args and isinstance(record.args, tuple):
        words %= tuple(_kind(each) if isinstance(each, BaseException) else each for each in record.args)
    return _ADDRESS.sub(r"\1\2", " ".join(words.split()))  # a webhook's secret is its path


def _kind(error: BaseException) -> str:
    """Its class, and what the system or the interpreter says of it."""
    name, cause = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins."), None
    if isinstance(error, OSError) and isinstance(error.errno, int):
        cause = os.strerror(error.errno)
    elif isinstance(error, sqlite3.Error):
        cause = getattr(error, "sqlite_errorname", None)
    elif isinstance(error, AttributeError | NameError | ImportError):
        cause = error.name
    return f"{name} ({cause})" if cause else name


def _make_folder(file: Path) -> None:
    file.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.parent.mkdir(mode=0o700, exist_ok=True)


def _rotate(file: Path) -> None:
    if file.stat().st_size >= MOST_BYTES:
        file.replace(file.with_suffix(".older.log"))


def _trace_crashes(file: Path) -> None:
    """A dying process can open nothing, so this file is apart, and stays open."""
    _make_folder(file)
    with suppress(OSError):
        _rotate(file)
    faulthandler.enable(os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600))
