"""A design as a result holds it. Results are shared, and a partial index or a partition may quote the user's data."""

import re
from collections.abc import Sequence

from ...contracts.tables import Table

TEXT = r"'(?:[^'\\]|\\.|'')*'?|\$(\w*)\$.*?(?:\$\1\$|$)"
DOUBLE_QUOTED = r'|"(?:[^"\\]|\\.|"")*"?'  # a text in MySQL and Spark, unless it is a name
HARMLESS = r"[\d:. -]{0,26}|utc|c|parquet|orc"


def without_texts(sql: str, dialect: str, tables: Sequence[Table]) -> str:
    """With '***' for each text literal that is not a number, a date, or the name of a column."""
    names = {name for table in tables for name in (table.name, *table.column_names)}

    def shown(literal: re.Match[str]) -> str:
        inner = literal[0][1:-1].lower()
        return literal[0] if inner in names or re.fullmatch(HARMLESS, inner) else "'***'"

    return re.sub(TEXT + DOUBLE_QUOTED * (dialect in ("mysql", "spark")), shown, sql, flags=re.DOTALL)
