"""GROUP BY ROLLUP, which SQLite lacks, as the UNION ALL of one grouping for each level."""

from sqlglot import exp

AFTER_GROUPING = ("expressions", "having", "order")


def without_rollup(select: exp.Select) -> None:
    """In place. The SELECT keeps its windows, order and limit, and reads its groups from a derived table."""
    if not (group := select.args.get("group")):
        return
    listed = [*group.expressions, *group.args.get("rollup", ())]
    rollups = [each for each in listed if isinstance(each, exp.Rollup)]
    if len(rollups) != 1 or group.find(exp.Cube, exp.GroupingSets, exp.Tuple):
        return
    always = [each for each in listed if each is not rollups[0]]
    keys = [*always, *rollups[0].expressions]
    parts = _read_from_groups(select, keys)
    source = {clause: select.args.get(clause) for clause in ("from_", "joins", "where")}

    def level(kept: list[exp.Expr]) -> exp.Query:
        columns = (_at_level(part, keys, kept).as_(f"grouped{number}") for number, part in enumerate(parts))
        grouping = exp.Group(expressions=[key.copy() for key in kept]) if kept else None
        return exp.Select(expressions=[*columns, exp.Count(this=exp.Star())], group=grouping, **source).copy()

    union = level(keys)
    for count in reversed(range(len(always), len(keys))):
        union = exp.Union(this=union, expression=level(keys[:count]), distinct=False)
    having = select.args.get("having")
    for clause in ("joins", "group", "having"):
        select.set(clause, None)
    select.set("from_", exp.From(this=union.subquery("levels", copy=False)))
    select.set("where", having and exp.Where(this=having.this))


def _read_from_groups(select: exp.Select, keys: list[exp.Expr]) -> list[exp.Expr]:
    """Replace each key, aggregate and GROUPING by a column. Returns what those columns stand for."""
    parts: list[exp.Expr] = []

    def is_part(node: exp.Expr) -> bool:
        is_window = node.arg_key == "this" and isinstance(node.parent, exp.Window)
        is_aggregate = isinstance(node, exp.AggFunc | exp.Grouping | exp.Filter) and not is_window
        return is_aggregate or any(_same(node, key) for key in keys)

    for output in [each for each in select.selects if isinstance(each, exp.Column)]:
        output.replace(exp.alias_(output.copy(), output.this.copy()))
    for clause in [each for each in select.iter_expressions() if each.arg_key in AFTER_GROUPING]:
        for node in list(filter(is_part, clause.walk(prune=lambda node: is_part(node) or isinstance(node, exp.Query)))):
            if node not in parts:
                parts.append(node.copy())
            node.replace(exp.column(f"grouped{parts.index(node)}"))
    return parts


def _at_level(part: exp.Expr, keys: list[exp.Expr], kept: list[exp.Expr]) -> exp.Expr:
    def among(node: exp.Expr, listed: list[exp.Expr]) -> bool:
        return any(_same(node, key) for key in listed)

    if isinstance(part, exp.Grouping):
        return exp.Literal.number(int("".join("0" if among(each, kept) else "1" for each in part.expressions), 2))
    return exp.null() if among(part, keys) and not among(part, kept) else part


def _same(node: exp.Expr, key: exp.Expr) -> bool:
    if isinstance(node, exp.Column) and isinstance(key, exp.Column) and not (node.table and key.table):
        return node.name.lower() == key.name.lower()
    return node == key
