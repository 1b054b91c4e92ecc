"""Rules that replace a few tokens where they stand. Writing the whole statement out again would change much else."""

import re
from collections.abc import Callable
from functools import partial

from sqlglot import ErrorLevel, tokenize, transpile

from ..statements import edited, quoted

# A pattern of whole tokens -> what replaces them. None starts in a quoted text or a comment.
Replacements = dict[str, str | Callable[[re.Match[str]], str]]
DECIMAL = r"\d*\.(\d+)(?![\w.])"
CLICKHOUSE: Replacements = {
    r"/": "* 1e0 /",
    r"0*\.0+(?![\w.])": "0",
    DECIMAL: lambda number: f"toDecimal{64 if len(number[0]) <= 18 else 128}('{number[0]}', {len(number[1])})",
    r"stddev_samp\(([\w.]+)\)": r"ifNotFinite(stddevSampStable(toFloat64(\1)), NULL)",
}
POLARS_1: Replacements = {
    r"interval\s+'(\d+)'\s+(year|month|day)\b(?!\s+to\b)": lambda span: f"interval '{span[1]} {span[2].lower()}'",
    DECIMAL: lambda number: f"cast('0{number[0]}' as decimal(38, {len(number[1])}))",
}


def replaced(sql: str, dialect: str, replacements: Replacements) -> str:
    patterns = {re.compile(pattern, re.IGNORECASE): new for pattern, new in replacements.items()}
    edits = []
    for at in (token.start for token in tokenize(sql, dialect)):
        is_member = sql[at] == "." and re.match(r"\w", sql[at - 1 : at])  # as in pair.1
        if not is_member and (found := next(filter(None, (p.match(sql, at) for p in patterns)), None)):
            new = patterns[found.re]
            edits.append((at, found.end(), new(found) if callable(new) else found.expand(new)))
    return edited(sql, edits)


def transpiled(sql: str, dialect: str) -> str:
    """Read as that dialect, which a user's query already is. Quotes keep a name's case, as a driver's load does."""
    named = replaced(sql, dialect, in_its_quotes(dialect))
    return transpile(named, dialect, identify=True, unsupported_level=ErrorLevel.RAISE)[0]


def in_its_quotes(dialect: str) -> Replacements:
    return {r'"((?:[^"]|"")+)"': lambda name: quoted(name[1].replace('""', '"'), dialect, always=True)}


SPARK: Replacements = {r"double\s+precision\b": "double", **in_its_quotes("spark")}
RULES = {
    "clickhouse": partial(replaced, dialect="clickhouse", replacements=CLICKHOUSE),
    "polars 1": partial(replaced, dialect="postgres", replacements=POLARS_1),
    "spark": partial(replaced, dialect="spark", replacements=SPARK),
}
