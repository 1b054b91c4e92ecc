"""The other ways in which a correct engine may round, each written as a query.

Engines round a half up, away from zero or to the even digit, and a float that should be a half may fall on either side.
They keep different numbers of places in a quotient of decimals, and floats that cancel leave a little of their last
digits. How far that moves an answer depends on the rows, so an auditor computes it: each step that rounds is
pushed down, or up, by as much as it can be off.
"""

from collections.abc import Callable, Iterator

from sqlglot import exp

from ..resolution import Statement
from ..rules import DIVIDING
from ..templates import fill, filled, parsed

Push = Callable[[exp.Expr], int]  # gives a step's direction: -1 for down, 1 for up, or one of these two for halves
AWAY, EVEN = 2, 3
NOISE = "1e-13"  # of the size of the terms, in what is added up in floats
# How far each aggregate can be off, from aggregates of its arguments :x and :y.
SPREAD = f"{NOISE} * avg(abs(:x))"
ERRORS: dict[tuple[type[exp.Expr], ...], str] = {
    (exp.Sum,): f"{NOISE} * sum(abs(:x))",
    (exp.Avg, exp.Stddev, exp.StddevSamp, exp.StddevPop, exp.RegrIntercept, exp.RegrAvgy): SPREAD,
    (exp.Variance, exp.VariancePop): f"power({SPREAD}, 2)",
    (exp.CovarPop, exp.CovarSamp): f"{NOISE} * avg(abs(:x)) * avg(abs(:y))",
    (exp.RegrSxy,): f"{NOISE} * sum(abs(:x)) * avg(abs(:y))",
    (exp.RegrSlope,): f"{SPREAD} / nullif(stddev_pop(:y), 0)",
    (exp.Corr, exp.RegrR2, exp.Skewness, exp.Kurtosis): NOISE,
}
EXACT = (exp.DType.DECIMAL, *exp.DataType.INTEGER_TYPES)
SIX_PLACES = "least(1e-6, 1e-4 * abs(:x))"  # of a quotient of decimals; a small one must still have four digits right


def other_roundings(statement: Statement) -> Iterator[exp.Query]:
    """The likeliest first. None if nothing in the query rounds."""
    query = statement.resolved
    if not (steps := [node for node in query.walk() if rounds(node)]):
        return
    opposed = {
        _identity(node)
        for each in query.find_all(exp.Sub, exp.Div, exp.Neg, exp.LT, exp.LTE)
        for node in statement.inputs(each.this if isinstance(each, exp.Neg | exp.LT | exp.LTE) else each.expression)
        if rounds(node)
    }
    pushes: list[Push] = [lambda _: EVEN, lambda _: AWAY] * any(map(_rounds_halves, steps))
    pushes += [lambda _: -1, lambda _: 1]
    if opposed and opposed != set(map(_identity, steps)):  # as in a - b, which is least if a goes down and b up
        pushes += [lambda step, sign=sign: -sign if _identity(step) in opposed else sign for sign in (-1, 1)]
    for push in pushes:
        yield _pushed(query.copy(), push)


def _identity(step: exp.Expr) -> object:
    """The same for a step and its copy in GROUP BY, which must stay alike."""
    return step.sql()


def rounds(node: exp.Expr) -> bool:
    return _rounds_halves(node) or bool(_error_of(node))


def _rounds_halves(node: exp.Expr) -> bool:
    is_cast = (
        isinstance(node, exp.Cast) and node.to.is_type(exp.DType.DECIMAL) and not isinstance(node.this, exp.Literal)
    )
    return (isinstance(node, exp.Round) or is_cast) and not node.this.is_type(*exp.DataType.TEXT_TYPES)


def _error_of(node: exp.Expr) -> str | None:
    """For a step that is off by a little, whatever its value."""
    operands = [each for each in (node.args.get("this"), node.args.get("expression")) if isinstance(each, exp.Expr)]
    if not operands or isinstance(operands[0], exp.Distinct):
        return None
    exact = all(each.is_type(*EXACT) or each.is_number for each in operands)
    if isinstance(node, DIVIDING) and exact and any(each.is_type(exp.DType.DECIMAL) for each in operands):
        return SIX_PLACES
    if (isinstance(node, exp.Sum | exp.Avg) and exact) or operands[0].is_type(exp.DType.BOOLEAN, exp.DType.INTERVAL):
        return None
    return next((error for kinds, error in ERRORS.items() if isinstance(node, kinds)), None)


def _pushed(query: exp.Query, push: Push) -> exp.Query:
    steps = [(node, push(node), _error_of(node)) for node in query.walk() if rounds(node)]
    for step, direction, error in reversed(steps):
        if not error:
            step.replace(_rounded(step, direction))
        elif direction in (-1, 1):
            whole = step
            while whole.arg_key == "this" and isinstance(whole.parent, exp.Filter | exp.Window | exp.WithinGroup):
                whole = whole.parent
            margin = fill(error, x=whole) if error == SIX_PLACES else _margin(error, step, whole)
            whole.replace(fill(f"(:x + {direction} * coalesce(:y, 0))", x=whole, y=margin))
    return query


def _margin(error: str, call: exp.Expr, whole: exp.Expr) -> exp.Expr:
    """Its aggregates get the FILTER and OVER of the call."""
    margin = parsed(error, "duckdb").copy()
    for aggregate in list(margin.find_all(exp.AggFunc)):
        wrapped = whole.copy()
        inner = next(each for each in wrapped.walk() if type(each) is type(call))
        own = filled(aggregate, x=call.this, y=call.expression)
        inner.replace(own)
        aggregate.replace(own if inner is wrapped else wrapped)
    return margin


def _rounded(step: exp.Expr, direction: int) -> exp.Expr:
    """Only a value at a half, or within a float's noise of one, comes out otherwise."""
    value = exp.cast(step.this, exp.DType.DOUBLE)
    noise = "1e-15" if step.this.is_type(*EXACT) else "1e-7" if step.this.is_type(exp.DType.FLOAT) else "1e-12"

    def of(sql: str) -> exp.Expr:
        rounded = step.copy()
        rounded.set("this", fill(sql, x=value))
        return rounded

    down, up = (of(f":x {sign} ({noise} * abs(:x) + 1e-7 * {_unit(step):e})") for sign in "-+")
    forms = {
        -1: ":down",
        1: ":up",
        AWAY: "case when :x < 0 then :down else :up end",
        EVEN: "case when :down = :up then :up else 2 * :half end",
    }
    return fill(forms[direction], x=value, down=down, up=up, half=of(":x * 5e-1"))


def _unit(step: exp.Expr) -> float:
    """Of the last place. Zero if the query does not state it."""
    if isinstance(step, exp.Cast):
        return 10.0 ** -int(step.to.expressions[1].name) if step.to.expressions[1:] else 0
    places = step.args.get("decimals") or exp.Literal.number(0)
    return 10.0 ** -max(-18, min(18, int(places.to_py()))) if places.is_int else 0
