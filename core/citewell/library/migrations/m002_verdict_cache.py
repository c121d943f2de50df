"""Verdicts that need not be asked for twice."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database


def m002_verdict_cache(db: "Database") -> None:
    db.execute("""CREATE TABLE verdict_cache (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,
        verdict TEXT NOT NULL
    ) STRICT""")
