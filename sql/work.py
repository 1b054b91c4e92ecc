"""The work that a query asks for: what its answer needs, and whether other parameters change what is done with rows."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from sqlglot import exp
from sqlglot.optimizer.eliminate_ctes import eliminate_ctes
from sqlglot.optimizer.pushdown_projections import pushdown_projections

from .resolution import Statement
from .statements import if_possible

CONDITIONS = (exp.Where, exp.PreWhere, exp.Having, exp.Qualify)
ROW_SOURCES = (exp.Values, exp.Unnest, exp.Explode, exp.GenerateSeries, exp.Pivot)


def needed(statement: Statement) -> Statement:
    """Without the WITH clauses, and the columns of subqueries, that nothing uses."""
    query = eliminate_ctes(statement.resolved.copy())
    with if_possible():
        query = pushdown_projections(query.copy())
    return replace(statement, resolved=query)


def work_differs(one: Statement, other: Statement, has_rows: Callable[[exp.Query], bool]) -> bool:
    """Of one query with two sets of parameters. LIMIT, OFFSET and constants that are only returned are no work.

    `has_rows` runs a query on the data.
    """
    one, other = _unlimited(needed(one)), _unlimited(needed(other))
    ours, theirs = list(_terms(one)), list(_terms(other))
    return len(ours) != len(theirs) or any(
        (rows := _rows_that_differ(one, term, other, twin)) is None or has_rows(rows)
        for term, twin in zip(ours, theirs, strict=True)
        if list(one.inputs(term)) != list(other.inputs(twin))
    )


def _unlimited(statement: Statement) -> Statement:
    for clause in list(statement.resolved.find_all(exp.Limit, exp.Offset, exp.Fetch)):
        clause.pop()
    return statement


def _terms(statement: Statement) -> Iterator[exp.Expr]:
    """The expressions that an engine evaluates for each row, to keep, join, group, sort, aggregate or return it."""
    for node in statement.resolved.walk():
        parent = node.parent
        if isinstance(parent, CONDITIONS) or (isinstance(parent, exp.Join) and node.arg_key == "on"):
            yield from node.flatten() if isinstance(node, exp.And) else [node]
        elif isinstance(node, (*ROW_SOURCES, exp.WindowSpec)):
            yield node
        elif isinstance(parent, exp.AggFunc):
            if node.arg_key != "this" or parent.find_ancestor(exp.Window, exp.WithinGroup) or _varies(statement, node):
                yield node
        # A function that sqlglot does not know may be an aggregate.
        elif isinstance(parent, exp.Anonymous) and _varies(statement, parent):
            yield node
        elif isinstance(parent, exp.Group | exp.Ordered) or node.arg_key == "partition_by":
            if _varies(statement, node):
                yield node
        elif isinstance(parent, exp.Select) and node.arg_key == "expressions" and not parent.args.get("group"):
            own = node.unalias().walk(prune=lambda each: isinstance(each, exp.AggFunc | exp.Window | exp.Filter))
            if any(
                isinstance(each, exp.Column) and each.parent_select is parent and _varies(statement, each)
                for each in own
                if each is not node.unalias()
            ):
                yield node.unalias()


def _varies(statement: Statement, expression: exp.Expr) -> bool:
    """From row to row."""
    return any(
        isinstance(node, exp.AggFunc | exp.Window) or (isinstance(node, exp.Column) and not statement.definitions(node))
        for node in statement.inputs(expression)
    )


def _rows_that_differ(one: Statement, term: exp.Expr, other: Statement, twin: exp.Expr) -> exp.Query | None:
    """A query for a row on which the two differ. None unless they are plain expressions over at most one table."""
    if not isinstance(term, exp.Condition | exp.Paren) or term.find(exp.Query, exp.AggFunc, exp.Window, *ROW_SOURCES):
        return None
    (table, ours), (_, theirs) = one.on_one_table(term), other.on_one_table(twin)
    if not table and term.find(exp.Column):
        return None
    rows = exp.select("1").where(exp.NullSafeNEQ(this=exp.paren(ours), expression=exp.paren(theirs))).limit(1)
    return rows.from_(exp.table_(table.name)) if table else rows
