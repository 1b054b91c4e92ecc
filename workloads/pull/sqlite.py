"""Pull from a SQLite file. Any column may hold any value there, so the values decide a column's type."""

import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from pathlib import Path

import pyarrow as pa

from ...contracts.errors import ExecutionError, invalid
from ...platforms.engine import quoted
from ...sql.ddl import statements
from ...sql.ddl.create_table import create_table
from ..data.casts import identifier
from .columns import BINARY, SUMS, TEXT, Column
from .parquet import BLOCK_BYTES, write_blocks
from .source import Advance, Listed, Source, Table

LISTING = """
select name, type from pragma_table_list
where schema = 'main' and type <> 'shadow' and name not like 'sqlite\\_%' escape '\\' order by name"""
IS_INTEGER, IS_TEXT = "typeof({0}) = 'integer'", "typeof({0}) = 'text'"
IS_REAL = "typeof({0}) = 'real' or typeof({0}) = 'integer' and {0} between -9e15 and 9e15"
# A declared type stays if every value is what it means elsewhere. {1} and {2} are the numbers in its brackets.
DECLARED = {
    r"integer|(big|small)?int": (pa.int64(), IS_INTEGER),
    r"bool(ean)?": (pa.int64(), f"{IS_INTEGER} and {{0}} in (0, 1)"),
    r"real|double": (pa.float64(), IS_REAL),
    r"(?:decimal|numeric) ?\((1[0-5]|\d), ?(\d)\)": (
        pa.float64(),
        f"({IS_REAL}) and round({{0}}, {{2}}) = {{0}} and abs({{0}}) < 1e{{1}} / 1e{{2}}",
    ),
    r"text": (TEXT, IS_TEXT),
    r"n?varchar ?\((\d+)\)": (TEXT, f"{IS_TEXT} and length({{0}}) <= {{1}}"),
    r"date": (TEXT, "{0} = date({0}, '+0 days') and {0} >= '0001-01-01'"),
    r"datetime|timestamp": (TEXT, "{0} = datetime({0}, '+0 days') and {0} >= '0001-01-01'"),
    r"json": (TEXT, f"{IS_TEXT} and json_valid({{0}})"),
    r"blob": (BINARY, "typeof({0}) = 'blob'"),
}
AFFINITIES = {"char|clob|text": "TEXT", "real|floa|doub": "REAL"}
STORED = ("INTEGER", "REAL", "TEXT", "BLOB")


class SQLite(Source):
    title = "SQLite"
    dialect = "sqlite"
    errors = (sqlite3.Error,)
    sums = {**SUMS, "binary": "sum(length({0}))", "text": "sum(length(cast({0} as blob)))"}

    def __init__(self, file: Path, *, is_in_wal_mode: bool) -> None:
        self.file, self.mode, self.changed = file, _mode(file, is_in_wal_mode), file.stat().st_mtime_ns
        try:
            self.connection = sqlite3.connect(f"{file.as_uri()}?{self.mode}", timeout=30, uri=True)
            self.connection.executescript("pragma query_only = on; select count(*) from sqlite_master")
        except sqlite3.Error as error:
            action = "If a program is writing to it, try again when that has finished. If it is damaged, restore it."
            raise invalid("source", f"SQLite cannot open {file}: {error}.", action) from None
        if self.rows("pragma encoding") != [("UTF-8",)]:
            self.connection.create_function("utf8_length", 1, lambda text: text and len(str(text).encode()))
            self.sums = {**self.sums, "text": "sum(utf8_length({0}))"}

    def listing(self) -> list[Listed]:
        found = self.rows(LISTING)
        size = self.file.stat().st_size // max(1, sum(kind == "table" for _, kind in found))
        problems = {"virtual": "it is a virtual table"}
        return [Listed("", name, 0, size, kind == "view", problems.get(kind, "")) for name, kind in found]

    @contextmanager
    def snapshot(self, tables: Sequence[Listed]) -> Iterator[None]:
        self.rows("begin")
        yield
        if self.mode == "immutable=1" and self.file.stat().st_mtime_ns != self.changed:
            cause = "A program wrote to it. Only a user who may write the file and its folder can hold a snapshot."
            action = "Pull as the file's owner, or from a copy."
            raise ExecutionError("PULL_FAILED", f"{self.file} changed while it was read.", cause, action)

    def _statements(self, name: str, kind: str) -> list[str]:
        found = f"tbl_name = {quoted(name)} collate nocase and type = '{kind}' and sql is not null"
        return [sql for (sql,) in self.rows(f"select sql from sqlite_master where {found}")]

    def describe(self, table: Listed) -> Table:
        name, [create] = identifier(table.name), self._statements(table.name, "table")
        columns = self.rows(f"select name, type from pragma_table_xinfo({quoted(table.name)})")
        read = create_table(statements(create, self.dialect)[0][1], self.dialect)
        if not read or len(read.columns) != len(columns):  # SQLite also takes a string for a name
            create = f"CREATE TABLE {name} ({', '.join(f'{identifier(each)} {kind}' for each, kind in columns)})"
        return Table(name, [_column(*each) for each in columns], create, self._statements(table.name, "index"))

    def view(self, view: Listed) -> str:
        return self._statements(view.name, "view")[0]

    def write(self, table: Table, file: Path, advance: Advance) -> None:
        write_blocks(table, self._blocks(table), lambda block, schema: pa.Table.from_batches(block), file, advance)

    def _blocks(self, table: Table) -> Iterator[list[pa.RecordBatch]]:
        row, block, size = pa.struct([(column.name, column.type) for column in table.columns]), [], 0
        cursor = self.connection.execute(table.select(column.sql for column in table.columns))
        at_once = 16 if any(column.type == BINARY for column in table.columns) else 512
        while rows := cursor.fetchmany(at_once):
            block.append(pa.RecordBatch.from_struct_array(pa.array(rows, row)))
            if (size := size + block[-1].get_total_buffer_size()) > BLOCK_BYTES:
                yield block
                block, size = [], 0
        if block:
            yield block


def _mode(file: Path, is_in_wal_mode: bool) -> str:
    """A reader of a file in WAL mode makes a -wal file, which only a connection that could write removes again."""
    if not is_in_wal_mode or Path(f"{file}-wal").exists():
        return "mode=ro"
    return "mode=rw" if os.access(file, os.W_OK) and os.access(file.parent, os.W_OK) else "immutable=1"


def _column(name: str, declared: str) -> Column:
    """The declared type, else the one way in which all of its values are stored, else text."""
    sql = identifier(name)

    def candidate(sql_type: str) -> Iterator[Column]:
        for pattern, (held, fits) in DECLARED.items():
            if found := re.fullmatch(pattern, sql_type, re.IGNORECASE):
                yield Column(name, held, sql, fits.format(sql, *found.groups()), declared=sql_type)

    as_text = f"case typeof({sql}) when 'text' then {sql} when 'null' then null else quote({sql}) end"
    mixed = Column(name, TEXT, as_text, declared="TEXT", note="mixes numbers, texts or blobs, and is all text here")
    first = [stored for words, stored in AFFINITIES.items() if re.search(words, declared, re.IGNORECASE)]
    candidates = [each for sql_type in (declared, *first, *STORED) for each in candidate(sql_type)]
    return reduce(lambda later, each: replace(each, otherwise=later), reversed(candidates), mixed)
