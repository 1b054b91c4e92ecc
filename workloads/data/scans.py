"""Make a table's files into the DuckDB view `raw`, with folded names and with partition values as columns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from ...contracts.counting import grouped
from ...contracts.tables import Table, folded
from ...platforms.duckdb import read_parquet
from ...platforms.engine import quoted
from ...sql.types import column_of
from ...storage.scratch_duckdb import has_a_row
from ...storage.tables import DataFile
from ...storage.tables.copy_text import COPY_TEXT
from ...storage.tables.parquet import has_split_bytes, rewritten
from ...storage.tables.text_forms import member
from .casts import identifier
from .delimited import DelimitedReader, duckdb_compression, file_list
from .discovery import SourceTable
from .errors import ambiguous, distinct_columns, setting, shown, toml_list, unreadable

TEXT = "VARCHAR"
OBJECTS_ARE_JSON = ("mysql", "postgres", "sqlite")  # in JSON Lines; in other dialects they are structs
DURATIONS = {
    **{"s": "to_seconds({})", "ms": "to_milliseconds({})", "us": "to_microseconds({})"},
    "ns": "to_microseconds(if({0} % 1000 <> 0, error('a duration is finer than microseconds'), {0} // 1000))",
}
FLOAT_DIGITS, LINE = 15, '"benchgate line"'
BEYOND_A_FLOAT = r"[:,[]\s*-?(\d[\d.]{16}|\d+\.\d*0[\s,}\]])"  # a number in JSON with more digits, or a last 0
ROW_GROUP_VALUES = 4_000_000  # DuckDB holds a row group in memory, uncompressed, for each thread

# Whether a column's type is in its files, or must be inferred: from bare text, from JSON strings, which are
# text unless they hold dates, or from the names of Hive's folders, which a program wrote.
Origin = Literal["typed", "text", "string", "folder"]
Columns = tuple[tuple[str, str], ...]  # names and types


@dataclass(frozen=True)
class Field:
    name: str
    sql_type: str
    origin: Origin


@dataclass
class Scanner:
    connection: duckdb.DuckDBPyConnection
    table: SourceTable
    declared: Table | None  # names the fields of files with no header
    scratch: Path
    notes: list[str]
    delimiters: set[str] = field(default_factory=set)
    in_folders: set[str] = field(default_factory=set)  # the columns that only the folders' names hold

    def create_view(self) -> list[Field]:
        if self.table.has_log:
            return self._by_its_log()
        fields = {"parquet": self._parquet, "csv": self._delimited, "jsonl": self._json_lines}[self.table.format]()
        return [replace(each, origin="folder") if each.name in self.in_folders else each for each in fields]

    def _by_its_log(self) -> list[Field]:
        columns = self.table.log_columns
        names = self._names([column.name for column in columns])
        empty = pa.schema(zip(names, (column.type for column in columns), strict=True)).empty_table()
        types = [str(kind) for kind in self.connection.from_arrow(empty).types]
        groups = grouped(((own, tuple(f.names.items()), _apart(own, f)), f) for own, f in self._parquet_files())
        selects = []
        for files in groups.values():
            stored = files[0].names
            values = (identifier(stored[c.name]) if c.name in stored else _by_file(c.name, files) for c in columns)
            typed = (f"cast({v} as {kind}) as {identifier(n)}" for v, kind, n in zip(values, types, names, strict=True))
            selects.append(f"select {', '.join(typed)} from {read_parquet([file.path for file in files])}")
        return self._typed_view(selects)

    def _parquet(self) -> list[Field]:
        groups: dict[tuple[Columns, object], list[DataFile]] = defaultdict(list)
        originals = {}
        for (columns, file), original in zip(self._parquet_files(), self.table.files, strict=True):
            groups[columns, _apart(columns, file)].append(file)
            originals.setdefault(columns, original.path)
        selects, examples, fields = [], {}, {}
        for (columns, _), files in groups.items():
            names, path = self._names([name for name, _ in columns]), originals[columns]
            own = dict(zip(names, (name for name, _ in columns), strict=True))
            rows = read_parquet([file.path for file in files])
            selects.append(self._select(rows, own, files, _durations(files[0].path)))
            examples[path] = {*names, *files[0].partition}
            for name, (_, sql_type) in zip(names, columns, strict=True):
                first, seen_in = fields.setdefault(name, (sql_type, path))
                if _family(first) != _family(sql_type):
                    problem = f"column {name} is {first} in {seen_in.name}, and {sql_type} in {path.name}"
                    raise unreadable(self.table.name, problem, "Write all its parts with the same types.")
        self._same_columns(examples)
        return self._typed_view(selects)

    def _parquet_files(self) -> Iterator[tuple[Columns, DataFile]]:
        """pyarrow rewrites those that DuckDB cannot open, such as one with a map that has no values, or decode."""
        for number, file in enumerate(self.table.files):
            columns = None
            with suppress(duckdb.Error):
                columns = describe(self.connection, read_parquet([file.path]))
            if columns and not has_split_bytes(file.path):
                yield columns, file
            else:
                copy = rewritten(file.path, self.scratch / f"{number}.parquet")
                yield describe(self.connection, read_parquet([copy])), replace(file, path=copy)

    def _typed_view(self, selects: Sequence[str]) -> list[Field]:
        self.connection.execute(f"create view raw as {' union all by name '.join(selects)}")
        return [Field(name, sql_type, "typed") for name, sql_type in describe(self.connection, "raw")]

    def _select(
        self, scan: str, columns: Mapping[str, str], files: Sequence[DataFile], values: Mapping[str, str] = {}
    ) -> str:
        """`columns` maps each folded name to the scan's own, and `values` some of the latter to SQL for them."""
        selected = [f"{values.get(own, identifier(own))} as {identifier(name)}" for name, own in columns.items()]
        for key in dict.fromkeys(key for file in files for key in file.partition):
            if key in columns:
                self._check_agreement(key, scan, identifier(columns[key]), _by_file(key, files))
            else:
                self._same_columns({file.path: {key} & {*file.partition} for file in files})
                self.in_folders.add(key)
                selected.append(f"{_by_file(key, files)} as {identifier(key)}")
        return f"select {', '.join(selected)} from {scan}"

    def _check_agreement(self, name: str, scan: str, in_file: str, in_folder: str) -> None:
        """Some writers keep a partition's column in the files too. That one has its type, and so is the one read."""
        pairs = f"select distinct {in_file}::varchar as own, nullif({in_folder}, 'NULL') as folder from {scan}"
        same = " or ".join(f"try_cast(own as {t}) = try_cast(folder as {t})" for t in ("double", "timestamptz"))
        same += " or starts_with(lower(own), lower(folder))"  # a day's folder may hold its timestamps
        differing = f"from ({pairs}) where folder <> '' and ({same}) is not true order by all limit 1"
        for own, folder in self.connection.sql(differing).fetchall():
            value = "NULL" if own is None else shown(own)
            problem = f"column {name} is {shown(folder)} by a folder's name, and {value} in a file within it"
            action = f"Rename the folders to keep both, as in {name}_folder=..., or drop the column from the files."
            raise unreadable(self.table.name, problem, action, "Engines differ in which of the two they read.")

    def _delimited(self) -> list[Field]:
        reader = DelimitedReader(self.table, self.declared, self.scratch, self.notes)
        groups = grouped((layout, file) for file in self.table.files if (layout := reader.open(file.path)))
        if not groups:
            if not self.declared:
                action = "Give it a header line, or declare its columns in schema.sql."
                raise unreadable(self.table.name, f"{self.table.files[0].path.name} is empty", action)
            nulls = ", ".join(f"null::varchar as {identifier(name)}" for name in self.declared.column_names)
            return self._stage(f"select {nulls} where false", len(self.declared.columns))
        self._same_columns({own[0].path: {*layout.names, *own[0].partition} for layout, own in groups.items()})
        self.delimiters = {layout.delimiter[0] for layout in groups}
        names = next(iter(groups)).names

        def stage(*, tidy: bool) -> list[Field]:
            selects = []
            for layout, own in groups.items():
                scan = reader.scan(layout, [file.path for file in own], tidy=tidy)
                columns = {name: f"c{at}" for at, name in enumerate(layout.names)}
                selects.append(self._select(scan, columns, own))
            return self._stage(" union all by name ".join(selects), len(names))

        fields = reader.read(stage)
        self._check_backslashes(names)
        self._check_repeated_header(names)
        self._empty_rows(names)
        return [each for each in fields if each.name not in reader.unnamed or self._keeps_unnamed(each.name)]

    def _json_lines(self) -> list[Field]:
        paths = [file.path for file in self.table.files]
        compression, *others = {duckdb_compression(path) for path in paths}
        if others:
            raise unreadable(self.table.name, "only some of its JSON files are gzipped", "Compress all, or none.")
        files = f"{file_list(paths)}, hive_partitioning = false, compression = '{compression}'"
        if not has_a_row(self.connection, f"read_json_objects({files})"):
            raise unreadable(self.table.name, f"{paths[0].name} is empty", "Add its rows, or remove the file.")
        whole = "records = true, sample_size = -1, maximum_sample_files = -1, map_inference_threshold = -1"
        found = dict(describe(self.connection, f"read_json({files}, {whole}, field_appearance_threshold = 0)"))
        stated = {folded(name): column_of("", kind) for name, kind in self.table.options.types.items()}
        declared = self.declared.columns if self.declared and not self.table.options.select else ()
        wanted = {column.name: column for column in declared if column.logical} | stated
        nested = {key: kind for key, kind in found.items() if kind[-1] in ")]" and folded(key) not in wanted}
        if self.table.dialect in OBJECTS_ARE_JSON and not self.table.options.select:
            nested |= {key: "JSON" for key, kind in nested.items() if kind.startswith(("STRUCT", "JSON"))}
        nested |= {key: "JSON" for key in found if (own := wanted.get(folded(key))) and own.logical == "json"}
        columns = ", ".join(f"{quoted(key)}: {quoted(nested.get(key, TEXT))}" for key in found)
        names = dict(zip(self._names(list(found)), found, strict=True))
        if clash := next((name for name in names if name.endswith("_1") and name[:-2] in names), None):
            # DuckDB renames the second of two keys that differ by case, and would then find no such key.
            keys = f"select unnest(json_keys(json)) as key from read_json_objects({files})"
            if not has_a_row(self.connection, f"({keys})", f"key = {quoted(names[clash])}"):
                self._names([clash[:-2], clash[:-2]])
        scan = f"read_json({files}, records = true, columns = {{{columns}}})"
        known = {column.name: column for column in (self.declared.columns if self.declared else ())} | stated
        exact = {name for name, own in known.items() if own and (own.kind == "text" or own.size > FLOAT_DIGITS)}
        as_json = {key: False for key in found if folded(key) in exact and key not in nested and found[key] != TEXT}
        as_json |= {key: True for key, kind in nested.items() if kind == "JSON"}
        scan, values = self._with_all_digits(scan, files, as_json)
        select = self._select(scan, names, self.table.files, values)
        origins: dict[str, Origin] = {folded(key): "string" for key, kind in found.items() if kind == TEXT}
        origins |= {folded(key): "typed" for key in nested}
        return [Field(f.name, f.sql_type, origins.get(f.name, "text")) for f in self._stage(select, len(found))]

    def _with_all_digits(self, scan: str, files: str, as_json: Mapping[str, bool]) -> tuple[str, dict[str, str]]:
        """DuckDB reads each fraction as a float. So in a line where that may lose digits, Python reads these keys."""
        lines, may_lose = f"read_json_objects({files})", f"regexp_matches(json, {quoted(BEYOND_A_FLOAT)})"
        if not (as_json and has_a_row(self.connection, lines, may_lose)):
            return scan, {}

        def members(texts: pa.ChunkedArray, keys: pa.ChunkedArray) -> pa.Array:
            pairs = zip(texts.to_pylist(), keys.to_pylist(), strict=True)
            return pa.array([text and member(text, key, as_json=as_json[key]) for text, key in pairs], pa.string())

        text, options = self.connection.sqltype(TEXT), {"type": "arrow", "null_handling": "special"}
        self.connection.create_function("member", members, [text, text], text, **options)  # pyright: ignore
        scan += f" positional join (select if({may_lose}, json::varchar, null) as {LINE} from {lines})"
        return scan, {
            key: f"if({LINE} is null, {identifier(key)}::varchar, member({LINE}, {quoted(key)}))" for key in as_json
        }

    def _stage(self, select: str, width: int) -> list[Field]:
        """Parse the text once. Inference and conversion both read the result."""
        staged = self.scratch / "text.parquet"
        write_parquet(self.connection, select, staged, width)
        scan = read_parquet([staged])
        self.connection.execute(f"create view staged as from {scan}; create view raw as from staged")
        return [Field(name, sql_type, "text") for name, sql_type in describe(self.connection, "raw")]

    def _check_backslashes(self, names: Sequence[str]) -> None:
        """Ask if the text may be that of COPY: it has tabs, bars or \\N, and every backslash is one of its escapes."""
        if self.table.options.backslash_escapes is not None:
            return
        cells = f"(select unnest([{', '.join(map(identifier, names))}]) as cell from staged)"
        with_backslash = f"select cell, cell = '\\N' as is_null from {cells} where contains(cell, '\\')"
        fits = f"bool_and(regexp_full_match(cell, {quoted(COPY_TEXT)})) filter (not is_null)"
        summary = f"select {fits}, min(cell) filter (not is_null), bool_or(is_null) from ({with_backslash})"
        [(all_fit, example, has_nulls)] = self.connection.sql(summary).fetchall()
        if all_fit and (has_nulls or "\\N" in (self.table.options.null or ()) or self.delimiters & {"\t", "|"}):
            problem = f"it has the value {shown(example)}, whose backslash may be an escape, as in COPY's text format"
            choices = ("true if PostgreSQL, MySQL or ClickHouse wrote it", "false if a backslash is plain text")
            raise ambiguous(self.table.name, problem, *(f"backslash_escapes = {choice}" for choice in choices))

    def _check_repeated_header(self, names: Sequence[str]) -> None:
        same = " and ".join(f"lower(trim({identifier(name)})) = {quoted(name)}" for name in names)
        if len(names) > 1 and not self.table.options.columns and has_a_row(self.connection, "staged", same):
            action = "Remove that line, or put the parts into a folder named as the table. If it is a row: "
            action += setting(self.table.name, f"columns = {toml_list(names)} and header = true")
            raise unreadable(self.table.name, "a row repeats the header", action, "Files were joined end to end.")

    def _empty_rows(self, names: Sequence[str]) -> None:
        """A spreadsheet saves a blank row as bare delimiters, and so does a database a row of NULLs."""
        is_empty = "is null" if "" in (self.table.options.null or [""]) else "is not distinct from ''"
        empty, choice = " and ".join(f"{identifier(name)} {is_empty}" for name in names), self.table.options.empty_rows
        if len(names) == 1:  # a line of spaces then has enough fields
            empty += f" or regexp_full_match({identifier(names[0])}, ' +') is true"
        if choice == "drop":
            self.connection.execute(f"create or replace view raw as from staged where not ({empty})")
        elif not choice and not self.table.options.backslash_escapes and has_a_row(self.connection, "staged", empty):
            problem = "it has a row whose fields are all empty, which may be a blank line or a row of NULLs"
            raise ambiguous(self.table.name, problem, 'empty_rows = "drop"', 'empty_rows = "keep"')

    def _keeps_unnamed(self, name: str) -> bool:
        keeps = has_a_row(self.connection, "raw", f"{identifier(name)} <> ''")
        done = f"Called a column with no name {name}" if keeps else "Left out a column with no name and no values"
        self.notes.append(f"{done}. Option: columns.")
        return keeps

    def _names(self, names: Sequence[str]) -> list[str]:
        return distinct_columns(self.table.name, names, "Rename one of them in the files.")

    def _same_columns(self, columns: Mapping[Path, set[str]]) -> None:
        (first, expected), *others = columns.items()
        for other, found in others:
            if differing := sorted(expected ^ found):
                problem = f"only one of {first.name} and {other.name} has the column {shown(differing[0])}"
                action = f"Give all its parts the same columns. {setting(self.table.name, '`files` to leave some out')}"
                raise unreadable(self.table.name, problem, action)


def describe(connection: duckdb.DuckDBPyConnection, rows: str) -> Columns:
    return tuple((name, sql_type) for name, sql_type, *_ in connection.sql(f"describe from {rows}").fetchall())


def write_parquet(connection: duckdb.DuckDBPyConnection, select: str, file: Path, width: int) -> None:
    rows = min(122_880, ROW_GROUP_VALUES // width)
    connection.execute(f"copy ({select}) to {quoted(file)} (format parquet, row_group_size {rows})")


def _durations(file: Path) -> dict[str, str]:
    """Parquet has no type for them, so DuckDB reads them as integers. Arrow's schema in the file has their unit."""
    with suppress(pa.ArrowException, OSError):
        units = {each.name: each.type.unit for each in pq.read_schema(file) if pa.types.is_duration(each.type)}
        return {name: DURATIONS[unit].format(identifier(name)) for name, unit in units.items()}
    return {}


def _apart(columns: Columns, file: DataFile) -> object:
    """A column of this name hides DuckDB's own, so each partition then needs a scan to itself."""
    return tuple(file.partition.items()) if any(name.lower() == "file_index" for name, _ in columns) else None


def _by_file(key: str, files: Sequence[DataFile]) -> str:
    """The text of a partition's column, in a scan of these files."""
    values = ["null" if (value := file.partition.get(key)) is None else quoted(value) for file in files]
    if len(set(values)) == 1:
        return f"{values[0]}::varchar"
    return f"([{', '.join(values)}]::varchar[])[file_index::bigint + 1]"


def _family(sql_type: str) -> str:
    """Parts may differ in the width of an integer or a float, since the wider type holds both."""
    column = column_of("", sql_type)
    return column.kind.rstrip("2346") if column and column.kind != "decimal" and not column.logical else sql_type
