"""Run queries on a database that they can only read. This is for a process of its own, which can be killed."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from threading import Timer
from typing import Any

import duckdb
import pyarrow as pa

from ...contracts.tables import Column, Table, folded
from .sqlite_files import read_only

MOST_ROWS = 1_000_000
LARGEST_BYTES = 200_000_000
MEMORY_BYTES = 2_000_000_000
SETTINGS = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": f"{MEMORY_BYTES}B",
}
# In this order, because nothing about files can be set once they are out of reach.
CONFINE = "set temp_directory = ''; set enable_external_access = false; set lock_configuration = true"
READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE, sqlite3.SQLITE_FUNCTION)


class NoResult(Exception):
    pass


class DatabaseFile:
    """Each query gets a new connection, so that none sees what another has done to its session."""

    dialect: str
    directions: tuple[bool, ...] = (False,)  # the values of `backwards` that it knows

    def __init__(self, file: Path, seconds: float) -> None:
        self.file, self.seconds = file, seconds

    def run(self, sql: str, *, backwards: bool = False) -> pa.Table:
        """`backwards` reads each table from its end, which shows whether the answer rests on the order of rows."""
        raise NotImplementedError

    def columns(self) -> dict[str, list[str]]:
        raise NotImplementedError

    @cached_property
    def tables(self) -> list[Table]:
        """With its views, and without types."""
        named = self.columns().items()
        return [Table(folded(name), tuple(Column(folded(each), "text") for each in own)) for name, own in named]

    @contextmanager
    def limited(self, interrupt: Callable[[], None]) -> Iterator[None]:
        (timer := Timer(self.seconds, interrupt)).start()
        try:
            yield
        except (sqlite3.Error, duckdb.Error, pa.ArrowException, OSError, MemoryError, ValueError) as error:
            late = f"The query took more than {self.seconds:g} s." if "interrupt" in str(error).lower() else ""
            raise NoResult(late or str(error)[:500] or "The query ran out of memory.") from None
        finally:
            timer.cancel()


class DuckDBFile(DatabaseFile):
    dialect = "duckdb"

    def run(self, sql: str, *, backwards: bool = False) -> pa.Table:
        connection = duckdb.connect(self.file, read_only=True, config={**SETTINGS})
        with connection, self.limited(connection.interrupt):
            connection.execute(CONFINE)
            statements = connection.extract_statements(sql)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise NoResult("It is not a single query.")
            reader, batches, size = connection.execute(statements[0]).to_arrow_reader(10_000), [], 0
            assert reader is not None
            for batch in reader:
                batches.append(batch)
                _check_size(sum(map(len, batches)), size := size + batch.nbytes)
            return pa.Table.from_batches(batches, reader.schema)

    def columns(self) -> dict[str, list[str]]:
        sql = (
            "select table_name, list(column_name order by ordinal_position) from information_schema.columns group by 1"
        )
        return dict(zip(*self.run(sql).to_pydict().values(), strict=True))


class SQLiteFile(DatabaseFile):
    dialect, directions = "sqlite", (False, True)

    def run(self, sql: str, *, backwards: bool = False) -> pa.Table:
        with closing(read_only(self.file)) as connection, self.limited(connection.interrupt):
            connection.executescript(
                f"pragma temp_store = memory; pragma hard_heap_limit = {MEMORY_BYTES}; pragma query_only = on; "
                f"pragma reverse_unordered_selects = {int(backwards)}"
            )
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LARGEST_BYTES)
            connection.set_authorizer(_only_reading)
            return fetched(connection.execute(sql))

    def columns(self) -> dict[str, list[str]]:
        found = {}
        with closing(read_only(self.file)) as connection:
            for (name,) in connection.execute("select name from sqlite_master where type in ('table', 'view')"):
                with suppress(sqlite3.Error):  # a view of a table that is gone
                    found[name] = [row[1] for row in connection.execute("select * from pragma_table_xinfo(?)", [name])]
        return found


def _only_reading(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    """SQLite itself asks for the two exceptions, to open json_each or a full-text index."""
    is_own = (action, first) in ((sqlite3.SQLITE_UPDATE, "sqlite_master"), (sqlite3.SQLITE_PRAGMA, "data_version"))
    loads_code = action == sqlite3.SQLITE_FUNCTION and second in ("load_extension", "fts3_tokenizer")
    return sqlite3.SQLITE_OK if (action in READING or is_own) and not loads_code else sqlite3.SQLITE_DENY


def fetched(cursor: sqlite3.Cursor) -> pa.Table:
    if not cursor.description:
        raise NoResult("It is not a single query.")
    rows, size = [], 0
    for row in cursor:
        rows.append(row)
        _check_size(len(rows), size := size + sum(len(each) if isinstance(each, str | bytes) else 8 for each in row))
    columns = list(zip(*rows, strict=True)) or [()] * len(cursor.description)
    return pa.table(list(map(_of_one_type, columns)), [field[0] for field in cursor.description])


def _of_one_type(values: Sequence[Any]) -> pa.Array:
    """A column of SQLite may mix numbers, text and bytes. It then becomes text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int, float}:
        return pa.array([None if each is None else float(each) for each in values])
    if len(kinds) > 1:
        texts = (f"{each:.12g}" if type(each) is float else each for each in values)
        return pa.array([None if each is None else str(each) for each in texts])
    return pa.array(values)


def _check_size(rows: int, size: int) -> None:
    if rows > MOST_ROWS or size > LARGEST_BYTES:
        raise NoResult(f"Its result passes {MOST_ROWS:,} rows or {LARGEST_BYTES // 10**6} MB.")
