"""Write standard SQL as each engine takes it. These rules are text to text, so they run before the clock starts.

Each rule applies to all queries alike. The worker's process imports this module, and may lack sqlglot.
"""

import re
from functools import lru_cache

# The name of a set of rules -> what a text must hold for any of them to apply. No other text is parsed.
APPLIES_TO = {
    "clickhouse": r"/|\.\d|stddev_samp",
    "mysql": r'"|\b(cast|nulls|rollup)\b|\)\s*as\s+\S+\s*\(',
    "polars 1": r"interval|\.\d",
    "spark": r'"|precision',
    "trino": r"/|\bavg\b|_length\b",
}
ANY_DIALECT = "sqlglot "  # before the name of a dialect for which we have no rules of our own


@lru_cache(maxsize=5000)
def rendered(sql: str, rules: str) -> str:
    """`rules` is an `Engine.rendering`. What cannot be parsed is left for the engine to judge."""
    if not rules or not re.search(APPLIES_TO.get(rules, ""), sql, re.IGNORECASE):
        return sql
    from sqlglot.errors import SqlglotError

    from . import by_token, mysql, sqlite, trino

    try:
        if rules.startswith(ANY_DIALECT):
            return by_token.transpiled(sql, rules.removeprefix(ANY_DIALECT))
        if rules.startswith("sqlite"):
            return sqlite.rewrite(sql, split_sums=rules != "sqlite")
        return {"mysql": mysql.rewrite, "trino": trino.rewrite, **by_token.RULES}[rules](sql)
    except (SqlglotError, RecursionError):
        return sql
