"""Read from a query how its answer is compared: its sort keys, its LIMIT and OFFSET, and its inexact columns."""

from sqlglot import Dialect, exp, parse_one

from ..contracts.answers import DIVIDED_INTERVAL, FLOAT, AnswerRules
from ..contracts.tables import Column
from .determinism import row_range
from .resolution import Statement, order_keys, output_columns
from .types import TEXTS, as_column

EXACT_TYPES = {*exp.DataType.INTEGER_TYPES, *exp.DataType.TEXT_TYPES, *exp.DataType.TEMPORAL_TYPES, exp.DType.BOOLEAN}
SELECTING = (exp.Min, exp.Max, exp.Coalesce, exp.Case, exp.If, exp.Lag, exp.Lead, exp.Abs, exp.Connector)
DIVIDING = (exp.Avg, exp.Div, exp.Median, exp.PercentileCont)


def answer_rules(statement: Statement) -> AnswerRules:
    query, (order, hidden) = statement.resolved, sort_keys(statement.resolved)
    columns = [*output_columns(query), *([key] for key in hidden)]
    limit, offset = row_range(query)
    inexact = {position: FLOAT for position, column in enumerate(columns, 1) if _is_inexact(statement, column)}
    for position, column in enumerate(columns, 1):
        inputs = (node for each in column if each.is_type("interval") for node in statement.inputs(each))
        if any(isinstance(node, DIVIDING) for node in inputs):
            inexact[position] = DIVIDED_INTERVAL
    return AnswerRules(
        order=tuple(order),
        inexact=inexact,
        limit=limit,
        offset=offset,
        hidden=len(hidden),
        open_nulls=_open_nulls(statement, order),
        blanks_count=True,
        padded=tuple(position for position, column in enumerate(columns, 1) if _is_padded(statement, column)),
        types={position: kind for position, column in enumerate(columns, 1) if (kind := _logical_type(column))},
    )


def _logical_type(outputs: list[exp.Expr]) -> Column | None:
    """A decimal whose digits sqlglot does not know is an ordinary number."""
    known = (as_column("", each.type) for each in outputs if each.type and not each.is_type("decimal"))
    return next((column for column in known if column and column.logical), None)


def _is_padded(statement: Statement, outputs: list[exp.Expr]) -> bool:
    names = {column.name for table in statement.schema for column in table.columns if column.padded}
    inputs = (node for output in outputs for node in statement.inputs(output))
    return bool(names) and any(isinstance(node, exp.Column) and node.name in names for node in inputs)


def _open_nulls(statement: Statement, order: list[int]) -> tuple[int, ...]:
    """The sort keys with no NULLS FIRST or LAST: those that sqlglot reads differently under two defaults."""
    if "nulls" not in statement.sql.lower():
        return tuple(order)
    readings = []
    for default in ("nulls_are_small", "nulls_are_large"):
        dialect = Dialect.get_or_raise(statement.dialect)
        dialect.NULL_ORDERING = default  # pyright: ignore[reportAttributeAccessIssue]
        readings.append([key.args.get("nulls_first") for key in order_keys(parse_one(statement.sql, read=dialect))])
    return tuple(position for position, one, other in zip(order, *readings, strict=False) if one != other)


def sort_keys(query: exp.Query) -> tuple[list[int], list[exp.Expr]]:
    """Each sort key's position, and the keys that the query does not return, which count as its last columns."""
    outputs, names = [each.unalias() for each in query.selects], query.named_selects
    positions, hidden = [], []
    for key in (each.this for each in order_keys(query)):
        if key.is_int:
            positions.append(int(key.name))
        elif isinstance(key, exp.Column) and not key.table and key.name in names:
            positions.append(1 + names.index(key.name))
        elif (key := without_aliases(key.copy(), query)) in outputs:
            positions.append(1 + outputs.index(key))
        else:
            hidden.append(key)
            positions.append(len(outputs) + len(hidden))
    return positions, hidden


def without_aliases(key: exp.Expr, query: exp.Query) -> exp.Expr:
    outputs = {each.alias_or_name: each.unalias() for each in query.selects}

    def expanded(node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Column) and not node.table and node.name in outputs:
            own = outputs[node.name]
            return exp.paren(own) if isinstance(own, exp.Binary) else own.copy()
        return node

    return key.transform(expanded, copy=False)


def with_sort_keys(query: exp.Query) -> exp.Query:
    keys = [exp.alias_(key, f"sort_key_{number}") for number, key in enumerate(sort_keys(query)[1], 1)]
    return query.select(*keys) if keys else query


def text_columns(query: exp.Query) -> list[bool]:
    return [any(each.is_type(*TEXTS) for each in column) for column in output_columns(query)]


def _is_inexact(statement: Statement, column: list[exp.Expr]) -> bool:
    """Whether it is computed in floats. What rounding adds to that is found from the data, in bounds/."""
    if all(each.is_type(*EXACT_TYPES) for each in column):
        return False
    inputs = (node for each in column for node in statement.inputs(each))
    computed = (node for node in inputs if isinstance(node, exp.Func | exp.Binary) and not _passes_on(node))
    return not all(
        node.is_type(exp.DType.DECIMAL, *EXACT_TYPES) and not isinstance(node, DIVIDING) for node in computed
    )


def _passes_on(node: exp.Expr) -> bool:
    return isinstance(node, (*SELECTING, exp.Predicate, exp.Round))  # sqlglot types any ROUND as a float
