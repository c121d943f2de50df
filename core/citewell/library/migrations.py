"""The schema. Once released, a migration is never changed or renamed: add another to STEPS."""

from typing import TYPE_CHECKING

from citewell.library.search import schema as search_schema

if TYPE_CHECKING:
    from sqlite_utils import Database

_STATUSES = "('supported', 'unsure', 'unsupported', 'contradicted', 'uncited', 'unreviewed', 'inference')"

_FIRST_SCHEMA = (
    """CREATE TABLE reports (
        id TEXT PRIMARY KEY,
        kind TEXT NOT NULL,
        state TEXT NOT NULL CHECK (state IN ('running', 'stopped', 'failed', 'finished')),
        created_at TEXT NOT NULL,
        current_draft_id INTEGER REFERENCES drafts,
        withheld INTEGER NOT NULL CHECK (withheld IN (0, 1)),
        question TEXT NOT NULL,
        writer TEXT NOT NULL,
        failure TEXT NOT NULL DEFAULT '',
        plan TEXT
    ) STRICT""",
    """CREATE TABLE drafts (
        id INTEGER PRIMARY KEY,
        report_id TEXT NOT NULL REFERENCES reports,
        saved_at TEXT NOT NULL,
        markdown TEXT NOT NULL,
        blocks TEXT NOT NULL
    ) STRICT""",
    "CREATE INDEX drafts_by_report ON drafts (report_id)",
    """CREATE TABLE pages (
        sha256 TEXT PRIMARY KEY CHECK (length(sha256) = 64),
        characters INTEGER NOT NULL,
        page_starts TEXT NOT NULL,
        text TEXT NOT NULL
    ) STRICT""",
    """CREATE TABLE originals (
        sha256 TEXT PRIMARY KEY REFERENCES pages,
        content BLOB NOT NULL
    ) STRICT""",
    """CREATE TABLE sources (
        report_id TEXT NOT NULL REFERENCES reports,
        number INTEGER NOT NULL,
        url TEXT NOT NULL,
        title TEXT NOT NULL,
        state TEXT NOT NULL,
        reason TEXT NOT NULL,
        fetched_at TEXT,
        sha256 TEXT REFERENCES pages,
        via TEXT NOT NULL,
        published TEXT NOT NULL,
        PRIMARY KEY (report_id, number)
    ) STRICT""",
    """CREATE TABLE claims (
        id TEXT PRIMARY KEY,
        report_id TEXT NOT NULL REFERENCES reports,
        kind TEXT NOT NULL,
        sources TEXT NOT NULL,
        text TEXT NOT NULL
    ) STRICT""",
    """CREATE TABLE draft_claims (
        draft_id INTEGER NOT NULL REFERENCES drafts,
        position INTEGER NOT NULL,
        claim_id TEXT NOT NULL REFERENCES claims,
        start INTEGER NOT NULL,
        end INTEGER NOT NULL,
        heading TEXT NOT NULL,
        lead_in TEXT NOT NULL,
        columns TEXT NOT NULL,
        links TEXT NOT NULL,
        PRIMARY KEY (draft_id, position),
        UNIQUE (draft_id, claim_id)
    ) STRICT""",
    f"""CREATE TABLE verdicts (
        id INTEGER PRIMARY KEY,
        claim_id TEXT NOT NULL REFERENCES claims,
        status TEXT NOT NULL CHECK (status IN {_STATUSES}),
        score REAL CHECK (score BETWEEN 0 AND 1),
        reviewer TEXT,
        reviewer_failed INTEGER NOT NULL CHECK (reviewer_failed IN (0, 1)),
        best_passage INTEGER CHECK (best_passage = 0),
        reason TEXT NOT NULL CHECK (reason != ''),
        route TEXT NOT NULL,
        model TEXT NOT NULL,
        threshold REAL,
        scores TEXT NOT NULL,
        unsupported_words TEXT NOT NULL,
        saved_at TEXT NOT NULL,
        FOREIGN KEY (id, best_passage) REFERENCES passages DEFERRABLE INITIALLY DEFERRED,
        CONSTRAINT green_is_earned CHECK (
            status != 'supported' OR (
                coalesce(reviewer, '') != '' AND NOT reviewer_failed
                AND coalesce(score, 0) > 0.5 AND best_passage IS NOT NULL
            )
        )
    ) STRICT""",
    "CREATE INDEX verdicts_by_claim ON verdicts (claim_id)",
    """CREATE TABLE passages (
        verdict_id INTEGER NOT NULL REFERENCES verdicts,
        position INTEGER NOT NULL,
        source INTEGER NOT NULL,
        sha256 TEXT NOT NULL REFERENCES pages,
        start INTEGER NOT NULL,
        end INTEGER NOT NULL,
        page_number INTEGER,
        text TEXT NOT NULL,
        PRIMARY KEY (verdict_id, position),
        CHECK (0 <= start AND start < end)
    ) STRICT""",
    """CREATE TRIGGER passages_lie_in_their_page BEFORE INSERT ON passages
        WHEN NEW.end > (SELECT characters FROM pages WHERE sha256 = NEW.sha256)
        BEGIN SELECT RAISE(ABORT, 'a passage must lie in its page'); END""",
    """CREATE TABLE coverage (
        id INTEGER PRIMARY KEY,
        report_id TEXT NOT NULL REFERENCES reports,
        question TEXT NOT NULL,
        answered INTEGER NOT NULL CHECK (answered IN (0, 1)),
        probability REAL CHECK (probability BETWEEN 0 AND 1),
        reviewer TEXT NOT NULL,
        reason TEXT NOT NULL,
        saved_at TEXT NOT NULL,
        CHECK (NOT answered OR probability IS NOT NULL)
    ) STRICT""",
    "CREATE INDEX coverage_by_question ON coverage (report_id, question)",
    f"""CREATE TABLE repairs (
        id INTEGER PRIMARY KEY,
        report_id TEXT NOT NULL REFERENCES reports,
        text_before TEXT NOT NULL,
        status_before TEXT CHECK (status_before IN {_STATUSES}),
        reason TEXT NOT NULL,
        text_after TEXT NOT NULL,
        status_after TEXT CHECK (status_after IN {_STATUSES}),
        taken INTEGER NOT NULL CHECK (taken IN (0, 1)),
        outcome TEXT NOT NULL
    ) STRICT""",
    "CREATE INDEX repairs_by_report ON repairs (report_id)",
    """CREATE TABLE remarks (
        id INTEGER PRIMARY KEY,
        report_id TEXT NOT NULL REFERENCES reports,
        kind TEXT NOT NULL,
        text TEXT NOT NULL,
        UNIQUE (report_id, kind, text)
    ) STRICT""",
    """CREATE TABLE events (
        id INTEGER PRIMARY KEY,
        report_id TEXT NOT NULL REFERENCES reports,
        stage TEXT NOT NULL,
        kind TEXT NOT NULL,
        message TEXT NOT NULL,
        done INTEGER NOT NULL,
        total INTEGER NOT NULL,
        data TEXT NOT NULL,
        at TEXT NOT NULL
    ) STRICT""",
    "CREATE INDEX events_by_report ON events (report_id)",
)


def m001_reports(db: "Database") -> None:
    for statement in _FIRST_SCHEMA:
        db.execute(statement)
    for table in ("pages", "claims", "verdicts", "passages", "coverage"):
        for change in ("update", "delete"):
            db.execute(f"""CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table}
                BEGIN SELECT RAISE(ABORT, '{table} can only be added to'); END""")


def m002_verdict_cache(db: "Database") -> None:
    db.execute("""CREATE TABLE verdict_cache (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,
        verdict TEXT NOT NULL
    ) STRICT""")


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


def m005_search(db: "Database") -> None:
    for statement in search_schema.statements():
        db.execute(statement)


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


STEPS = (
    m001_reports,
    m002_verdict_cache,
    m003_checkpoints,
    m004_desk,
    m005_search,
    m006_imports,
    m007_rechecks,
)
