"""Creates the library's file, or brings an older one up to date."""

import sqlite3
from contextlib import closing
from pathlib import Path

from citewell.errors import CitewellError
from citewell.library import migrations
from citewell.library.connections import BUSY_SECONDS, connect, transaction
from citewell.library.failures import explained


def upgrade(path: Path) -> None:
    with explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(connect(path)) as db:
            if _is_behind(db, path):
                _migrate(db, path)


def _is_behind(db: sqlite3.Connection, path: Path) -> bool:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(migrations.STEPS):
        raise CitewellError(
            f"The library {path} was saved by a newer version of Citewell, and has been left as it is. "
            "Update Citewell to open it."
        )
    return version < len(migrations.STEPS)


def _migrate(db: sqlite3.Connection, path: Path) -> None:
    # sqlite-utils loads numpy, so the usual start, with nothing to migrate, reads user_version instead.
    from filelock import FileLock
    from sqlite_utils import Database, Migrations

    steps = Migrations("library")
    for step in migrations.STEPS:
        steps()(step)
    # When two processes switch to WAL at once, SQLite fails one of them without waiting.
    with FileLock(path.with_suffix(".lock"), timeout=BUSY_SECONDS):
        db.execute("PRAGMA journal_mode = WAL")
        with transaction(db, "BEGIN IMMEDIATE"):
            if _is_behind(db, path):
                db.row_factory = None
                steps.apply(Database(db, execute_plugins=False))
                db.execute(f"PRAGMA user_version = {len(migrations.STEPS)}")
