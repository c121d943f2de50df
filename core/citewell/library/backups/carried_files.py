"""The small files that a backup carries, in a table that only backups have."""

import sqlite3
import tomllib
from pathlib import Path

from citewell import settings
from citewell.errors import CitewellError
from citewell.export.files import replace_file
from citewell.library.versions import tables

TABLE = "backup_files"
NAMES = (settings.FILE_NAME, "profile.yaml", "calibrations.json", "analyst.txt")


def pack(db: sqlite3.Connection, home: Path) -> list[str]:
    """Returns the names of those that cannot be read, and were left out."""
    db.execute(f"CREATE TABLE IF NOT EXISTS {TABLE} (name TEXT PRIMARY KEY, content BLOB NOT NULL) STRICT")
    left_out = []
    for name in NAMES:
        try:
            content = _settings_alone(home) if name == settings.FILE_NAME else (home / name).read_bytes()
        except FileNotFoundError:
            continue
        except (OSError, CitewellError):
            left_out.append(name)
        else:
            db.execute(f"REPLACE INTO {TABLE} VALUES (?, ?)", (name, content))
    return left_out


def carried(db: sqlite3.Connection) -> dict[str, bytes]:
    rows = db.execute(f"SELECT name, content FROM {TABLE}") if TABLE in tables(db) else ()
    return {name: content for name, content in rows if name in NAMES}


def unpack(db: sqlite3.Connection, home: Path) -> None:
    """Makes a library of a backup. A file that the folder already has stays as it is."""
    for name, content in carried(db).items():
        if not (home / name).exists():
            replace_file(home / name, content)
    db.execute(f"DROP TABLE IF EXISTS {TABLE}")


def _settings_alone(home: Path) -> bytes:
    """Without comments, and only if they load: a key may have been typed into either."""
    import tomlkit

    settings.load_settings(home)
    return tomlkit.dumps(tomllib.loads((home / settings.FILE_NAME).read_text("utf-8-sig"))).encode()
