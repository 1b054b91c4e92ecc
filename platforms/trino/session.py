"""One connection to Trino, whose answers become Arrow tables."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...contracts.workload import Delete, Insert, Query, Staged
from ..engine import Session, arrow_table
from ..profile import EngineProfile, Operator
from .schema import Schema, name

if TYPE_CHECKING:
    import pyarrow as pa
    from trino.dbapi import Connection, Cursor

ARROW_TYPES = {
    **dict.fromkeys(("tinyint", "smallint", "integer", "bigint"), "int64"),
    **{"boolean": "bool", "real": "float", "double": "double", "varchar": "string", "date": "date32"},
}
NOTE = "An operator's time is its own processor time, summed over all threads and nodes."
SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86_400}
FRAGMENT = re.compile(r"^Fragment (\d+) \[.*$", re.MULTILINE)
OPERATOR = re.compile(r"^( {4}|[ │]*[├└]─ )([A-Z]\w+)\[(.*)$", re.MULTILINE)
FIGURES = re.compile(r"^[ │]*CPU: ([\d.]+)(\w+) .*Output: (\d+) row", re.MULTILINE)
TABLE = re.compile(r"table = [^:]+:[^.:]+[.:](\w+)")


def _as_arrow(values: Sequence[object], column: Any) -> "pa.Array":
    import pyarrow as pa

    kind = column.type_code.partition("(")[0]
    return pa.array(
        values, pa.decimal128(column.precision, column.scale) if kind == "decimal" else ARROW_TYPES.get(kind)
    )


class TrinoSession(Session):
    def __init__(self, connection: "Connection", schema: Schema) -> None:
        self.connection, self.schema = connection, schema
        self.cursor: Cursor = connection.cursor()
        self.staged: dict[str, str] = {}
        self.spilled_bytes = 0

    def rows(self, sql: str) -> list[list[Any]]:
        self.cursor = cursor = self.connection.cursor()
        rows = cursor.execute(sql).fetchall()
        self.spilled_bytes += cursor.stats.get("spilledBytes", 0)
        return rows

    def execute(self, sql: str) -> "pa.Table":
        return arrow_table(self.rows(sql.strip().removesuffix(";")), self.cursor.description, _as_arrow)

    def command(self, sql: str) -> None:
        self.rows(sql.strip().removesuffix(";"))

    def profile(self, query: Query) -> EngineProfile:
        plans = [self.rows(f"explain analyze {sql}")[0][0] for sql in query.statements]
        return EngineProfile([each for plan in plans for each in operators(plan)], NOTE)

    def stage(self, staged: Staged) -> None:
        """Trino has no temporary tables, so each change names the staged files in a WITH clause."""
        self.staged[staged.table.name] = self.schema.readable(self.rows, staged.table, [staged.address])

    def _with_staged(self, select: str) -> str:
        tables = ", ".join(f"{name(table)} as ({rows})" for table, rows in self.staged.items())
        return f"with {tables} select * from ({select})" if tables else select

    def insert(self, change: Insert) -> None:
        self.rows(f"insert into {self.schema.writable(change.table)} {self._with_staged(change.select)}")

    def delete(self, change: Delete) -> None:
        """Trino refuses to compare rows that hold NULL, which a list of columns before IN would do."""
        doomed = f"({self._with_staged(change.select)}) as doomed ({', '.join(change.columns)})"
        matches = " and ".join(f"doomed.{column} = {change.table}.{column}" for column in change.columns)
        if len(change.columns) == 1:
            condition = f"{change.columns[0]} in (select * from {doomed})"
        else:
            condition = f"exists (select 1 from {doomed} where {matches})"
        self.rows(f"delete from {self.schema.writable(change.table)} where {condition}")

    def cancel(self) -> None:
        self.cursor.cancel()


def operators(plan: str) -> list[Operator]:
    """Trino lists a plan's fragments one after another. Here each stands below the operator that reads it."""
    _, *pieces = FRAGMENT.split(plan)
    fragments = dict(zip(pieces[::2], pieces[1::2], strict=True))

    def below(number: str, top: int) -> Iterator[Operator]:
        _, *parts = OPERATOR.split(fragments.pop(number, ""))
        for indent, kind, arguments, lines in zip(*(parts[start::4] for start in range(4)), strict=True):
            depth, figures, table = top + (len(indent) - 4) // 3, FIGURES.search(lines), TABLE.match(arguments)
            seconds, rows = (float(figures[1]) * SECONDS_IN[figures[2]], int(figures[3])) if figures else (None, None)
            yield Operator(kind, depth, seconds, rows, table[1] if table else "")
            for source in re.findall(r"\d+", arguments) if kind.startswith("Remote") else ():
                yield from below(source, depth + 1)

    return list(below(pieces[0], 0))
