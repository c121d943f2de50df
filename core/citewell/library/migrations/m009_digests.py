"""Digests, what they have told, and their outbox."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

_TABLES = (
    """CREATE TABLE digests (
        id INTEGER PRIMARY KEY,
        made_at TEXT NOT NULL,
        token TEXT NOT NULL,
        path TEXT NOT NULL,
        news TEXT NOT NULL,
        sections TEXT NOT NULL
    ) STRICT""",
    """CREATE TABLE digest_deliveries (
        id INTEGER PRIMARY KEY,
        digest_id INTEGER NOT NULL REFERENCES digests,
        channel TEXT NOT NULL,
        recipient TEXT NOT NULL,
        part INTEGER NOT NULL,
        parts INTEGER NOT NULL,
        state TEXT NOT NULL CHECK (state IN ('waiting', 'sent', 'failed', 'unconfirmed', 'dropped')),
        reason TEXT NOT NULL,
        body TEXT NOT NULL,
        UNIQUE (digest_id, channel, recipient, part)
    ) STRICT""",
    "CREATE TABLE digest_items (item_id INTEGER PRIMARY KEY REFERENCES radar_items ON DELETE CASCADE) STRICT",
    # How each report, lost claim and failing feed stood at the latest digest.
    "CREATE TABLE digest_marks (mark TEXT PRIMARY KEY) STRICT, WITHOUT ROWID",
)


def m009_digests(db: "Database") -> None:
    for statement in _TABLES:
        db.execute(statement)
