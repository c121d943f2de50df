"""Emptying the bin: the one place where anything is deleted."""

from sqlite3 import Connection

_BINNED = "SELECT id FROM reports WHERE binned_at IS NOT NULL"
_CLAIMS = f"SELECT id FROM claims WHERE report_id IN ({_BINNED})"
_BY_REPORT = (
    "lapses",
    "recheck_claims",
    "recheck_sources",
    "rechecks",
    "decisions",
    "samples",
    "sign_offs",
    "claims",
    "drafts",
    "sources",
    "coverage",
    "repairs",
    "remarks",
    "events",
    "checkpoints",
    "imports",
)
_UNUSED_PAGES = """SELECT sha256 FROM pages EXCEPT SELECT sha256 FROM sources
    EXCEPT SELECT sha256 FROM passages EXCEPT SELECT sha256 FROM decisions
    EXCEPT SELECT sha256 FROM recheck_sources"""


def empty_bin(db: Connection) -> int:
    """Inside the caller's transaction. Returns how many reports went."""
    count = len(db.execute(_BINNED).fetchall())
    if not count:
        return 0
    db.execute("PRAGMA defer_foreign_keys = ON")  # reports and their drafts refer to each other
    db.execute("INSERT INTO emptying VALUES (1)")
    db.execute(
        f"DELETE FROM passages WHERE verdict_id IN (SELECT id FROM verdicts WHERE claim_id IN ({_CLAIMS}))"
    )
    for table in ("verdicts", "draft_claims"):
        db.execute(f"DELETE FROM {table} WHERE claim_id IN ({_CLAIMS})")
    for table in _BY_REPORT:
        db.execute(f"DELETE FROM {table} WHERE report_id IN ({_BINNED})")
    db.execute("DELETE FROM reports WHERE binned_at IS NOT NULL")
    for table in ("originals", "pages"):
        db.execute(f"DELETE FROM {table} WHERE sha256 IN ({_UNUSED_PAGES})")
    # An entry's key does not say whose it is, so it stays only if a remaining verdict says the same.
    db.execute(
        """DELETE FROM verdict_cache WHERE id NOT IN (
            SELECT id FROM verdict_cache WHERE CASE WHEN json_valid(verdict) THEN
                json_extract(verdict, '$.reason') || printf(' %.9f', json_extract(verdict, '$.score'))
            END IN (SELECT reason || printf(' %.9f', score) FROM verdicts)
        )"""
    )
    db.execute("DELETE FROM emptying")
    return count
