"""Reports, their claims and verdicts, and the pages they rest on."""

from typing import TYPE_CHECKING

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
