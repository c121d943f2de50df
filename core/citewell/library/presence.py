"""Who has the library open. SQLite's locks on an empty file serve as a shared lock on every system."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from citewell.errors import CitewellError
from citewell.library.connections import BUSY_SECONDS
from citewell.library.failures import is_busy

LOCK_NAME = "open.lock"
IN_USE = (
    "The library in {home} is open. Close Citewell's window and whatever else uses it "
    "(a run, or `citewell mcp`), then restore again. Nothing was changed."
)


class Presence:
    """While it lasts, no restore begins. It waits for one that is under way."""

    def __init__(self, home: Path) -> None:
        self._db: sqlite3.Connection | None = None
        try:
            self._db = _connect(home, BUSY_SECONDS)
            self._db.execute("BEGIN")
            self._db.execute("SELECT count(*) FROM sqlite_master").fetchall()
        except sqlite3.DatabaseError as error:  # a folder that cannot be written can still be read
            self.close()
            if is_busy(error):
                raise

    def close(self) -> None:
        if self._db:
            self._db.close()


@contextmanager
def alone(home: Path) -> Iterator[None]:
    """Nobody opens the library meanwhile. Refuses if somebody has it open."""
    with closing(_connect(home, 0.2)) as db:
        try:
            db.execute("PRAGMA journal_mode = MEMORY")
            db.execute("BEGIN EXCLUSIVE")
        except sqlite3.DatabaseError as error:
            if is_busy(error):
                raise CitewellError(IN_USE.format(home=home)) from error
            if error.sqlite_errorcode != sqlite3.SQLITE_NOTADB:  # if it is garbled, nobody can be holding it
                raise
        yield


def _connect(home: Path, seconds: float) -> sqlite3.Connection:
    return sqlite3.connect(home / LOCK_NAME, timeout=seconds, isolation_level=None, check_same_thread=False)
