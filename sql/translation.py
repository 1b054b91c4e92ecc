"""Write a query in an engine's dialect, so that it means what it means in its own."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlglot import ErrorLevel, exp
from sqlglot.errors import UnsupportedError

from ..contracts.tables import Column, sql_name
from . import estimates
from .meanings import logical
from .meanings.clauses import refuse_dropped_arguments, refuse_what_has_no_equivalent
from .meanings.logical.writing import write_operations
from .meanings.patterns import NativeType, Translation
from .meanings.reading import read
from .meanings.types import retype
from .meanings.writing import BORROWED, write
from .resolution import Statement
from .statements import function_name
from .types import INTEGERS, TEXTS

# Functions that mean the same in every dialect, unless a rule says otherwise.
STANDARD = (
    *(exp.Count, exp.Sum, exp.Avg, exp.Min, exp.Max, exp.RowNumber, exp.Rank, exp.DenseRank, exp.Abs),
    *(exp.Connector, exp.Exists, exp.Case, exp.If, exp.Coalesce, exp.Nullif),
)
CONSTRUCTS = {
    (exp.Qualify,): "QUALIFY or LIMIT BY",
    (exp.Lateral,): "LATERAL",
    (exp.ILike,): "ILIKE",
    (exp.Interval,): "an interval",
    (exp.AtTimeZone,): "a time zone",
    (exp.Bracket,): "an element of an array",
    (exp.Mod,): "a remainder",
    (exp.Rollup, exp.Cube, exp.GroupingSets): "ROLLUP, CUBE or GROUPING SETS",
}
DIFFERENCES = {
    (exp.Upper, exp.Lower, exp.ILike): "Engines differ in changing the case of letters outside ASCII.",
    (exp.RegexpLike, exp.RegexpReplace, exp.RegexpExtract): "Engines differ in the syntax of regular expressions.",
    (exp.ArgMax, exp.ArgMin, exp.Mode): "Where rows tie, engines differ in which one ARG_MAX, ARG_MIN or MODE takes.",
    (exp.DayOfWeek, exp.Week): "Engines differ in how they number weeks and their days.",
    (exp.Substring, exp.Left, exp.Right, exp.StrPosition): "Some engines count positions in a text in bytes.",
}


def _own_type(column: Column) -> str | None:
    return None if column.type_name or column.logical == "numeric" else column.full_type


def translate(
    statement: Statement, query: exp.Query, dialect: str, engine: str = "", native_type: NativeType = _own_type
) -> str:
    """`query` is the resolved statement, or is made from it. Raises sqlglot's UnsupportedError if it has no such form.

    `engine` is the adapter's `underlying`. The source engine gets the query without any rule.
    """
    work = _start(statement, query, dialect, engine, native_type)
    _apply_rules(work)
    # DataFusion knows a table function only in lower case.
    options = {"normalize_functions": "lower"} if work.target == "datafusion" else {}
    return written_out(work.statement.resolved, dialect, **options)


def differences(statement: Statement, query: exp.Query, dialect: str, engine: str = "") -> list[str]:
    """Each construct that a rule rewrote, or that is known to differ between the two dialects. It quotes no value."""
    work = _start(statement, query, dialect, engine, _own_type)
    if work.target == statement.dialect:
        return []
    with suppress(UnsupportedError):
        _apply_rules(work)
    known = (words for node in query.walk() if (words := _known_difference(node, statement.dialect)))
    return list(dict.fromkeys([*work.rewritten, *known]))


def _start(statement: Statement, query: exp.Query, dialect: str, engine: str, native_type: NativeType) -> Translation:
    target = engine if BORROWED.get(engine) == dialect else dialect
    return Translation(replace(statement, resolved=query.copy()), dialect, target, native_type)


def _apply_rules(work: Translation) -> None:
    if work.target != work.statement.dialect:
        logical.read(work)
        refuse_what_has_no_equivalent(work.statement.resolved)
        estimates.replaced(work.statement.resolved, lambda _, each: estimates.for_engine(each, work.target))
        read(work)
        write(work)
        refuse_dropped_arguments(work.statement.resolved, work.statement.dialect, work.dialect)
    write_operations(work, lambda part: written_out(part.copy(), work.dialect))


def _known_difference(node: exp.Expr, source: str) -> str | None:
    if isinstance(node, exp.Func) and not isinstance(node, STANDARD) and not _is_typed_constant(node):
        return f"the function {function_name(node)}"
    compared = node.parent if isinstance(node, exp.Column) and node.is_type(*TEXTS) else None
    if source == "mysql" and isinstance(compared, exp.Predicate | exp.Group | exp.Ordered | exp.Window | exp.AggFunc):
        return "text that is compared without case or accents"
    return next((words for kinds, words in CONSTRUCTS.items() if isinstance(node, kinds)), None)


def _is_typed_constant(node: exp.Expr) -> bool:
    return isinstance(node, exp.Cast) and isinstance(node.this, exp.Literal)


def written_out(query: exp.Expr, dialect: str, **options: Any) -> str:
    """Without comments. It changes the tree, in which only the names that need it are then quoted."""
    for name in query.find_all(exp.Identifier):
        name.set("quoted", sql_name(name.name) != name.name)
    return query.sql(dialect, comments=False, unsupported_level=ErrorLevel.RAISE, **options)


def differences_by_design(statement: Statement) -> Iterator[str]:
    """Where engines give the query's words different meanings, and which meaning it gets."""
    query, dialect = statement.resolved, statement.dialect
    retype(typed := replace(statement, resolved=query.copy()), dialect)
    if any(each.args.get("typed") and _of_integers(each) for each in typed.resolved.find_all(exp.Div)):
        yield f"Dividing integers drops the remainder on every engine, as in {dialect}."
    elif any(_of_integers(division) for division in query.find_all(exp.Div)):
        yield f"Dividing integers keeps the fraction on every engine, as in {dialect}."
    if any(map(_counts_bytes, query.walk())):
        yield f"The length of a text counts bytes on every engine, as in {dialect}."
    elif query.find(exp.Length):
        yield f"The length of a text counts characters on every engine, as in {dialect}."
    yield from (text for kinds, text in DIFFERENCES.items() if query.find(*kinds))


def _of_integers(division: exp.Div) -> bool:
    return division.left.is_type(*INTEGERS) and division.right.is_type(*INTEGERS)


def _counts_bytes(node: exp.Expr) -> bool:
    if isinstance(node, exp.Length):
        return bool(node.args.get("binary")) and node.parent is not None and node.this.is_type(*exp.DataType.TEXT_TYPES)
    return isinstance(node, exp.Func) and function_name(node) in ("strlen", "octet_length", "byte_length")
