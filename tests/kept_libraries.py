"""The libraries in tests/fixtures, which released versions wrote, and ways to spoil one."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

FIXTURES = Path(__file__).with_name("fixtures")
VERSIONS = sorted(int(path.stem.removeprefix("library-")) for path in FIXTURES.glob("library-*.json"))


def lay_out(home, version=VERSIONS[-1]):
    home.mkdir(exist_ok=True)
    path = home / "library.sqlite"
    path.write_bytes(gzip.decompress((FIXTURES / f"library-{version}.sqlite.gz").read_bytes()))
    return path


def expected(version=VERSIONS[-1]):
    return json.loads((FIXTURES / f"library-{version}.json").read_text())


def query(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA foreign_keys = ON")
        return db.execute(sql).fetchall()


def tamper(path, sql):
    """Past the triggers and constraints, as a failing disk would."""
    triggers = query(path, "SELECT name FROM sqlite_master WHERE type = 'trigger'")
    dropping = "".join(f"DROP TRIGGER {name};" for (name,) in triggers)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"PRAGMA ignore_check_constraints = ON; BEGIN; {dropping} {sql}; COMMIT")


def garble(path, table):
    [(page, size)] = query(
        path, f"SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = '{table}'"
    )
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xa5" * size)


def leave_wal(path, sql):
    """As a killed process does: the change is in the WAL alone."""
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA foreign_keys = ON")
        db.execute(sql)
        files = {each: each.read_bytes() for each in path.parent.glob(f"{path.name}*")}
    for each, content in files.items():
        each.write_bytes(content)


def stored_bytes(folder):
    """The -shm file is SQLite's scratch space."""
    return {
        each.name: each.read_bytes() for each in folder.glob("library.sqlite*") if "-shm" not in each.name
    }
