"""One SQLite connection a thread, and the two kinds of transaction."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from citewell.errors import CitewellError
from citewell.library.failures import explained

BUSY_SECONDS = 60.0


def connect(path: Path) -> sqlite3.Connection:
    # Only its own thread queries a connection, but whichever thread closes the library closes it.
    db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        db.row_factory = sqlite3.Row
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("PRAGMA synchronous = NORMAL")  # with WAL, a commit still survives a crash of the app
    except BaseException:
        db.close()
        raise
    return db


@contextmanager
def transaction(db: sqlite3.Connection, begin: str) -> Iterator[sqlite3.Connection]:
    db.execute(begin)
    try:
        yield db
        db.commit()
    except BaseException:
        db.rollback()
        raise


class _ThreadConnection:
    """Only its thread refers to this, so the connection closes when the thread ends."""

    def __init__(self, path: Path) -> None:
        self.db = connect(path)
        self.in_use = threading.RLock()
        self.close = weakref.finalize(self, _close, self.db, self.in_use)


def _close(db: sqlite3.Connection, in_use: AbstractContextManager[bool]) -> None:
    with in_use:
        db.close()


class Connections:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._local = threading.local()
        self._open: weakref.WeakSet[_ThreadConnection] = weakref.WeakSet()
        self._opening = threading.Lock()
        self._closed = False

    def snapshot(self) -> AbstractContextManager[sqlite3.Connection]:
        """Every query inside sees the library at one moment, and waits for no writer."""
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[sqlite3.Connection]:
        """All or nothing. It takes the write lock first: a read that turns into a write cannot wait."""
        return self._transaction("BEGIN IMMEDIATE")

    def close(self) -> None:
        with self._opening:
            self._closed = True
            connections = list(self._open)
        for connection in connections:
            connection.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with explained(self._path):
            connection = self._for_this_thread()
            with connection.in_use:
                self._raise_if_closed()
                with transaction(connection.db, begin) as db:
                    yield db

    def _for_this_thread(self) -> _ThreadConnection:
        connection: _ThreadConnection | None = getattr(self._local, "connection", None)
        if connection is None:
            with self._opening:
                self._raise_if_closed()
                connection = self._local.connection = _ThreadConnection(self._path)
                self._open.add(connection)
        return connection

    def _raise_if_closed(self) -> None:
        if self._closed:
            raise CitewellError("The library has been closed. Start Citewell again to go on.")
