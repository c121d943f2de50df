"""The search index. Triggers keep the words current, so it does not matter who writes to the library."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

_WORDS = "content = '', tokenize = 'unicode61 remove_diacritics 2', prefix = '1 2'"

_TABLES = (
    # A page's own text stays in `pages`; its entry holds its title.
    """CREATE TABLE search_entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        key TEXT NOT NULL,
        text TEXT NOT NULL,
        UNIQUE (kind, key)
    ) STRICT""",
    # The spaces at the end put the last two characters at the start of a trigram.
    """CREATE VIEW search_texts AS
        SELECT e.id, e.kind, e.text || coalesce(char(10) || p.text, '') || '  ' AS text
        FROM search_entries e LEFT JOIN pages p ON e.kind = 'page' AND p.sha256 = e.key""",
    f"CREATE VIRTUAL TABLE search_own_words USING fts5(text, {_WORDS})",
    f"CREATE VIRTUAL TABLE search_page_words USING fts5(text, {_WORDS})",
    "CREATE VIRTUAL TABLE search_unspaced USING fts5(text, content = '', tokenize = 'trigram')",
    "CREATE VIRTUAL TABLE search_trigrams USING fts5vocab(search_unspaced, 'row')",
    """CREATE TABLE search_waiting (
        entry_id INTEGER PRIMARY KEY REFERENCES search_entries ON DELETE CASCADE,
        embedded INTEGER NOT NULL DEFAULT 0
    ) STRICT""",
    """CREATE TABLE search_vectors (
        entry_id INTEGER NOT NULL REFERENCES search_entries ON DELETE CASCADE,
        start INTEGER NOT NULL,
        end INTEGER NOT NULL,
        vector BLOB NOT NULL
    ) STRICT""",
    "CREATE INDEX search_vectors_by_entry ON search_vectors (entry_id)",
)

_SPELLED = "replace(replace(replace(text, '++', ' plusplus '), 'C#', 'C sharpsign '), 'c#', 'c sharpsign ')"
_IS_UNSPACED = "text GLOB '*[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]*'"
# Each index, what it takes of a text, and which texts it takes.
_INDEXES = (
    ("search_own_words", _SPELLED, "kind != 'page'"),
    ("search_page_words", _SPELLED, "kind = 'page'"),
    ("search_unspaced", "text", _IS_UNSPACED),
)

_REPORT_TEXT = """iif(row.renamed IN ('', row.question), '', row.renamed || char(10)) || row.question
    || coalesce(char(10) || (SELECT group_concat(value, ', ') FROM json_each(row.tags)), '')"""
# Each kind of entry, the table that gives rise to it, its key, its text, and which rows count.
_ENTRIES = (
    ("report", "reports", "row.id", _REPORT_TEXT, "TRUE"),
    ("claim", "claims", "row.id", "row.text", "TRUE"),
    ("note", "decisions", "CAST(row.id AS TEXT)", "row.note", "row.note != ''"),
    ("page", "sources", "row.sha256", "row.title", "row.sha256 IS NOT NULL"),
)


def m005_search(db: "Database") -> None:
    for statement in _statements():
        db.execute(statement)


def _statements() -> Iterator[str]:
    yield from _TABLES
    indexing = "".join(
        f"""INSERT INTO {index} (rowid, text)
            SELECT id, {text} FROM search_texts WHERE id = NEW.id AND {taken};"""
        for index, text, taken in _INDEXES
    )
    yield f"""CREATE TRIGGER search_entry_added AFTER INSERT ON search_entries
        BEGIN {indexing} INSERT INTO search_waiting (entry_id) VALUES (NEW.id); END"""
    forgetting = "".join(
        f"""INSERT INTO {index} ({index}, rowid, text)
            SELECT 'delete', id, {text} FROM search_texts WHERE id = OLD.id AND {taken};"""
        for index, text, taken in _INDEXES
    )
    yield f"CREATE TRIGGER search_entry_removed BEFORE DELETE ON search_entries BEGIN {forgetting} END"
    # A page that stays may have had its title from a report that went.
    retitling = """DELETE FROM search_entries WHERE kind = 'page' AND NOT EXISTS (
            SELECT 1 FROM sources WHERE sha256 = search_entries.key AND title = search_entries.text);
        INSERT INTO search_entries (kind, key, text)
            SELECT 'page', sha256, title FROM sources WHERE sha256 IS NOT NULL ON CONFLICT DO NOTHING;"""
    # FTS5 keeps the words of a deleted text until its segments are merged.
    merging = "".join(f"INSERT INTO {index} ({index}) VALUES ('optimize');" for index, _, _ in _INDEXES)
    yield f"CREATE TRIGGER search_bin_emptied AFTER DELETE ON emptying BEGIN {retitling} {merging} END"
    for entry in _ENTRIES:
        yield from _following(*entry)


def _following(kind: str, table: str, key: str, text: str, counts: str) -> Iterator[str]:
    def adding(tables: str = "") -> str:
        return f"""INSERT INTO search_entries (kind, key, text)
            SELECT '{kind}', {key}, {text} {tables} WHERE {counts} ON CONFLICT DO NOTHING"""

    add = adding().replace("row.", "NEW.")
    remove = f"DELETE FROM search_entries WHERE kind = '{kind}' AND key = {key}".replace("row.", "OLD.")
    owner = "pages" if kind == "page" else table
    yield adding(f"FROM {table} AS row")
    yield f"CREATE TRIGGER search_{kind}_added AFTER INSERT ON {table} BEGIN {add}; END"
    yield f"CREATE TRIGGER search_{kind}_removed BEFORE DELETE ON {owner} BEGIN {remove}; END"
    if kind == "report":
        yield f"""CREATE TRIGGER search_report_changed AFTER UPDATE OF question, renamed, tags ON reports
            BEGIN {remove}; {add}; END"""
