"""Standard SQL as both MySQL and MariaDB take it, in a session whose `sql_mode` has ANSI_QUOTES and PIPES_AS_CONCAT."""

from sqlglot import ErrorLevel, TokenType, exp, parse_one
from sqlglot.dialects.mysql import MySQL


class AnsiMySQL(MySQL):
    class Tokenizer(MySQL.Tokenizer):
        QUOTES, IDENTIFIERS = ["'"], ["`", '"']

    class Parser(MySQL.Parser):
        FACTOR = {**MySQL.Parser.FACTOR, TokenType.DPIPE: exp.DPipe}

    class Generator(MySQL.Generator):
        # Without sqlglot's stand-in for FULL JOIN, which is wrong under an aggregate.
        TRANSFORMS = {kind: write for kind, write in MySQL.Generator.TRANSFORMS.items() if kind is not exp.Select}

        def cast_sql(self, expression: exp.Cast, safe_prefix: str | None = None) -> str:
            if expression.to.is_type("timestamp", "timestamptz", "datetime") and not expression.to.expressions:
                return f"CAST({self.sql(expression, 'this')} AS DATETIME(6))"
            return super().cast_sql(expression, safe_prefix)

        def ordered_sql(self, expression: exp.Ordered) -> str:
            """To MySQL, NULL is the smallest value."""
            key, descending = self.sql(expression, "this"), bool(expression.args.get("desc"))
            is_usual = descending != bool(expression.args.get("nulls_first"))
            test = "" if is_usual else f"({key}) IS {'NOT ' * descending}NULL, "
            return f"{test}{key}{' DESC' * descending}"


def rewrite(sql: str) -> str:
    query = parse_one(sql, AnsiMySQL)
    for group in query.find_all(exp.Group):
        keys = [*group.expressions, *group.args.get("rollup", ())]
        if len(keys) == 1 and isinstance(keys[0], exp.Rollup) and keys[0].expressions:
            group.replace(exp.Group(expressions=keys[0].expressions, rollup=[exp.Rollup()]))
    for table in list(query.find_all(exp.Subquery)):
        if table.alias_column_names:
            named = exp.TableAlias(this=exp.to_identifier("named_columns"), columns=table.args["alias"].columns)
            table.args["alias"].set("columns", None)
            table.set("this", exp.select("*").from_("named_columns").with_(named, table.this, copy=False))
    return query.sql(AnsiMySQL, copy=False, unsupported_level=ErrorLevel.RAISE)
