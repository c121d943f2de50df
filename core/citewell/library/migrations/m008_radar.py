"""The radar: feeds, their items, and the stories that those tell. Digests remember ids, so none is reused."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

_TABLES = (
    # A removed feed keeps its row, since a saved story names its source.
    """CREATE TABLE radar_feeds (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        url TEXT NOT NULL,
        title TEXT NOT NULL,
        site TEXT NOT NULL,
        state TEXT NOT NULL,
        message TEXT NOT NULL DEFAULT '',
        etag TEXT NOT NULL DEFAULT '',
        last_modified TEXT NOT NULL DEFAULT '',
        checked_at TEXT,
        succeeded_at TEXT,
        removed INTEGER NOT NULL DEFAULT 0 CHECK (removed IN (0, 1))
    ) STRICT""",
    # The score is for the lead as it was under `version`, which is '' while a score is wanted.
    """CREATE TABLE radar_stories (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        first_seen TEXT NOT NULL,
        triage TEXT NOT NULL DEFAULT 'new' CHECK (triage IN ('new', 'read', 'saved', 'dismissed')),
        version TEXT NOT NULL DEFAULT '',
        standing REAL NOT NULL,
        shown INTEGER NOT NULL DEFAULT 1 CHECK (shown IN (0, 1)),
        value REAL CHECK (value BETWEEN 0 AND 1),
        why TEXT,
        how TEXT,
        method TEXT
    ) STRICT""",
    "CREATE INDEX radar_stream ON radar_stories (standing) WHERE shown AND triage != 'dismissed'",
    "CREATE INDEX radar_stories_by_triage ON radar_stories (triage)",
    "CREATE INDEX radar_unread ON radar_stories (id) WHERE shown AND triage = 'new'",
    "CREATE INDEX radar_unscored ON radar_stories (id) WHERE version = ''",
    "CREATE INDEX radar_unsaved ON radar_stories (first_seen) WHERE triage != 'saved'",
    """CREATE TABLE radar_items (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        story_id INTEGER NOT NULL REFERENCES radar_stories,
        feed_id INTEGER NOT NULL REFERENCES radar_feeds,
        first_seen TEXT NOT NULL,
        story_key TEXT NOT NULL,
        content_hash TEXT NOT NULL,
        held_back TEXT NOT NULL,
        key TEXT NOT NULL,
        url TEXT NOT NULL,
        title TEXT NOT NULL,
        published TEXT,
        discussion TEXT NOT NULL,
        text TEXT NOT NULL,
        vector BLOB,
        UNIQUE (feed_id, key)
    ) STRICT""",
    *(
        f"CREATE INDEX radar_items_by_{column} ON radar_items ({column})"
        for column in ("story_id", "story_key", "content_hash", "first_seen")
    ),
    # The signs of an item's vector, in hex: narrow enough for a search to read them all.
    """CREATE TABLE radar_sketches (
        item_id INTEGER PRIMARY KEY REFERENCES radar_items ON DELETE CASCADE,
        signs TEXT NOT NULL
    ) STRICT""",
    """CREATE TABLE radar_pruned (
        feed_id INTEGER NOT NULL REFERENCES radar_feeds,
        fingerprint BLOB NOT NULL,
        PRIMARY KEY (feed_id, fingerprint)
    ) STRICT, WITHOUT ROWID""",
    # A thumb outlives its story, so story_id is no foreign key.
    """CREATE TABLE radar_thumbs (
        id INTEGER PRIMARY KEY,
        story_id INTEGER NOT NULL UNIQUE,
        thumb INTEGER NOT NULL CHECK (thumb IN (-1, 1)),
        key TEXT NOT NULL,
        url TEXT NOT NULL,
        title TEXT NOT NULL,
        published TEXT,
        discussion TEXT NOT NULL,
        text TEXT NOT NULL,
        vector BLOB
    ) STRICT""",
    """CREATE TABLE radar_scores (
        id INTEGER PRIMARY KEY,
        content_hash TEXT NOT NULL,
        version TEXT NOT NULL,
        value REAL NOT NULL CHECK (value BETWEEN 0 AND 1),
        why TEXT NOT NULL,
        how TEXT NOT NULL,
        method TEXT NOT NULL,
        UNIQUE (content_hash, version)
    ) STRICT""",
    "CREATE TABLE radar_state (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT",
    """CREATE VIRTUAL TABLE radar_words USING fts5(
        text, content = '', tokenize = 'unicode61 remove_diacritics 2', prefix = '1 2')""",
    "CREATE VIRTUAL TABLE radar_unspaced USING fts5(text, content = '', tokenize = 'trigram')",
    "CREATE VIRTUAL TABLE radar_trigrams USING fts5vocab(radar_unspaced, 'row')",
)

# As the library's own index takes a text, so that one query serves both.
_TEXT = "(row.title || char(10) || row.text || '  ')"
_SPELLED = (
    f"replace(replace(replace({_TEXT}, '++', ' plusplus '), 'C#', 'C sharpsign '), 'c#', 'c sharpsign ')"
)
_IS_UNSPACED = f"{_TEXT} GLOB '*[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]*'"
_INDEXES = (("radar_words", _SPELLED, "TRUE"), ("radar_unspaced", _TEXT, _IS_UNSPACED))


def m008_radar(db: "Database") -> None:
    for statement in _TABLES:
        db.execute(statement)
    add = "".join(
        f"INSERT INTO {index} (rowid, text) SELECT row.id, {text} WHERE {taken};"
        for index, text, taken in _INDEXES
    ).replace("row.", "NEW.")
    remove = "".join(
        f"INSERT INTO {index} ({index}, rowid, text) SELECT 'delete', row.id, {text} WHERE {taken};"
        for index, text, taken in _INDEXES
    ).replace("row.", "OLD.")
    for name, change, actions in (
        ("added", "INSERT", add),
        ("edited", "UPDATE OF title, text", remove + add),
        ("removed", "DELETE", remove),
    ):
        db.execute(f"CREATE TRIGGER radar_item_{name} AFTER {change} ON radar_items BEGIN {actions} END")
