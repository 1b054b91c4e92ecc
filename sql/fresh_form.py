"""A query's fresh form: the same query with one more column, which holds a random text.

A cache may ignore comments, case and aliases, or key on the parsed statement or its plan. It cannot ignore a column of
the answer. The column is a constant at the end of the outermost select list, so the engine's work stays the same.

A cache of subqueries never sees that column. For it, each subquery also gets an always true condition on the random
text. Unlike a LIMIT, that stops no filter from being pushed down. Most engines fold it away before they plan.
"""

import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING

from ..contracts.workload import Query

if TYPE_CHECKING:
    import pyarrow as pa
    from sqlglot.tokenizer_core import Token

WITH_MARK = "benchgate.reference.marked_frame:with_mark"
SET_OPERATORS = {"UNION", "INTERSECT", "EXCEPT"}
CLAUSES = {"FROM", "WHERE", "GROUP_BY", "HAVING", "QUALIFY", "ORDER_BY", "LIMIT", "SEMICOLON"}
AFTER_WHERE = (CLAUSES | SET_OPERATORS | {"WINDOW", "OFFSET", "FETCH"}) - {"FROM", "WHERE"}
# Engines answer these from a table's statistics or an index, and some stop doing so if there is any condition.
FROM_STATISTICS = re.compile(
    r"select(\s*(count\(\*?\)|(min|max)\([^\s()]+\))( as \S+)?,?)+\s+from\s+\S+( as \S+)?", re.I
)


def new_mark() -> str:
    """Does not follow from the run's seed."""
    return f"c{secrets.token_hex(8)}"


def marked(query: Query, mark: str, dialect: str = "") -> Query:
    query = _inserted(
        query, dialect, lambda _, tokens: [(end, f", '{mark}' as {mark}") for end in _ends_of_select_lists(tokens)]
    )
    if query.dataframe:
        return replace(query, dataframe=WITH_MARK, parameters=(*query.parameters, query.dataframe, mark))
    return query


def has_subqueries(query: Query, dialect: str = "") -> bool:
    """Those of WITH and the branches of a UNION count too."""
    return any(
        sum(token.token_type.name == "SELECT" for token in _tokens(sql, dialect)) > 1 for sql in query.statements
    )


def marked_throughout(query: Query, mark: str, dialect: str = "") -> Query:
    """LIKE, because a cache that simplifies statements knows that 1 = 1, but does not match patterns."""
    query = _inserted(query, dialect, lambda sql, tokens: list(_conditions(sql, tokens, f"'{mark}' like 'c%'")))
    return marked(query, mark, dialect)


def unmarked(answers: "Sequence[pa.Table]", mark: str) -> "list[pa.Table] | None":
    """The answers to the query itself. None if they lack the column, as the engine then ran something else."""
    if answers and all(answer.num_columns and answer.column_names[-1].lower() == mark for answer in answers):
        return [answer.remove_column(answer.num_columns - 1) for answer in answers]
    return None


def _inserted(query: Query, dialect: str, places: "Callable[[str, list[Token]], list[tuple[int, str]]]") -> Query:
    """It inserts into the text, because writing a parsed statement out again would change more than that."""

    def changed(sql: str) -> str:
        for at, text in sorted(places(sql, _tokens(sql, dialect)), reverse=True):
            sql = f"{sql[:at]}{text}{sql[at:]}"
        return sql

    return replace(query, statements=tuple(map(changed, query.statements)))


def _tokens(sql: str, dialect: str) -> "list[Token]":
    from sqlglot import tokenize
    from sqlglot.errors import TokenError

    try:
        return tokenize(sql, dialect)
    except TokenError:
        return []


def _conditions(sql: str, tokens: "Sequence[Token]", condition: str) -> Iterator[tuple[int, str]]:
    """For each subquery with a FROM. `true and a or b` is `a or b`, so its own condition needs no parentheses."""
    kinds = [token.token_type.name for token in tokens]
    depths = list(accumulate((kind == "L_PAREN") - (kind == "R_PAREN") for kind in kinds))
    has_branches = any(kind in SET_OPERATORS and not depth for kind, depth in zip(kinds, depths, strict=True))
    for start in (index for index, kind in enumerate(kinds) if kind == "SELECT" and (depths[index] or has_branches)):
        depth, has_from, end = 0, False, start
        for end in range(start + 1, len(kinds) + 1):
            kind, before = kinds[end] if end < len(kinds) else "SEMICOLON", kinds[end - 1]
            depth += (kind == "L_PAREN") - (kind == "R_PAREN")
            is_keyword = not depth and before not in ("DOT", "ALIAS", "STAR" if kind == "EXCEPT" else "")
            if depth < 0 or (is_keyword and (kind == "WHERE" or kind in AFTER_WHERE)):
                break
            has_from |= is_keyword and kind == "FROM" and before != "DISTINCT"
        last = tokens[end - 1].end + 1
        if kinds[end : end + 1] == ["WHERE"]:
            yield tokens[end].end + 1, f" {condition} and "
        elif has_from and (
            kinds[end : end + 1] == ["GROUP_BY"] or not FROM_STATISTICS.fullmatch(sql, tokens[start].start, last)
        ):
            yield last, f" where {condition} "


def _ends_of_select_lists(tokens: "Sequence[Token]") -> Iterator[int]:
    """Of the outermost SELECT, or of each operand of a UNION, INTERSECT or EXCEPT."""
    kinds = ["", *(token.token_type.name for token in tokens), ""]  # so kinds[n + 1] belongs to tokens[n]
    depth, opened, in_operand, in_list = 0, 0, False, False
    for index, (before, kind, after) in enumerate(zip(kinds, kinds[1:], kinds[2:], strict=False)):
        depth += (kind == "L_PAREN") - (kind == "R_PAREN")
        if kind == "L_PAREN" and depth == 1:
            opened = index
        if depth:
            continue
        ends_operand = kind in SET_OPERATORS and before != "STAR"
        if in_list and (ends_operand or (kind in CLAUSES and before != "DISTINCT")):
            in_list = False
            yield tokens[index - 1].end + 1
        if kind == "SELECT":
            in_operand = in_list = True
        elif ends_operand:
            in_operand = False
        elif kind == "R_PAREN" and not in_operand:
            defines_cte = after == "ALIAS" or (opened and tokens[opened - 1].text.lower() in ("as", "materialized"))
            if not defines_cte:
                in_operand = True
                yield from _ends_of_select_lists(tokens[opened + 1 : index])
    if in_list:
        yield tokens[-1].end + 1
