"""Trino rounds a quotient or an average of decimals to their own places, so it is given floats."""

from sqlglot import ErrorLevel, exp, parse_one


def rewrite(sql: str) -> str:
    """A user's division of integers arrives as CAST(a / b AS BIGINT), which would round a float."""
    query, one = parse_one(sql, "trino"), exp.Literal.number("1e0")
    for node in reversed(list(query.find_all(exp.Div, exp.Avg))):
        if isinstance(node, exp.Avg):
            for value in node.this.expressions if isinstance(node.this, exp.Distinct) else [node.this]:
                value.replace(one * value)
        elif not _is_whole(node):
            node.set("this", exp.Mul(this=node.this, expression=one.copy()))
    return query.sql("trino", copy=False, unsupported_level=ErrorLevel.RAISE)


def _is_whole(part: exp.Expr) -> bool:
    while isinstance(part.parent, exp.Binary):
        part = part.parent
    return isinstance(part.parent, exp.Cast) and part.parent.is_type(exp.DType.BIGINT)
