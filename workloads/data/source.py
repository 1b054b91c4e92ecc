"""A folder's tables, and the data source that hands them to the gates.

Each table is converted once. Its Parquet file is cached under a digest of its source files and options.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from ...contracts.errors import invalid
from ...contracts.progress import Report
from ...contracts.storage import LIBRARIES, StoredTable, TableFormat
from ...contracts.tables import Table
from ...machine.installation import releases, source_digest
from ...reference.benchmark import DataSource, NotInPlace
from ...reference.outline import Outline
from ...storage.caches import DATA, WORKLOAD_TABLES
from ...storage.digests import sha256_once
from ...storage.files import locked, sha256, sha256_of_each, sha256_of_values
from ...storage.home import folder
from ...storage.signed_cache import Entry, Values
from .discovery import FoundTables, SourceTable
from .errors import unreadable

READER_CODE = ("workloads/data", "storage", "sql/types")
READER_PACKAGES = ("duckdb", "pyarrow", "sqlglot")


@dataclass(frozen=True)
class CachedTable:
    table: Table
    rows: int
    notes: tuple[str, ...]  # each choice that was made for the user, with the option that overrides it
    narrowed: tuple[str, ...]  # the columns whose declared type rounded or trimmed a value
    file: Path


STORED_TABLE = TypeAdapter(CachedTable)


@dataclass(frozen=True)
class FolderData:
    tables: tuple[Table, ...]  # in the order of their names, all of which are in lower case, as are the columns'
    rows: Mapping[str, int]
    notes: tuple[str, ...]  # each choice that was made for the user, with the option that overrides it
    digest: str  # of the source files' bytes and the options; the data gate gives the fingerprint of the content
    files: Mapping[str, Path]  # the typed Parquet file of each table
    copies: Mapping[str, Callable[..., CachedTable]] = field(repr=False, compare=False)
    sources: Mapping[str, SourceTable] = field(repr=False, compare=False)
    source_digests: Mapping[Path, str] = field(repr=False, compare=False)


def read_data(found: FoundTables, report: Report = lambda *_: None) -> FolderData:
    """Hash the source files, and convert those that are not yet in the cache."""
    sources, declared = found.sources, found.schema.tables
    report("hashing the source files", None)
    try:
        before = {source.name: _stamps(source) for source in sources}
        digests = sha256_of_each({file.path for source in sources for file in source.files}, sha256_once)
    except OSError as error:
        message = f"{error.filename or found.schema.folder} cannot be read: {error.strerror}."
        raise invalid("workload", message, "Check that it exists and that you may read it.") from None
    entries = {source.name: _cache_entry(source, declared.get(source.name), digests) for source in sources}
    copies = {s.name: partial(_cached_table, s, declared.get(s.name), entries[s.name], before[s.name]) for s in sources}
    cached = {}
    for name, copy in copies.items():
        report(f"reading {name}", len(cached) / len(copies))
        cached[name] = copy()
    return FolderData(
        tables=tuple(each.table for each in cached.values()),
        rows={name: each.rows for name, each in cached.items()},
        notes=(*found.notes, *(f"{name}: {note}" for name, each in cached.items() for note in each.notes)),
        digest=sha256_of_values({name: entry.identity for name, entry in entries.items()})[:32],
        files={name: each.file for name, each in cached.items()},
        copies=copies,
        sources={source.name: source for source in sources},
        source_digests=digests,
    )


def _cache_entry(source: SourceTable, declared: Table | None, digests: Mapping[Path, str]) -> Entry:
    """All that is known of the source counts, such as what its log says. The folder's place and name do not."""
    files = [
        vars(file) | {"path": [digests[file.path], file.path.suffixes[-2:]], "partition": list(file.partition.items())}
        for file in source.files
    ]
    options = source.options.model_dump(exclude={"files"}, exclude_unset=True)
    packages = releases(*READER_PACKAGES, *(LIBRARIES.values() if source.has_log else ()))
    described = vars(source) | {"files": files, "options": options}
    inputs = source_digest(*READER_CODE), packages, described, declared and asdict(declared)
    return WORKLOAD_TABLES.entry(folder(WORKLOAD_TABLES.place), inputs)


def _stamps(source: SourceTable) -> list[tuple[int, int]]:
    """With the time of the last change, which `cp -p` cannot set back."""
    return [(status.st_size, status.st_ctime_ns) for status in (file.path.stat() for file in source.files)]


def _cached_table(
    source: SourceTable, declared: Table | None, entry: Entry, hashed: list[tuple[int, int]], *, rehash: bool = False
) -> CachedTable:
    """`hashed` are the files' stamps from before they were hashed. With `rehash`, a damaged copy is made again."""
    file = entry.file.with_name("table.parquet")
    with locked(file.parent.with_suffix(".lock")):
        kept = entry.read()
        if not kept or not file.exists() or (rehash and sha256(file) != kept["sha256"]):
            entry.write(kept := _convert(source, declared, hashed, file))
    return STORED_TABLE.validate_python(kept | {"file": file})


def _convert(source: SourceTable, declared: Table | None, hashed: list[tuple[int, int]], file: Path) -> Values:
    from .conversion import convert

    WORKLOAD_TABLES.remove(file.parent)
    scratch = WORKLOAD_TABLES.draft(file.parent)
    try:
        converted = convert(source, declared, scratch, scratch / file.name)
        if _stamps(source) != hashed:
            raise unreadable(source.name, "its files changed while they were read", "Run again once they are written.")
        file.parent.mkdir(exist_ok=True)
        (scratch / file.name).rename(file)
    finally:
        WORKLOAD_TABLES.remove(scratch)
    return converted | {"sha256": sha256(file)}


class FolderSource(DataSource):
    """The data of a user's workload. It has one size, whatever the scale."""

    has_own_files = True

    def __init__(self, outline: Outline, data: FolderData) -> None:
        super().__init__(outline)
        self.data = data
        self.tables = data.tables  # pyright: ignore[reportAttributeAccessIssue]

    def generator(self) -> str:
        return "the workload's own files"

    def cache_folder(self, scale: float) -> Path:
        return DATA.folder(f"workload-{self.data.digest}", 1)

    def generate(self, scale: float, part: int, folder: Path) -> None:
        for name, copy in self.data.copies.items():
            (folder / name).mkdir()
            os.link(copy(rehash=True).file, folder / name / f"{name}.1.parquet")

    def own_files(self, table: Table, format: TableFormat, links: Path) -> tuple[StoredTable, Mapping[Path, str]]:
        from .own_files import own_table

        if narrowed := self.data.copies[table.name]().narrowed:
            raise NotInPlace(f"the declared type of its column {narrowed[0]} rounds or trims some values")
        source = self.data.sources[table.name]
        digests = {file.path: self.data.source_digests[file.path] for file in source.files}
        return own_table(source, table, format, links), digests

    def row_counts(self, scale: float) -> dict[str, int]:
        return dict(self.data.rows)

    def pinned_fingerprints(self, scale: float) -> None:
        return None
