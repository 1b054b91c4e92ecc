"""A user's text for the engine that it was written for. It is edited in place, since printing a tree changes more."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import Token

from ..contracts.tables import Table, folded
from .resolution import NODE, Statement, order_keys
from .statements import Edit, edited, parse, quoted
from .translation import written_out
from .types.fields import field_start, table_names

MINDS_CASE = ("clickhouse", "mysql")  # also in names without quotes
AFTER_ORDER = (")", "ROWS", "RANGE", "GROUPS", "LIMIT", "OFFSET", "FETCH")
FORMAT_TOKENS = ("VAR", "JSON", "XML", "NULL", "VALUES")
MARK, PLACES_TRIED = "benchgate_mark", 20


def as_written(sql: str, dialect: str, ties_broken: Statement | None = None) -> str:
    """With the names that the tables have here, and the tie-breaks that the resolved statement has got.

    Comments go, so that the engine gets nothing that the check for queries has not seen.
    """
    tokens = [token for token in sqlglot.tokenize(sql, dialect) if token.token_type != TokenType.SEMICOLON]
    breaks = list(_tie_breaks(ties_broken, tokens)) if ties_broken else []
    if ties_broken and None in breaks:
        return written_out(ties_broken.resolved.copy(), dialect)
    comments = [(a.end + 1, b.start, " ") for a, b in pairwise(tokens) if sql[a.end + 1 : b.start].strip()]
    edits = [*filter(None, breaks), *_names(sql, dialect), *comments]
    return edited(sql[: tokens[-1].end + 1], edits)[tokens[0].start :]


def without_format(sql: str, dialect: str) -> str:
    """ClickHouse's FORMAT at the end only tells a client how to print the answer."""
    last = sqlglot.tokenize(sql.rstrip("; \n"), dialect)[-2:] if dialect == "clickhouse" else []
    kinds = [token.token_type.name for token in last]
    return sql[: last[0].start].rstrip() if kinds in (["FORMAT", name] for name in FORMAT_TOKENS) else sql


def _names(sql: str, dialect: str) -> Iterator[Edit]:
    """Tables and columns are stored under lower-case names, and in no schema that the query could know."""
    tables = table_names(query := parse("", sql, dialect))
    for name in query.find_all(exp.Identifier):
        start, end, owner = name.meta.get("start", 0), name.meta.get("end", -1) + 1, name.parent
        if name.find_ancestor(exp.Hint) or folded(sql[start + name.quoted : end - name.quoted]) != name.name:
            continue  # it was parsed out of a hint or a literal, and its position is one in that
        is_table = name.arg_key == ("table" if isinstance(owner, exp.Column) else "this")
        if isinstance(owner, exp.Column) and (first := field_start(owner, tables)):
            if any(name is part for part in owner.parts[:first]):  # a field keeps its case, as JSON minds that
                yield start, end, folded(sql[start:end])
        elif isinstance(owner, exp.Dot) and isinstance(owner.parent, exp.DataType):  # a type, with its schema
            yield start, end + (name is owner.this), "" if name is owner.this else folded(sql[start:end])
        elif is_table and isinstance(owner, exp.Table | exp.Column) and owner.args.get("db"):
            yield owner.parts[0].meta["start"], end, quoted(name.name, dialect)
        elif name.arg_key not in ("db", "catalog") and (name.quoted or dialect in MINDS_CASE):
            yield start, end, folded(sql[start:end])


def _tie_breaks(statement: Statement, tokens: Sequence[Token]) -> Iterator[Edit | None]:
    """None for one whose place in the text is not found."""
    twins = {node.meta.get(NODE): node for node in statement.resolved.walk()}
    for node in statement.written.find_all(exp.Window, exp.Select, exp.SetOperation, exp.AnyValue, exp.First, exp.Last):
        twin, keys = twins.get(node.meta[NODE]), order_keys(node)
        if twin is None:  # it has become MIN
            is_plain = "start" in node.meta and not isinstance(node.parent, exp.IgnoreNulls)
            yield (node.meta["start"], node.meta["end"] + 1, "min") if is_plain else None
        elif isinstance(node, exp.Window) and (name := node.args.get("alias")) and not twin.args.get("alias"):
            inlined = _printed(exp.Window(**twin.copy().args | {"this": exp.Var(this="f")}), statement)
            is_bare = not statement.sql[: name.meta["start"]].rstrip().endswith("(")
            yield (name.meta["start"], name.meta["end"] + 1, inlined.partition("OVER ")[2]) if is_bare else None
        elif (added := order_keys(twin)[len(keys) :]) and not any(key.name.lower() == "all" for key in keys):
            order = _printed(exp.Order(expressions=[key.copy() for key in added]), statement)
            opening = ", " if keys else " order by "
            at = _end_of_order(statement, node, opening, tokens)
            yield (at, at, f"{opening}{order.removeprefix('ORDER BY ')} ") if at else None


def _printed(part: exp.Expr, statement: Statement) -> str:
    """Without the names that resolving gave to subqueries which have none."""
    named = {name.name for name in statement.written.find_all(exp.Identifier)}
    for column in part.find_all(exp.Column):
        if column.table not in named:
            column.set("table", None)
    return written_out(part, statement.dialect)


def _end_of_order(statement: Statement, node: exp.Expr, opening: str, tokens: Sequence[Token]) -> int | None:
    """The tree does not say where a clause ends. So places are tried, until a key there joins the node's ORDER BY."""
    before = (part for part in node.iter_expressions() if part.arg_key not in ("limit", "offset", "spec"))
    last = max((each.meta.get("end", 0) for part in before for each in part.walk()), default=0)
    ends = [token.end + 1 for token, after in pairwise(tokens) if after.text.upper() in AFTER_ORDER]
    for at in [each for each in (*ends, tokens[-1].end + 1) if each > last][:PLACES_TRIED]:
        try:
            tree = sqlglot.parse_one(f"{statement.sql[:at]}{opening}{MARK} {statement.sql[at:]}", statement.dialect)
        except SqlglotError:
            continue
        key = next((each for each in tree.find_all(exp.Ordered) if each.name == MARK), None)
        owner = key and key.parent and key.parent.parent
        is_last = key and owner and order_keys(owner)[len(order_keys(node)) :] == [key]
        if is_last and _first_position(owner) == _first_position(node):
            return at
    return None


def _first_position(node: exp.Expr | None) -> int | None:
    return min((each.meta["end"] for each in node.walk() if _is_name(each)), default=None) if node else None


def _is_name(node: exp.Expr) -> bool:
    return "end" in node.meta and node.arg_key not in ("db", "catalog") and node.name != MARK


def with_plain_strings(sql: str, tables: Sequence[Table]) -> str:
    """SQLite reads a double-quoted word as a string if no column has that name."""
    tree = sqlglot.parse_one(sql, read="sqlite")
    given = {folded(each.name) for each in tree.find_all(exp.Identifier) if not isinstance(each.parent, exp.Column)}
    read = {folded(each.name) for each in tree.find_all(exp.Table)}
    names = (given - read) | {column.name for table in tables if table.name in read for column in table.columns}
    words = (each for each in tree.find_all(exp.Column) if each.this.args.get("quoted") and not each.table)
    for column in [each for each in words if folded(each.name) not in names]:
        column.replace(exp.Literal.string(column.name))
    return tree.sql("sqlite")
