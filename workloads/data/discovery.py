"""Find a workload's tables, and the files of each, without reading them."""

import glob
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ...contracts.errors import invalid, unknown
from ...contracts.tables import folded
from ...storage.caches import is_own
from ...storage.home import home
from ...storage.tables import DataFile
from ...storage.tables.finder import entries, files_under, partition_of
from ...storage.tables.logs import LogColumn, read_log, table_format
from .declared import DeclaredSchema
from .errors import MAX_FILES, MAX_TABLES, ambiguous, name_problem, setting, shown, too_many, unreadable
from .options import CSV_ONLY, EVERY_TABLE, Format, TableOptions, options_of

FORMATS: dict[str, Format] = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".csv": "csv",
    ".tsv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
NOT_TABLES = ("queries", "answers", "data")
DATABASES = (".duckdb", ".ddb", ".sqlite", ".sqlite3", ".db", ".db3", ".s3db", ".sl3")
OTHER_DATA = (".json", ".txt", ".tbl", ".dat", ".psv", ".xlsx", ".xls", ".ods", ".zip", ".zst", ".bz2", ".orc", ".avro")


@dataclass(frozen=True)
class SourceTable:
    name: str
    format: Format
    files: tuple[DataFile, ...]
    options: TableOptions
    log_columns: tuple[LogColumn, ...]
    dialect: str  # of its workload

    @property
    def has_log(self) -> bool:
        return bool(self.log_columns)


@dataclass(frozen=True)
class FoundTables:
    sources: list[SourceTable]  # in the order of their names
    schema: DeclaredSchema
    notes: list[str]  # on the files that look like data and were left out


def find_tables(folder: Path, given: Mapping[str, TableOptions], dialect: str = "duckdb") -> FoundTables:
    """`dialect` is that of schema.sql."""
    folder, options = folder.absolute(), {folded(name): own for name, own in given.items()}
    if len(options) < len(given):
        raise invalid("workload", "workload.toml has two tables whose names differ only by case.", "Merge the two.")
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
        elif advice := advice_to_pull(entry, folder):
            notes.append(f"{shown(entry.name)} was not read: it is a database. {advice}")
        if len(places) > MAX_TABLES:
            break
    if len(places) > MAX_TABLES:
        raise too_many("tables", MAX_TABLES, "Put the parts of one table into a folder of their own.")
    if stray := sorted({name for name, own in options.items() if not own.ignore} - set(places) - {EVERY_TABLE}):
        raise unknown("table", stray[0], sorted(places))
    if not places:
        action = "Put a Parquet, CSV, TSV or JSON Lines file there for each table, or name `files` in workload.toml."
        if advice := next(filter(None, (advice_to_pull(entry, folder) for entry in _entries(folder))), ""):
            raise invalid("workload", f"{folder} holds a database file, and no file of a table.", advice)
        raise invalid("workload", " ".join([f"{folder} holds no table.", *notes[:3]]), action)
    sources = [_table(folder, name, places[name], options_of(name, options), dialect) for name in sorted(places)]
    for source in sources:
        _check_options(source, options.get(source.name, TableOptions()))
    return FoundTables(sources, DeclaredSchema(folder, dialect, sorted(places)), notes)


def _check_options(source: SourceTable, own: TableOptions) -> None:
    has_text = source.format == "jsonl" or (source.files[0].partition and not source.has_log)
    foreign = () if source.format == "csv" else CSV_ONLY if has_text else (*CSV_ONLY, "null")
    if useless := [option for option in foreign if option in own.model_fields_set]:
        problem = f"`{useless[0]}` does not apply to {source.format} files"
        raise unreadable(source.name, problem, "Remove that option. `select` can convert any table.")


def advice_to_pull(file: Path, beside: Path | None = None) -> str:
    """If it is a database. A pull overwrites nothing, so it gets a new folder."""
    if file.suffix.lower() not in DATABASES or file.name.lower() == "thumbs.db" or not file.is_file():
        return ""
    command = ["benchgate", "workload", "pull", f"{beside or file.with_suffix('')}-pulled", "--from", str(file)]
    return f"Make a workload of it: {shlex.join(command)}"


def _entries(folder: Path) -> Iterator[Path]:
    for place in (folder, folder / "data"):
        if place.is_dir():
            yield from (e for e in entries(place, _is_skipped) if not (e.is_dir() and e.name.lower() in NOT_TABLES))


def _is_skipped(entry: Path) -> bool:
    """A marker such as _SUCCESS, or a folder of benchgate's: the workload's folder may be the home too."""
    is_marker = entry.name.startswith("_") and "=" not in entry.name and not _format(entry)
    return is_marker or (entry.is_dir() and is_own(entry))


def _holds_data(entry: Path) -> bool:
    return any(_format(path) or path.is_dir() for path in islice(files_under(entry, _is_skipped), MAX_FILES))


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


def _table(folder: Path, name: str, places: Sequence[Path], options: TableOptions, dialect: str) -> SourceTable:
    if problem := name_problem(name) or ("is not a plain file name" if "/" in name or name[0] == "." else None):
        raise unreadable(shown(name), f"its name {problem}", "Rename it.")
    if len(places) == 1 and places[0].is_dir() and (log := read_log(places[0])):
        files, columns = log.files, log.columns
    else:
        paths = (p for place in places for p in files_under(place, _is_skipped) if p == place or not _is_prose(p))
        files, columns = [_data_file(path, folder) for path in islice(paths, MAX_FILES + 1)], ()
        folders = {each for file in files for each in file.path.parents} | {f.path for f in files if f.path.is_dir()}
        if logged := next(filter(table_format, folders), None):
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
    return SourceTable(name, format, tuple(files), options, columns, dialect)


def _one_format(table: str, files: Sequence[DataFile]) -> Format:
    examples: dict[Format | None, str] = {_format(file.path): file.path.name for file in files}
    if len(examples) > 1:
        first, second, *_ = map(shown, examples.values())
        raise ambiguous(table, f"its files {first} and {second} differ in format", "`files` to a pattern for its parts")
    [(found, example)] = examples.items()
    if not found:
        choices = (f'format = "{each}"' for each in ("csv", "jsonl", "parquet"))
        raise ambiguous(table, f"the suffix of {shown(example)} does not say its format", *choices)
    return found


def _data_file(path: Path, folder: Path) -> DataFile:
    return DataFile(path, {folded(key): value for key, value in partition_of(path, folder).items()})


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _format(path: Path) -> Format | None:
    is_json_part = _suffix(path) == ".json" and path.name.startswith("part-")  # as Spark names JSON Lines
    return "jsonl" if is_json_part else FORMATS.get(_suffix(path))


def _is_prose(path: Path) -> bool:
    return path.suffix.lower() == ".md" or path.stem.upper() in ("README", "LICENSE")
