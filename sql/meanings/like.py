"""Escapes in LIKE. Standard SQL has none without ESCAPE, but in many dialects a backslash is one."""

import re

from sqlglot import exp

from .patterns import Topics, Translation

DIALECTS = ("postgres", "redshift", "mysql", "clickhouse", "spark", "databricks", "bigquery")


def _has_backslash(like: exp.Like | exp.ILike) -> bool:
    return not isinstance(like.parent, exp.Escape) and like.expression.is_string and "\\" in like.expression.name


def with_escape(like: exp.Like | exp.ILike, work: Translation) -> exp.Expr | None:
    if work.statement.dialect not in DIALECTS or not _has_backslash(like):
        return None
    return exp.Escape(this=like.copy(), expression=exp.Literal.string("\\"))


def _doubled(like: exp.Like | exp.ILike, _: Translation) -> exp.Expr | None:
    if not _has_backslash(like):
        return None
    like.set("expression", exp.Literal.string(like.expression.name.replace("\\", "\\\\")))
    return like


def _without_escape(escape: exp.Escape, _: Translation) -> exp.Expr | None:
    def with_backslash(piece: str) -> str:
        is_special = piece == "\\" or (len(piece) == 2 and piece[1] in "%_\\")
        return "\\" * is_special + piece[-1]

    like, mark = escape.this.copy(), escape.expression.name
    if not (isinstance(like, exp.Like | exp.ILike) and like.expression.is_string and len(mark) == 1):
        return None
    pieces = re.findall(f"{re.escape(mark)}.|.", like.expression.name, re.DOTALL)
    like.set("expression", exp.Literal.string("".join(map(with_backslash, pieces))))
    return like


BACKSLASH_ESCAPES: Topics = {"an escape in LIKE": {exp.Escape: _without_escape, (exp.Like, exp.ILike): _doubled}}
