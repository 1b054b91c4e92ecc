"""Change a query by one step: a comparison, a join's kind, a DISTINCT, or a dropped predicate."""

from collections.abc import Iterator

from sqlglot import exp

OTHER_COMPARISONS = {
    exp.LT: (exp.LTE, exp.GT),
    exp.LTE: (exp.LT,),
    exp.GT: (exp.GTE, exp.LT),
    exp.GTE: (exp.GT,),
    exp.EQ: (exp.GTE,),
    exp.NEQ: (exp.LT,),
}


def mutants(query: exp.Expr) -> Iterator[tuple[str, exp.Expr]]:
    """Each with a name that is unique within the query."""
    names: list[str] = []
    for number, node in enumerate(query.walk()):
        for change, other in _changes(node):
            mutant = query.copy()
            target = list(mutant.walk())[number]
            names.append(" ".join(change.split())[:90])
            name = names[-1] + (f" #{names.count(names[-1])}" if names.count(names[-1]) > 1 else "")
            target.replace(other)
            yield name, other if target is mutant else mutant


def _changes(node: exp.Expr) -> Iterator[tuple[str, exp.Expr]]:
    for kind in OTHER_COMPARISONS.get(type(node), ()):
        other = kind(this=node.this.copy(), expression=node.expression.copy())
        yield f"compare {other.sql()}", other
    if isinstance(node, exp.Between):
        value, low, high = node.this, node.args["low"], node.args["high"]
        for other in (exp.and_(value > low, value <= high), exp.and_(value >= low, value < high)):
            yield f"compare {other.sql()}", exp.paren(other)
    if isinstance(node, exp.Join) and node.args.get("on"):
        for side in ("", "LEFT", "RIGHT", "FULL"):
            if side != node.side:
                yield f"{side or 'INNER'} JOIN {node.this.sql()}", _with(node, side=side or None, kind=None)
    if isinstance(node, exp.Count | exp.Sum | exp.Avg) and not node.this.is_star:
        has = isinstance(node.this, exp.Distinct)
        other = _with(
            node, this=node.this.expressions[0].copy() if has else exp.Distinct(expressions=[node.this.copy()])
        )
        yield other.sql(), other
    if isinstance(node, exp.Select) and _may_repeat_rows(node):
        yield f"SELECT DISTINCT {node.selects[0].sql()}", _with(node, distinct=exp.Distinct())
    is_term = isinstance(node.parent, exp.Connector | exp.Where | exp.Having) and not isinstance(node, exp.Connector)
    if is_term and not isinstance(node, exp.Paren):
        yield f"drop {node.sql()}", exp.false() if isinstance(node.parent, exp.Or) else exp.true()


def _with(node: exp.Expr, **parts: object) -> exp.Expr:
    other = node.copy()
    for name, value in parts.items():
        other.set(name, value)
    return other


def _may_repeat_rows(select: exp.Select) -> bool:
    """Elsewhere DISTINCT plainly changes nothing: under IN or EXISTS, on one row, or on groups that show their keys."""
    if select.find_ancestor(exp.In, exp.Exists):
        return False
    if group := select.args.get("group"):
        shown = {each.sql() for own in select.selects for each in (own.unalias(), exp.column(own.alias_or_name))}
        return not {key.sql() for key in group.expressions} <= shown
    return not any(
        call.parent_select is select and not call.find_ancestor(exp.Window) for call in select.find_all(exp.AggFunc)
    )
