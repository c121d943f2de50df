"""Reports that were written elsewhere."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database


def m006_imports(db: "Database") -> None:
    for column in ("obstacle", "read_from", "archived", "cited_on"):
        db.execute(f"ALTER TABLE sources ADD COLUMN {column} TEXT NOT NULL DEFAULT ''")
    db.execute("ALTER TABLE draft_claims ADD COLUMN citation_lost INTEGER NOT NULL DEFAULT 0")
    db.execute("ALTER TABLE draft_claims ADD COLUMN hints TEXT NOT NULL DEFAULT '[]'")
    db.execute("""CREATE TABLE imports (
        report_id TEXT PRIMARY KEY REFERENCES reports,
        style TEXT NOT NULL,
        unresolved TEXT NOT NULL,
        advice TEXT NOT NULL,
        original TEXT NOT NULL
    ) STRICT""")
