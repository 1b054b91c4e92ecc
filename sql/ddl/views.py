"""Put each view's query, and each table's stored name, where a query names them.

Engines expand a view into a subquery too, so they plan the same. No engine, auditor or gate then meets a view.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from ...contracts.errors import ClientError
from ..parameters import uses
from ..statements import (
    LONGEST_QUERY,
    Edit,
    analysing,
    check_is_query,
    invalid_query,
    parse,
    quoted,
    stored_tables,
    too_deep,
)
from .catalog import Catalog, Relation

DEEPEST_VIEWS = 20


@dataclass
class Expansion:
    """Of one text. `translated` writes a view's query in that text's dialect."""

    catalog: Catalog
    translated: Callable[[str], str] = str
    views: dict[Relation, str] = field(default_factory=dict)  # those that it reads, each with its own views expanded
    tables: set[str] = field(default_factory=set)  # those that the views read
    within: list[Relation] = field(default_factory=list)

    def changes(self, source: str, dialect: str, tree: exp.Expr) -> bool:
        """Raises if it names a table or a view that cannot be read."""
        return bool(list(self._edits(source, dialect, tree)))

    def of(self, source: str, sql: str, dialect: str, parameters: Collection[str] = ()) -> str:
        plain = sql  # with a value of the same length for each parameter, so that a position holds in both
        for use in reversed(list(uses(sql, dialect, parameters))):
            value = "'1'" if use.follows("date|timestamp(tz)?|interval") else "(1)"
            sql = f"{sql[: use.end]}  {sql[use.end :]}"
            plain = plain[: use.start] + value.ljust(use.end - use.start + 2) + plain[use.end :]
        for start, end, text in sorted(self._edits(source, dialect, parse(source, plain, dialect)), reverse=True):
            if len(sql := sql[:start] + text + sql[end:]) > LONGEST_QUERY:
                problem = f"is longer than {LONGEST_QUERY:,} characters with the views that it reads"
                raise invalid_query(source, problem, "Read the tables instead.")
        return sql

    def _edits(self, source: str, dialect: str, tree: exp.Expr) -> Iterator[Edit]:
        read = [(table, self._relation(source, table)) for table in stored_tables(source, tree)]
        shared = {a.name for a, one in read for b, other in read if a.name == b.name and one is not other}
        aliases = {id(t): str(own) if t.name in shared else t.name for t, own in read if not t.alias}
        for table, relation in read:
            self._check_spelling(source, table, relation, read)
            text = quoted(relation.stored, dialect) if relation.stored else f"({self._view(source, relation)})"
            if relation.stored != table.name or table.name in shared:
                yield _in_place_of(table, table.this, text, aliases.get(id(table), ""), dialect)
        for column in (each for each in tree.find_all(exp.Column) if each.table in shared):
            if (table := self._table_of(column, read)) and not table.alias:
                yield _in_place_of(column, column.args["table"], quoted(aliases[id(table)], dialect), "", dialect)
        self.tables |= {relation.stored for table, relation in read if self.within or table.db}
        yield from self._unhidden(tree, dialect, [table for table, _ in read])

    def _unhidden(self, tree: exp.Expr, dialect: str, stored: list[exp.Table]) -> Iterator[Edit]:
        """A WITH clause hides no table from a view, or from a name with a schema. So one of that name gets another."""
        for name in self.tables & {each.alias for each in tree.find_all(exp.CTE) if not each.args.get("scalar")}:
            other = quoted(f"with {name}", dialect)
            for node in tree.find_all(exp.CTE, exp.Table):
                if isinstance(node, exp.CTE) and node.alias == name:
                    own = node.args["alias"].this.meta
                    yield own["start"], own["end"] + 1, other
                elif isinstance(node, exp.Table) and node.name == name and all(node is not each for each in stored):
                    yield _in_place_of(node, node.this, other, "" if node.alias else name, dialect)

    def _relation(self, source: str, table: exp.Table) -> Relation:
        """A dump from PostgreSQL leaves out no schema. Other engines look in the view's own first."""
        within = self.within[-1].schema if self.within and self.catalog.dialect != "postgres" else ""
        return self.catalog.find(source, table.db, table.name, within)

    def _check_spelling(
        self, source: str, table: exp.Table, relation: Relation, read: list[tuple[exp.Table, Relation]]
    ) -> None:
        is_guess = not relation.schema and table.db not in ("", self.catalog.default)
        if is_guess and any(own is relation and not other.db for other, own in read):
            raise self.catalog.not_both(source, f"{table.db}.{table.name}", table.name)
        if relation.is_inherited and table.args.get("only"):
            problem = f"reads ONLY {relation}, whose file also holds the rows of the tables that inherit from it"
            raise invalid_query(source, problem, "Remove ONLY, or save those rows as a table of another name.")

    def _table_of(self, column: exp.Column, read: list[tuple[exp.Table, Relation]]) -> exp.Expr | None:
        """Where tables of one name meet: the nearest that the column's prefix can mean."""
        schemas = {id(table): (table.db, relation.schema or self.catalog.default) for table, relation in read}
        select = column.parent_select
        while select:
            for each in select.find_all(exp.Table, exp.Subquery):
                is_meant = not column.db or column.db in schemas.get(id(each), ())
                if each.parent_select is select and each.alias_or_name == column.table and is_meant:
                    return each if id(each) in schemas else None
            select = select.parent_select
        return None

    def _view(self, source: str, view: Relation) -> str:
        if view in self.within:
            raise invalid_query(source, f"reads the view {view}, which reads itself", "Correct the view.")
        if len(self.within) == DEEPEST_VIEWS:
            raise too_deep(source)
        if view not in self.views:
            name, dialect = f"the view {view}", self.catalog.dialect
            self.within.append(view)
            try:
                with analysing(name):
                    check_is_query(name, parse(name, view.query, dialect))
                    self.views[view] = self.of(name, view.query, dialect)
            except ClientError as error:  # never NotAQuery, which would refuse the other queries too
                message = error.message if self.within[1:] else f"{source} cannot use the view {view}: {error.message}"
                raise ClientError(error.code, message, error.likely_cause, error.action, **error.details) from None
            self.within.pop()
        return self.views[view] if self.within else self.translated(self.views[view])


def _in_place_of(node: exp.Table | exp.Column, last: exp.Expr, text: str, alias: str, dialect: str) -> Edit:
    return node.parts[0].meta["start"], last.meta["end"] + 1, f"{text} as {quoted(alias, dialect)}" if alias else text
