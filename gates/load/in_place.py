"""The tables that an engine reads where they lie: write and cache them, and check that they stay as verified."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ...contracts.errors import BenchgateError, ExecutionError
from ...contracts.evidence import InPlace, Storage, TableEvidence, VerifiedData
from ...contracts.progress import Report
from ...contracts.storage import LIBRARIES, LOG_FOLDERS, ObjectStore, StoredTable, TableFormat
from ...contracts.tables import Table
from ...machine.installation import releases
from ...platforms.engine import Engine
from ...reference.benchmark import DataSource, NotInPlace
from ...storage.caches import DATA, LINKS, TABLES
from ...storage.digests import sha256_once
from ...storage.files import sha256_of_each
from ...storage.object_store import opened, reaching
from ...storage.signed_cache import Entry
from ...storage.tables.logs import live_files

Digests = dict[Path, str]


def tables_in_place(
    source: DataSource, data: VerifiedData, format: TableFormat, engine: type[Engine], report: Report
) -> InPlace:
    """The user's own files where that is possible. Otherwise, as Parquet, the verified files themselves."""
    tables, digests, converted = {}, {}, {}
    for done, table in enumerate(source.tables):
        report(f"{table.name} as {format}", done / len(source.tables))
        held = data.tables[table.name]
        if source.has_own_files:
            try:
                tables[table.name], watched = _own(source, table, format, engine)
                digests |= watched
                continue
            except NotInPlace as reason:
                converted[table.name] = str(reason)
        if format == "parquet":
            folder = source.cache_folder(data.scale_factor) / table.name
            stored, found = StoredTable(format, str(folder), tuple(map(str, held.files))), _as_verified(folder)
        else:
            cache = TABLES.claim(TABLES.folder(source.outline.name, data.scale_factor, format))
            stored, found = _cached(format, table, data, cache)
        tables[table.name], digests[Path(stored.location)] = stored, found
    whose = {"own_files": [name for name in tables if name not in converted], "converted": converted}
    storage = layout(format, tables.values()).model_copy(update=whose if source.has_own_files else {})
    return InPlace(tables=tables, digests=digests, storage=storage)


def check_unchanged(data: VerifiedData) -> None:
    """After the timed tests, and before an auditor reads what may be the same files."""
    for root, expected in data.in_place.digests.items() if data.in_place else ():
        if difference := difference_of(digests_under(root), expected):
            raise _changed(difference)


def _changed(difference: str) -> ExecutionError:
    return ExecutionError(
        "DATA_VERIFICATION_FAILED",
        f"The files that the engine reads in place changed during the run: {difference}.",
        "The engine or another program wrote to them, so the timings may be of other data.",
        "Run again when nothing else writes there. A cached table that changed is then made afresh.",
    )


def layout(format: TableFormat, tables: Iterable[StoredTable], store: ObjectStore | None = None) -> Storage:
    """From the footers of the tables' Parquet files."""
    import pyarrow.parquet as pq

    sizes, rows, codecs = [], [], set()
    for file in (file for table in tables for file in table.files):
        with reaching(store, f"read {file}") if store else nullcontext(), opened(file, store) as content:
            sizes.append(content.size())
            footer = pq.read_metadata(content)
        for group in map(footer.row_group, range(footer.num_row_groups)):
            rows.append(group.num_rows)
            codecs |= {group.column(number).compression.lower() for number in range(group.num_columns)}
    return Storage(
        format=format,
        compression=", ".join(sorted(codecs)),
        files=len(sizes),
        bytes=sum(sizes),
        largest_file_bytes=max(sizes, default=0),
        row_groups=len(rows),
        largest_row_group_rows=max(rows, default=0),
    )


def digests_under(root: Path) -> Digests:
    return sha256_of_each((path for path in (root, *root.rglob("*")) if path.is_file()), sha256_once)


def _own(
    source: DataSource, table: Table, format: TableFormat, engine: type[Engine]
) -> tuple[StoredTable, dict[Path, Digests]]:
    """The files' digests are those of the bytes from which the verified data was made."""
    links = LINKS.vacant(LINKS.claim(LINKS.folder(source.outline.name, 1)) / table.name)
    stored, digests = source.own_files(table, format, links)
    if not (stored.is_plain or engine.adapts_columns):
        raise NotInPlace(f"{engine.title} needs files that have all of the table's columns, with its names and types")
    logs = [Path(stored.location, LOG_FOLDERS[format])] if format in LOG_FOLDERS else []
    watched = {log: digests_under(log) for log in logs}
    if logs and {file.path for file in live_files(Path(stored.location)) or ()} != digests.keys():
        raise _changed(f"the log of {stored.location} now lists other files than were verified")
    return stored, {file: {file: digest} for file, digest in digests.items()} | watched


def _as_verified(folder: Path) -> Digests:
    """The data gate has just hashed them."""
    names = (Entry(folder.with_name(DATA.note)).read() or {}).get("files", {}).get(folder.name, {})
    return {folder / name: digest for name, digest in names.items()}


def _cached(format: TableFormat, table: Table, data: VerifiedData, cache: Path) -> tuple[StoredTable, Digests]:
    """It is written at its final path, which Iceberg records. So the manifest comes last, and marks it as whole."""
    from .table_formats import table_in, write_table

    held, entry = data.tables[table.name], table_entry(format, table, data, cache)
    folder = cache / (Entry(entry.file).read() or {}).get("folder", table.name)  # also that of an outdated table
    try:
        if (kept := entry.read()) and any(Path(folder, name).exists() for name in kept["files"]):
            found = digests_under(folder)
            if difference := difference_of(found, {folder / name: digest for name, digest in kept["files"].items()}):
                raise bad_table(format, table, f"has changed since it was written: {difference}")
            return table_in(format, folder), found
        TABLES.mark(cache)  # or only the manifest might show whose the folder is
        entry.file.unlink(missing_ok=True)
        folder = TABLES.vacant(folder)
        write_table(format, table, held.files, folder)
        stored, found = table_in(format, folder), digests_under(folder)
        check_rows(table, format, map(Path, stored.files), held)
    except BenchgateError:
        TABLES.remove(folder)
        raise
    files = {str(file.relative_to(folder)): digest for file, digest in found.items()}
    entry.write({"folder": folder.name, "files": files})
    return stored, found


def table_entry(format: TableFormat, table: Table, data: VerifiedData, place: Path | str) -> Entry:
    """Keyed by all that a Delta or Iceberg table depends on."""
    writers = releases(LIBRARIES[format], "pyarrow")
    return TABLES.entry(Path(place), str(place), table, data.contents[table.name], writers, name=table.name)


def check_rows(table: Table, format: TableFormat, files: Iterable[Path], held: TableEvidence) -> None:
    """The files that its log lists must hold the verified rows, and no others."""
    from ..data.fingerprint import fingerprint, hash_rows
    from ..data.inspection import batches

    pieces = [(frame.height, hash_rows(frame)) for file in files for frame in batches(table, file)]
    rows, found = sum(rows for rows, _ in pieces), fingerprint(hashed for _, hashed in pieces)
    if (rows, found) != (held.rows, held.fingerprint):
        problem = f"was written with {rows:,} rows and the fingerprint {found}"
        raise bad_table(format, table, f"{problem}, not {held.rows:,} and {held.fingerprint}")


def difference_of(found: Mapping[Any, str], expected: Mapping[Any, str]) -> str | None:
    for file in sorted({*found, *expected}):
        if found.get(file) != expected.get(file):
            return f"{file} {'is new' if file not in expected else 'was altered' if file in found else 'is gone'}"
    return None


def bad_table(format: TableFormat, table: Table, problem: str) -> ExecutionError:
    return ExecutionError(
        "DATA_VERIFICATION_FAILED",
        f"The {format.capitalize()} table {table.name} {problem}.",
        f"A file in benchgate's cache was changed, added or removed, or {LIBRARIES[format]} wrote it wrongly.",
        "Run again: the table has been deleted, and will be written afresh.",
        table=table.name,
    )
