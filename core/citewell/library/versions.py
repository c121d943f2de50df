"""Whether a file is a library that this Citewell may use, found out without changing it."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from citewell.errors import CitewellError
from citewell.library import migrations
from citewell.library.failures import Damage

FILE_NAME = "library.sqlite"


def wal_of(path: Path) -> Path:
    """The file in which SQLite keeps the latest changes."""
    target = path.resolve()
    return target.with_name(f"{target.name}-wal")


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def refuse_if_gone(path: Path) -> None:
    """Ask before connecting: SQLite would start afresh, and delete what may be the last of the library."""
    if size_of(wal_of(path)) and not size_of(path):
        raise Damage("it is empty or missing, and only its latest changes are left")


def tables(db: sqlite3.Connection) -> set[str]:
    return {row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def stored_version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def refuse_if_newer(db: sqlite3.Connection, path: Path) -> None:
    if stored_version(db) > len(migrations.STEPS):
        raise CitewellError(
            f"The library {path} was saved by a newer version of Citewell, and has been left as it is. "
            "Update Citewell to open it."
        )


def usable_version(db: sqlite3.Connection, path: Path) -> int:
    """How many migrations it has had: 0 for a file that holds nothing yet."""
    with suppress(sqlite3.DatabaseError):  # a newer schema may be one that this SQLite cannot parse
        version, found = stored_version(db), tables(db)
        if (version or found) and not {"reports", "verdicts"} <= found:
            raise CitewellError(
                f"{path} is another program's database, not a Citewell library, and has been left as it is. "
                "Move it elsewhere, or set CITEWELL_HOME to another folder."
            )
    refuse_if_newer(db, path)
    if tables(db) and stored_version(db) < 1:
        raise Damage("its version is missing")
    return stored_version(db)
