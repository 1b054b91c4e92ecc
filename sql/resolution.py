"""Resolve a query against the tables: expand `*` and aliases, and give every expression its type."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.annotate_types import annotate_types
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope
from sqlglot.schema import MappingSchema

from ..contracts.errors import unknown
from ..contracts.redaction import without_sql
from ..contracts.tables import Table
from .statements import invalid_query, parse, stored_tables, too_deep
from .types import data_type, typing_rules
from .types.fields import with_fields

NODE = "benchgate node"  # numbers the nodes, so that those of the written and the resolved query can be paired


@dataclass(frozen=True)
class Statement:
    sql: str
    dialect: str
    written: exp.Query  # as the user wrote it, with types
    resolved: exp.Query  # the same, with only what every engine understands
    schema: tuple[Table, ...]  # of the tables that it reads

    @property
    def tables(self) -> set[str]:
        return {table.name for table in stored_tables("", self.resolved)}

    def inputs(self, expression: exp.Expr) -> Iterator[exp.Expr]:
        """Every node that a part of the resolved query is computed from, through subqueries and WITH clauses."""
        pending, seen = [expression], set()
        while pending:
            for node in pending.pop().walk(prune=lambda node: id(node) in seen):
                if id(node) not in seen:
                    yield node
                    if definitions := self.definitions(node):
                        pending += definitions
                        seen.add(id(node))

    def definitions(self, column: exp.Expr) -> list[exp.Expr]:
        """The expressions for which a column of a subquery or a WITH clause stands."""
        source = self._sources.get(id(column))
        query = source.expression if isinstance(source, Scope) else source
        if isinstance(query, exp.Query) and column.name in query.named_selects:
            return outputs_at(query, query.named_selects.index(column.name))
        return []

    def stored_column(self, column: exp.Expr) -> tuple[exp.Table, str] | None:
        """The table and its column, if subqueries only pass that on."""
        if len(definitions := self.definitions(column)) == 1 and definitions[0].unalias() is not column:
            return self.stored_column(definitions[0].unalias())
        source = self._sources.get(id(column))
        return (source, column.name) if isinstance(source, exp.Table) and source.name else None

    def on_one_table(self, expression: exp.Expr) -> tuple[exp.Table | None, exp.Expr]:
        """The stored table that all its columns come from, if there is one, and then it in terms of that table."""
        sources = {column: self.stored_column(column) for column in expression.find_all(exp.Column)}
        known = {column: source for column, source in sources.items() if source}
        if len(known) < len(sources) or len({id(table) for table, _ in known.values()}) != 1:
            return None, expression
        columns = {column: exp.column(name, table.name) for column, (table, name) in known.items()}
        return next(iter(known.values()))[0], expression.transform(lambda n: columns[n].copy() if n in columns else n)

    @cached_property
    def _sources(self) -> dict[int, Scope | exp.Expr | None]:
        """By the id of each column. A correlated one is listed in its own scope, and again in that of its table."""
        sources: dict[int, Scope | exp.Expr | None] = {}
        for scope in traverse_scope(self.resolved):
            for key in (scope.expression.args.get("order") or exp.Order()).find_all(exp.Column):
                sources.setdefault(id(key), scope.sources.get(key.table) if key.table else scope)
            for column in scope.columns:
                sources[id(column)] = sources.get(id(column)) or scope.sources.get(column.table)
        return sources


def order_keys(node: exp.Expr) -> list[exp.Expr]:
    """Of the ORDER BY of a query or a window."""
    return (node.args.get("order") or exp.Order()).expressions


def output_columns(query: exp.Query) -> list[list[exp.Expr]]:
    return [outputs_at(query, index) for index in range(len(query.selects))]


def outputs_at(query: exp.Expr, index: int) -> list[exp.Expr]:
    """The expressions of one output column: one for each SELECT of a UNION."""
    query = query.unnest()
    if isinstance(query, exp.SetOperation):
        return [*outputs_at(query.left, index), *outputs_at(query.right, index)]
    return query.selects[index : index + 1] if isinstance(query, exp.Query) else []


def resolve(name: str, sql: str, dialect: str, tables: Sequence[Table]) -> Statement:
    written = parse(name, sql, dialect)
    assert isinstance(written, exp.Query)
    read = stored_tables(name, written)
    with_fields(written, sql, [c.name for t in tables for c in t.columns if c.parts or c.logical == "json"])
    for part in (*read, *written.find_all(exp.Column)):
        part.set("db", None)
        part.set("catalog", None)
    used = tuple(table for table in tables if table.name in {each.name for each in read})
    _check_columns(name, written, [column.name for table in used for column in table.columns])
    for number, node in enumerate(written.walk()):
        node.meta[NODE] = number
    schema, rules = schema_of(used), f"{dialect}, normalization_strategy=case_sensitive"
    try:
        resolved = _spelt_out(_with_named_aggregates(written.copy()) if dialect == "postgres" else written.copy())
        resolved = _with_left_keys(qualify(resolved, dialect=rules, schema=schema, validate_qualify_columns=False))
        resolved = annotate_types(_without_all(resolved), schema, typing_rules(dialect), dialect=rules)
    except SqlglotError as error:
        said = without_sql(str(error), [sql], dialect)
        raise invalid_query(name, f"does not fit the tables: {said[:200]}", "Correct it.") from None
    except RecursionError:
        raise too_deep(name) from None
    found = {node.meta.get(NODE): node.type for node in resolved.walk()}
    for node in written.walk():
        node.type = found.get(node.meta[NODE])
    return Statement(sql, dialect, written, resolved, used)


@lru_cache(maxsize=500)
def schema_of(tables: tuple[Table, ...]) -> MappingSchema:
    types = {t.name: {c.name: data_type(c) for c in t.columns} for t in tables}
    return MappingSchema(dict(types), normalize=False)


def _check_columns(name: str, query: exp.Query, known: list[str]) -> None:
    named = {each.name for each in query.find_all(exp.Identifier) if not isinstance(each.parent, exp.Column)}
    if any(not isinstance(each.this, exp.Identifier) for each in query.find_all(exp.Table)):
        return  # the engine names the columns of a series
    if query.find(exp.Values, exp.Unnest, exp.Pivot, exp.Lateral):
        return
    named |= {each.key for each in query.find_all(exp.AggFunc)}  # PostgreSQL calls the column of count(*) "count"
    for column in query.find_all(exp.Column):
        if not column.is_star and column.name not in (*known, *named, "all"):
            error = unknown("column", column.name, known)
            error.message = f"{name} uses {column.name[:80]!r}, which is not a column of the tables that it reads."
            raise error


def _with_named_aggregates(query: exp.Query) -> exp.Query:
    """PostgreSQL calls the column of count(*) "count". Where the query uses that name, it becomes an alias."""
    used = {column.name for column in query.find_all(exp.Column)}
    for select in list(query.find_all(exp.Select)):
        calls = [each.this if isinstance(each, exp.Filter | exp.Window) else each for each in select.expressions]
        names = [call.key if isinstance(call, exp.AggFunc) else call.output_name for call in calls]
        for each, call, name in zip(list(select.expressions), calls, names, strict=True):
            if isinstance(call, exp.AggFunc) and name in used and names.count(name) == 1:
                each.replace(each.as_(name))
    return query


def _with_left_keys(query: exp.Query) -> exp.Query:
    """sqlglot writes a column of USING as a COALESCE of both sides, which no index or primary key serves."""
    if not any(join.side in ("RIGHT", "FULL") for join in query.find_all(exp.Join)):
        for both in [each for each in query.find_all(exp.Coalesce) if NODE not in each.meta]:
            both.replace(both.this)
    return query


def _spelt_out(query: exp.Query) -> exp.Query:
    """Without a dump's brackets around joins, PostgreSQL's empty select list, and ClickHouse's named expressions."""
    for select in query.find_all(exp.Select):
        _without_brackets(select)
        if not select.expressions and isinstance(select.parent, exp.Exists):
            select.select("1", copy=False)
    for named in [each for each in query.find_all(exp.CTE) if each.args.get("scalar")]:
        clause = named.parent
        assert clause and clause.parent
        named.pop()
        for column in list(clause.parent.find_all(exp.Column)):
            if column.name == named.alias and not column.table:
                value = exp.paren(named.this) if isinstance(named.this, exp.Binary) else named.this.copy()
                column.replace(value.as_(named.alias) if isinstance(column.parent, exp.Select) else value)
        if not clause.expressions:
            clause.pop()
    return _without_all(query)


def _without_brackets(select: exp.Select) -> None:
    """Joins associate to the left anyway."""
    while (source := select.args.get("from_")) and isinstance(outer := source.this, exp.Subquery) and not outer.alias:
        if not isinstance(first := outer.this, exp.Table | exp.Subquery):
            return
        joins = [join for each in (first, outer, select) for join in each.args.get("joins") or ()]
        first.set("joins", None)
        select.set("joins", joins)
        source.set("this", first)


def _without_all(query: exp.Query) -> exp.Query:
    """Spell out GROUP BY ALL and ORDER BY ALL, where the columns are known."""
    for part in list(query.find_all(exp.Group, exp.Order)):
        select = part.parent
        if not isinstance(select, exp.Query) or select.is_star:
            continue
        if isinstance(part, exp.Group) and part.args.get("all") and not part.expressions:
            keys = [
                e.unalias().copy() for e in select.selects if e.find(exp.Column) and not e.find(exp.AggFunc, exp.Window)
            ]
            part.replace(exp.Group(expressions=keys) if keys else None)
        elif isinstance(part, exp.Order) and _is_all(first := part.expressions[0]):
            keys = [first.copy() for _ in select.selects]
            for position, key in enumerate(keys, 1):
                key.set("this", exp.Literal.number(position))
            part.set("expressions", keys)
    return query


def _is_all(key: exp.Expr) -> bool:
    word = key.this
    return word.name.lower() == "all" and (isinstance(word, exp.Var) or not getattr(word.this, "quoted", True))
