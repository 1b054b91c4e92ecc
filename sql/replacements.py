"""A file that replaces a query on one platform must compute the answer from the data, and not merely state it."""

from collections.abc import Mapping
from dataclasses import replace

from sqlglot import exp
from sqlglot.optimizer.eliminate_ctes import eliminate_ctes
from sqlglot.optimizer.simplify import simplify

from ..contracts.counting import first_few
from ..contracts.errors import ClientError
from .resolution import Statement
from .statements import if_possible, stored_tables
from .work import needed


def not_computed(source: str, original: str, problem: str) -> ClientError:
    return ClientError(
        "WORKLOAD_QUERY_REFUSED",
        f"{source} cannot replace {original}: {problem}.",
        "A replacement that holds part of the answer would be timed without doing the query's work.",
        f"Compute the answer from the tables and columns that {original} reads, or remove {source}.",
        source=source,
    )


def reads_a_table(query: exp.Expr) -> bool:
    return bool(stored_tables("", _reachable(query)))


def left_out(original: Statement, own: Statement, rows: Mapping[str, int]) -> str:
    """The tables and columns that the original's answer needs, and that the replacement does not read.

    It may count rows in place of a column, and leave out the keys of a join, with any smaller table that gives no more.
    """
    original, own = (needed(replace(each, resolved=_reachable(each.resolved))) for each in (original, own))
    counts, read = (
        bool(own.resolved.find(exp.Count, exp.CountIf, exp.Sum)),
        {_stored(own, each) for each in _columns(own)},
    )
    used = (each for each in _columns(original) if not (_is_join_key(each) or (counts and _is_counted(each))))
    untraced = {each.name for each in _columns(own) if not (_stored(own, each) or own.definitions(each))}
    missing = {_stored(original, each) for each in used if each.name not in untraced} - read - {""}
    if any(select.is_star for select in own.resolved.find_all(exp.Select)):  # a star that could not be spelt out
        missing = {name for name in missing if name.partition(".")[0] not in own.tables}
    largest = sorted(original.tables, key=lambda table: (rows[table], table in own.tables))[-1:]
    return first_few(sorted(missing) or [table for table in largest if table not in own.tables])


def _reachable(query: exp.Expr) -> exp.Expr:
    """Without the parts that can give no row, and the WITH clauses that nothing then uses."""
    query = query.copy()
    with if_possible():
        query = simplify(query.copy())
    for part in list(query.find_all(exp.Select, exp.SetOperation, exp.Subquery, exp.Join)):
        conditions = [part.args.get("on"), *(each.this for each in map(part.args.get, ("where", "having")) if each)]
        limit = part.args.get("limit")
        count = limit and (limit.args.get("count") or limit.expression)
        if not any(each in (exp.false(), exp.null(), exp.Literal.number(0)) for each in (*conditions, count)):
            continue
        if not isinstance(part, exp.Join):
            query = exp.select("1") if part is query else query
            part.replace(exp.select("1"))
        elif part.side not in ("RIGHT", "FULL"):
            part.pop()
    return eliminate_ctes(query)


def _columns(statement: Statement) -> list[exp.Column]:
    """Without those that EXISTS selects, which it ignores."""
    query = statement.resolved
    ignored = {id(each.unalias()) for test in query.find_all(exp.Exists) for each in test.this.unnest().expressions}
    return [column for column in query.find_all(exp.Column) if id(column) not in ignored]


def _stored(statement: Statement, column: exp.Column) -> str:
    return f"{found[0].name}.{found[1]}" if (found := statement.stored_column(column)) else ""


def _is_join_key(column: exp.Column) -> bool:
    sides = list(column.parent.iter_expressions()) if isinstance(column.parent, exp.EQ) else []
    return len({side.table for side in sides if isinstance(side, exp.Column)}) == 2


def _is_counted(column: exp.Column) -> bool:
    parent = column.parent.parent if isinstance(column.parent, exp.Distinct) else column.parent
    return isinstance(parent, exp.Count)
