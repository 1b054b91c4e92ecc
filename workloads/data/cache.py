"""Each table is converted once. Its Parquet file is cached under a digest of its source files and options."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ...contracts.storage import LIBRARIES
from ...contracts.tables import Column, ForeignKey, Table
from ...machine.installation import releases, source_digest
from ...storage.files import locked, sha256
from ...storage.home import folder as home_folder
from ...storage.ownership import draft_folder, remove
from ...storage.signed_json import read_signed, write_signed
from .discovery import SourceTable
from .errors import unreadable

READER_CODE = ("workloads/data", "storage")
READER_PACKAGES = ("duckdb", "pyarrow", "sqlglot")


@dataclass(frozen=True)
class CachedTable:
    table: Table
    rows: int
    notes: tuple[str, ...]
    file: Path
    sha256: str


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def cache_key(source: SourceTable, declared: Table | None, digests: Mapping[Path, str]) -> str:
    """All that is known of the source counts, such as what its log says. The folder's place and name do not."""
    files = [
        vars(file) | {"path": [digests[file.path], file.path.suffixes[-2:]], "partition": list(file.partition.items())}
        for file in source.files
    ]
    options = source.options.model_dump(exclude={"files"}, exclude_unset=True)
    packages = releases(*READER_PACKAGES, *(LIBRARIES.values() if source.has_log else ()))
    described = vars(source) | {"files": files, "options": options}
    return digest_of([source_digest(*READER_CODE), packages, described, declared and asdict(declared)])


def stamps(source: SourceTable) -> list[tuple[int, int]]:
    """With the time of the last change, which `cp -p` cannot set back."""
    return [(status.st_size, status.st_ctime_ns) for status in (file.path.stat() for file in source.files)]


def cached_table(
    source: SourceTable, declared: Table | None, key: str, hashed: list[tuple[int, int]], *, rehash: bool = False
) -> CachedTable:
    """`hashed` are the files' stamps from before they were hashed. With `rehash`, a damaged copy is made again."""
    folder = home_folder("data", "workload-tables") / key
    file = folder / "table.parquet"
    with locked(folder.with_suffix(".lock")):
        entry = read_signed(folder / "table.json")
        if not entry or entry["key"] != key or not file.exists() or (rehash and sha256(file) != entry["sha256"]):
            entry = _convert(source, declared, key, hashed, file)
    stored = entry["table"]
    columns = tuple(Column(**column) for column in stored["columns"])
    foreign = tuple(ForeignKey(tuple(each["columns"]), each["references"]) for each in stored["foreign_keys"])
    table = Table(stored["name"], columns, tuple(stored["key"]), foreign)
    return CachedTable(table, entry["rows"], tuple(entry["notes"]), file, entry["sha256"])


def _convert(
    source: SourceTable, declared: Table | None, key: str, hashed: list[tuple[int, int]], file: Path
) -> dict[str, Any]:
    from .conversion import convert

    remove(file.parent)
    scratch = draft_folder(file.parent)
    try:
        converted = convert(source, declared, scratch, scratch / file.name)
        if stamps(source) != hashed:
            raise unreadable(source.name, "its files changed while they were read", "Run again once they are written.")
        file.parent.mkdir(exist_ok=True)
        (scratch / file.name).rename(file)
    finally:
        remove(scratch)
    entry = {**asdict(converted), "key": key, "sha256": sha256(file)}
    write_signed(file.with_name("table.json"), entry)
    return entry
