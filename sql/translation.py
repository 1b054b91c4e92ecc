"""Write a query in an engine's dialect, so that it means what it means in its own."""

import re
from collections.abc import Iterator

from sqlglot import Dialect, ErrorLevel, exp

from ..contracts.tables import sql_name
from .dialects.sqlite import adapt
from .resolution import NODE, Statement
from .rules import without_aliases
from .statements import function_name

FLOATS, INTEGERS = exp.DataType.FLOAT_TYPES, exp.DataType.INTEGER_TYPES
BYTE_LENGTH = {"duckdb": ("strlen",), "trino": ("to_utf8", "length")}  # elsewhere it has the standard's name
SPREADS = (exp.Stddev, exp.StddevSamp, exp.Variance, exp.CovarSamp)  # of one row, ClickHouse gives NaN for NULL
DIFFERENCES = {
    (exp.Upper, exp.Lower, exp.ILike): "Engines differ in changing the case of letters outside ASCII.",
    (exp.RegexpLike, exp.RegexpReplace, exp.RegexpExtract): "Engines differ in the syntax of regular expressions.",
    (exp.ArgMax, exp.ArgMin, exp.Mode): "Where rows tie, engines differ in which one ARG_MAX, ARG_MIN or MODE takes.",
    (exp.DayOfWeek, exp.Week): "Engines differ in how they number weeks and their days.",
    (exp.Substring, exp.Left, exp.Right, exp.StrPosition): "Some engines count positions in a text in bytes.",
}


def translate(statement: Statement, query: exp.Query, dialect: str) -> str:
    """`query` is the statement as written or as resolved. Raises sqlglot's UnsupportedError if it has no such form."""
    query, integer = query.copy(), _integer_divisions(statement)
    for node in reversed(list(query.walk())):
        if isinstance(node, exp.Div):
            _divide(node, node.meta.get(NODE) in integer, dialect)
        elif isinstance(node, exp.Avg) and node.this.is_type(exp.DType.DECIMAL) and dialect != statement.dialect:
            node.set("this", _as_float(node.this))  # some engines would keep only a few decimal places
        elif isinstance(node, exp.Case | exp.If | exp.Coalesce | exp.Greatest | exp.Least) and dialect != "duckdb":
            _floats_alike(node)
        elif isinstance(node, exp.Func) and function_name(node) == "uniqexact" and dialect != statement.dialect:
            node.replace(exp.Count(this=exp.Distinct(expressions=node.expressions)))
        elif isinstance(node, exp.Count) and not node.this:
            node.set("this", exp.Star())
        elif isinstance(node, SPREADS) and dialect == "clickhouse" != statement.dialect:
            whole = node.parent if node.arg_key == "this" and isinstance(node.parent, exp.Window | exp.Filter) else node
            whole.replace(exp.Anonymous(this="ifNotFinite", expressions=[whole.copy(), exp.null()]))
        elif _counts_bytes(node) and dialect != statement.dialect:
            node.replace(_byte_length(_arguments(node), dialect))
        elif isinstance(node, exp.Window) and dialect == "mysql":
            _nulls_by_a_key(node)
        elif isinstance(node, exp.RegexpReplace) and dialect == "spark" != statement.dialect:
            _with_dollars(node.args.get("replacement"))
    for select in query.find_all(exp.Select) if dialect != statement.dialect else ():
        for key in (select.args.get("order") or exp.Order()).expressions:
            if not isinstance(key.this, exp.Column):  # PostgreSQL knows an alias only as a whole sort key
                key.set("this", without_aliases(key.this, select))
    if dialect == "sqlite" != statement.dialect:
        adapt(query)  # here, where the types are known; sqlglot would lose what is a date
    return written_out(query, dialect)


def written_out(query: exp.Expr, dialect: str) -> str:
    """Without comments. It changes the tree, in which only the names that need it are then quoted."""
    for name in query.find_all(exp.Identifier):
        name.set("quoted", sql_name(name.name) != name.name)
    return query.sql(dialect, comments=False, unsupported_level=ErrorLevel.RAISE)


def differences_by_design(statement: Statement) -> Iterator[str]:
    """Where engines give the query's words different meanings, and which meaning it gets."""
    query, dialect = statement.resolved, statement.dialect
    if _integer_divisions(statement):
        yield f"Dividing integers drops the remainder on every engine, as in {dialect}."
    elif any(_of_integers(division) for division in query.find_all(exp.Div)):
        yield f"Dividing integers keeps the fraction on every engine, as in {dialect}."
    if any(map(_counts_bytes, query.walk())):
        yield f"The length of a text counts bytes on every engine, as in {dialect}."
    elif query.find(exp.Length):
        yield f"The length of a text counts characters on every engine, as in {dialect}."
    if any(
        cast.to.is_type(*INTEGERS) and cast.this.is_type(*exp.DataType.REAL_TYPES) for cast in query.find_all(exp.Cast)
    ):
        yield "Casting a fraction to an integer rounds on some engines and truncates on others. Use FLOOR or ROUND."
    yield from (text for kinds, text in DIFFERENCES.items() if query.find(*kinds))


def _floats_alike(choice: exp.Expr) -> None:
    """Beside a float, 0.5 is written 0.5e0: ClickHouse has no common type for a float and a decimal."""
    branches = [each.args["true"] if each.arg_key == "ifs" else each for each in choice.iter_expressions()]
    if any(each.is_type(*FLOATS) and not each.is_number for each in branches):
        for number in (each.find(exp.Literal) for each in branches if each.is_number):
            if number and re.fullmatch(r"\d*\.\d+", number.name):
                number.set("this", f"{number.name}e0")


def _byte_length(arguments: list[exp.Expr], dialect: str) -> exp.Expr:
    for function in BYTE_LENGTH.get(dialect, ("octet_length",)):
        arguments = [exp.Anonymous(this=function, expressions=arguments)]
    return arguments[0]


def _nulls_by_a_key(window: exp.Window) -> None:
    """MySQL has no NULLS LAST, and sqlglot adds a sort key for it only where a window has no frame."""
    order, frame = window.args.get("order"), window.args.get("spec")
    if not (order and frame and frame.text("kind").upper() == "ROWS"):
        return
    keys = []
    for key in order.expressions:
        if (first := bool(key.args.get("nulls_first"))) == bool(key.args.get("desc")):
            is_null = exp.paren(key.this).is_(exp.null())
            keys.append(exp.Ordered(this=is_null, desc=first, nulls_first=not first))
            key.set("nulls_first", not first)
        keys.append(key)
    order.set("expressions", keys)


def _with_dollars(replacement: exp.Expr | None) -> None:
    """Spark writes a back-reference as $1, and would take \\1 for the digit."""
    if replacement and replacement.is_string:
        replacement.set("this", re.sub(r"\\(\d)", r"$\1", replacement.name.replace("$", r"\$")))


def _of_integers(division: exp.Div) -> bool:
    return division.left.is_type(*INTEGERS) and division.right.is_type(*INTEGERS)


def _integer_divisions(statement: Statement) -> set[int | None]:
    def is_decimal(node: exp.Expr) -> bool:
        """In PostgreSQL a sum of 64-bit integers is a decimal, which sqlglot does not know."""
        return statement.dialect == "postgres" and isinstance(node, exp.Sum) and node.this.is_type(exp.DType.BIGINT)

    return {
        division.meta.get(NODE)
        for division in statement.resolved.find_all(exp.Div)
        if division.args.get("typed")
        and _of_integers(division)
        and not any(map(is_decimal, statement.inputs(division)))
    }


def _divide(division: exp.Div, integer: bool, dialect: str) -> None:
    typed = Dialect.get_or_raise(dialect).TYPED_DIVISION
    if integer:
        # The cast is for engines that read PostgreSQL's SQL, but keep the fraction.
        whole = exp.cast(division.copy(), exp.DType.BIGINT)
        division.replace(whole if typed else exp.IntDiv(this=division.left, expression=division.right))
        return
    exact = not (division.left.is_type(*FLOATS) or division.right.is_type(*FLOATS))
    if exact and dialect != "duckdb" and not division.left.is_type(exp.DType.INTERVAL):
        division.set("this", _as_float(division.left))
    division.set("typed", typed)


def _as_float(number: exp.Expr) -> exp.Expr:
    if isinstance(number, exp.Distinct):
        return exp.Distinct(expressions=[_as_float(each) for each in number.expressions])
    return exp.cast(number, exp.DType.DOUBLE)


def _counts_bytes(node: exp.Expr) -> bool:
    if isinstance(node, exp.Length):
        return bool(node.args.get("binary")) and node.parent is not None and node.this.is_type(*exp.DataType.TEXT_TYPES)
    return isinstance(node, exp.Func) and function_name(node) in ("strlen", "octet_length", "byte_length")


def _arguments(call: exp.Expr) -> list[exp.Expr]:
    return call.expressions if isinstance(call, exp.Anonymous) else [call.this]


def differences(statement: Statement, query: exp.Query, dialect: str) -> list[str]:
    return list(differences_by_design(statement))
