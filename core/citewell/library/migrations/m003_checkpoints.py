"""What a run needs in order to be resumed."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database


def m003_checkpoints(db: "Database") -> None:
    db.execute("ALTER TABLE sources ADD COLUMN held_back TEXT NOT NULL DEFAULT ''")
    db.execute("ALTER TABLE sources ADD COLUMN reprint_of INTEGER")
    db.execute("""CREATE TABLE checkpoints (
        report_id TEXT NOT NULL REFERENCES reports,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (report_id, key)
    ) STRICT""")
    db.execute("CREATE INDEX events_by_kind ON events (report_id, kind)")
