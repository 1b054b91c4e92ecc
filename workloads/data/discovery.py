"""Find a workload's tables, and the files of each, without reading them."""

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ...contracts.errors import invalid, unknown
from ...storage.caches import is_own
from ...storage.hive_partitions import partition_of
from ...storage.home import home
from ...storage.table_logs import LogColumn, read_log, table_format
from .errors import MAX_FILES, MAX_TABLES, ambiguous, setting, shown, too_many, unreadable
from .names import folded, name_problem
from .options import EVERY_TABLE, Format, TableOptions, options_of

FORMATS: dict[str, Format] = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".csv": "csv",
    ".tsv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
NOT_TABLES = ("queries", "answers", "data")
OTHER_DATA = (".json", ".txt", ".tbl", ".dat", ".psv", ".xlsx", ".xls", ".ods", ".zip", ".zst", ".bz2", ".orc", ".avro")


@dataclass(frozen=True)
class SourceFile:
    path: Path
    partition: Mapping[str, str | None]  # the values that its folder's name, or the table's log, gives its rows
    names: Mapping[str, str] = field(default_factory=dict)  # by a table's log, its name for each other column


@dataclass(frozen=True)
class SourceTable:
    name: str
    format: Format
    files: tuple[SourceFile, ...]
    options: TableOptions
    log_columns: tuple[LogColumn, ...] = ()

    @property
    def has_log(self) -> bool:
        return bool(self.log_columns)


def find_tables(folder: Path, options: Mapping[str, TableOptions]) -> tuple[list[SourceTable], list[str]]:
    """The tables in the order of their names, and notes on the files that look like data and were left out."""
    if not folder.is_dir():
        raise invalid("workload", f"{folder} is not a folder.", "Name the folder that holds the data and the SQL.")
    if options_of(EVERY_TABLE, options).files:
        raise invalid("workload", '[tables."*"] cannot have `files`.', "Set `files` for each table.")
    named = {name: _matches(folder, name, own.files) for name, own in options.items() if own.files and not own.ignore}
    taken = {path for paths in named.values() for path in paths}
    taken |= {parent for path in taken for parent in path.parents}
    places, notes = dict(named), []
    for entry in _entries(folder):
        name = folded(entry.name if entry.is_dir() else Path(entry.name.lower().removesuffix(".gz")).stem)
        if entry in taken or home().is_relative_to(entry) or name in named or options_of(name, options).ignore:
            continue
        asked_for = name in options or options_of(name, options).format
        if _holds_data(entry) or (asked_for and (entry.is_dir() or _suffix(entry) in OTHER_DATA)):
            if name in places:
                both = [str(path.relative_to(folder)) for path in (places[name][0], entry)]
                raise ambiguous(name, f"both {both[0]} and {both[1]} have its name", *(f'files = "{b}"' for b in both))
            places[name] = [entry]
        elif _suffix(entry) in OTHER_DATA:
            notes.append(f"{shown(entry.name)} was not read: its suffix is not that of a table.")
        if len(places) > MAX_TABLES:
            break
    if len(places) > MAX_TABLES:
        raise too_many("tables", MAX_TABLES, "Put the parts of one table into a folder of their own.")
    if stray := sorted({name for name, own in options.items() if not own.ignore} - set(places) - {EVERY_TABLE}):
        raise unknown("table", stray[0], sorted(places))
    if not places:
        action = "Put a Parquet, CSV, TSV or JSON Lines file there for each table, or name `files` in workload.toml."
        raise invalid("workload", " ".join([f"{folder} holds no table.", *notes[:3]]), action)
    return [_table(folder, name, places[name], options_of(name, options)) for name in sorted(places)], notes


def _entries(folder: Path) -> Iterator[Path]:
    for place in (folder, folder / "data"):
        if place.is_dir():
            yield from (each for each in _visible(place) if not (each.is_dir() and each.name.lower() in NOT_TABLES))


def _visible(folder: Path) -> list[Path]:
    """Writers leave files such as _SUCCESS, .part-0.crc and ~$book.csv beside the data."""
    entries = (each for each in folder.iterdir() if not each.name.startswith((".", "~$")))
    entries = (each for each in entries if not each.name.startswith("_") or "=" in each.name or _format(each))
    entries = (each for each in entries if not (each.is_dir() and is_own(each)))  # the folder may be the home too
    return sorted(entries, key=lambda each: (len(each.name), each.name))


def _files_under(place: Path, depth: int = 0) -> Iterator[Path]:
    if not place.is_dir():
        yield place
    elif not (place / "pyvenv.cfg").exists():
        if depth > 10:
            raise too_many(f"levels of folders above {place}", 10, "Remove any link that leads back to its own folder.")
        for entry in _visible(place):
            yield from _files_under(entry, depth + 1)


def _holds_data(entry: Path) -> bool:
    return bool(entry.is_dir() and table_format(entry)) or any(map(_format, islice(_files_under(entry), MAX_FILES)))


def _matches(folder: Path, table: str, patterns: Sequence[str]) -> list[Path]:
    found = {}
    for pattern in patterns:
        names = [pattern] if (folder / pattern).exists() else glob.iglob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        paths = sorted((folder / name for name in islice(names, MAX_FILES + 1)), key=lambda p: (len(str(p)), p))
        if not paths:
            action = f"Correct `files` in workload.toml. It is relative to {folder}, and names local files only."
            raise unreadable(table, f"no file matches {shown(pattern)}", action)
        found |= dict.fromkeys(paths)
    return [path for path in found if not any(parent in found for parent in path.parents)]


def _table(folder: Path, name: str, places: Sequence[Path], options: TableOptions) -> SourceTable:
    if problem := name_problem(name) or ("is not a plain file name" if "/" in name or name[0] == "." else None):
        raise unreadable(shown(name), f"its name {problem}", "Rename it.")
    if len(places) == 1 and places[0].is_dir() and (log := read_log(places[0])):
        files, columns = [SourceFile(file.path, file.partition, file.names) for file in log.files], log.columns
    else:
        paths = (path for place in places for path in _files_under(place) if path == place or not _is_prose(path))
        files, columns = [SourceFile(path, _partition(path, folder)) for path in islice(paths, MAX_FILES + 1)], ()
        if logged := next((each for each in {p for f in files for p in f.path.parents} if table_format(each)), None):
            problem = f"{logged} has a log, and may also hold deleted rows"
            raise unreadable(name, problem, setting(name, "`files` to that folder alone"))
    if len(files) > MAX_FILES:
        raise too_many(f"files in table {name}", MAX_FILES, "Merge them into fewer, larger files.")
    if not files:
        raise unreadable(name, "it has no files", f"Add its data. To leave it out: {setting(name, 'ignore = true')}")
    if odd := next((file.path for file in files if not file.path.is_file()), None):
        raise unreadable(name, f"{odd} is not a regular file", "Replace it, or the link to it, with the data itself.")
    if "=" in name and places[0].is_dir() and not options.files:
        raise unreadable(
            name, "it is one partition of a table", "Move the partitions into a folder named as the table."
        )
    format = "parquet" if columns else options.format or _one_format(name, files)
    return SourceTable(name, format, tuple(files), options, columns)


def _one_format(table: str, files: Sequence[SourceFile]) -> Format:
    examples: dict[Format | None, str] = {_format(file.path): file.path.name for file in files}
    if len(examples) > 1:
        first, second, *_ = map(shown, examples.values())
        raise ambiguous(table, f"its files {first} and {second} differ in format", "`files` to a pattern for its parts")
    [(found, example)] = examples.items()
    if not found:
        choices = (f'format = "{each}"' for each in ("csv", "jsonl", "parquet"))
        raise ambiguous(table, f"the suffix of {shown(example)} does not say its format", *choices)
    return found


def _partition(file: Path, folder: Path) -> dict[str, str | None]:
    """From the `name=value` folders on its path, apart from those above the workload's own."""
    return {folded(key): value for key, value in partition_of(Path(os.path.relpath(file.parent, folder)).parts).items()}


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _format(path: Path) -> Format | None:
    is_json_part = _suffix(path) == ".json" and path.name.startswith("part-")  # as Spark names JSON Lines
    return "jsonl" if is_json_part else FORMATS.get(_suffix(path))


def _is_prose(path: Path) -> bool:
    return path.suffix.lower() == ".md" or path.stem.upper() in ("README", "LICENSE")
