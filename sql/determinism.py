"""Find where SQL leaves an answer open in a way that no comparison of rows could allow for."""

import re
from collections.abc import Iterator

from sqlglot import exp

from .estimates import estimate_of, is_approximate
from .resolution import order_keys
from .statements import function_name

VOLATILE = re.compile(
    r"rand(om|n|str|constant|canonical|32|64|uniform|normal)?|(gen_?random_|generate_?)?uuid(v[47])?|now(64)?|today"
    r"|yesterday|getdate|sysdate|(get_)?current_\w+|local_?time(stamp)?|utc_(date|time|timestamp)|version"
    r"|(clock|statement|transaction)_timestamp|timeofday|session_user|monotonically_increasing_id"
)
BY_POSITION = (exp.RowNumber, exp.Ntile, exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, exp.NthValue)
CONCATENATING = (exp.GroupConcat, exp.ArrayAgg, exp.JSONArrayAgg)
JSON_LISTS = ("jsonb_agg", "json_arrayagg", "json_group_array")  # likewise, but unknown to sqlglot


def why_uncheckable(query: exp.Expr) -> str | None:
    """Why two correct engines would give answers that cannot be compared, and what to change."""
    return next(_open_answers(query), None)


def _open_answers(query: exp.Expr) -> Iterator[str]:
    for node in query.walk():
        if isinstance(node, exp.Func) and VOLATILE.fullmatch(function_name(node)):
            yield f"{function_name(node)}() differs from call to call. Use a constant or a parameter."
        elif is_approximate(node) and not estimate_of(node):
            yield (
                "It has an estimate whose error has no known bound. Use the exact function, or a plain approximate "
                "count or quantile, with one level and the usual accuracy."
            )
        elif isinstance(node, exp.TableSample):
            yield "It reads a random sample. Filter on a column instead."
        elif _concatenates(node) and not node.find(exp.Order):
            if not isinstance(node.parent, exp.WithinGroup | exp.Window):
                yield "It joins values into a text or a list in no stated order. Give the aggregate an ORDER BY."
        elif isinstance(node, exp.Query) and (node.args.get("limit") or node.args.get("offset")):
            try:
                row_range(node)
            except (ValueError, AttributeError):
                yield "Its LIMIT or OFFSET is not a plain number of rows. Give a number or a parameter, or use QUALIFY."
            if node is not query and not node.args.get("order") and not isinstance(node.parent, exp.Exists):
                yield "A subquery has a LIMIT and no ORDER BY, so it may keep any rows. Give it an ORDER BY."


def _concatenates(node: exp.Expr) -> bool:
    return isinstance(node, CONCATENATING) or (isinstance(node, exp.Anonymous) and node.name.lower() in JSON_LISTS)


def row_range(query: exp.Query) -> tuple[int | None, int]:
    """Its LIMIT and OFFSET. WITH TIES leaves no choice of rows, so it counts as no limit."""
    limit, offset = query.args.get("limit"), query.args.get("offset")
    options = limit and limit.args.get("limit_options")
    if (options and options.args.get("percent")) or (limit and limit.expressions) or (offset and offset.expressions):
        raise ValueError("not a number of rows")
    skipped = int(offset.expression.sql()) if offset else 0
    if not limit or (options and options.args.get("with_ties")):
        return None, skipped
    count = limit.args.get("count") or limit.expression or exp.Literal.number(1)
    return (None if count.sql().upper() in ("ALL", "NULL") else int(count.sql())), skipped


def break_ties(query: exp.Query) -> bool:
    """Add sort keys to a resolved query wherever a tie would decide which values come out. True if any was added.

    ROW_NUMBER, LAG or a subquery's LIMIT may take tied rows in any order, and all that is computed from them then
    differs. The added keys choose one of the answers that SQL allows, and the same one on every engine.
    """
    added = False
    for select in list(query.find_all(exp.Select, exp.SetOperation)):
        distinct = select.args.get("distinct")
        picks_rows = isinstance(distinct, exp.Distinct) and distinct.args.get("on")
        if picks_rows and not select.args.get("order"):
            added |= _extend_order(select, picks_rows.expressions)
        if picks_rows or (select is not query and select.args.get("order") and row_range(select) != (None, 0)):
            sorted_by = [key.this for key in select.args["order"].expressions]
            outputs = [each for each in select.selects if each.unalias() not in sorted_by]
            added |= _extend_order(select, [exp.column(each.alias_or_name, quoted=True) for each in outputs])
    for window in list(query.find_all(exp.Window)):
        if window.arg_key != "windows" and (select := window.parent_select) and _depends_on_ties(window, select):
            _inline_named_window(window, select)
            partition = window.args.get("partition_by") or []
            added |= _extend_order(window, [key for key in _row_identity(select) if key not in partition])
    for call in list(query.find_all(exp.AnyValue, exp.First, exp.Last)):
        whole = call.parent if isinstance(call.parent, exp.IgnoreNulls) else call
        if not isinstance(whole.parent, exp.Window) and not call.find(exp.Order):
            whole.replace(exp.Min(this=call.this))
            added = True
    return added


def _named_window(window: exp.Window, select: exp.Select) -> exp.Window | None:
    return next((each for each in select.args.get("windows") or () if each.name == window.alias), None)


def _inline_named_window(window: exp.Window, select: exp.Select) -> None:
    if named := _named_window(window, select):
        for part, value in named.copy().args.items():
            if part in ("partition_by", "order", "spec") and not window.args.get(part):
                window.set(part, value)
        window.set("alias", None)


def _depends_on_ties(window: exp.Window, select: exp.Select) -> bool:
    frame = window.args.get("spec") or (_named_window(window, select) or window).args.get("spec")
    if frame and frame.text("kind").upper() != "ROWS" and not window.this.find(*BY_POSITION[:4]):
        return False
    bounded = frame and {frame.text("start").upper(), frame.text("end").upper()} != {"UNBOUNDED"}
    return bool(bounded or window.this.find(*BY_POSITION))


def _row_identity(select: exp.Select) -> list[exp.Expr]:
    """Rows that agree on these can change places without changing the answer."""
    if group := select.args.get("group"):
        return list(group.expressions) or list(group.find_all(exp.Column))
    if any(not isinstance(call.parent, exp.Window) for each in select.selects for call in each.find_all(exp.AggFunc)):
        return []
    parts = [*select.selects, *filter(None, map(select.args.get, ("qualify", "order")))]
    return [c for part in parts for c in part.find_all(exp.Column) if c.table and c.parent_select is select]


def _extend_order(node: exp.Expr, keys: list[exp.Expr]) -> bool:
    present = order_keys(node)
    new = [key for key in dict.fromkeys(keys) if key not in [each.this for each in present]]
    if new:
        added = [exp.Ordered(this=key.copy(), nulls_first=False) for key in new]
        node.set("order", exp.Order(expressions=[*present, *added]))
    return bool(new)
