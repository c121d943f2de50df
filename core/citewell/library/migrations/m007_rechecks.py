"""Rechecks, and what they found."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

_RECHECK_TABLES = {
    "rechecks": "started_at TEXT NOT NULL, finished_at TEXT",
    # After `why` comes the source as it was before the recheck.
    "recheck_sources": """recheck_id INTEGER NOT NULL REFERENCES rechecks,
        outcome TEXT NOT NULL CHECK (outcome IN ('changed', 'now_read', 'kept', 'unread', 'unchanged')),
        why TEXT NOT NULL,
        number INTEGER NOT NULL,
        url TEXT NOT NULL,
        title TEXT NOT NULL,
        state TEXT NOT NULL,
        reason TEXT NOT NULL,
        fetched_at TEXT,
        sha256 TEXT REFERENCES pages,
        via TEXT NOT NULL,
        published TEXT NOT NULL,
        held_back TEXT NOT NULL,
        reprint_of INTEGER,
        obstacle TEXT NOT NULL,
        read_from TEXT NOT NULL,
        archived TEXT NOT NULL,
        cited_on TEXT NOT NULL""",
    "recheck_claims": """recheck_id INTEGER NOT NULL REFERENCES rechecks,
        claim_id TEXT NOT NULL REFERENCES claims,
        verdict_before INTEGER REFERENCES verdicts,
        outdated_by INTEGER NOT NULL REFERENCES verdicts,
        gone INTEGER CHECK (gone >= 0),
        UNIQUE (recheck_id, claim_id)""",
    "lapses": """recheck_id INTEGER NOT NULL REFERENCES rechecks,
        decision_id INTEGER NOT NULL UNIQUE REFERENCES decisions""",
}
_RECHECK_INDEXES = {
    "rechecks": ("report_id",),
    "recheck_sources": ("report_id", "recheck_id", "sha256"),
    "recheck_claims": ("report_id", "claim_id", "verdict_before", "outdated_by"),
    "lapses": ("report_id", "recheck_id"),
}


def m007_rechecks(db: "Database") -> None:
    for table, columns in _RECHECK_TABLES.items():
        db.execute(f"""CREATE TABLE {table} (
        id INTEGER PRIMARY KEY, report_id TEXT NOT NULL REFERENCES reports, {columns}) STRICT""")
        for column in _RECHECK_INDEXES[table]:
            db.execute(f"CREATE INDEX {table}_of_{column} ON {table} ({column})")
