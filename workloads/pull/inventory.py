"""Choose the tables and views to pull, and name them as the workload will."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ...contracts.errors import ExecutionError, invalid, unknown
from ...contracts.tables import folded
from ..data.errors import MAX_COLUMNS, MAX_TABLES, name_problem, shown, too_many
from .source import LeftOut, Listed, Source, Table

DENIED = r"(?i)(permission|command) denied|not enough privileges"


class Inventory:
    def __init__(self, source: Source, wanted: Sequence[str]) -> None:
        """Without `wanted`, all the tables of the connection's database."""
        self.source, self.wanted, self.left_out = source, wanted, dict[str, str]()
        listing = source.listing()
        tables = [each for each in listing if not each.is_view]
        chosen = list(dict.fromkeys(_named(name, tables, source.database) for name in wanted))
        schemas = {source.database, *(table.schema for table in chosen)}
        self.listing = [each for each in listing if not source.database or each.schema in schemas]
        chosen = chosen or [each for each in self.listing if not each.is_view]
        if sum(not table.problem for table in chosen) > MAX_TABLES:
            raise too_many("tables", MAX_TABLES, "Name those that your queries read, with --tables A,B.")
        self.tables: dict[str, Listed] = {}
        for table in chosen:
            with self._or_left_out(table):
                _check_name(table, chosen)
                self.tables[self._name(table)] = table

    def describe(self) -> dict[str, Table]:
        described = {}
        for name, listed in self.tables.items():
            with self._or_left_out(listed):
                _check_columns(table := self.source.describe(listed))
                described[name] = table
        if not described:
            reasons = "".join(f" {name}: {why}." for name, why in list(self.left_out.items())[:5])
            action = (
                "Check that the connection names the right database, and that its login may SELECT from the tables."
            )
            raise invalid("source", f"{self.source.title} shows no table that can be pulled.{reasons}", action)
        return described

    def views(self) -> list[str]:
        statements, views = [], [each for each in self.listing if each.is_view]
        for view in views:
            with self._or_left_out(view):
                _check_name(view, self.listing)
                statements.append(self.source.view(view))
        return statements

    def _name(self, table: Listed) -> str:
        """With its schema, if another schema has that name too."""
        namesakes = (each for each in self.listing if folded(each.name) == folded(table.name))
        return folded(str(table) if any(each.schema != table.schema for each in namesakes) else table.name)

    @contextmanager
    def _or_left_out(self, listed: Listed) -> Iterator[None]:
        """A table that was asked for by name is never left out."""
        try:
            yield
        except (LeftOut, ExecutionError) as error:
            if isinstance(error, ExecutionError) and not re.search(DENIED, error.message):
                raise
            why = str(error) if isinstance(error, LeftOut) else "this login may not read it"
            if self.wanted and not listed.is_view:
                message = f"{shown(str(listed))} cannot be pulled: {why}."
                raise invalid("tables", message, "Change that in the database, or take it out of --tables.") from None
            self.left_out[str(listed)] = why


def _named(name: str, tables: Sequence[Listed], database: str) -> Listed:
    exact = [table for table in tables if name in (table.name, str(table))]
    found = exact or [table for table in tables if folded(name) in (folded(table.name), folded(str(table)))]
    found = [table for table in found if table.schema == database] or found
    if not found:
        raise unknown("table", name, map(str, tables[:MAX_TABLES]))
    if len(found) > 1:
        action = f"Write one or more of these: --tables {','.join(map(str, found))}"
        raise invalid("tables", f"Several tables are named {shown(name)}.", action)
    return found[0]


def _check_name(table: Listed, others: Sequence[Listed]) -> None:
    if table.problem:
        raise LeftOut(table.problem)
    if problem := name_problem(folded(table.name)):
        raise LeftOut(f"its name {problem}")
    if re.search(r"[/.]", table.schema + table.name):
        raise LeftOut("its name has a slash or a dot, which the file of a table cannot have")
    if sum(folded(str(each)) == folded(str(table)) for each in others) > 1:
        raise LeftOut("another has its name, apart from case, so only one of them can be in --tables")


def _check_columns(table: Table) -> None:
    names = [folded(column.name) for column in table.columns]
    if not 0 < len(names) <= MAX_COLUMNS:
        raise LeftOut(f"it has {len(names):,} columns, and a workload's table has 1 to {MAX_COLUMNS:,}")
    for name in names:
        if problem := name_problem(name) or "is also another's, apart from case" * (names.count(name) > 1):
            raise LeftOut(f"the name of its column {shown(name)} {problem}")
