"""What an auditor must return when LIMIT or OFFSET may have cut a tie."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime

from sqlglot import exp, parse_one

from ..determinism import row_range
from ..parameters import literal
from ..resolution import order_keys
from ..rules import sort_keys

MOST_LISTED = 1000


def without_limit(query: exp.Query) -> exp.Query:
    whole = query.copy()
    whole.set("limit", None)
    whole.set("offset", None)
    return whole


def narrowed(query: exp.Query, found: Mapping[int, Sequence[object]], most_rows: int) -> exp.Query | None:
    """For a query whose unlimited answer is too large: its first rows, and any others that resemble those found.

    `found` has the values of the answer's exact columns, by position. None if they cannot pick out rows.
    """
    tests = [test for position, values in found.items() if (test := _is_among(exp.column(f"c{position}"), values))]
    limit, offset = row_range(query)
    if not tests or limit is None or limit + offset > most_rows:
        return None
    keys = [key.copy() for key in order_keys(query)]
    for key, position in zip(keys, sort_keys(query)[0], strict=True):
        key.set("this", exp.column(f"c{position}"))
    whole, names = without_limit(query), [f"c{position}" for position in range(1, len(query.selects) + 1)]
    if not (query.args.get("distinct") and query.args["distinct"].args.get("on")):
        whole.set("order", None)
    source = exp.Subquery(
        this=whole, alias=exp.TableAlias(this=exp.to_identifier("whole"), columns=[exp.to_identifier(n) for n in names])
    )
    resembles, rows = exp.func("coalesce", exp.and_(*tests), exp.false()), exp.select(*names).from_(source)
    first = rows.where(exp.not_(resembles)).order_by(*keys or names).limit(limit + offset)
    both = exp.union(exp.select(*names).from_(first.subquery("others")), rows.where(resembles), distinct=False)
    kept = exp.select(*names).from_(both.subquery("kept")).limit(most_rows)
    return kept.order_by(*keys) if keys else kept


def _is_among(column: exp.Expr, values: Sequence[object]) -> exp.Expr | None:
    listed = {value for value in values if isinstance(value, int | str | date) and not isinstance(value, datetime)}
    if not listed or len(listed) > MOST_LISTED or any(v is not None and v not in listed for v in values):
        return None
    literals = (parse_one(literal(value, "duckdb"), read="duckdb") for value in sorted(listed, key=str))
    return exp.or_(column.isin(*literals), *([column.is_(exp.null())] if None in values else []))
