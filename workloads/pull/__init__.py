"""Make a workload's folder from a database: its tables, its schema, and the queries of its log."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from duckdb import DuckDBPyConnection

from ...contracts.errors import invalid
from ...contracts.progress import ProgressMeter, Report
from ...contracts.sample import Record
from ...platforms.clickhouse import ClickHouse
from ...platforms.mysql import MySQL
from ...platforms.postgresql import PostgreSQL
from ...storage.files import new_folder
from ...storage.scratch_duckdb import scratch_duckdb
from ..data.declared import DeclaredSchema
from ..logs import Logged, read_log, write_queries
from ..settings import FILE
from . import duckdb, sqlite
from .copying import Copied, copy_table, has_changed
from .inventory import Inventory
from .schema import Schema, broken_keys
from .source import Source, Table
from .starters import write_starters

MEMORY_LIMIT = "500MB"  # of DuckDB, which reads each file back
Origin = Path | str  # a file, or a server's URL
SOURCES = "a connection to PostgreSQL, MySQL, MariaDB or ClickHouse, or a DuckDB or SQLite file"


class Size(Record):
    """Before a pull, the source's own estimate."""

    tables: int
    rows: int
    bytes: int
    free_bytes: int


class PulledTable(Record):
    name: str
    rows: int
    bytes: int


class Pulled(Record):
    folder: Path
    dialect: str
    now: datetime
    tables: list[PulledTable]
    left_out: dict[str, str]  # tables and views, and why
    queries: list[str]
    log: Logged
    notes: list[str]


def pull(
    folder: Path,
    origin: Origin,
    wanted: Sequence[str],
    log_file: Path | None,
    top: int,
    announce: Callable[[Size], object],
    report: Report,
) -> Pulled:
    with new_folder(folder) as draft, closing(scratch_duckdb(draft.parent)) as scratch:
        (draft / "data").mkdir()
        scratch.execute(f"set memory_limit = '{MEMORY_LIMIT}'")
        with closing(open_source(origin, scratch)) as source:
            log = read_log(source.dialect, source.rows, log_file, report)
            inventory = Inventory(source, wanted)
            with source.snapshot(list(inventory.tables.values())):
                now, tables = datetime.now(UTC).replace(microsecond=0), inventory.describe()
                schema = Schema(source.dialect, source.types(), inventory.views())
                files = {name: draft / "data" / f"{name}.parquet" for name in tables}
                for file in files.values():
                    file.touch()
                schema.write(draft, tables)
                _ = DeclaredSchema(draft, source.dialect, tables).tables  # one that cannot be read should cost no copy
                listed = [inventory.tables[name] for name in tables]
                rows, size = sum(each.rows for each in listed), sum(each.bytes for each in listed)
                announce(Size(tables=len(tables), rows=rows, bytes=size, free_bytes=shutil.disk_usage(draft).free))
                copies = _copy(inventory, tables, files, scratch, report)
                notes = list(_notes(source, copies))
        report("keys", None)
        tables = {name: copies[name].table for name in tables}
        schema.write(draft, tables)
        broken = list(broken_keys(draft, source.dialect, copies, scratch))
        schema.write(draft, tables, broken)
        notes += [
            f"{t} has rows that break its {kind} ({', '.join(on)}), so schema.sql lacks that." for t, kind, on in broken
        ]
        (draft / FILE).write_text(f'dialect = "{source.dialect}"\nnow = {now:%Y-%m-%dT%H:%M:%SZ}\n', encoding="utf-8")
        logged = write_queries(log, draft, top, report)
        notes += logged.notes
        if not (queries := logged.queries):
            queries = write_starters(draft, source.dialect, copies, scratch)
            notes.append(
                "The queries are starters that benchgate made up, and say nothing of your work. "
                f"Put yours in {folder / 'queries'}, one in each .sql file, and delete the starters."
            )
        pulled = [PulledTable(name=name, rows=copies[name].rows, bytes=files[name].stat().st_size) for name in files]
    notes.append(f"{folder} now holds a copy of your data. Guard it as you guard the database, and do not commit it.")
    return Pulled(
        folder=folder,
        dialect=source.dialect,
        now=now,
        tables=pulled,
        left_out=inventory.left_out,
        queries=queries,
        log=logged,
        notes=notes,
    )


def open_source(origin: Origin, scratch: DuckDBPyConnection) -> Source:
    """Only the driver of that source is imported."""
    if isinstance(origin, Path):
        return _open_file(origin, scratch)
    scheme = origin.partition(":")[0].lower()
    if scheme in PostgreSQL.schemes:
        PostgreSQL.check_installed(origin)
        from . import postgresql

        return postgresql.PostgreSQL(origin)
    if scheme in MySQL.schemes:
        MySQL.check_installed(origin)
        from . import mysql

        return mysql.MySQL(origin)
    if scheme in ClickHouse.schemes:
        from . import clickhouse

        return clickhouse.ClickHouse(origin)
    raise invalid("source", f"benchgate cannot pull from a {scheme} connection.", f"Give --from {SOURCES}.")


def _open_file(file: Path, scratch: DuckDBPyConnection) -> Source:
    try:
        with file.open("rb") as opened:
            header = opened.read(20)
    except OSError as error:
        raise invalid("source", f"{file} cannot be read: {error.strerror}.", f"Give --from {SOURCES}.") from None
    if header.startswith(b"SQLite format 3\0"):
        return sqlite.SQLite(file.resolve(), is_in_wal_mode=header[18:] == b"\2\2")
    if header[8:12] == b"DUCK":
        return duckdb.DuckDB(file.resolve(), scratch)
    action = f"Give --from {SOURCES}. Restore a dump first. Parquet and CSV files need no pull: put them in the folder."
    raise invalid("source", f"{file} is neither a DuckDB nor a SQLite database.", action)


def _copy(
    inventory: Inventory, tables: dict[str, Table], files: dict[str, Path], scratch: DuckDBPyConnection, report: Report
) -> dict[str, Copied]:
    sizes = {name: max(1, inventory.tables[name].bytes) for name in tables}
    meter, copies = ProgressMeter(report, sum(sizes.values())), {}
    for name in sorted(tables, key=sizes.__getitem__):
        meter.add(name, 0)
        copies[name] = copy_table(
            inventory.source, tables[name], files[name], scratch, lambda part, n=name: meter.add(n, part * sizes[n])
        )
    return copies


def _notes(source: Source, copies: Mapping[str, Copied]) -> Iterator[str]:
    for name, copied in copies.items():
        if copied.table.note:
            yield f"{name} {copied.table.note}."
        yield from (f"{name}.{column.name} {column.note}." for column in copied.table.columns if column.note)
    loose = [name for name, copied in copies.items() if not copied.table.in_snapshot]
    if loose and len(copies) > 1:
        which = "across tables" if len(loose) == len(copies) else f"of {', '.join(loose)}"
        changed = [name for name in loose if has_changed(source, copies[name])]
        yield f"{source.title} has no snapshot {which}, so each was copied as of a moment of its own. " + (
            f"These changed during the pull, and may not match the others: {', '.join(changed)}."
            if changed
            else "Their counts and sums were still the same at the end."
        )
