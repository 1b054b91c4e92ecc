"""Find each table's files in a folder that someone else laid out."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ...contracts.errors import ClientError, invalid
from ...contracts.tables import Table
from ...storage.tables import DataFile
from ...storage.tables.finder import compression_of, files_under, partition_of
from ...storage.tables.logs import live_files, table_format

UNREAD_ARCHIVES = ("zip", "tar", "tgz", "xz", "7z")
FORMATS = ("tbl", "dat", "csv", "tsv", "psv", "txt", "parquet", "parq", "pq")
OTHER_NAMES = {"date": ("dwdate", "ddate"), "orders": ("order",)}  # where the real name is a word of SQL


def find_files(folder: Path, tables: Sequence[Table]) -> tuple[dict[str, list[DataFile]], list[str]]:
    """The files of each table that was found, and the names of all other files. A table's log may list none."""
    found, copies, ignored = defaultdict(list), defaultdict(dict), []
    for path in _visible_files(folder):
        relative = path.relative_to(folder)
        name = (path.stem if compression_of(path) else path.name).lower()
        kind, owner = table_format(path) or _format(name), _owner(relative, tables)
        if kind is None or owner is None:
            ignored.append(str(relative))
            continue
        table, place = owner
        if (live := live_files(path)) is not None:
            found[table] += live
        else:
            values = partition_of(path, folder).items()  # no benchmark has the text NULL
            found[table].append(DataFile(path, {key: None if value == "NULL" else value for key, value in values}))
        # Parts share a place and a format, and differ by more than their compression.
        for identity, other in copies[table].items():
            if identity[:2] != (place, kind) or identity[2] == relative.with_name(name):
                raise _two_copies(table, other, relative)
        copies[table][place, kind, relative.with_name(name)] = relative
    if not found:
        raise _nothing_found(folder, tables, ignored)
    return dict(found), ignored


def _visible_files(folder: Path) -> list[Path]:
    seen = {folder.resolve(): folder}

    def skip(path: Path) -> bool:
        """Markers such as _SUCCESS, and a second way into one folder."""
        return path.name.startswith("_") or (path.is_dir() and seen.setdefault(path.resolve(), path) != path)

    try:
        next(folder.iterdir(), None)  # it must be a folder
        return list(files_under(folder, skip))
    except OSError as error:
        message = f"Cannot list the folder {error.filename}: {error.strerror}."
        raise invalid("folder", message, "Give the folder that holds the tables' files.") from None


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
