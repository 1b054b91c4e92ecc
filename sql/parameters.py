"""Find each parameter in a query, such as `:name`, `$1` or `?`, and put a literal in its place."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import count

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.tokenizer_core import Token

Scalar = bool | int | float | Decimal | datetime | date | str
Value = Scalar | tuple[Scalar, ...]

NAMED = re.compile(r"(?<![\w\])'\"]):([^\W\d]\w*)|\$(\w+)(?![\w$])")
NUMBERED = re.compile(r"\$(\d+)(?![\w$])|\?(\d*)")
TYPED = re.compile(r"\{\s*(\w+)\s*:\s*([A-Za-z][^{}]*?)\s*\}")  # ClickHouse's {name:Type}
HAS_QUESTION_MARK_OPERATOR = ("postgres", "clickhouse")  # for a key of JSON, and for `a ? b : c`
BEFORE_A_VALUE = re.compile(
    r"[^\w)\]'\"`]+|select|distinct|(pre)?where|having|on|and|or|not|between|in|i?like|to|escape|case|when|then|else"
    r"|(\w+\s+)?by|similar\s+to|limit|offset|first|next|from|for|zone|interval|date|timestamp(tz)?"
)


@dataclass(frozen=True)
class Use:
    name: str
    start: int
    end: int
    before: Sequence[Token]  # the last few
    after: Token | None
    type: str | None = None

    def follows(self, pattern: str) -> bool:
        return bool(re.search(rf"(^| )({pattern})\Z", " ".join(map(_word, self.before))))


def uses(sql: str, dialect: str, names: Collection[str]) -> Iterator[Use]:
    """Those of the `names`, and all that can only be parameters. The first `?` is named 1, as `$1` is.

    sqlglot's tokens tell a parameter from the same characters in a string, a comment or a cast.
    """
    tokens, numbers, end = sqlglot.tokenize(tokenizable(sql, dialect), dialect), count(1), 0
    for at, token in enumerate(tokens):
        if token.start < end:
            continue
        before, type_ = tokens[max(0, at - 3) : at], None
        if dialect == "clickhouse" and (found := TYPED.match(sql, token.start)):
            name, type_ = found.groups()
        elif (found := NUMBERED.match(sql, token.start)) and not _is_operator(found[0], before, end, dialect):
            name = found[1] or found[2] or str(next(numbers))
        elif not (found := NAMED.match(sql, token.start)) or (name := found[1] or found[2]).lower() not in names:
            continue
        end = found.end()
        after = next((each for each in tokens[at : at + 100] if each.start >= end), None)
        yield Use(name.lower(), token.start, end, before, after, type_)


def tokenizable(sql: str, dialect: str) -> str:
    """Of the same length. In ClickHouse's SQL, sqlglot takes `$1, $` for the start of a string."""
    return re.sub(r"(?<![\w$])\$(?=\d+(?![\w$]))", "?", sql) if dialect == "clickhouse" else sql


def _is_operator(text: str, before: Sequence[Token], last_end: int, dialect: str) -> bool:
    """`last_end` is that of the parameter before it."""
    may_be = text[0] == "?" and dialect in HAS_QUESTION_MARK_OPERATOR
    return may_be and bool(before) and (before[-1].end < last_end or not BEFORE_A_VALUE.fullmatch(_word(before[-1])))


def _word(token: Token) -> str:
    is_quoted = token.token_type == TokenType.IDENTIFIER or token.token_type.name.endswith("STRING")
    return "'" if is_quoted else token.text.lower()


def filled(sql: str, dialect: str, values: Mapping[str, Value]) -> str:
    for use in reversed([use for use in uses(sql, dialect, values) if use.name in values]):
        start, text = _in_place_of(use, values[use.name], dialect)
        left, right = " " * sql[start - 1 : start].isalnum(), " " * sql[use.end : use.end + 1].isalnum()  # LIMIT?
        sql = f"{sql[:start]}{left}{text}{right}{sql[use.end :]}"
    return sql


def _in_place_of(use: Use, value: Value, dialect: str) -> tuple[int, str]:
    """Where the text begins, and the text."""
    if use.follows("date|timestamp(tz)?|interval"):  # only a string may follow these
        return use.start, literal(as_text(value), dialect)
    item_type = use.type and re.sub(r"\AArray\((.*)\)\Z", r"\1", use.type)
    items = ", ".join(_typed(item, item_type, dialect) for item in (value if isinstance(value, tuple) else [value]))
    is_alone = use.after is not None and use.after.token_type == TokenType.R_PAREN
    if use.follows("in"):
        return use.start, f"({items})"
    if is_alone and use.follows(r"in \("):
        return use.start, items
    is_list = isinstance(value, tuple)
    # IN gives each item the column's type, as a bound array has. An array of texts would not compare with UUIDs.
    if is_list and is_alone and use.follows(r"= (any|some) \(|(<>|!=) all \("):
        return use.before[0].start, f"{'not ' * use.follows('all .')}in ({items}"
    if is_list:
        return use.start, exp.Array(expressions=[exp.Var(this=items)]).sql(dialect)
    return use.start, items


def _typed(value: Scalar, type_: str | None, dialect: str) -> str:
    """A cast only where it matters, since LIMIT takes none, and some rules of translation need a plain text."""
    plain = {str: "String", int: r"U?Int\d+"}.get(type(value))
    if not type_ or (plain and re.fullmatch(plain, type_)):
        return literal(value, dialect)
    return f"CAST({literal(as_text(value), dialect)} AS {type_})"


def as_text(value: Value) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(repr(item) if isinstance(item, str) else as_text(item) for item in value)}]"
    return str(value).lower() if isinstance(value, bool) else f"{value:f}" if isinstance(value, Decimal) else str(value)


def literal(value: Scalar, dialect: str) -> str:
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
