"""Find each table's files in a folder that someone else laid out."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...contracts.errors import ClientError, invalid
from ...contracts.tables import Table
from ...storage.hive_partitions import partition_of
from ...storage.table_logs import live_files, table_format

COMPRESSIONS = {"gz": "gzip", "gzip": "gzip", "zst": "zstd", "zstd": "zstd", "bz2": "bz2", "lz4": "lz4"}
UNREAD_ARCHIVES = ("zip", "tar", "tgz", "xz", "7z")
FORMATS = ("tbl", "dat", "csv", "tsv", "psv", "txt", "parquet", "parq", "pq")
OTHER_NAMES = {"date": ("dwdate", "ddate"), "orders": ("order",)}  # where the real name is a word of SQL


@dataclass(frozen=True)
class DataFile:
    path: Path
    name: str  # its path within the folder
    compression: str | None
    partition: Mapping[str, str | None]  # columns that its folders hold, as in `year=1994/`
    names: Mapping[str, str] | None = None  # by a table's log, the name in the file of each column that counts


def find_files(folder: Path, tables: Sequence[Table]) -> tuple[dict[str, list[DataFile]], list[str]]:
    """The files of each table that was found, and the names of all other files. A table's log may list none."""
    found, copies, ignored = defaultdict(list), defaultdict(dict), []
    for path in _visible_files(folder):
        relative = path.relative_to(folder)
        name, _, last = path.name.lower().rpartition(".")
        compression = COMPRESSIONS.get(last)
        name = name if compression else path.name.lower()
        kind, owner = table_format(path) or _format(name), _owner(relative, tables)
        if kind is None or owner is None:
            ignored.append(str(relative))
            continue
        table, place = owner
        if (live := live_files(path)) is not None:
            found[table] += [
                DataFile(f.path, str(f.path.relative_to(folder)), None, f.partition, f.names) for f in live
            ]
        else:
            values = partition_of(relative.parts[:-1]).items()  # no benchmark has the text NULL
            partition = {column: None if value == "NULL" else value for column, value in values}
            found[table].append(DataFile(path, str(relative), compression, partition))
        # Parts share a place and a format, and differ by more than their compression.
        for identity, other in copies[table].items():
            if identity[:2] != (place, kind) or identity[2] == relative.with_name(name):
                raise _two_copies(table, other, relative)
        copies[table][place, kind, relative.with_name(name)] = relative
    if not found:
        raise _nothing_found(folder, tables, ignored)
    return dict(found), ignored


def _visible_files(folder: Path) -> Iterator[Path]:
    """A table with a log, such as Delta's, counts as one file."""

    def refuse(error: OSError) -> None:
        message = f"Cannot list the folder {error.filename}: {error.strerror}."
        raise invalid("folder", message, "Give the folder that holds the tables' files.")

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        if table_format(Path(parent)):
            folders.clear()
            yield Path(parent)
            continue
        folders[:] = sorted(name for name in folders if not name.startswith((".", "_")))
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith((".", "_")))


def _format(name: str) -> str | None:
    """The extension, less any part number after it. It is empty for a name without one, and None if not data."""
    stem, dot, extension = re.sub(r"(\.\d+)+$", "", name).rpartition(".")
    return "" if not dot else extension if stem and extension in FORMATS else None


def _owner(relative: Path, tables: Sequence[Table]) -> tuple[str, tuple[str, ...]] | None:
    """The table that a path names, and the folder that holds the table.

    The file's own name decides, unless it is that of a mere piece, such as Spark's `orders/part-00000.parquet`.
    """
    named = [(table, relative.parts[:at]) for at, part in enumerate(relative.parts) if (table := _named(part, tables))]
    if len(named) > 1 and re.match(r"part[-_.]?\d", relative.name.lower()):
        named.pop()
    return named[-1] if named else None


def _named(name: str, tables: Sequence[Table]) -> str | None:
    spellings = {word: table.name for table in tables for word in (table.name, *OTHER_NAMES.get(table.name, ()))}
    longest_first = "|".join(sorted(spellings, key=len, reverse=True))
    match = re.search(rf"(?<![a-z])({longest_first})s?(?![a-z])", name.lower())
    return spellings[match[1]] if match and "=" not in name else None


def _two_copies(table: str, first: Path, second: Path) -> ClientError:
    return ClientError(
        "VALIDATION_AMBIGUOUS_DATA",
        f"Both {first} and {second} look like table {table}, and not like parts of one copy.",
        "The folder holds the data in more than one format, or more than one data set.",
        "Give a folder with one copy of each table.",
        table=table,
    )


def _nothing_found(folder: Path, tables: Sequence[Table], ignored: Sequence[str]) -> ClientError:
    names = ", ".join(table.name for table in tables)
    action = f"Name each file or subfolder after its table ({names}), with an extension from: {', '.join(FORMATS)}."
    if archive := next((name for name in ignored if name.lower().rpartition(".")[2] in UNREAD_ARCHIVES), None):
        action = f"Unpack {archive} first. {action}"
    return invalid("folder", f"{folder} holds no file of any table.", action)
