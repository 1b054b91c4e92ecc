"""What a query asks of its rows: which columns it reads, joins and compares, and with which constants.

All of this only guides the generator. A wrong guess costs reach, and cannot cause a rejection.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import permutations
from random import Random
from typing import Any, NamedTuple

import duckdb
from sqlglot import exp

from ...contracts.tables import Column
from ...platforms.duckdb import from_text
from ...sql.determinism import row_range
from ...sql.resolution import Statement, output_columns, outputs_at
from ...sql.statements import if_possible, stored_tables
from ...sql.translation import translate
from ...storage.tables.arrow import table_of
from .constraints import Row
from .logical_values import Keys
from .values import DAY_ONE, Pattern

Name = tuple[str, str]  # of a table and its column
LIKE_ONE_ROW = (exp.Sum, exp.Avg, exp.Min, exp.Max, exp.Median, exp.AnyValue, exp.Lag, exp.Lead, exp.FirstValue)
WRAPPERS = (exp.Alias, exp.Window, exp.Filter, exp.Any, exp.All, *LIKE_ONE_ROW)
PATTERNS = (exp.Like, exp.ILike, exp.RegexpLike, exp.RegexpILike, exp.RegexpFullMatch, exp.SimilarTo)
VARYING = (exp.Column, exp.Query, exp.AggFunc, exp.Window, exp.Star)
DEEPEST = 30  # a recursive WITH clause is defined by itself


class Cell(NamedTuple):
    """A column of one mention of a table. A self-join has two mentions, and needs a row for each."""

    mention: int
    table: str
    column: str

    @property
    def name(self) -> Name:
        return self.table, self.column


@dataclass(frozen=True)
class Condition:
    cells: tuple[Cell, ...]
    sql: str  # for DuckDB, which gets the cells as c0, c1 and so on. Empty if it says that two cells are equal

    @property
    def identity(self) -> tuple[str, frozenset[Name]]:
        """The same in another text of the query."""
        return self.sql, frozenset(cell.name for cell in self.cells)


class Calculator:
    """Evaluates constants and conditions on the harness's own DuckDB."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection, self.known = connection, {}

    def value(self, sql: str) -> Any:
        return self.values(sql, (Column("c0", "int32"),), ((0,),))[0]

    def values(self, sql: str, columns: tuple[Column, ...], rows: tuple[Row, ...]) -> list[Any]:
        """NULL wherever DuckDB fails."""
        if (sql, columns, rows) not in self.known:
            self.known[sql, columns, rows] = [None] * len(rows)
            with if_possible():
                names = [f"c{n}" for n in range(len(columns))]
                given = self.connection.from_arrow(table_of(columns, rows).rename_columns(names))
                typed = (f"{from_text(n, c) if c.logical else n} as {n}" for n, c in zip(names, columns, strict=True))
                given = given.project(", ".join(typed))
                self.known[sql, columns, rows] = given.project(f"try({sql})").to_arrow_table()[0].to_pylist()
        return self.known[sql, columns, rows]


class Demands:
    """Of one text, with its parameters filled in."""

    def __init__(self, statement: Statement, calculator: Calculator) -> None:
        self.statement, self.calculator, query = statement, calculator, statement.resolved
        self.mentions = stored_tables("", query)
        self.numbers = {id(table): number for number, table in enumerate(self.mentions)}
        self.columns = self._names(query)
        untraced = (
            each for each in query.find_all(exp.Column) if not (self._cell(each) or statement.definitions(each))
        )
        self.has_open_columns = any(untraced) or any(each.is_star for each in query.find_all(exp.Select))
        self.is_recursive = any(each.recursive for each in query.find_all(exp.With))
        self.clauses = [each for each in query.walk() if _is_clause(each)]
        tests = (test for clause in self.clauses for test, _ in _tests(clause, True, None))
        self.conditions = {id(test): condition for test in tests if (condition := self._condition(test))}

    def wishes(self, draw: Random) -> Iterator[tuple[Condition, bool]]:
        """One way to get a row through: each condition, and whether it should hold."""
        for clause in self.clauses:
            is_filter = not isinstance(clause.parent, exp.If) and not clause.find_ancestor(exp.Filter)
            if is_filter or draw.random() < 0.6:
                tests = _tests(clause, True, draw)
                yield from ((self.conditions[id(test)], holds) for test, holds in tests if id(test) in self.conditions)

    def may_be_absent(self, mention: int) -> bool:
        """As under NOT EXISTS, or in an outer join."""
        node = self.mentions[mention]
        while node.parent:
            is_outer = isinstance(node, exp.Join) and (node.side or node.kind == "ANTI")
            if is_outer or isinstance(node, exp.Not | exp.All) or isinstance(node.parent, exp.Except):
                return True
            node = node.parent
        return False

    def compared(self) -> Iterator[list[Name]]:
        """Groups of columns whose values should meet."""
        for node in self.statement.resolved.walk():
            if isinstance(node, exp.Predicate) and not isinstance(node, exp.Exists):
                yield [cell.name for cell in self._inlined(node)[1]]
            elif isinstance(node, exp.SetOperation):
                yield from ([name for each in column for name in self._names(each)] for column in output_columns(node))
            elif isinstance(node, exp.Coalesce | exp.Nullif | exp.Greatest | exp.Least):
                yield self._names(node)

    def constants(self) -> Iterator[tuple[list[Name], list[Any]]]:
        """Those of each expression, with the columns in it."""
        for node, values in self._with_constants():
            numbers = [Decimal(str(each)) for each in values if type(each) in (int, Decimal)]
            if isinstance(node, exp.Predicate):  # x + 5 > 8 turns at 3
                steps = (each for each in node.find_all(exp.Add, exp.Sub, exp.Mul, exp.Div) if each.find(exp.Column))
                terms = [Decimal(t.name) for each in steps for t in each.iter_expressions() if _is_plain_number(t)]
                values += [v for a in numbers[:3] for b in terms[:3] if b for v in (a - b, a + b, a * b, a / b)]
            yield [cell.name for cell in self._inlined(node)[1]] or self._names(node), values

    def row_counts(self) -> Iterator[int]:
        """The numbers of rows at which its answer may turn: those of HAVING count(*), a rank, or LIMIT."""
        for node, values in self._with_constants():
            if isinstance(node, exp.Predicate) and any(map(_counts_rows, self.statement.inputs(node))):
                yield from (each for each in values if type(each) is int)
        for query in self.statement.resolved.find_all(exp.Select, exp.SetOperation):
            with if_possible():
                limit, offset = row_range(query)
                yield from filter(None, [offset + (limit or 0)])

    def _with_constants(self) -> Iterator[tuple[exp.Expr, list[Any]]]:
        for node in self.statement.resolved.walk(prune=lambda each: not each.find(*VARYING)):
            if isinstance(node, exp.Condition) and node.find(*VARYING):
                own = (each for each in node.iter_expressions() if not each.find(*VARYING))
                if values := [value for each in own if (value := self._value(each)) is not None]:
                    yield node, values

    def _value(self, constant: exp.Expr) -> Any:
        if isinstance(constant, exp.JSONPath):
            inner = constant.parent.this.unnest().args.get("expression") if constant.parent else None
            before = self._value(inner) if isinstance(inner, exp.JSONPath) else ()
            return Keys([*before, *(step.this for step in constant.expressions if isinstance(step.this, str | int))])
        if constant.is_string:
            return Pattern(constant.name) if isinstance(constant.parent, PATTERNS) else constant.name
        if _is_plain_number(constant):
            return int(constant.name) if constant.is_int else Decimal(constant.name)
        if isinstance(constant, exp.Interval) and isinstance(constant.parent, exp.Predicate):
            return f"{constant.name} {constant.text('unit')}"
        if isinstance(constant, exp.Interval):
            constant = exp.cast(exp.Literal.string(DAY_ONE), exp.DType.TIMESTAMP) + constant
        if not constant.find(exp.Literal) or isinstance(constant, exp.DataType):
            return None
        value = self.calculator.value(self._for_duckdb(constant))
        return Pattern(value) if isinstance(value, str) and isinstance(constant.parent, PATTERNS) else value

    def _condition(self, test: exp.Expr) -> Condition | None:
        inlined, cells = self._inlined(test)
        if not cells or inlined.find(exp.Query, exp.AggFunc, exp.Exists):
            return None
        sides = [side.unnest() for side in inlined.iter_expressions()]
        if isinstance(inlined, exp.EQ | exp.NullSafeEQ) and cells[1:] and all(isinstance(s, exp.Column) for s in sides):
            return Condition(tuple(cells), "")
        return Condition(tuple(cells), self._for_duckdb(inlined))

    def _inlined(self, expression: exp.Expr) -> tuple[exp.Expr, list[Cell]]:
        """In terms of stored columns, as if each subquery and each group had one row."""
        cells: list[Cell] = []

        def of(node: exp.Expr, depth: int) -> exp.Expr:
            if depth > DEEPEST or isinstance(node, exp.Exists) or not node.find(*VARYING):
                return node.copy()
            if isinstance(node, WRAPPERS):
                return of(node.this, depth)
            if isinstance(node, exp.Query) and (outputs := outputs_at(node, 0)):
                return exp.paren(of(outputs[0], depth + 1), copy=False)
            if definitions := self.statement.definitions(node):
                return exp.paren(of(definitions[0], depth + 1), copy=False)
            if cell := self._cell(node):
                cells.extend([cell] * (cell not in cells))
                node, kind = exp.column(f"c{cells.index(cell)}"), node.type
                node.type = kind
                return node
            if isinstance(node, exp.In) and node.args.get("query"):
                return exp.EQ(this=of(node.this, depth), expression=of(node.args["query"], depth))
            twin = node.copy()
            for child, copied in zip(node.iter_expressions(), list(twin.iter_expressions()), strict=True):
                copied.replace(of(child, depth))
            return twin

        return of(expression, 0), cells

    def _cell(self, node: exp.Expr) -> Cell | None:
        stored = self.statement.stored_column(node) if isinstance(node, exp.Column) else None
        return Cell(self.numbers[id(stored[0])], stored[0].name, stored[1]) if stored else None

    def _names(self, expression: exp.Expr) -> list[Name]:
        return list(dict.fromkeys(cell.name for cell in filter(None, map(self._cell, expression.walk()))))

    def _for_duckdb(self, expression: exp.Expr) -> str:
        with if_possible():
            return translate(self.statement, exp.select(expression), "duckdb").removeprefix("SELECT ")
        return expression.sql("duckdb")


def equated(demands: Sequence[Demands]) -> list[tuple[Name, Name]]:
    """The pairs of columns that some text joins on, both ways round."""
    joins = (each.cells for own in demands for each in own.conditions.values() if not each.sql)
    return list(dict.fromkeys((one.name, other.name) for cells in joins for one, other in permutations(cells, 2)))


def _is_clause(node: exp.Expr) -> bool:
    is_whole = isinstance(node.parent, exp.Where | exp.PreWhere | exp.Having | exp.Qualify | exp.If | exp.CountIf)
    return (is_whole and node.arg_key == "this") or (isinstance(node.parent, exp.Join) and node.arg_key == "on")


def _tests(node: exp.Expr, holds: bool, draw: Random | None) -> Iterator[tuple[exp.Expr, bool]]:
    """With `draw`, only one side of each OR."""
    if isinstance(node, exp.Paren | exp.Not):
        yield from _tests(node.this, holds != isinstance(node, exp.Not), draw)
    elif isinstance(node, exp.And | exp.Or):
        parts = list(node.flatten(unnest=False))
        for part in [draw.choice(parts)] if draw and holds == isinstance(node, exp.Or) else parts:
            yield from _tests(part, holds, draw)
    elif isinstance(node, exp.In) and node.args.get("query") and isinstance(node.this, exp.Tuple):
        return
    else:  # the subquery of NOT IN may get no row, but one that it gets should match
        yield node, holds or bool(node.args.get("query"))


def _is_plain_number(node: exp.Expr) -> bool:
    return isinstance(node, exp.Literal) and node.is_number


def _counts_rows(node: exp.Expr) -> bool:
    is_tally = isinstance(node, exp.Sum) and isinstance(node.this, exp.Case | exp.If | exp.Literal)
    return is_tally or isinstance(node, exp.Count | exp.CountIf | exp.RowNumber | exp.Rank | exp.DenseRank)
