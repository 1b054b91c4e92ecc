"""Put a workload's `now` in place of each reading of the clock. The text is edited in place, and the zone is UTC."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import NamedTuple

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.tokenizer_core import Token

from ..contracts.tables import Table
from .parameters import literal
from .resolution import resolve
from .statements import Edit, edited, if_possible, parse

# Each dialect's forms of the instant {0}, with the names that it calls them by. They take the place of the usual ones.
ZONED = "now current_timestamp get_current_timestamp systimestamp"
ZONED += " transaction_timestamp statement_timestamp clock_timestamp"
LOCAL = "localtimestamp current_localtimestamp current_datetime sysdate utc_timestamp getdate getutcdate sysdatetime"
DATE, TIME = "current_date curdate today utc_date", "localtime current_localtime curtime utc_time"
FORMS = {
    "": {
        ZONED: "CAST('{0}+00:00' AS TIMESTAMPTZ)",
        LOCAL: "CAST('{0}' AS TIMESTAMPNTZ)",
        DATE: "CAST('{0:%F}' AS DATE)",
        TIME: "CAST('{0:%T}' AS TIME)",
        "current_time get_current_time": "CAST('{0:%T}+00:00' AS TIMETZ)",
    },
    "mysql": {
        f"now current_timestamp localtime {LOCAL}": "CAST('{0}' AS DATETIME)",
        "current_time": "CAST('{0:%T}' AS TIME)",
    },
    "clickhouse": {
        "now current_timestamp nowinblock utctimestamp utc_timestamp": "toDateTime('{0}', 'UTC')",
        "now64 nowinblock64": "toDateTime64('{0}', {digits})",
        DATE: "toDate('{0:%F}')",
        "yesterday": "toDate('{yesterday:%F}')",
    },
    "sqlite": {"current_timestamp": "'{0}'", "current_date": "'{0:%F}'", "current_time": "'{0:%T}'"},
}
BARE = {  # those that need no parentheses
    "": "current_date|current_time(stamp)?|localtime(stamp)?",
    "mysql": "(current_|utc_)(date|time|timestamp)|localtime(stamp)?",
    **dict.fromkeys(("clickhouse", "sqlite"), "current_(date|time|timestamp)"),
    **dict.fromkeys(("oracle", "redshift"), "current_(date|timestamp)|localtimestamp|sys(date|timestamp)"),
}
SQLITE_DATES = ("date", "time", "datetime", "julianday", "unixepoch", "strftime", "timediff")
DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
SPECIAL_TEXT = re.compile(rf"\s*(?:now|({'|'.join(DAYS)})( [\d:]+)?)\s*", re.IGNORECASE)
HAS_SPECIAL_TEXTS = ("postgres", "redshift", "spark", "databricks")
NAMES = {*" ".join(chain(*FORMS.values())).split(), *SQLITE_DATES, "age", "ago", "unix_timestamp"}


class Word(NamedTuple):
    """A name in a query, with its arguments if it is called."""

    name: str
    start: int
    end: int
    arguments: list[list[Token]] | None


def pinned(sql: str, dialect: str, now: datetime, tables: Sequence[Table] = ()) -> str:
    """Only with `tables` can it tell that `day < 'today'` reads the clock, and `word < 'today'` does not."""
    now, words = now.replace(tzinfo=None, microsecond=0), list(_words(sql, dialect))
    edits = [edit for word in words if (edit := _call(word, dialect, now))]
    if dialect == "sqlite":
        edits += {edit for word in words if word.name in SQLITE_DATES for edit in _in_sqlite(word, now)}
        return _folded(edited(sql, edits), now) if edits else sql
    if dialect in HAS_SPECIAL_TEXTS and re.search(f"'{SPECIAL_TEXT.pattern}'", sql, re.IGNORECASE):
        with if_possible():
            tree = resolve("", sql, dialect, tables).written if tables else parse("", sql, dialect)
            edits += filter(None, (_special_text(each, now) for each in tree.find_all(exp.Literal)))
    return edited(sql, edits)


def _words(sql: str, dialect: str) -> Iterator[Word]:
    tokens = sqlglot.tokenize(sql, dialect)
    texts = ["", *(sql[token.start : token.end + 1].lower() for token in tokens), ""]  # texts[n + 1] is of tokens[n]
    for at, token in enumerate(tokens):
        before, name, after = texts[at : at + 3]
        start = tokens[at - 2].start if before == "." and texts[at - 1] == "pg_catalog" else token.start
        if name not in NAMES or (before in (".", "as") and start == token.start):
            continue
        if after != "(":
            yield Word(name, start, token.end + 1, None)
            continue
        arguments, depth = [[]], 1
        for inner, text in zip(tokens[at + 2 :], texts[at + 3 :], strict=False):
            if not (depth := depth + (text == "(") - (text == ")")):
                yield Word(name, start, inner.end + 1, list(filter(None, arguments)))
                break
            if depth == 1 and text == ",":
                arguments.append([])
            else:
                arguments[-1].append(inner)


def _call(word: Word, dialect: str, now: datetime) -> Edit | None:
    arguments = word.arguments or []
    if word.arguments is None and not re.fullmatch(BARE.get(dialect, BARE[""]), word.name):
        return None
    if word.name == "age" and len(arguments) == 1:
        return arguments[0][0].start, arguments[0][0].start, f"CAST('{now:%F}' AS TIMESTAMP), "
    if word.name == "ago" and arguments:
        return word.start, arguments[0][0].start, f"(CAST('{now}+00:00' AS TIMESTAMPTZ) - "
    if word.name == "unix_timestamp" and not arguments:
        seconds = int(now.replace(tzinfo=UTC).timestamp())
        return word.start, word.end, exp.cast(str(seconds), "bigint").sql(dialect)  # a bare number could be a position
    own, usual = (next((v for k, v in FORMS.get(d, {}).items() if word.name in k.split()), "") for d in (dialect, ""))
    if not (own or usual):
        return None
    digits = next((each[0].text for each in arguments if each[0].token_type == TokenType.NUMBER), 3)
    text = (own or usual).format(now, yesterday=now - timedelta(days=1), digits=digits)
    if zone := next((each[0].text for each in arguments if each[0].token_type == TokenType.STRING), None):
        return (word.start, word.end, f"toTimeZone({text}, {literal(zone, dialect)})") if own else None
    return word.start, word.end, text if own else sqlglot.parse_one(text, "duckdb").sql(dialect)


def _special_text(text: exp.Literal, now: datetime) -> Edit | None:
    """Such as 'today', where it is cast to a date or a time, or is compared with one."""
    if not (text.is_string and (found := SPECIAL_TEXT.fullmatch(text.name))):
        return None
    user = text.parent
    while isinstance(user, exp.Paren | exp.Coalesce) or (isinstance(user, exp.Cast) and user.to.is_type("text")):
        user = user.parent
    beside = user.iter_expressions() if isinstance(user, exp.Predicate | exp.Sub) else [user] if user else []
    kinds = (
        each.to
        if isinstance(each, exp.Cast)
        else exp.DataType.build("date")
        if isinstance(each, exp.Date)
        else each.type
        for each in beside
    )
    if not (kind := next((each for each in kinds if each and each.is_type(*exp.DataType.TEMPORAL_TYPES)), None)):
        return None
    moment = f"{now + timedelta(days=DAYS[found[1].lower()]):%F}{found[2] or ' 00:00:00'}" if found[1] else str(now)
    day, time = moment.split()
    shown = day if kind.is_type("date") else time if kind.is_type("time", "timetz") else moment
    return text.meta["start"], text.meta["end"] + 1, f"'{shown}'"


def _in_sqlite(call: Word, now: datetime) -> Iterator[Edit]:
    if call.arguments is not None and len(call.arguments) == (call.name == "strftime"):
        yield call.end - 1, call.end - 1, f"{', ' * len(call.arguments)}'{now}'"
    for argument in call.arguments or ():
        for before, token in zip([None, *argument], argument, strict=False):
            is_compared = before and before.token_type in (TokenType.EQ, TokenType.NEQ)
            if token.token_type == TokenType.STRING and token.text.lower() == "now" and not is_compared:
                yield token.start, token.end + 1, f"'{now}'"


def _folded(sql: str, now: datetime) -> str:
    """SQLite works out date('now', '-7 days') here, since no other engine has such modifiers. Local time is UTC."""
    calls = [word for word in _words(sql, "sqlite") if word.name in SQLITE_DATES and word.arguments]
    texts = [token for call in calls for each in (call.arguments or ())[1:] for token in each]
    zones = [(each.start, each.end + 1, "'+0 days'") for each in texts if each.text.lower() in ("localtime", "utc")]
    if zones:
        return _folded(edited(sql, zones), now)
    edits = []
    with closing(sqlite3.connect(":memory:")) as connection:
        for call in calls:
            tokens = [token for each in call.arguments or () for token in each]
            if all(each.token_type == TokenType.STRING for each in tokens) and str(now) in sql[call.start : call.end]:
                with suppress(sqlite3.Error):
                    [(value,)] = connection.execute(f"select {sql[call.start : call.end]}")
                    edits.append((call.start, call.end, "NULL" if value is None else literal(value, "sqlite")))
    return edited(sql, edits)
