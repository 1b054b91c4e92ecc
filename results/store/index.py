"""A cache of what each stored result adds to a history, so that a history need not open thousands of files.

Each entry is signed together with its file's name, size and time of change. If the entry or the file has been edited,
the entry is ignored and rebuilt.
"""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ...storage.home import folder
from ...storage.ownership import MARKER, is_users_file
from ...storage.signed_json import hmac_signer
from ..stored import Point, Stored

TABLE = "points_5"  # rename it when Point changes, so that releases that share a home each read their own entries
OWN_TABLE = re.compile(rb"\A\Z|\(name text primary key, entry text, (hmac|seal) text\)")  # on SQLite's first page


def add(path: Path, result: Stored) -> None:
    entry = json.dumps(result.point)
    with suppress(sqlite3.Error, OSError), _database() as database:
        row = (path.name, entry, hmac_signer()(_identity(path.name, path.stat()) + entry))
        database.execute(f"insert or replace into {TABLE} values (?, ?, ?)", row)


def entries(files: dict[str, os.stat_result]) -> dict[str, Point | None]:
    """The points of those files that have a valid entry."""
    rows, sign = [], hmac_signer()
    try:
        with _database() as database:
            rows = database.execute(f"select name, entry, hmac from {TABLE}").fetchall()
    except sqlite3.OperationalError:
        pass  # busy or read-only: the files themselves can still be read
    except sqlite3.DatabaseError:
        _file().unlink(missing_ok=True)
    valid = [row for row in rows if row[0] in files and row[2] == sign(_identity(row[0], files[row[0]]) + row[1])]
    points = json.loads(f"[{','.join(entry for _, entry, _ in valid)}]")
    return {name: point and Point(*point) for (name, _, _), point in zip(valid, points, strict=True)}


def _identity(name: str, status: os.stat_result) -> str:
    return f"{name} {status.st_size} {status.st_ctime_ns} "


def _file() -> Path:
    """If a user's file has the usual name, the index lies beside it."""
    usual = folder() / "history.sqlite"
    return usual.with_name(usual.name + MARKER) if is_users_file(usual, OWN_TABLE.search, 4096) else usual


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(_file(), timeout=10)) as database, database:
        database.execute("pragma synchronous = off")
        database.execute(f"create table if not exists {TABLE} (name text primary key, entry text, hmac text)")
        yield database
