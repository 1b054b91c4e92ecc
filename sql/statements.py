"""Parse a user's statement, and refuse any that is not a query."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import sqlglot
from sqlglot import Dialect, Parser, TokenType, exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.optimizer.scope import traverse_scope

from ..contracts.errors import BenchgateError, ClientError
from ..contracts.tables import folded, sql_name

LONGEST_QUERY = 100_000  # characters
Edit = tuple[int, int, str]  # the text that replaces sql[start:end]
DEEPEST_NESTING = 200  # levels of the syntax tree, where a chain of ANDs or ORs counts as one

# Functions of the supported engines that reach files, the network, the server's state or other SQL.
OUTSIDE = re.compile(
    r"(pg_|lo_|dblink|read_?|sniff_|parquet_|duckdb_|pragma_|http|ai_|dict|input_file|write_|\w+_to_xml|\w+_scan$)\w*"
    r"|file|url|s3|remote|executable|glob|getenv|getsetting|getmacro|query|query_table|json_execute_serialized_sql"
    r"|set_config|current_setting|nextval|setval|next_value_for|sleep\w*|ts_stat|ts_rewrite|(try_)?reflect|java_method"
    r"|catboostevaluate|joinget\w*|hascolumnintable|identifier"
)
TEXT_CAST = re.compile(r"::(text|character varying|bpchar)(?![\w$]|\s*[(\[])")
CAST_MATTERS = re.compile(r"(\|\||to_jsonb?\()\s*\Z")  # there a plain text may be an array, JSON or an error
WRITING = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Copy, exp.DDL, exp.Into, exp.Lock, exp.Command)
SERIES = (exp.GenerateSeries, exp.Unnest, exp.Explode, exp.JSONTable)
ROWS_OF_JSON = r"jsonb?_(array_elements|each)(_text)?|jsonb?_(object_keys|path_query|tree|to_record(set)?)"

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # it warns of statements that are refused here anyway


class NotAQuery(ClientError):
    """A statement that would change something. It refuses the whole folder."""


@contextmanager
def analysing(name: str) -> Iterator[None]:
    """sqlglot parses more than it, or we, can work with, and then fails with any kind of exception."""
    try:
        yield
    except (BenchgateError, OSError):
        raise
    except Exception as error:
        raise ClientError(
            "WORKLOAD_QUERY_UNTRANSLATABLE",
            f"benchgate cannot analyse {name} ({type(error).__name__}).",
            "It has a construct that benchgate or sqlglot does not handle.",
            "Write it in plainer SQL, or leave the query out.",
            source=name,
        ) from error


@contextmanager
def if_possible() -> Iterator[None]:
    """For an analysis without which the query can still be run and checked."""
    with suppress(ClientError), analysing("the query"):
        yield


def invalid_query(name: str, problem: str, action: str) -> ClientError:
    cause = "It has a mistake, or is written in another dialect than workload.toml names."
    return ClientError("WORKLOAD_QUERY_INVALID", f"{name} {problem}.", cause, action, source=name)


def parse(name: str, sql: str, dialect: str) -> exp.Expr:
    """With every name in lower case, since benchgate matches names whatever their case."""
    action = f'Correct it. If it is not {dialect} SQL, name its dialect in workload.toml, like dialect = "postgres".'
    try:
        sql = _without_text_casts(sql) if dialect == "postgres" and "'::" in sql else sql
        tree = _clickhouse_tree(sql) if dialect == "clickhouse" else _tree(sql, dialect)
    except ParseError as error:
        first = error.errors[0] if error.errors else {}
        word = str(first.get("highlight"))[:40]
        near = "a literal" if word[:1].isdigit() or set(word) & set("'\"$") else repr(word)  # a result may hold this
        where = f" at line {first['line']} of the query, near {near}" if first.get("line") else ""
        raise invalid_query(name, f"cannot be read{where}", action) from None
    except SqlglotError:
        raise invalid_query(name, "cannot be read: a quote or a comment may not be closed", action) from None
    except RecursionError:
        raise too_deep(name) from None
    if _depth(tree) > DEEPEST_NESTING:
        raise too_deep(name)
    for identifier in tree.find_all(exp.Identifier):
        identifier.set("this", folded(identifier.name))
    while isinstance(tree, exp.Subquery) and not any(tree.args.get(part) for part in ("order", "limit", "offset")):
        tree = tree.this.pop()
    return tree


def _without_text_casts(sql: str) -> str:
    """A dump writes 'month'::text, where sqlglot and the rules know only a plain text. No position changes."""
    for token in sqlglot.tokenize(sql, "postgres"):
        cast = token.token_type == TokenType.STRING and TEXT_CAST.match(sql, token.end + 1)
        if cast and not CAST_MATTERS.search(sql, max(0, token.start - 20), token.start):
            sql = sql[: cast.start()] + " " * len(cast[0]) + sql[cast.end() :]
    return sql


@cache
def _json_parser(dialect: str) -> type[Parser]:
    """sqlglot takes f(doc -> 'key') for a lambda. Only DuckDB has those, and never as a first argument."""
    usual = Dialect.get_or_raise(dialect).parser_class
    others = {token: parse for token, parse in usual.LAMBDAS.items() if token != TokenType.ARROW}

    def argument(parser: Any, *arguments: Any, **options: Any) -> exp.Expr | None:
        may_be_lambda = dialect == "duckdb" and parser._prev.token_type != TokenType.L_PAREN
        parser.LAMBDAS = usual.LAMBDAS if may_be_lambda else others
        return usual._parse_lambda(parser, *arguments, **options)

    return type("WithJsonArrows", (usual,), {"_parse_lambda": argument})


def _tree(sql: str, dialect: str) -> exp.Expr:
    if "->" in sql and dialect in ("postgres", "mysql", "sqlite", "duckdb"):
        known = Dialect.get_or_raise(dialect)
        trees = [tree for tree in _json_parser(dialect)(dialect=known).parse(known.tokenize(sql), sql) if tree]
        if len(trees) == 1:
            return trees[0]
    return sqlglot.parse_one(sql, read=dialect)


@cache
def _clickhouse_parser() -> type[Parser]:
    """sqlglot takes LIMIT BY for the query's LIMIT, and so cannot read a query that has both."""
    usual = Dialect.get_or_raise("clickhouse").parser_class

    def limit(parser: Parser) -> tuple[str, exp.Expr | None]:
        key, clause = usual.QUERY_MODIFIER_PARSERS[TokenType.LIMIT](parser)
        return "qualify" if clause.expressions else key, clause

    modifiers = {**usual.QUERY_MODIFIER_PARSERS, TokenType.LIMIT: limit}
    return type("WithLimitBy", (usual,), {"QUERY_MODIFIER_PARSERS": modifiers})


def _clickhouse_tree(sql: str) -> exp.Expr:
    """With LIMIT BY as the QUALIFY that means the same."""
    dialect = Dialect.get_or_raise("clickhouse")
    trees = [tree for tree in _clickhouse_parser()(dialect=dialect).parse(dialect.tokenize(sql), sql) if tree]
    clauses = [each for tree in trees for each in tree.find_all(exp.Limit) if each.arg_key == "qualify"]
    if len(trees) != 1 or any(not each.parent or each.parent.args.get("distinct") for each in clauses):
        return sqlglot.parse_one(sql, read=dialect)
    for clause in clauses:
        select = clause.parent
        assert isinstance(select, exp.Query)
        order = select.args.get("order") and select.args["order"].copy()
        place = exp.Window(this=exp.RowNumber(), partition_by=clause.expressions, order=order, over="OVER")
        for key in [*clause.expressions, *(each.this for each in (order.expressions if order else ()))]:
            if key.is_int:
                key.replace(select.selects[int(key.name) - 1].unalias().copy())
        skipped = clause.args.get("offset")
        kept = place.between(skipped + 1, skipped + clause.expression) if skipped else place <= clause.expression
        clause.replace(exp.Qualify(this=kept))
    return trees[0]


def edited(sql: str, edits: Iterable[Edit]) -> str:
    """Of edits that overlap, the first is made."""
    text, done = "", 0
    for start, end, new in sorted(edits):
        if start >= done:
            text, done = text + sql[done:start] + new, end
    return text + sql[done:]


def quoted(name: str, dialect: str, *, always: bool = False) -> str:
    """A name as that dialect writes it: in quotes if it needs them."""
    return exp.to_identifier(name, quoted=always or sql_name(name) != name).sql(dialect)


def too_deep(name: str) -> ClientError:
    return invalid_query(name, "is nested too deeply", "Flatten it, for example by moving subqueries into WITH.")


def _depth(tree: exp.Expr) -> int:
    deepest, pending = 0, [(tree, 1)]
    while pending:
        node, depth = pending.pop()
        deepest = max(deepest, depth)
        chained = isinstance(node, exp.Connector)
        pending += (
            (child, depth + (not chained or type(child) is not type(node))) for child in node.iter_expressions()
        )
    return deepest


def function_name(call: exp.Func) -> str:
    return (call.name if isinstance(call, exp.Anonymous | exp.AnonymousAggFunc) else call.sql_name()).lower()


def check_is_query(name: str, tree: exp.Expr) -> None:
    if problem := next(_side_effects(tree), None):
        is_value = isinstance(tree, exp.Query | exp.Values | exp.Pivot | exp.Condition | exp.Alias)
        raise (ClientError if is_value and not tree.find(*WRITING) else NotAQuery)(
            "WORKLOAD_QUERY_REFUSED",
            f"{name} {problem}.",
            "A workload holds only queries, which read its tables and nothing else.",
            "Remove it. Put data files in the folder, where each becomes a table, and CREATE TABLE in schema.sql.",
            source=name,
        )
    if parameter := tree.find(exp.Placeholder, exp.Parameter, exp.SessionParameter):
        word = parameter.name if parameter.name.isidentifier() else "name"
        action = f"Write it as :{word}, and give its values in workload.toml under [parameters], like {word} = [1, 2]."
        raise invalid_query(name, f"has a parameter with no values: {parameter.sql()[:40]}", action)


def stored_tables(name: str, tree: exp.Expr) -> list[exp.Table]:
    """The tables that it reads, without its own WITH clauses."""
    try:
        scopes = traverse_scope(tree)
    except SqlglotError as error:
        raise invalid_query(name, f"cannot be read: {str(error)[:200]}", "Correct it.") from None
    own = {id(table) for scope in scopes for table in scope.tables if not table.db and table.name in scope.cte_sources}
    return [table for table in tree.find_all(exp.Table) if id(table) not in own and not _is_series(table.this)]


def _is_series(call: exp.Expr) -> bool:
    """Whether it makes rows of its arguments alone."""
    return isinstance(call, SERIES) or (
        isinstance(call, exp.Func) and bool(re.fullmatch(ROWS_OF_JSON, function_name(call)))
    )


def _side_effects(tree: exp.Expr) -> Iterator[str]:
    if not isinstance(tree, exp.Query):
        yield f"is not a query: it begins with {tree.sql(comments=False).partition(' ')[0][:20].upper()}"
    for node in tree.walk():
        if isinstance(node, WRITING):
            yield f"writes or locks: it has {node.key.upper()}"
        elif isinstance(node, exp.Query) and (node.args.get("settings") or node.args.get("format")):
            yield "changes the engine's settings or output format"
        elif isinstance(node, exp.Table | exp.Lateral) and isinstance(node.this, exp.Func):
            if not _is_series(node.this):
                yield f"calls the table function {function_name(node.this)[:40]}"
        elif isinstance(node, exp.Func) and OUTSIDE.fullmatch(function_name(node)):
            yield f"calls {function_name(node)[:40]}, which reaches outside the workload's tables"
