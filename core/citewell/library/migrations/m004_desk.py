"""The analyst's decisions, samples and sign-offs, and the bin."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

_DESK_SCHEMA = (
    # An imported log may name a claim that was removed before the export, so claim_id is no foreign key.
    """CREATE TABLE decisions (
        id INTEGER PRIMARY KEY,
        report_id TEXT NOT NULL REFERENCES reports,
        claim_id TEXT NOT NULL,
        kind TEXT NOT NULL CHECK (kind IN ('holds', 'wrong', 'undone', 'edited', 'removed', 'attached')),
        note TEXT NOT NULL,
        made_by TEXT NOT NULL,
        at TEXT NOT NULL,
        text_before TEXT NOT NULL,
        undoes INTEGER UNIQUE REFERENCES decisions,
        draft_before INTEGER,
        draft_after INTEGER,
        source INTEGER,
        sha256 TEXT REFERENCES pages,
        start INTEGER,
        end INTEGER,
        page_number INTEGER,
        text TEXT
    ) STRICT""",
    """CREATE TABLE samples (
        id INTEGER PRIMARY KEY,
        report_id TEXT NOT NULL REFERENCES reports,
        claim_id TEXT NOT NULL UNIQUE REFERENCES claims
    ) STRICT""",
    """CREATE TABLE sign_offs (
        id INTEGER PRIMARY KEY,
        report_id TEXT NOT NULL REFERENCES reports,
        made_by TEXT NOT NULL CHECK (made_by != ''),
        at TEXT NOT NULL,
        open_claims TEXT NOT NULL,
        gaps TEXT NOT NULL
    ) STRICT""",
    "CREATE TABLE emptying (under_way INTEGER) STRICT",  # has a row only while the bin is being emptied
    "ALTER TABLE reports ADD COLUMN sign_off_id INTEGER",
    "ALTER TABLE reports ADD COLUMN rating INTEGER CHECK (rating BETWEEN 1 AND 5)",
    "ALTER TABLE reports ADD COLUMN renamed TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE reports ADD COLUMN tags TEXT NOT NULL DEFAULT '[]'",
    "ALTER TABLE reports ADD COLUMN binned_at TEXT",
)
# Deleting a row looks for every row that refers to it.
_DESK_INDEXES = (
    ("decisions", "report_id"),
    ("decisions", "claim_id"),
    ("decisions", "sha256"),
    ("samples", "report_id"),
    ("claims", "report_id"),
    ("draft_claims", "claim_id"),
    ("passages", "sha256"),
    ("sources", "sha256"),
)
_CLEARS_SIGN_OFF = {
    "decision": ("INSERT ON decisions", "NEW.report_id"),
    "verdict": ("INSERT ON verdicts", "(SELECT report_id FROM claims WHERE id = NEW.claim_id)"),
    "coverage": ("INSERT ON coverage", "NEW.report_id"),
    "source": ("INSERT ON sources", "NEW.report_id"),
    "gap": ("INSERT ON remarks WHEN NEW.kind = 'failed_step'", "NEW.report_id"),
    "draft": ("UPDATE OF current_draft_id ON reports", "NEW.id"),
}


def m004_desk(db: "Database") -> None:
    for statement in _DESK_SCHEMA:
        db.execute(statement)
    for table, column in _DESK_INDEXES:
        db.execute(f"CREATE INDEX {table}_of_{column} ON {table} ({column})")
    older, newer = (
        ("pages", "claims", "verdicts", "passages", "coverage"),
        ("decisions", "samples", "sign_offs"),
    )
    for table in (*older, *newer):
        refuse = f"BEGIN SELECT RAISE(ABORT, '{table} can only be added to'); END"
        if table in older:
            db.execute(f"DROP TRIGGER {table}_no_delete")
        else:
            db.execute(f"CREATE TRIGGER {table}_no_update BEFORE UPDATE ON {table} {refuse}")
        db.execute(f"""CREATE TRIGGER {table}_no_delete BEFORE DELETE ON {table}
            WHEN NOT EXISTS (SELECT 1 FROM emptying) {refuse}""")
    for name, (change, report_id) in _CLEARS_SIGN_OFF.items():
        db.execute(f"""CREATE TRIGGER {name}_clears_sign_off AFTER {change} BEGIN
            UPDATE reports SET sign_off_id = NULL WHERE id = {report_id} AND sign_off_id IS NOT NULL; END""")
