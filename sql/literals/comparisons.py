"""Find what a query's literals are compared with. They are told apart by markers, which stand in for their values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from ...contracts.counting import grouped
from ..resolution import Statement
from ..statements import function_name

MARKER = re.compile(r"benchgate_slot_(\d+)")
OPERATORS = {exp.EQ: "=", exp.NEQ: "=", exp.NullSafeEQ: "=", exp.NullSafeNEQ: "=", exp.Like: "like", exp.ILike: "ilike"}
BOUNDS = {exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<="}
MIRRORED = str.maketrans("<>", "><")
KEEPS_THE_VALUE = re.compile(r"(try_)?cast|(to|ts_or_ds_to_)?(date(time)?|timestamp|uuid)|lower|upper")
COUNTING = (exp.Limit, exp.Offset, exp.Fetch, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Round)


def marker(slot: int) -> str:
    return f"benchgate_slot_{slot}"


@dataclass(frozen=True)
class Comparison:
    operand: exp.Expr  # a column, or an expression over columns
    tests: tuple[tuple[str, int], ...]  # an operator and its slot; or the two of a range, with the lower bound first
    is_negated: bool
    select: exp.Select  # in which the comparisons with markers have become TRUE
    table: exp.Table | None  # that all the operand's columns come from
    stored: exp.Expr  # the operand, in terms of that table

    @property
    def operator(self) -> str:
        """=, in, like, ilike, a bound such as >=, or interval for the length in `> now() - interval '7 days'`."""
        return self.tests[0][0]

    @property
    def slots(self) -> list[int]:
        return [slot for _, slot in self.tests]

    @property
    def is_aggregate(self) -> bool:
        return bool(self.operand.find(exp.AggFunc))

    @property
    def column(self) -> str:
        return (self.stored.find(exp.Column) or exp.column("value")).name

    @property
    def names(self) -> dict[int, str]:
        """For its slots' parameters."""
        ends = {">": "_from", "<": "_to"}
        return {slot: self.column + ends.get(test[0], "") for test, slot in self.tests if test != "interval"}


def comparisons(statement: Statement) -> list[Comparison]:
    """In the order of their slots."""
    statement = replace(statement, resolved=statement.resolved.copy())
    found, predicates = [], []
    for predicate in statement.resolved.find_all(exp.Predicate):
        operand, tests = _tests(predicate)
        if not (operand and tests and (select := predicate.parent_select)):
            continue
        whole, is_negated = predicate, isinstance(predicate, exp.NEQ | exp.NullSafeNEQ) or predicate.args.get("negate")
        while isinstance(whole.parent, exp.Not | exp.Paren | exp.Escape):
            whole, is_negated = whole.parent, bool(is_negated) != isinstance(whole.parent, exp.Not)
        table, stored = (None, operand) if operand.find(exp.AggFunc) else statement.on_one_table(operand)
        own = Comparison(operand, tests, bool(is_negated), select, table, stored)
        chain = whole
        while isinstance(chain.parent, exp.And):
            chain = chain.parent
        is_bound = len(tests) == 1 and own.operator in BOUNDS.values() and not is_negated
        found.append(((id(chain), operand) if is_bound else len(found), own))
        predicates.append(whole)
    for predicate in predicates:
        predicate.replace(exp.true())
    return sorted((each for own in grouped(found).values() for each in _as_ranges(own)), key=lambda each: each.slots)


def _as_ranges(alike: list[Comparison]) -> list[Comparison]:
    if sorted(each.operator[0] for each in alike) != ["<", ">"]:
        return alike
    return [replace(alike[0], tests=tuple(sorted((each.tests[0] for each in alike), reverse=True)))]


def _tests(predicate: exp.Expr) -> tuple[exp.Expr | None, tuple[tuple[str, int], ...]]:
    operand, kind, sides = predicate.this, type(predicate), []
    if isinstance(predicate, exp.Between):
        sides = [(">=", predicate.args["low"]), ("<=", predicate.args["high"])]
    elif isinstance(predicate, exp.In) and len(predicate.expressions) == 1:
        sides = [("in", predicate.expressions[0])]
    elif operator := OPERATORS.get(kind) or BOUNDS.get(kind):
        sides = [(operator, predicate.expression)]
        if not _reads_rows(operand) and "like" not in operator:
            operand, sides = predicate.expression, [(operator.translate(MIRRORED), operand)]
    if not sides or not _reads_rows(operand) or operand.find(exp.Query, exp.Window, exp.Tuple):
        return None, ()
    tests = tuple((operator, slot) for operator, side in sides if (slot := _slot_in(side)) is not None)
    lengths = (
        _slot_in(each.this) for _, side in sides if not _reads_rows(side) for each in side.find_all(exp.Interval)
    )
    return operand, tests or tuple(("interval", slot) for slot in lengths if slot is not None)[:1]


def _reads_rows(expression: exp.Expr) -> bool:
    return bool(expression.find(exp.Column, exp.AggFunc))


def _slot_in(node: exp.Expr) -> int | None:
    while isinstance(node, exp.Paren) or (
        isinstance(node, exp.Func) and KEEPS_THE_VALUE.fullmatch(function_name(node))
    ):
        node = next(node.iter_expressions(), exp.Null())
    return int(found[1]) if isinstance(node, exp.Literal) and (found := MARKER.fullmatch(node.name)) else None


def implied_types(statement: Statement) -> Iterator[tuple[int, type]]:
    """The slots in which PostgreSQL takes a text for a number or a truth value. Its log quotes every bound value."""
    for node in statement.resolved.find_all(exp.Literal):
        if (slot := _slot_in(node)) is None or not (parent := node.parent):
            continue
        others = list(parent.iter_expressions()) if isinstance(parent, exp.Predicate) else []
        if any(each.is_type(exp.DType.BOOLEAN) for each in others):
            yield slot, bool
        elif isinstance(parent, COUNTING) or any(each.is_type(*exp.DataType.NUMERIC_TYPES) for each in others):
            yield slot, float


def in_table(compared: Sequence[Comparison]) -> exp.Select | None:
    """A query for their operands, as v0, v1 and so on, in every row of the one table that they come from."""
    table = compared[0].table
    return table and exp.select(*_numbered([each.stored for each in compared])).from_(exp.table_(table.name))


def in_query(compared: Sequence[Comparison]) -> exp.Select:
    """Likewise in the rows that the rest of their SELECT joins and keeps. It cannot be run if that is correlated."""
    return _rows_of(compared[0].select, [each.operand for each in compared], compared[0].is_aggregate)


def filtered_counts(statement: Statement) -> Iterator[exp.Select]:
    """For each SELECT that filters, a query for the number of rows that it keeps."""
    for select in statement.resolved.find_all(exp.Select):
        if any(select.args.get(part) for part in ("where", "prewhere", "joins", "having")):
            rows = _rows_of(select, [exp.true()], bool(select.args.get("having")))
            yield exp.select("count(*)").from_(rows.subquery("kept"))


def _rows_of(select: exp.Select, operands: Sequence[exp.Expr], is_grouped: bool) -> exp.Select:
    parts = ("from_", "joins", "laterals", "prewhere", "where", *(("group", "having") if is_grouped else ()))
    rows = exp.Select(**{part: own for part, own in select.copy().args.items() if part in parts})
    rows.set("expressions", _numbered(operands))
    node, named = select, []
    while node:  # the WITH clauses that it can see
        clause = node.args.get("with_")
        named = [each.copy() for each in (clause.expressions if clause else ())] + named
        node = node.parent
    if named:
        rows.set("with_", exp.With(expressions=named, recursive=any(each.this.find(exp.Union) for each in named)))
    return rows


def _numbered(operands: Sequence[exp.Expr]) -> list[exp.Expr]:
    return [exp.alias_(each.copy(), f"v{at}") for at, each in enumerate(operands)]
