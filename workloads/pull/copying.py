"""Copy a table, and check the file against the counts and sums that the source gives."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from duckdb import DuckDBPyConnection, Error

from ...contracts.errors import ExecutionError
from ...platforms.duckdb import read_parquet
from ...platforms.engine import quoted
from ..data.casts import identifier
from .columns import TEXT, Column
from .duckdb import DuckDB
from .source import MARK, Source, Table

AT_ONCE = 1500  # aggregates in a query: PostgreSQL and SQLite take few more
ROWS = "the number of rows"
SUMMED = {"text": "the total length", "binary": "the total length"}


@dataclass(frozen=True)
class Copied:
    table: Table  # with the columns that hold its values
    file: Path
    totals: Mapping[str, object]

    @property
    def rows(self) -> int:
        return int(str(self.totals[ROWS]))


def copy_table(
    source: Source, table: Table, file: Path, scratch: DuckDBPyConnection, advance: Callable[[float], object]
) -> Copied:
    """`advance` is told of each further fraction of the table that is done."""
    table, totals = _fitted(source, table)
    rows, told = max(1, int(str(totals[ROWS]))), 0

    def written(more: int) -> None:
        nonlocal told
        told += more
        advance(more / rows)

    with source.explained(f"Copying {table.sql}"):
        source.write(table, file, written)
        written(rows - told)
        difference = _difference(Copied(table, file, totals), scratch)
        if difference and not table.in_snapshot:
            totals = _write_with_totals(source, table, file, scratch) or totals
            difference = _difference(Copied(table, file, totals), scratch)
    if difference:
        cause = "Rows were lost or changed on the way."
        cause += " Or the table changed meanwhile: its engine has no snapshots." * (not table.in_snapshot)
        action = "Pull again. If it happens again, pull from a replica that is paused, or leave it out with --tables."
        message = f"The copy of {table.sql} differs from the source: {difference}."
        raise ExecutionError("PULL_CHECK_FAILED", message, cause, action)
    return Copied(table, file, totals)


def has_changed(source: Source, copied: Copied) -> bool:
    now = _ask(source, copied.table, _aggregates(copied.table, source.sums))
    return not all(_same(now[what], copied.totals[what]) for what in now)


def _aggregates(table: Table, sums: Mapping[str, str]) -> dict[str, str]:
    """By what they are."""
    found = {ROWS: "count(*)"}
    for column in table.columns:
        found[_count(column)] = f"count({column.sql})"
        summed = f"{SUMMED.get(column.kind, 'the checksum')} of {column.name}"
        found[summed] = sums[column.kind].format(column.sql, column.type)
    return found


def _count(column: Column) -> str:
    return f"the number of values in {column.name}"


def _ask(source: Source, table: Table, aggregates: Mapping[str, str]) -> dict[str, object]:
    asked = list(aggregates.values())
    mark = f"0 as {MARK}"  # first, since a log keeps only the start of a long statement
    queries = (table.select([mark, *asked[start : start + AT_ONCE]]) for start in range(0, len(asked), AT_ONCE))
    values = [value for sql in queries for value in source.rows(sql, f"Summing {table.sql}")[0][1:]]
    return dict(zip(aggregates, values, strict=True))


def _fitted(source: Source, table: Table) -> tuple[Table, dict[str, object]]:
    """The table with columns that hold all of its values, and its totals. As a rule, one scan finds both."""
    columns, found = {column.name: column for column in table.columns}, {}
    untried = list(table.columns)
    while untried:
        tests = {f"fit {c.name}": f"count(case when {c.fits} then 1 end)" for c in untried if c.fits}
        found |= _ask(source, table, _aggregates(replace(table, columns=untried), source.sums) | tests)
        untried = [
            c.otherwise for c in untried if c.otherwise and c.fits and found[f"fit {c.name}"] != found[_count(c)]
        ]
        columns |= {column.name: column for column in untried}
    return replace(table, columns=list(columns.values())), found


def _write_with_totals(source: Source, table: Table, file: Path, scratch: DuckDBPyConnection) -> dict[str, object]:
    """For a table that is being written. One statement sees one state of it, so the totals come in each row."""
    aggregates, both = _aggregates(table, source.sums), file.with_name(".with-totals")
    texts = ", ".join(f"coalesce(concat({sql}, ''), '0')" for sql in aggregates.values())
    totals = Column(MARK, TEXT, f"(select concat_ws(' ', {texts}) from {table.sql})")
    source.write(replace(table, columns=[*table.columns, totals]), both, lambda _: None)
    scratch.execute(f"copy (select * exclude ({MARK}) from {read_parquet([both])}) to {quoted(file)} (format parquet)")
    first = scratch.execute(f"select {MARK} from {read_parquet([both])} limit 1").fetchone()
    both.unlink()
    return dict(zip(aggregates, first[0].split(), strict=True)) if first else {}


def _difference(copied: Copied, scratch: DuckDBPyConnection) -> str:
    """The file is read back from the disk."""
    columns = [replace(column, sql=identifier(column.name)) for column in copied.table.columns]
    table = replace(copied.table, sql=read_parquet([copied.file]), columns=columns)
    aggregates = _aggregates(table, DuckDB.sums)
    try:
        [values] = scratch.execute(table.select(aggregates.values())).fetchall()
    except Error as error:
        return f"it cannot be read ({str(error)[:200]})"
    for what, value in zip(aggregates, values, strict=True):
        if not _same(value, copied.totals[what]):
            return f"{what} is {value or 0} in the copy, and {copied.totals[what] or 0} in the source"
    return ""


def _same(first: object, second: object) -> bool:
    one, other = (Decimal(str(each or 0)) for each in (first, second))
    return math.isclose(one, other, rel_tol=1e-9) if float in (type(first), type(second)) else one == other
