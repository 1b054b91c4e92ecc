"""What ADBC leaves to each database: types, indexes, statistics, settings and profiles."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from ...contracts.design import Index, Step
from ...contracts.tables import Table, sql_name
from ...contracts.workload import Query
from ...sql.dialects import ANY_DIALECT, rendered
from ...storage.object_store import arrow_dataset
from .. import duckdb
from ..engine import Execute
from ..postgresql import explain_analyze
from ..postgresql.session import column_definitions
from ..profile import EngineProfile
from ..sqlite import plans, storage
from ..table_sql import create_index, index_steps, own_key

if TYPE_CHECKING:
    import pyarrow as pa

STANDARD = ("duckdb", "postgres")  # the dialects that take standard SQL as it is
BATCH_ROWS = 122_880
FLIGHT_BATCH_ROWS = 8192  # a gRPC server takes messages of 4 MiB by default
WITHOUT_COPY = {"adbc.postgresql.use_copy": "false"}  # PostgreSQL's driver then takes one round trip, not three


class Vendor:
    """A database of which only the dialect is known."""

    has_transactions: ClassVar[bool] = False
    has_analyze: ClassVar[bool] = False
    startup_sql: ClassVar[Sequence[str]] = ()
    standard_sql: ClassVar[Sequence[str]] = ()  # more of it, unless the queries were written for this database
    casts_as_it_ingests: ClassVar[bool] = False
    use_schema: ClassVar[str | None] = None  # without it, the driver is told the schema
    isolation: ClassVar[str] = "select 'unknown'"
    version: ClassVar[str | None] = None  # if the driver's own word for it will not do
    size: ClassVar[str | None] = None  # of the current schema, in bytes

    def __init__(self, dialect: str, flight_sql: bool = False) -> None:
        self.dialect, self.batch_rows = dialect, FLIGHT_BATCH_ROWS if flight_sql else BATCH_ROWS

    def name(self, name: str) -> str:
        if self.dialect in (*STANDARD, "sqlite"):
            return sql_name(name)
        return rendered('"' + name.replace('"', '""') + '"', ANY_DIALECT + self.dialect)

    def create_table(self, table: Table, name: str) -> str:
        if self.dialect in STANDARD:
            return f"create table {name} ({table.sql_columns})"
        from sqlglot import exp

        columns = (
            f"{self.name(c.name)} {exp.DataType.build(c.sql_type, 'duckdb').sql(self.dialect)}" for c in table.columns
        )
        return f"create table {name} ({', '.join(columns)})"

    def rows(self, table: Table, files: Sequence[Path]) -> "pa.RecordBatchReader":
        """With plain strings, since few drivers take string views."""
        parts = arrow_dataset(files, None)
        return parts.scanner(table.column_names, batch_size=self.batch_rows, batch_readahead=2).to_reader()

    def indexes(self, table: Table, name: str) -> Iterable[Step]:
        return ()

    def after_load(self, table: Table, name: str) -> Iterable[str]:
        return ()

    def analyze(self, name: str) -> Iterable[str]:
        return [f"analyze {name}"] if self.has_analyze else []

    def query_options(self, sql: str) -> dict[str, str]:
        return {}

    def answer(self, rows: "pa.Table") -> "pa.Table":
        return rows

    def explain(self, execute: Execute, query: Query) -> str | None:
        """None if a plain EXPLAIN will do."""
        return None

    def profile(self, execute: Execute, query: Query) -> EngineProfile:
        for sql in query.statements:
            execute(sql)
        return EngineProfile([], "ADBC has no way to ask for a profile, so only the whole time is known.")


class DuckDBVendor(Vendor):
    has_transactions = True
    startup_sql = ("set session timezone = 'UTC'",)
    use_schema = "set schema = '{}'"
    isolation = "select 'snapshot'"

    def after_load(self, table: Table, name: str) -> Iterable[str]:
        """A name with a schema is in the user's database, all of which a checkpoint would write."""
        return ["checkpoint"] if name == self.name(table.name) else []

    def profile(self, execute: Execute, query: Query) -> EngineProfile:
        reports = (execute(f"explain (analyze, format json) {sql}")[1][0].as_py() for sql in query.statements)
        return EngineProfile([each for text in reports for each in duckdb.operators(json.loads(text))], duckdb.NOTE)


class PostgreSQLVendor(Vendor):
    has_transactions = has_analyze = True
    isolation = "select current_setting('transaction_isolation')"
    version = "select split_part(current_setting('server_version'), ' ', 1)"
    size = """select sum(pg_total_relation_size(oid)) from pg_class
              where relnamespace = current_schema()::regnamespace and relkind = 'r'"""

    def create_table(self, table: Table, name: str) -> str:
        return f"create table {name} ({column_definitions(table)})"

    def indexes(self, table: Table, name: str) -> Iterable[Step]:
        key = [create_index(name, Index(table.key), unique=table.key_stays_unique)] if own_key(table) else []
        return [*key, *index_steps(table, name)]

    def after_load(self, table: Table, name: str) -> Iterable[str]:
        return [f"vacuum (freeze) {name}"]

    def query_options(self, sql: str) -> dict[str, str]:
        """The driver reads an answer through COPY, which cannot hold an EXPLAIN."""
        return WITHOUT_COPY if sql.startswith("explain") else {}

    def answer(self, rows: "pa.Table") -> "pa.Table":
        import pyarrow as pa

        return pa.table(list(map(_with_numbers, rows.columns)), names=rows.column_names)

    def profile(self, execute: Execute, query: Query) -> EngineProfile:
        return explain_analyze.profile(execute, query)


class SQLiteVendor(Vendor):
    has_transactions = has_analyze = True
    startup_sql = tuple(f"pragma {name} = {value}" for name, value in storage.PRAGMAS.items())
    standard_sql = tuple(f"pragma {name} = {value}" for name, value in storage.STANDARD_SQL.items())
    casts_as_it_ingests = True
    isolation = "select 'serializable'"

    def create_table(self, table: Table, name: str) -> str:
        return storage.create_table(table, name)

    def rows(self, table: Table, files: Sequence[Path]) -> "pa.RecordBatchReader":
        return storage.rows(table, files)

    def indexes(self, table: Table, name: str) -> Iterable[Step]:
        return storage.indexes(table)

    def query_options(self, sql: str) -> dict[str, str]:
        """The driver takes a column's type from its first batch, and fails on a later value of another type."""
        return {"adbc.sqlite.query.batch_rows": str(2**22)}

    def explain(self, execute: Execute, query: Query) -> str:
        return plans.explain(execute, query)

    def profile(self, execute: Execute, query: Query) -> EngineProfile:
        return plans.profile(execute, query)


VENDORS = {"duckdb": DuckDBVendor, "postgresql": PostgreSQLVendor, "sqlite": SQLiteVendor}


def _with_numbers(column: "pa.ChunkedArray") -> "pa.ChunkedArray":
    """PostgreSQL's driver gives a `numeric` as text, inside a type of its own."""
    import pyarrow as pa

    if getattr(column.type, "type_name", None) != "numeric":
        return column
    texts = column.cast(pa.string())
    places = max((len(text.partition(".")[2]) for text in texts.drop_null().to_pylist()), default=0)
    with suppress(ValueError):  # too many digits, or NaN
        return texts.cast(pa.decimal128(38, places))
    return texts.cast(pa.float64())
