"""One connection to MySQL or MariaDB."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...contracts.tables import Table
from ...contracts.workload import Delete, Query, Staged
from ..builder import Builder
from ..engine import Session, arrow_table, in_transaction
from ..profile import EngineProfile
from . import bulk_load, explain_analyze, tables
from .connection import connect

if TYPE_CHECKING:
    import pyarrow as pa

BOOLEAN = (1, 1)  # TINYINT(1), as the protocol's type and length
ARROW_TYPES = {3: "int64", 4: "float", 5: "double", 10: "date32", 12: "timestamp[us]"}


def _as_arrow(values: Sequence[object], field: Sequence[Any]) -> "pa.Array":
    import pyarrow as pa

    try:
        array = pa.array(values, ARROW_TYPES.get(field[1]))
    except OverflowError:
        return pa.array(values, pa.uint64())
    return array.cast(pa.bool_()) if (field[1], field[3]) == BOOLEAN and {*values} <= {0, 1, None} else array


class MySQLSession(Session):
    def __init__(
        self, login: dict[str, Any], database: str, setting: Sequence[str], scratch: Path | None, needs_key: bool
    ) -> None:
        """It starts with the statements in `setting`. With a `scratch` folder, it loads through files there."""
        self.login, self.database, self.scratch, self.needs_key = login, database, scratch, needs_key
        self.connection = connect(login, database=database)
        self.is_mariadb = "MariaDB" in self.connection.get_server_info()
        self.cursor = self.connection.cursor()
        for sql in setting:
            self.cursor.execute(sql)
        [(self.number,)] = self.rows("select connection_id()")

    def rows(self, sql: str) -> Sequence[Sequence[Any]]:
        self.cursor.execute(sql)
        return self.cursor.fetchall()

    def execute(self, sql: str) -> "pa.Table":
        return arrow_table(self.rows(sql), self.cursor.description, _as_arrow)

    def explain(self, query: Query) -> str:
        plans = (self.rows(f"explain {'' if self.is_mariadb else 'format=tree '}{sql}") for sql in query.statements)
        return "\n\n".join("\n".join(" | ".join(str(cell or "") for cell in row) for row in plan) for plan in plans)

    def profile(self, query: Query) -> EngineProfile:
        command, read, note = (
            ("analyze format=json", explain_analyze.of_mariadb, explain_analyze.MARIADB_NOTE)
            if self.is_mariadb
            else ("explain analyze format=tree", explain_analyze.of_mysql, explain_analyze.MYSQL_NOTE)
        )
        reports = [self.rows(f"{command} {sql}")[0][0] for sql in query.statements]
        return EngineProfile([operator for report in reports for operator in read(report)], note)

    def load(self, table: Table, files: Sequence[Path], builder: Builder) -> None:
        table = tables.sized(table, partial(bulk_load.longest_text, files))
        table = tables.with_row_id(table) if self.needs_key else table
        builder.create(self.execute, table, tables.create_table(table, needs_key=self.needs_key))
        self._fill(table, files)
        builder.build(self.execute, table, tables.add_indexes(table))
        builder.analyze(self.execute, *tables.analyze(table, self.is_mariadb))

    def stage(self, staged: Staged) -> None:
        """A temporary table, since creating any other would commit the refresh's transaction."""
        table = tables.sized(staged.table, partial(bulk_load.longest_text, [staged.file]))
        self.execute(f"drop temporary table if exists {table.sql_name}")
        self.execute(tables.create_temporary_table(table, needs_key=self.needs_key))
        self._fill(table, [staged.file])

    def _fill(self, table: Table, files: Sequence[Path]) -> None:
        if self.scratch:
            bulk_load.load_data(self.cursor, table, files, self.scratch)
        else:
            bulk_load.insert_rows(self.cursor, table, files)

    def delete(self, change: Delete) -> None:
        """In this form the subquery becomes a join. In the plain one, MariaDB runs it for each row of the table."""
        columns = ", ".join(change.columns)
        self.execute(f"delete {change.table} from {change.table} where ({columns}) in ({change.select})")

    def transaction(self) -> AbstractContextManager[None]:
        return in_transaction(self.rows)

    def cancel(self) -> None:
        self.kill("query")

    def kill(self, what: str) -> None:
        """After a restart or a failover, our connection's number may be another client's."""
        import pymysql

        limit = "/*+ max_execution_time(5000) */"  # in place of the server's, which may be too short even for this
        ours = f"select {limit} id from information_schema.processlist where id = %s and db = %s"
        with connect(self.login) as other, suppress(pymysql.MySQLError):  # it may have ended already
            if other.cursor().execute(ours, (self.number, self.database)):
                other.query(f"kill {what} {self.connection.thread_id()}")  # a proxy knows it by the number that it gave
