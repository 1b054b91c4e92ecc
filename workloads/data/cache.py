"""Each table is converted once. Its Parquet file is cached under a digest of its source files and options."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from ...contracts.storage import LIBRARIES
from ...contracts.tables import Column, ForeignKey, Table
from ...machine.installation import releases, source_digest
from ...storage.caches import WORKLOAD_TABLES
from ...storage.files import locked, sha256
from ...storage.home import folder
from ...storage.signed_cache import Entry, Values
from .discovery import SourceTable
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
    sha256: str


def cache_entry(source: SourceTable, declared: Table | None, digests: Mapping[Path, str]) -> Entry:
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


def stamps(source: SourceTable) -> list[tuple[int, int]]:
    """With the time of the last change, which `cp -p` cannot set back."""
    return [(status.st_size, status.st_ctime_ns) for status in (file.path.stat() for file in source.files)]


def cached_table(
    source: SourceTable, declared: Table | None, entry: Entry, hashed: list[tuple[int, int]], *, rehash: bool = False
) -> CachedTable:
    """`hashed` are the files' stamps from before they were hashed. With `rehash`, a damaged copy is made again."""
    file = entry.file.with_name("table.parquet")
    with locked(file.parent.with_suffix(".lock")):
        kept = entry.read()
        if not kept or not file.exists() or (rehash and sha256(file) != kept["sha256"]):
            entry.write(kept := _convert(source, declared, hashed, file))
    stored = kept["table"]
    columns = tuple(map(_column, stored["columns"]))
    foreign = tuple(ForeignKey(tuple(each["columns"]), each["references"]) for each in stored["foreign_keys"])
    table = Table(stored["name"], columns, tuple(stored["key"]), foreign)
    return CachedTable(table, kept["rows"], tuple(kept["notes"]), tuple(kept["narrowed"]), file, kept["sha256"])


def _column(stored: Values) -> Column:
    listed = {"parts": tuple(map(_column, stored["parts"])), **{n: tuple(stored[n]) for n in ("labels", "codes")}}
    return Column(**{**stored, **listed})


def _convert(source: SourceTable, declared: Table | None, hashed: list[tuple[int, int]], file: Path) -> Values:
    from .conversion import convert

    WORKLOAD_TABLES.remove(file.parent)
    scratch = WORKLOAD_TABLES.draft(file.parent)
    try:
        converted = convert(source, declared, scratch, scratch / file.name)
        if stamps(source) != hashed:
            raise unreadable(source.name, "its files changed while they were read", "Run again once they are written.")
        file.parent.mkdir(exist_ok=True)
        (scratch / file.name).rename(file)
    finally:
        WORKLOAD_TABLES.remove(scratch)
    return converted | {"sha256": sha256(file)}
