"""A folder's tables, and the data source that hands them to the gates."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ...contracts.errors import invalid
from ...contracts.progress import Report
from ...contracts.storage import StoredTable, TableFormat
from ...contracts.tables import Table
from ...reference.benchmark import DataSource, NotInPlace
from ...reference.outline import Outline
from ...storage.caches import DATA
from ...storage.digests import sha256_once
from ...storage.files import sha256_of_each, sha256_of_values
from .cache import CachedTable, cache_entry, cached_table, stamps
from .discovery import FoundTables, SourceTable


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
        before = {source.name: stamps(source) for source in sources}
        digests = sha256_of_each({file.path for source in sources for file in source.files}, sha256_once)
    except OSError as error:
        message = f"{error.filename or found.schema.folder} cannot be read: {error.strerror}."
        raise invalid("workload", message, "Check that it exists and that you may read it.") from None
    entries = {source.name: cache_entry(source, declared.get(source.name), digests) for source in sources}
    copies = {s.name: partial(cached_table, s, declared.get(s.name), entries[s.name], before[s.name]) for s in sources}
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
