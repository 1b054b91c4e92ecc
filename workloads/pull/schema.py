"""Write schema.sql from the source's own statements, without the keys that the rows do not obey."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb

from ...contracts.tables import folded
from ...platforms.duckdb import read_parquet
from ...sql.ddl import GROUP, Clause, statements
from ...sql.ddl import create_table as ddl
from ...storage.scratch_duckdb import has_a_row
from ..data.casts import identifier
from ..data.declared import DeclaredSchema
from .copying import Copied
from .source import Table

PRIMARY, FOREIGN = "primary key", "foreign key"
Key = tuple[str, str, tuple[str, ...]]  # its table, its kind and its columns


@dataclass(frozen=True)
class Schema:
    dialect: str
    types: Sequence[str]
    views: Sequence[str]

    def write(self, folder: Path, tables: Mapping[str, Table], without: Collection[Key] = ()) -> None:
        created = (sql for name, t in tables.items() for sql in (self._create(name, t, without), *t.indexes))
        ended = (sql + "\n" * ("--" in sql) + ";\n" for sql in (*self.types, *created, *self.views))
        (folder / "schema.sql").write_text("\n".join(ended), encoding="utf-8")

    def _create(self, name: str, table: Table, without: Collection[Key]) -> str:
        if not (created := ddl.create_table(statements(table.create, self.dialect)[0][1], self.dialect)):
            return table.create

        def holds(kind: str, columns: Sequence[Clause]) -> bool:
            names = sorted(each.split_before("collate|asc|desc")[0].name for each in columns)
            return (name, kind, tuple(names)) not in without

        types, lines = {folded(column.name): column.declared for column in table.columns}, []
        for column in (each for each in created.columns if each.name.name in types):
            attributes = column.attributes
            if not (holds(PRIMARY, [column.name]) and holds(FOREIGN, [column.name])):
                attributes = column.having(
                    ddl.GIVES_MEANING + "|unique" + f"|{PRIMARY}.*" * holds(PRIMARY, [column.name])
                )
            lines.append(" ".join(map(str, (column.name, types[column.name.name] or column.type, *attributes))))
        for other in created.others:
            key = other.match(rf"{ddl.NAMED}({PRIMARY}|{FOREIGN})({GROUP}).*")
            if not key or holds(key[2].code, key[3].inside().items()):
                lines.append(other.sql)
        listed = ",\n    ".join(lines)
        return " ".join([f"CREATE TABLE {created.name} (\n    {listed}\n)", *map(str, created.options)])


def broken_keys(
    folder: Path, dialect: str, copies: Mapping[str, Copied], scratch: duckdb.DuckDBPyConnection
) -> Iterator[Key]:
    """A foreign key may be NOT VALID or not enforced, or hold only under a collation or for rows that are hidden.

    SQLite also lets a primary key be NULL. The data gate would reject the folder for any of them.
    """

    def keys(table: str, columns: Sequence[str]) -> str:
        by_name = {folded(column.name): identifier(column.name) for column in copies[table].table.columns}
        listed = ", ".join(f"{by_name[column]} as key{at}" for at, column in enumerate(columns))
        return f"(from (select {listed} from {read_parquet([copies[table].file])}) where columns(*) is not null)"

    def finds_a_row(sql: str) -> bool:
        try:
            return has_a_row(scratch, f"({sql})")
        except (duckdb.ConversionException, duckdb.BinderException):  # the two sides have different types
            return True

    declared = DeclaredSchema(folder, dialect, copies).tables
    for name, copied in copies.items():
        table = declared[name]
        if table.key and dialect == "sqlite":
            distinct = f"select count(*) from (select distinct * from {keys(name, table.key)})"
            if finds_a_row(f"{distinct} having count(*) < {copied.rows}"):
                yield name, PRIMARY, tuple(sorted(table.key))
        for key in table.foreign_keys:
            if key.references not in copies:
                continue
            parent, columns = keys(key.references, declared[key.references].key), keys(name, key.columns)
            if finds_a_row(f"from {columns} natural anti join {parent}"):
                yield name, FOREIGN, tuple(sorted(key.columns))
