"""Standard SQL in SQLite's terms. Each rule applies to all queries alike, and leaves SQLite's own forms as they are."""

from decimal import Decimal

from sqlglot import ErrorLevel, exp, parse_one
from sqlglot.dialects.sqlite import SQLite

from .rollup import without_rollup
from .sqlite_dates import of_dates, of_sqlite

VARIANCE = "max(avg(1.0 * :x * :x) - avg(:x) * avg(:x), 0)"
SAMPLE_VARIANCE = f"{VARIANCE} * count(:x) / (count(:x) - 1)"
SPREADS = {
    exp.VariancePop: VARIANCE,
    exp.Variance: SAMPLE_VARIANCE,
    exp.StddevPop: f"sqrt({VARIANCE})",
    exp.Stddev: f"sqrt({SAMPLE_VARIANCE})",
    exp.StddevSamp: f"sqrt({SAMPLE_VARIANCE})",
}
TEXT_FUNCTIONS = {
    exp.Left: "substr(:x, 1, :y)",
    exp.Right: "substr(:x, -:y, :y)",
    exp.StartsWith: "instr(:x, :y) = 1",
    exp.Contains: "instr(:x, :y) > 0",
}
ARITHMETIC = {exp.Add: Decimal.__add__, exp.Sub: Decimal.__sub__, exp.Mul: Decimal.__mul__}
# Whole numbers add up exactly, and the fractions stay so small that their rounding errors do not count.
SPLIT_SUM = "sum(trunc(:x)) + coalesce(sum(:x - trunc(:x)), 0)"


def rewrite(sql: str, *, split_sums: bool) -> str:
    if not isinstance(query := parse_one(sql, SQLite), exp.Query):
        return sql
    adapt(query)
    for join in query.find_all(exp.Join):
        if join.kind == "CROSS" and not (join.args.get("on") or join.args.get("using")):
            join.set("kind", None)  # sqlglot reads a comma as CROSS JOIN, by which SQLite fixes the order of joins
    for total in reversed(list(query.find_all(exp.Sum))) if split_sums else ():
        if _is_plain(total) and not _is_whole(total.this):
            total.replace(of_sqlite(SPLIT_SUM, x=total.this))
    return query.sql(SQLite, copy=False, unsupported_level=ErrorLevel.IGNORE)


def adapt(query: exp.Query) -> None:
    """In place. Some rules for dates need the types, which a user's query has and a benchmark's does not."""
    for select in reversed(list(query.find_all(exp.Select))):
        without_rollup(select)
    for named in query.find_all(exp.CTE):
        for table in () if named.parent and named.parent.args.get("recursive") else named.this.find_all(exp.Table):
            if not table.db and table.name.lower() == named.alias.lower() and not isinstance(named.this, exp.Union):
                table.set("db", exp.to_identifier("main"))  # or SQLite would take it for a recursion
    for node in reversed(list(query.walk())):
        if (other := _of_numbers(node) or of_dates(node) or _of_text(node)) is not None:
            other.type = node.type
            node.replace(other)


def _of_numbers(node: exp.Expr) -> exp.Expr | None:
    if operation := ARITHMETIC.get(type(node)):
        sides = [node.this.unnest(), node.expression.unnest()]
        if all(side.is_number for side in sides) and not all(side.is_int for side in sides):
            result = f"{operation(*(Decimal(side.to_py()) for side in sides)):f}"
            return exp.Literal.number(result if "." in result else f"{result}.0")
    elif isinstance(node, exp.Cast) and node.to.is_type(exp.DType.DECIMAL) and (sizes := node.to.expressions):
        unit = 10 ** int(sizes[1].name) if sizes[1:] else 1
        return of_sqlite(f"round(:x * {unit}.0) / {unit}.0", x=node.this)
    elif type(node) in SPREADS and _is_plain(node):
        return of_sqlite(SPREADS[type(node)], x=node.this)
    return None


def _of_text(node: exp.Expr) -> exp.Expr | None:
    if template := TEXT_FUNCTIONS.get(type(node)):
        return of_sqlite(template, x=node.this, y=node.expression)
    if isinstance(node, exp.Anonymous) and node.name.lower() == "octet_length":
        return of_sqlite("length(cast(:x as blob))", x=node.expressions[0])
    return None


def _is_plain(aggregate: exp.Expr) -> bool:
    """Without DISTINCT, FILTER or OVER."""
    qualified = aggregate.arg_key == "this" and isinstance(aggregate.parent, exp.Window | exp.Filter)
    return not qualified and not isinstance(aggregate.this, exp.Distinct)


def _is_whole(node: exp.Expr) -> bool:
    """Whether the text alone shows it."""
    if isinstance(node := node.unnest(), exp.Case):
        branches = [*(each.args["true"] for each in node.args["ifs"]), node.args.get("default")]
        return all(map(_is_whole, filter(None, branches)))
    if type(node) in ARITHMETIC:
        return _is_whole(node.this) and _is_whole(node.expression)
    is_cast = isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.INTEGER_TYPES)
    return is_cast or node.is_int or isinstance(node, exp.Mod)
