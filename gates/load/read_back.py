"""Read rows back from an engine, and compare them with the files: a small table whole, of a large one a sample.

The sample is drawn after the load, and not from the seed, so no load can know it. It is asked for with nothing more
than IN lists and a LIMIT, which every engine has.
"""

import operator
import re
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from random import SystemRandom
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from ...contracts.answers import AnswerRules, Inexact
from ...contracts.evidence import TableEvidence
from ...contracts.storage import Address, ObjectStore
from ...contracts.tables import Column, Table
from ...contracts.workload import Query
from ...storage.object_store import arrow_dataset
from ...storage.tables.arrow import polars_scan
from ..aggregates import bytewise, has_own_form, plain
from ..answers import Mismatch, compare, shown_row
from ..answers.values import as_comparable, as_instants, as_series, parsed

MOST_ROWS = 20_000
PLACES, ROWS_AT_EACH = 16, 32  # neighbours share a row group, which makes them cheap to read
FILTERED_COLUMNS = 3
PLAIN_TEXT = re.compile(r"[\w .:@-]{0,100}")  # a literal that reads the same in every dialect
EQUAL = Inexact(operator.eq, operator.eq)


class Scan:
    """A table's verified files. Polars reads local ones itself, and objects through pyarrow."""

    def __init__(self, files: Sequence[Address], store: ObjectStore | None, names: Mapping[str, str]) -> None:
        """`names` gives each column a new name, by which all methods know it."""
        self.files, self.names, self.columns = files, names, {new: old for old, new in names.items()}
        self.objects: Any = store and arrow_dataset(files, store)

    def rows(self, among: Mapping[str, pl.Series] | None = None) -> pl.LazyFrame:
        """Those that have, in each of these columns, one of its values."""
        among = among or {}
        if objects := self.objects:
            for name, values in among.items():  # Polars would not pass so long a list on, so no row group were skipped
                objects = objects.filter(pc.field(self.columns[name]).isin(values.to_list()))
            return pl.scan_pyarrow_dataset(objects, allow_pyarrow_filter=False).rename(self.names)
        rows = polars_scan(self.files).rename(self.names)
        for name, values in among.items():
            listed = pl.col(name).is_in(values.drop_nulls().implode())
            rows = rows.filter(listed | pl.col(name).is_null() if values.has_nulls() else listed)
        return rows

    def slices(self, names: Sequence[str], starts: Sequence[int], length: int) -> pl.DataFrame:
        """Up to `length` rows from each start. Only the row groups that hold them are read."""
        if not self.objects:
            return pl.concat([self.rows().select(names).slice(start, length).collect() for start in starts])
        groups = [group for file in self.objects.get_fragments() for group in file.split_by_row_group()]
        firsts = [0, *accumulate(group.row_groups[0].num_rows for group in groups)]

        def read(start: int) -> pl.DataFrame:
            number = bisect_right(firsts, start) - 1
            rows = groups[number].to_table(columns=[self.columns[name] for name in names])
            return pl.DataFrame(rows.slice(start - firsts[number], length).rename_columns(list(names))).rechunk()

        return pl.concat(map(read, starts))


def read_back(
    table: Table, held: TableEvidence, answer: Callable[[Query], list[pa.Table]]
) -> tuple[int, Mismatch | None]:
    """The number of rows that were read, and how they differ."""
    if not held.rows:
        return 0, None
    columns = {f"c{number}": column for number, column in enumerate(table.columns)}
    scan = Scan(held.files, held.store, {column.name: name for name, column in columns.items()})
    filters = _sampled_values(scan, held.rows, columns, table.key) if held.rows > MOST_ROWS else {}
    where = " and ".join(_is_in(bytewise(table, columns[name]), values) for name, values in filters.items())

    def select(what: str, limit: str = "") -> pa.Table:
        sql = f"select {what} from {table.sql_name}{where and ' where '}{where}{limit}"
        return answer(Query(f"The check of {table.name}", (), (sql,)))[0]

    found = select(", ".join(_named(table, column) for column in table.columns), f" limit {MOST_ROWS}")
    files = scan.rows(filters).select(*columns)
    for at, (name, column) in enumerate(columns.items()):
        if has_own_form(table, column) and found.num_columns == len(columns):
            found = found.set_column(at, column.name, _by_value(as_series(found[at]), column).to_arrow())
            files = files.with_columns(
                pl.col(name).map_batches(partial(_by_value, column=column), pl.String, is_elementwise=True)
            )
    expected = files.head(MOST_ROWS + 1).collect(engine="streaming")
    if expected.height > MOST_ROWS and found.shape == (MOST_ROWS, len(columns)):
        count = files.select(pl.len()).collect(engine="streaming").to_arrow()
        if miscount := compare(select("count(*) as matching"), count, AnswerRules()):
            return 0, Mismatch(f"Rows with the sampled values: {miscount.found} instead of {miscount.expected}")
        return found.num_rows, _first_stranger(found, files)
    floats = {position: EQUAL for position, column in enumerate(table.columns, 1) if column.kind == "float64"}
    rules = AnswerRules(inexact=floats, blanks_count=True)
    if mismatch := compare(found, expected.to_arrow().rename_columns(table.column_names), rules):
        mismatch = replace(mismatch, description=f"In the part that was read back, {mismatch.description}")
    return found.num_rows, mismatch


def _by_value(texts: pl.Series, column: Column) -> pl.Series:
    """Only its engine knows which texts of a type of its own are equal, so of those only NULL is compared."""
    if column.logical == "other":
        return texts.cast(pl.String).str.head(0)
    return as_comparable(pa.chunked_array([texts.to_arrow()]), column)


def _named(table: Table, column: Column) -> str:
    value = plain(table, column)
    return value if value == column.sql_name else f"{value} as {column.sql_name}"


def _sampled_values(scan: Scan, rows: int, columns: dict[str, Column], key: tuple[str, ...]) -> dict[str, pl.Series]:
    """The values that some random rows have in their key, or else in the columns that best tell rows apart."""
    usable = [
        name
        for name, column in columns.items()
        if column.kind in ("int32", "int64", "text") and column.logical in (None, "uuid", "enum")
    ]
    if not (chosen := [name for name in usable if columns[name].name in key]) and usable:
        distinct = scan.rows().select(usable).head(MOST_ROWS).select(pl.all().n_unique()).collect().row(0, named=True)
        chosen = sorted(usable, key=lambda name: -distinct[name])
    if not chosen:
        return {}
    random, stride = SystemRandom(), rows // PLACES
    starts = [place * stride + random.randrange(stride) for place in range(PLACES)]
    sample = scan.slices(chosen[:FILTERED_COLUMNS], starts, ROWS_AT_EACH)
    quotable = [row for row in sample.rows() if all(map(_has_plain_literal, row))]
    if not quotable and pl.String in sample.dtypes:
        return _sampled_values(scan, rows, {n: c for n, c in columns.items() if c.kind != "text"}, key)
    return {each.name: each.unique() for each in pl.DataFrame(quotable, sample.schema, orient="row") if quotable}


def _has_plain_literal(value: int | str | None) -> bool:
    return bool(PLAIN_TEXT.fullmatch(value)) if isinstance(value, str) else value != -(2**63)


def _is_in(column: str, values: pl.Series) -> str:
    literals = ", ".join(f"'{value}'" if isinstance(value, str) else str(value) for value in values.drop_nulls())
    tests = {f"{column} in ({literals})": literals, f"{column} is null": values.has_nulls()}
    return f"({' or '.join(test for test, needed in tests.items() if needed)})"


def _first_stranger(found: pa.Table, files: pl.LazyFrame) -> Mismatch | None:
    """Where too many rows pass the filter, the engine chooses among them. Each that it chose must be in the files."""
    schema, columns = files.collect_schema(), {}
    for (name, kind), given in zip(schema.items(), map(as_series, found.columns), strict=True):
        values = parsed(given, pl.Int8() if kind == pl.Boolean else kind) if given.dtype == pl.String else given
        columns[name] = as_instants(values, kind) if values.dtype == pl.Datetime else values
    rows = pl.DataFrame(columns).cast(schema, strict=False)
    known = files.join(rows.lazy().unique(), schema.names(), "semi", nulls_equal=True).unique()
    strangers = rows.with_row_index().join(known.collect(engine="streaming"), schema.names(), "anti", nulls_equal=True)
    if strangers.is_empty():
        return None
    row = {"row": strangers["index"][0] + 1, "found": shown_row(found, strangers["index"][0]), "expected": None}
    return Mismatch(f"The row ({', '.join(row['found'])[:300]}) is not in the files", rows=[row])
