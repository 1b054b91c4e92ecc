"""What a generated database must obey: all that schema.sql declares, and nothing that the user's rows happen to."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from ...contracts.tables import Column, Table, folded, sql_name
from ...sql.ddl import create_table as ddl
from ...sql.ddl import statements
from ...sql.ddl.catalog import Catalog
from ...sql.statements import quoted

Row = tuple[Any, ...]
Rows = Mapping[str, Sequence[Row]]  # a database: the rows of each table

COLUMN_RULES = r"(check|unique|references|generated always as ?\(|as ?\().*"
RANGES = {"TINYINT": (-128, 127), "UTINYINT": (0, 255), "SMALLINT": (-32768, 32767), "USMALLINT": (0, 65535)}
RANGES |= dict.fromkeys(("UMEDIUMINT", "UINT", "UBIGINT"), (0, 2**63 - 1))
WHOLE_SECONDS = {"mysql": ("DATETIME", "TIMESTAMP", "TIMESTAMPTZ"), "clickhouse": ("DATETIME",)}  # with no precision


@dataclass(frozen=True)
class Key:
    """Rows with a NULL in these columns are exempt, from UNIQUE and from a foreign key alike."""

    table: str
    columns: tuple[str, ...]

    def __str__(self) -> str:
        return f"({', '.join(map(sql_name, self.columns))})"


@dataclass(frozen=True)
class Schema:
    """The conditions and queries are in `dialect`."""

    tables: Mapping[str, Table]
    dialect: str
    unique: tuple[Key, ...] = ()
    references: tuple[tuple[Key, Key], ...] = ()  # a foreign key, and the parent's key
    checks: tuple[tuple[str, str], ...] = ()  # a table, and the condition of a CHECK
    limits: tuple[tuple[str, str], ...] = ()  # likewise, for what a narrow type such as TINYINT holds
    partly_unique: tuple[tuple[str, str], ...] = ()  # a table, and a query for rows that a unique index forbids

    def column(self, table: str, name: str) -> Column:
        return self.tables[table].columns[self.position(table, name)]

    def position(self, table: str, name: str) -> int:
        return self.tables[table].column_names.index(name)

    def values(self, key: Key, rows: Iterable[Sequence[Any]]) -> list[Row]:
        places = [self.position(key.table, name) for name in key.columns]
        return [tuple(row[place] for place in places) for row in rows]

    def orphans(self, child: Key, parent: Key, rows: Rows) -> list[Row]:
        """The values of a foreign key that the parent lacks."""
        known = set(self.values(parent, rows[parent.table]))
        wanted = dict.fromkeys(self.values(child, rows[child.table]))
        return [each for each in wanted if None not in each and each not in known]

    def repeats(self, key: Key, rows: Rows) -> bool:
        values = [each for each in self.values(key, rows[key.table]) if None not in each]
        return len(set(values)) < len(values)

    def keys_hold(self, rows: Rows) -> bool:
        repeated = any(self.repeats(key, rows) for key in self.unique)
        return not repeated and not any(self.orphans(*reference, rows) for reference in self.references)

    def violations(self) -> Iterator[tuple[str, str]]:
        """For the rules that only the engine can judge: a table, and a query that gives no row if they hold."""
        for table in dict.fromkeys(name for name, _ in self.checks):
            broken = " or ".join(f"not ({condition})" for name, condition in self.checks if name == table)
            yield table, self.select(table, broken)
        yield from self.partly_unique

    def select(self, table: str, condition: str) -> str:
        return f"select 1 from {quoted(table, self.dialect, always=True)} where {condition}"

    def around(self, read: Iterable[str]) -> "Schema":
        """With only these tables, and those that their foreign keys lead to."""
        names = set(read)
        while more := {parent.table for child, parent in self.references if child.table in names} - names:
            names |= more
        return Schema(
            {name: table for name, table in self.tables.items() if name in names},
            self.dialect,
            tuple(key for key in self.unique if key.table in names),
            tuple(each for each in self.references if each[0].table in names),
            *(tuple(e for e in own if e[0] in names) for own in (self.checks, self.limits, self.partly_unique)),
        )

    def with_not_null(self, table: str, name: str) -> "Schema":
        columns = (replace(c, nullable=False) if c.name == name else c for c in self.tables[table].columns)
        return replace(self, tables={**self.tables, table: replace(self.tables[table], columns=tuple(columns))})


def read_schema(tables: Sequence[Table], sql: str, dialect: str) -> Schema:
    """`sql` is the text of schema.sql. A table that it does not create may have NULL in any column."""
    parts: dict[str, list[exp.Expr]] = {table.name: [] for table in tables}
    for declaration in _declarations(Catalog(statements(sql, dialect), dialect, parts)):
        with suppress(SqlglotError):
            statement = parse_one(declaration, read=dialect)
            if (target := statement.find(exp.Table)) and folded(target.name) in parts:
                parts[folded(target.name)].append(statement)
    known = {table.name: table if parts[table.name] else _with_nulls(table) for table in tables}
    schema = Schema(known, dialect, tuple(Key(table.name, table.key) for table in known.values() if table.key))
    for name, own in parts.items():
        for node in (node for statement in own for node in statement.walk()):
            schema = _with_rule(schema, name, node)
    return schema


def _declarations(catalog: Catalog) -> Iterator[str]:
    """Each type and constraint as a statement of its own, since sqlglot cannot parse all that stands beside them."""
    for _, statement in catalog.statements:
        if created := ddl.create_table(statement, catalog.dialect):
            items = [*(f"{each.name} {each.type}" for each in created.columns), *created.others]
            items += [f"{each.name} int {rule}" for each in created.columns for rule in each.having(COLUMN_RULES)]
            yield from (f"create table {created.name} ({item})" for item in items)
        elif altered := statement.match(ddl.ALTER_TABLE):
            added = (found[1] for action in altered[2].items() if (found := action.match("add (.*?)(?: not valid)?")))
            yield from (f"create table {altered[1]} ({item})" for item in added)
        elif statement.match("create unique index .*"):
            yield statement.sql


def _with_nulls(table: Table) -> Table:
    return replace(table, columns=tuple(replace(c, nullable=c.name not in table.key) for c in table.columns))


def _with_rule(schema: Schema, table: str, node: exp.Expr) -> Schema:
    own = node.find_ancestor(exp.ColumnDef)
    if isinstance(node, exp.CheckColumnConstraint | exp.Check):
        return replace(schema, checks=(*schema.checks, (table, node.this.sql(schema.dialect))))
    if own and (formula := _formula(node)):
        condition = exp.NullSafeEQ(this=exp.column(own.this), expression=exp.paren(formula))
        return replace(schema, checks=(*schema.checks, (table, condition.sql(schema.dialect))))
    if own and isinstance(node, exp.DataType) and (limit := _limit(exp.column(own.this), node, schema.dialect)):
        return replace(schema, limits=(*schema.limits, (table, limit.sql(schema.dialect))))
    if isinstance(node, exp.UniqueColumnConstraint):
        return _with_unique(schema, table, [own.this] if own else node.this.expressions, None, node.args.get("nulls"))
    if isinstance(node, exp.Create) and node.args.get("unique") and (index := node.find(exp.IndexParameters)):
        keys = [each.this if isinstance(each, exp.Ordered) else each for each in index.args["columns"]]
        return _with_unique(schema, table, keys, index.args.get("where"), nulls_count=False)
    if isinstance(node, exp.Reference) and (parent := schema.tables.get(folded(next(node.find_all(exp.Table)).name))):
        columns = _names([own] if own else (node.find_ancestor(exp.ForeignKey) or node).expressions)
        if len(targets := _names(node.this.expressions) or parent.key) == len(columns):
            return replace(schema, references=(*schema.references, (Key(table, columns), Key(parent.name, targets))))
    return schema


def _names(nodes: Iterable[exp.Expr]) -> tuple[str, ...]:
    return tuple(folded(each.name) for each in nodes)


def _formula(node: exp.Expr) -> exp.Expr | None:
    """Of a generated column."""
    if isinstance(node, exp.GeneratedAsIdentityColumnConstraint):
        return node.expression
    return node.this if isinstance(node, exp.ComputedColumnConstraint) else None


def _limit(column: exp.Column, kind: exp.DataType, dialect: str) -> exp.Expr | None:
    name, precision = getattr(kind.this, "name", ""), [each.name for each in kind.expressions if each.name.isdigit()]
    if name in RANGES:
        return column.between(*RANGES[name])
    whole = precision == ["0"] if precision else name in ("TIMESTAMP_S", *WHOLE_SECONDS.get(dialect, ()))
    if whole and name.startswith(("TIMESTAMP", "DATETIME")):
        return exp.Mod(
            this=exp.Extract(this=exp.var("MICROSECOND"), expression=column), expression=exp.convert(10**6)
        ).eq(0)
    return None


def _with_unique(schema: Schema, table: str, keys: list[exp.Expr], where: exp.Expr | None, nulls_count: Any) -> Schema:
    keys = [each.this if isinstance(each, exp.Ordered | exp.Opclass | exp.ColumnPrefix) else each for each in keys]
    are_columns = all(isinstance(each, exp.Identifier | exp.Column) for each in keys)
    if are_columns and not where:
        schema = replace(schema, unique=(*schema.unique, Key(table, _names(keys))))
        if not nulls_count:
            return schema
    texts = [each.sql(schema.dialect) for each in keys]
    tests = [
        where.this.sql(schema.dialect) if where else "1 = 1",
        *(f"{t} is not null" for t in texts if not nulls_count),
    ]
    rows = schema.select(table, " and ".join(f"({test})" for test in tests))
    repeated = f"{rows} group by {', '.join(texts)} having count(*) > 1"
    return replace(schema, partly_unique=(*schema.partly_unique, (table, repeated)))
