"""Find each `:name` in a query, and put a literal in its place."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import pairwise

import sqlglot
from sqlglot import TokenType, exp

Value = bool | int | float | Decimal | datetime | date | str


@dataclass(frozen=True)
class Use:
    name: str
    start: int
    end: int
    after_type: bool  # as in DATE :day, where only a string may follow


def uses(sql: str, dialect: str, names: Collection[str]) -> list[Use]:
    """sqlglot's tokens tell a parameter from the same characters in a string, a comment or a cast."""
    found = []
    for colon, word in pairwise(sqlglot.tokenize(sql, dialect)):
        name, before = sql[colon.end + 1 : word.end + 1].lower(), sql[max(0, colon.start - 40) : colon.start]
        if colon.token_type == TokenType.COLON and name in names and not re.search(r"[\w\])'\"]\Z", before):
            after_type = re.search(r"\b(date|timestamp(tz)?|interval)\s+\Z", before, re.IGNORECASE)
            found.append(Use(name, colon.start, word.end + 1, bool(after_type)))
    return found


def filled(sql: str, dialect: str, values: Mapping[str, Value]) -> str:
    for use in reversed(uses(sql, dialect, values)):
        value = values[use.name]
        sql = f"{sql[: use.start]}{literal(as_text(value) if use.after_type else value, dialect)}{sql[use.end :]}"
    return sql


def as_text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else f"{value:f}" if isinstance(value, Decimal) else str(value)


def literal(value: Value, dialect: str) -> str:
    text = as_text(value)
    if isinstance(value, float):
        # With an exponent, or engines would read it as a decimal, which need not equal the float in a column.
        text = text if "e" in text else f"{text}e0"
    if isinstance(value, bool | int | float | Decimal):
        return f"({text})" if text.startswith("-") else text  # or 5-:x would begin a comment
    quoted = exp.Literal.string(text)
    if dialect == "sqlite":  # which holds dates as text, and would cast a timestamp to its year
        return quoted.sql(dialect)
    if isinstance(value, datetime):
        return exp.cast(quoted, exp.DType.TIMESTAMPTZ if value.tzinfo else exp.DType.TIMESTAMPNTZ).sql(dialect)
    return (exp.cast(quoted, exp.DType.DATE) if isinstance(value, date) else quoted).sql(dialect)
