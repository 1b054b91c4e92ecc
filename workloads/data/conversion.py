"""Convert one table's files to one typed Parquet file: raw -> source -> the user's `select` -> the declared types."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from ...contracts.errors import BenchgateError, ClientError, PlatformError, invalid
from ...contracts.tables import Column, Table, folded
from ...platforms.duckdb import read_parquet
from ...platforms.engine import quoted
from ...sql.types import column_of
from ...storage.scratch_duckdb import has_a_row, scratch_duckdb
from ...storage.tables.parquet import first_damaged
from .casts import MISFIT, MOMENTS, WIDE_INTEGERS, Notation, checked, from_text, from_typed, identifier, natural_column
from .declared import CHOICES, AnyDecimal, Narrowed, Untyped
from .discovery import SourceTable
from .errors import distinct_columns, name_problem, setting, shown, typed, unreadable
from .inference import Inference
from .logical import as_stored, widened
from .scans import Field, Scanner, describe, write_parquet

GENERATORS = ("unnest", "range", "generate_series")  # the table functions that read nothing
MISFIT_MESSAGE = f"{MISFIT}\n(.*)\n(.*)\n((?s:.*))"  # the column, its type and the value
YEARS = "Dates and timestamps must lie in the years 1 to 9999, and be no finer than microseconds."


def convert(source: SourceTable, declared: Table | None, scratch: Path, target: Path) -> dict[str, Any]:
    """Gives what the cache notes of it. It starts again for each column with a value that only the source holds."""
    while True:
        with scratch_duckdb(scratch) as connection:
            try:
                return _Conversion(connection, source, declared, scratch).write(target)
            except (duckdb.Error, pa.ArrowException, OSError) as error:
                misfit = re.search(MISFIT_MESSAGE, str(error))
                if not (misfit and declared and (declared := widened(declared, misfit[1], misfit[3], source.dialect))):
                    raise _explain(source, error) from None


class _Conversion:
    def __init__(
        self, connection: duckdb.DuckDBPyConnection, source: SourceTable, declared: Table | None, scratch: Path
    ) -> None:
        self.connection, self.source, self.declared, self.scratch = connection, source, declared, scratch
        self.name, self.select = source.name, source.options.select
        self.declared_columns = {column.name: column for column in declared.columns} if declared else {}
        self.notes: list[str] = []
        self.narrowed: list[str] = []

    def write(self, target: Path) -> dict[str, Any]:
        if self.select:
            check_select(self.connection, self.name, self.select)
        self._create_source()
        self.connection.execute(f"create view result as {self.select or 'from source'}")
        found = describe(self.connection, "result")
        names = distinct_columns(self.name, [name for name, _ in found], "Rename one of them in `select`.")
        if self.declared:
            self._check_declared(names)
        self._size_decimals("result", {name: own for name, (own, _) in zip(names, found, strict=True)})
        casts = {name: self._held(*self._final_cast(name, *column)) for name, column in zip(names, found, strict=True)}
        ordered = [casts[name] for name in self.declared_columns or names]
        selected = ", ".join(f"{sql} as {identifier(column.name)}" for column, sql in ordered)
        write_parquet(self.connection, f"select {selected} from result", target, len(ordered))
        counts = ", ".join(f"count({identifier(column.name)})" for column, _ in ordered)
        written = read_parquet([target])
        [(rows, *filled)] = self.connection.sql(f"select count(*), {counts} from {written}").fetchall()
        nulls = [count < rows for count in filled]
        columns = tuple(
            replace(
                column,
                nullable=column.nullable if self.declared else has_nulls or not rows,
                has_nulls=bool(column.parts) and (has_nulls or self._has_inner_nulls(column, written)),
            )
            for (column, _), has_nulls in zip(ordered, nulls, strict=True)
        )
        table = replace(self.declared or Table(self.name, ()), columns=columns)
        return {"table": asdict(table), "rows": rows, "notes": [*dict.fromkeys(self.notes)], "narrowed": self.narrowed}

    def _has_inner_nulls(self, column: Column, rows: str) -> bool:
        is_deep = any(part.parts for part in column.parts)
        return is_deep and has_a_row(self.connection, rows, f"{identifier(column.name)} like '%null%'")

    def _size_decimals(self, view: str, own_names: Mapping[str, str]) -> None:
        for name, column in self.declared_columns.items():
            if isinstance(column, AnyDecimal):
                text = f"trim({identifier(own_names[name])}::varchar)"
                places = f"length(regexp_extract({text}, '[.,](\\d+)$', 1))"
                sizes = f"select coalesce(max({places}), 0), coalesce(max(length({text}) - {places}), 0) from {view}"
                [(scale, whole)] = self.connection.sql(sizes).fetchall()
                size = min(38, max(18, whole + scale))
                self.declared_columns[name] = Column(name, "decimal", size, min(scale, size), column.nullable)

    def _held(self, column: Column, sql: str) -> tuple[Column, str]:
        """The value as the source engine holds it, so that every engine has the same."""
        if not isinstance(column, Narrowed):
            return column, sql
        held = column.held.format(f"({sql})")
        if has_a_row(self.connection, "result", f"{held} <> ({sql})"):
            self.narrowed.append(column.name)
            how = "lost its trailing blanks" if column.kind == "text" else "was rounded to 4-byte floats"
            self.notes.append(f"Column {column.name} {how}, as its declared type demands.")
        return Column(column.name, column.kind, column.size, column.scale, column.nullable, column.kind == "text"), held

    def _create_source(self) -> None:
        scanner = Scanner(self.connection, self.source, self._declared_in_files(), self.scratch, self.notes)
        fields = scanner.create_view()
        if self.declared and not self.select:
            self._check_declared([field.name for field in fields])
            self._size_decimals("raw", {field.name: field.name for field in fields})
        stated = self._stated_types(fields)
        # A `select` may make a declared column from another type. Text and decimals would lose digits by inference.
        declared = {n: c for n, c in self.declared_columns.items() if not self.select or c.kind in ("text", "decimal")}
        declared = {name: column for name, column in declared.items() if not isinstance(column, AnyDecimal | Untyped)}
        inference = Inference(self.connection, self.source, ";" in scanner.delimiters, self.notes)
        readings = inference.readings([field for field in fields if field.origin != "typed"], declared | stated)
        selected = []
        for field in fields:
            sql = value = identifier(field.name)
            if reading := readings.get(field.name):
                converted = from_text(value, reading.column, reading.notation)
                sql = checked(value, converted, reading.column, reading.notation)
            elif field.name in stated and not stated[field.name].logical:
                sql = self._cast(value, field.sql_type, stated[field.name])
            selected.append(f"{sql} as {value}")
        self.logical = {name: column for name, column in stated.items() if column.logical}
        self.ready = set() if self.select else {*readings, *stated}
        self.connection.execute(f"create view source as select {', '.join(selected)} from raw")

    def _declared_in_files(self) -> Table | None:
        in_paths = {folded(key) for key in self.source.files[0].partition}
        columns = tuple(column for name, column in self.declared_columns.items() if name not in in_paths)
        return self.declared and Table(self.name, columns)

    def _stated_types(self, fields: Sequence[Field]) -> dict[str, Column]:
        stated, names = {}, [field.name for field in fields]
        for name, sql_type in self.source.options.types.items():
            if folded(name) not in names:
                problem = f"`types` names {shown(name)}, which is not a column of its files"
                raise unreadable(self.name, problem, f"Choose from: {', '.join(names[:50])}.")
            if not (column := column_of(folded(name), sql_type)):
                raise unreadable(self.name, f"`types` has the unknown type {shown(sql_type)}", f"Use {CHOICES}.")
            stated[column.name] = column
        return stated

    def _check_declared(self, names: Sequence[str]) -> None:
        if missing := [name for name in self.declared_columns if name not in names]:
            problem = f"the schema file declares the column {shown(missing[0])}, which its data lacks"
        elif extra := [name for name in names if name not in self.declared_columns]:
            problem = f"its data has the column {shown(extra[0])}, which the schema file lacks"
        else:
            return
        choices = setting(self.name, "`select` to rename or leave out columns", "`columns`")
        raise unreadable(self.name, problem, f"Correct the schema file. Or: {choices}")

    def _final_cast(self, name: str, own_name: str, sql_type: str) -> tuple[Column, str]:
        if problem := name_problem(name):
            action = setting(self.name, "`select` or `columns` to rename it")
            raise unreadable(self.name, f"the name of column {shown(name)} {problem}", action)
        value, declared = identifier(own_name), self.declared_columns.get(name)
        natural = natural_column(name, sql_type)
        is_no_text = f"try(decode({value})) is null and {value} is not null"
        if sql_type == "BLOB" and not declared and not has_a_row(self.connection, "result", is_no_text):
            natural = replace(natural, logical=None)  # some writers do not mark their text as such
        column = declared or self.logical.get(name) or natural
        if isinstance(column, Untyped):
            column = replace(natural, nullable=column.nullable)
        if column.logical:
            if column.type_name or column.logical == "numeric":
                self.notes.append(f"Column {name} has values that not every engine has, and is text on the others.")
            converted = as_stored(self.connection, value, sql_type, column, self.source.dialect)
            return column, checked(value, converted, column, Notation())
        if name in self.ready and natural.full_type == column.sql_type and sql_type != "BLOB":
            return column, value
        if not declared and sql_type in ("FLOAT", "BLOB", *WIDE_INTEGERS, '"NULL"'):
            self.notes.append(f"Column {name} was converted from {sql_type.lower()} to {column.sql_type}.")
        return column, self._cast(value, sql_type, column)

    def _cast(self, value: str, sql_type: str, column: Column) -> str:
        if converted := from_typed(value, sql_type, column):
            return checked(value, converted, column, Notation())
        name = identifier(column.name)
        ways = (f"select = 'select * {how} from source'" for how in (f"replace (... as {name})", f"exclude {name}"))
        problem = f"column {column.name} is {sql_type[:80]} in the files, and declared as {column.sql_type}"
        cause = "benchgate makes no conversion that could change the meaning of a value."
        raise unreadable(self.name, problem, setting(self.name, *ways), cause)


def check_select(connection: duckdb.DuckDBPyConnection, table: str, select: str) -> None:
    """One query that reads `source` and nothing else. DuckDB parses it, since DuckDB will run it."""

    def refusal(problem: str) -> ClientError:
        action = "Write one DuckDB query that reads only `source`, such as: select * exclude (notes) from source"
        return invalid("select", f"The `select` of table {table} {problem}.", action)

    [(text,)] = connection.sql(f"select json_serialize_sql({quoted(select)})").fetchall()
    try:
        tree = json.loads(text)
        nodes = list(_nodes(tree))
    except RecursionError:
        raise refusal("is nested too deeply") from None
    if tree["error"] or len(tree["statements"]) != 1:
        raise refusal(f"is not a single query{': ' + tree['error_message'][:200] if tree['error'] else ''}")
    named = {each["key"].lower() for node in nodes for each in node.get("cte_map", {}).get("map", ())}
    allowed = {"source", *(name for name in named if re.fullmatch(r"\w+", name))}  # other names could be files
    read = [
        ".".join(filter(None, (node["catalog_name"], node["schema_name"], node["table_name"]))).lower()
        for node in nodes
        if node.get("type") == "BASE_TABLE"
    ]
    called = [node["function"].get("function_name") for node in nodes if node.get("type") == "TABLE_FUNCTION"]
    if other := [name for name in read if name not in allowed] + [name for name in called if name not in GENERATORS]:
        raise refusal(f"reads {shown(str(other[0]))}")
    if "source" not in read or any(node.get("type") == "SHOW_REF" for node in nodes):
        raise refusal("does not read the rows of `source`")
    unstable = "select function_name from duckdb_functions() where stability <> 'CONSISTENT'"
    varying = {name for (name,) in connection.sql(unstable).fetchall()} - {"error"}
    if found := [node["function_name"] for node in nodes if node.get("function_name") in varying]:
        raise refusal(f"calls {found[0]}(), which would give other data each time")


def _nodes(tree: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _nodes(child)


def _explain(source: SourceTable, error: Exception) -> BenchgateError:
    text = str(error)
    if misfit := re.search(MISFIT_MESSAGE, text):
        name, sql_type, value = misfit.groups()
        choices = [f"{typed(name, '...')} to another type", "`select` to convert it"]
        choices += ["`null`, `decimal`, `thousands` or `date_format`"] if source.format == "csv" else []
        action = f"Correct the value or the declared type. Or: {setting(source.name, *choices)}"
        cause = "The column's type cannot hold that value exactly."
        if (column := column_of(name, sql_type)) and column.kind in MOMENTS:
            cause += f" {YEARS}"
        problem = f"column {name} has {shown(value)}, which does not fit {sql_type}"
        return unreadable(source.name, problem, action, cause)
    reason = "".join(filter(str.isprintable, text.partition("\n")[0]))[:300].rstrip(". ")
    if isinstance(error, duckdb.OutOfMemoryException) or "No space left" in text:
        return PlatformError(
            "DATA_CONVERSION_FAILED",
            f"Table {source.name} could not be converted to Parquet: {reason}.",
            "The disk under BENCHGATE_HOME is full, or the table has very long values or a costly `select`.",
            "Free some disk space, or simplify `select`, and run again.",
        )
    if isinstance(error, OSError) and re.search("zlib|compressed stream", text):
        return unreadable(source.name, reason, "Copy or write its files again.", "A gzipped file is damaged.")
    select = source.options.select
    if source.format == "parquet" and not (
        select and isinstance(error, duckdb.BinderException | duckdb.CatalogException)
    ):
        return _explain_parquet(source, reason)
    checks = "`select`, and " if select else ""
    return unreadable(source.name, reason, f"Check {checks}that its files are whole and are {source.format} files.")


def _explain_parquet(source: SourceTable, reason: str) -> ClientError:
    if damaged := first_damaged(file.path for file in source.files):
        cause = "The file is damaged, or is not Parquet: pyarrow cannot read it either."
        action = f"Copy or write {damaged} again. Check that the table's files are whole and are parquet files."
        return unreadable(source.name, reason, action, cause)
    if re.search(r"(?i)(timestamp|date).*(range|overflow)|(range|overflow).*(timestamp|date)", reason):
        problem = f"it has a date or a timestamp that is out of range ({reason})"
        action = "Correct that value where the file is written. Or: " + setting(source.name, "`select` to leave it out")
        return unreadable(source.name, problem, action, YEARS)
    cause = "The files are valid Parquet, with a feature that DuckDB, which converts them, does not read."
    action = "Write them again with the writer's default settings, and without encryption."
    if source.options.select:
        cause, action = f"`select` fails on a value. Or: {cause}", f"Correct `select`. Or: {action}"
    return unreadable(source.name, reason, action, cause)
