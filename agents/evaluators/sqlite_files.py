"""Find each case's SQLite file, as Spider and BIRD lay them out, and tell the agent its schema."""

import os
import re
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

from ...contracts.errors import invalid
from ..records import Case, LeftOut

HEADER = b"SQLite format 3\0"
SUFFIXES = (".sqlite", ".sqlite3", ".db")
DECLARATIONS = "select sql from sqlite_master where sql not null and name not like 'sqlite!_%' escape '!' and type in"


def is_sqlite(path: Path) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # noqa: PTH113 (never raises)
        return False
    with path.open("rb") as file:
        return file.read(len(HEADER)) == HEADER


def read_only(file: Path) -> sqlite3.Connection:
    """Unless it is called immutable, SQLite leaves files of its own beside one that is in WAL mode."""
    in_use = any(Path(f"{file}{suffix}").exists() for suffix in ("-wal", "-journal"))
    connection = sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro&immutable={int(not in_use)}", uri=True)
    connection.text_factory = lambda text: text.decode(errors="backslashreplace")
    return connection


def with_databases(
    cases: list[Case], data: Path, left_out: list[LeftOut], *, tell_schema: bool
) -> tuple[list[Case], dict[str, Path]]:
    """The cases whose database can be read, and the files by `db_id`. `data` is one file for all, or a folder."""
    files, kept, unusable = {}, [], []
    folders = [data, *sorted(data.glob("*database*")), *sorted(data.glob("*/*database*"))]
    is_one_for_all = data.is_file() and len({case.database for case in cases}) == 1

    @cache
    def schema_of(name: str) -> str:
        files[name] = data if is_one_for_all or (data.is_file() and name == data.stem) else _find(name, folders)
        with closing(read_only(files[name])) as connection:
            return "\n".join(f"{sql};" for (sql,) in connection.execute(f"{DECLARATIONS} ('table', 'view')"))

    for case in cases:
        try:
            schema = schema_of(name := case.database or data.stem)
        except (LookupError, sqlite3.Error) as error:
            unusable.append(LeftOut(place=case.place, why=f"its database {case.database[:80]!r}: {error}"))
            continue
        passage = "\n\n".join(filter(None, [schema * tell_schema, case.passage]))
        kept.append(case.model_copy(update={"database": name, "passage": passage}))
    if not kept:
        action = (
            "Give --data the folder that has database/ID/ID.sqlite or dev_databases/ID/ID.sqlite, or one such file."
        )
        raise invalid("data", f"No case can run on {data}. In {unusable[0].place}, {unusable[0].why}.", action)
    left_out += unusable
    return kept, {case.database: files[case.database] for case in kept}


def _find(name: str, folders: list[Path]) -> Path:
    if not re.fullmatch(r"[^./\\\0][^/\\\0]*", name):
        raise LookupError("that is not a name")
    places = (place / f"{name}{suffix}" for each in folders for place in (each / name, each) for suffix in SUFFIXES)
    if not (file := next(filter(is_sqlite, places), None)):
        raise LookupError("no SQLite file has that name")
    return file
