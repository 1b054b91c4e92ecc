"""Prove that a session's table names lead to the tables that we loaded, whatever SQL and settings the user added.

The engine's own name resolution gives the proof: `select our_schema.orders.o_orderkey from orders` is valid only if
`orders` is the table in our schema. Where an engine has no such form, a name must lead nowhere before the load.
Nothing here writes.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ...contracts.errors import ClientError
from ...contracts.tables import Table, sql_name
from ...sql.dialects import ANY_DIALECT, rendered
from ..engine import Engine, Session

# By dialect, the parts of the current schema's name. `file` tells two databases of one name apart.
CURRENT_SCHEMA = {
    "duckdb": "select database_name, current_schema(), path as file from duckdb_databases() "
    "where database_name = current_database()",
    "sqlite": "select 'main'",
    "postgres": "select cast(current_schema() as text)",
    "mysql": "select database()",
    "clickhouse": "select currentDatabase()",
    "spark": "select current_database()",
    "databricks": "select current_catalog(), current_database()",
    "trino": "select current_catalog, current_schema",
    "snowflake": "select current_database(), current_schema()",
}


class OwnTables:
    """Make it before any start-up SQL has run. It keeps one session that never runs any, as a witness."""

    def __init__(self, engine: Engine, tables: Sequence[Table]) -> None:
        self.engine, self.tables, self.witness = engine, tables, engine.session()
        self.place = self._current_schema()
        parts = [sql_name(part, engine.quote) for name, part in self.place.items() if part and name != "file"]
        self.schema = ".".join(parts)
        self.visible = {table for table in tables if self._is_visible(self.witness, table)}
        # Those of a database that was opened again, or else someone else's.
        self.found = {table for table in self.visible if not self.schema or self._is_ours(self.witness, table)}
        self.to_prove = self.found.copy() if self.schema else set()
        self.ambiguous = self.visible - self.found  # the name leads elsewhere too, so only the proof will do

    def check_start(self, session: Session) -> None:
        """Of the first session that has run the start-up SQL. The load may share its state, as on Spark."""
        if self._current_schema() != self.place:
            raise _not_ours("The start-up SQL changes the database into which the tables would be loaded.")
        for table in self.tables:
            if table not in self.visible and self._is_visible(session, table):
                if not self.schema or self._is_visible(self.witness, table) or self._is_ours(session, table):
                    raise _not_ours(f"After the start-up SQL, {table.name} is a table that benchgate did not load.")
                self.ambiguous.add(table)

    @contextmanager
    def loading(self, table: Table) -> Iterator[None]:
        if taken := [each.name for each in self.tables if each in self.found]:
            raise _not_ours(f"The engine has a table {taken[0]} before benchgate has loaded one.")
        yield
        if table in self.ambiguous or (self.schema and self._is_ours(self.witness, table)):
            self.to_prove.add(table)

    def check(self, session: Session) -> None:
        """Call it before a session's first query or refresh."""
        for table in self.tables:
            if table in self.to_prove and not self._is_ours(session, table):
                raise _not_ours(f"In a new session, {table.name} is not the table that benchgate loaded.")

    def _current_schema(self) -> dict[str, Any]:
        try:
            [row] = self.witness.execute(CURRENT_SCHEMA[self.engine.dialect]).to_pylist()
        except Exception:  # another dialect, or an engine that only borrows one
            return {}
        return row

    def _is_visible(self, session: Session, table: Table) -> bool:
        return self._is_valid(session, f"select 1 as one from {sql_name(table.name, self.engine.quote)} where 1 = 0")

    def _is_ours(self, session: Session, table: Table) -> bool:
        name, column = (sql_name(each, self.engine.quote) for each in (table.name, table.columns[0].name))
        return self._is_valid(session, f"select {self.schema}.{name}.{column} from {name} where 1 = 0")

    def _is_valid(self, session: Session, sql: str) -> bool:
        try:
            session.execute(self.engine.rewrite(with_its_quotes(self.engine, sql)))
        except Exception:
            return False
        return True


def with_its_quotes(engine: Engine, sql: str) -> str:
    """For the plain statements that the worker writes itself, in which dialects differ only in how they quote names."""
    return rendered(sql, engine.rendering) if engine.rendering.startswith(ANY_DIALECT) else sql


def _not_ours(message: str) -> ClientError:
    return ClientError(
        "VALIDATION_INVALID_PLATFORM",
        f"{message} No query or refresh was sent to it.",
        "Start-up SQL, a setting or the connection selects another database or schema, or hides the table behind "
        "another of that name. benchgate times and changes only the tables that it loads.",
        "Take out the USE, search path, database option or temporary table. See what is registered: "
        "benchgate platform list",
        field="platform",
    )
