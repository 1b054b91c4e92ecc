"""Keep secrets and a user's SQL out of messages, logs and results.

Of the values that a user registers, only the plainly harmless ones are shown to others.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from urllib.parse import unquote

from .tables import RESERVED_WORDS, Table

SECRET_PARTS = (
    r"://[^/:@]*:(.+)@",
    r"(?i)[?&;][\w.-]*(?:password|token|secret|key|credentials|authorization_header|private_key\w+)=([^&;\s]+)",
)
SECRET_WORDS = re.compile(
    r"passw(?:or)?d|passphrase|secret|token(?!iz)|credential|authorization|identified\s+(?:by|with)|bearer"
    r"|(?<![a-z])(?:pwd|pass|pat|auth)(?![a-z])|(?:api|access|account|private|licen[cs]e|encryption)_?key|[_.]key\b",
    re.IGNORECASE,
)
HIDDEN = "***"
SHORTEST_SECRET = 4  # a shorter value, such as 1, cannot be taken out of messages without garbling them
PART = re.compile(r"""[^\s=;,&:@'"`$%()\[\]{}?*\\]+""")  # of a value such as `host=db password=x`. A path stays whole
LEAST_WORDS = 3  # in a row, that count as a quotation. Fewer are names, which the reader needs

Hide = Callable[[str], str]

NUMBER = r"-?(?:0|[1-9]\d{0,11})(?:\.\d{1,6})?"
AMOUNT = rf"{NUMBER} ?(?:[kmgt]i?b|[kmgt]|bytes|ms|s|min|h|%)"
SWITCH = "true|false|on|off|yes|no"
NAME = r"@{0,2}[a-z_][\w.-]*"
SET = r"(?:set|pragma)\s+(?:(?:session|global|local|variable)\s+)?"
# A number in quotes is text, such as a PIN.
ASSIGNMENT = rf"{NAME}(?:\s*=\s*|\s+to\s+)(?:{NUMBER}|{AMOUNT}|{SWITCH}|'(?:{AMOUNT}|{SWITCH})')"
BEFORE_A_NAME = "call|extension|function|install|load|macro|pragma|reset|schema|secret|set|table|use|view"
KEYWORDS = (
    "alter|attach|catalog|create|database|detach|do|drop|exists|force|if|not|or|persistent|replace|select|session|"
    f"system|temp|temporary|{BEFORE_A_NAME}"
)
FLAGS = re.ASCII | re.IGNORECASE
HARMLESS_VALUE = re.compile(f"|{NUMBER}|{AMOUNT}|{SWITCH}", FLAGS)
HARMLESS_STATEMENT = re.compile(rf"{SET}{ASSIGNMENT}(?:\s*,\s*{ASSIGNMENT})*", FLAGS)
OPENING = re.compile(
    rf"{SET}{NAME}(?:\s*=\s*|\s+to\s+)?"
    rf"|(?:(?:{KEYWORDS})\s+)*(?:{BEFORE_A_NAME})\s+(?:if\s+not\s+exists\s+)?\w+"
    rf"|(?:(?:{KEYWORDS})\s+)*",
    FLAGS,
)
TEXT_LITERAL = r"'(?:[^'\\]|\\.|'')*'?|\$(\w*)\$.*?(?:\$\1\$|$)"
DOUBLE_QUOTED = r'|"(?:[^"\\]|\\.|"")*"?'  # a text in MySQL and Spark, unless it is a name
HARMLESS_TEXT = r"[\d:. -]{0,26}|utc|c|parquet|orc"


def is_secret_name(name: str) -> bool:
    return SECRET_WORDS.search(name) is not None


def secret_literals(sql: str) -> list[str]:
    """Every quoted text of a statement that speaks of a secret, since dialects put it in many places."""
    return [text for text in re.findall(r"'((?:[^']|'')*)'", sql) if text] if is_secret_name(sql) else []


def secrets_in(url: str | None) -> list[str]:
    found = [secret for pattern in SECRET_PARTS for secret in re.findall(pattern, url or "")]
    return sorted({*found, *map(unquote, found)}, key=len, reverse=True)


def redacted(text: str, url: str | None, others: Iterable[str] = ()) -> str:
    for secret in sorted({*secrets_in(url), *others}, key=len, reverse=True):
        # A short password may also be part of an ordinary word, which is left alone.
        pattern = re.escape(secret) if len(secret) > 7 else rf"(?<![a-zA-Z0-9]){re.escape(secret)}(?![a-zA-Z0-9])"
        text = re.sub(pattern, HIDDEN, text)
    return text


def without_parts(text: str, secrets: Iterable[str]) -> str:
    """For an engine's own words, which may give only a part of a value, cut it short or change its case."""
    secrets = [secret for secret in secrets if len(secret) >= SHORTEST_SECRET]
    whole = "\n".join(secrets)
    parts = [
        part for part in PART.findall(whole) if len(part) >= SHORTEST_SECRET and part.lower() not in RESERVED_WORDS
    ]
    whole = whole.lower()

    def shown(found: re.Match[str]) -> str:
        part = found[0].strip(".…").lower()
        is_no_plain_word = len(part) >= (2 * SHORTEST_SECRET if part.isalpha() else SHORTEST_SECRET)
        return HIDDEN if is_no_plain_word and part in whole else found[0]

    return PART.sub(shown, redacted(text, None, [*secrets, *parts])) if secrets else text


def without_sql(message: str, statements: Sequence[str], dialect: str) -> str:
    """An error's first line alone, since engines go on to print the statement or its plan."""
    line = message.partition("\n")[0]
    said, written = list(re.finditer(r"\w+", line)), " ".join(re.findall(r"\w+", " ".join(statements).lower()))
    words = [word[0].lower() for word in said]
    starts = (at for at in range(len(words) - LEAST_WORDS + 1) if " ".join(words[at : at + LEAST_WORDS]) in written)
    quoted = {at + offset for at in starts for offset in range(LEAST_WORDS)}
    runs = [list(run) for is_quoted, run in groupby(range(len(said)), quoted.__contains__) if is_quoted]
    for run in reversed(runs):
        line = f"{line[: said[run[0]].start()]}{HIDDEN}{line[said[run[-1]].end() :]}"
    return without_parts(line, [text for sql in statements for text in _literals(sql, dialect)])


def _literals(sql: str, dialect: str) -> list[str]:
    from sqlglot import TokenError, tokenize

    try:
        tokens = tokenize(sql, dialect or None)
    except TokenError:
        return [sql]
    return [token.text for token in tokens if token.token_type.name.endswith(("STRING", "NUMBER"))]


def stars(value: str) -> str:
    return HIDDEN


def shared_value(name: str, value: str, hide: Hide = stars) -> str:
    return value if HARMLESS_VALUE.fullmatch(value) and not _may_name_a_pin(name) else hide(value)


def shared_statement(sql: str, hide: Hide = stars) -> str:
    """Its opening keywords and the name that follows them. The rest is not parsed, so no way of quoting gets past."""
    if HARMLESS_STATEMENT.fullmatch(sql) and not _may_name_a_pin(sql):
        return sql
    opening = found[0] if (found := OPENING.match(sql)) else ""
    rest = sql[len(opening) :].strip()
    return f"{opening.rstrip()} {hide(rest)}".lstrip() if rest else opening


def _may_name_a_pin(text: str) -> bool:
    """A guess, so it only ever hides more."""
    return is_secret_name(text) or re.search(r"key\b|(?<![a-z])pin(?![a-z])", text, re.IGNORECASE) is not None


def without_texts(sql: str, dialect: str, tables: Sequence[Table]) -> str:
    """With '***' for each text literal, as in a partial index, that is not a number, a date or a name."""
    names = {name for table in tables for name in (table.name, *table.column_names)}

    def shown(literal: re.Match[str]) -> str:
        inner = literal[0][1:-1].lower()
        return literal[0] if inner in names or re.fullmatch(HARMLESS_TEXT, inner) else "'***'"

    return re.sub(TEXT_LITERAL + DOUBLE_QUOTED * (dialect in ("mysql", "spark")), shown, sql, flags=re.DOTALL)
