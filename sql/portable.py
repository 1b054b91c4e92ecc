"""Edit the SQL of TPC-DS's kit so that every engine accepts the same text and must give the same answer."""

import re

import sqlglot
from sqlglot import exp
from sqlglot.generator import Generator

DESCRIPTION = (
    "Query text is edited after the parameters are put in, by rules that apply to all queries and engines alike: "
    "dates and intervals take standard syntax; names are put in lower case, and quoted aliases become plain words; "
    "derived tables and the columns of common table expressions get aliases; columns that an alias would hide are "
    "qualified; sort keys are spelt out, with NULLS LAST; a dividend is cast to a float, and a divisor of zero gives "
    "NULL; what is rounded is cast to a decimal first; a cast to an integer rounds down."
)
RESERVED = {"at", "returns", "year"}


class StandardSql(Generator):
    TYPE_MAPPING = {**Generator.TYPE_MAPPING, exp.DataType.Type.DOUBLE: "DOUBLE PRECISION"}

    def ordered_sql(self, expression: exp.Ordered) -> str:
        return f"{self.sql(expression, 'this')}{' DESC' if expression.args.get('desc') else ''} NULLS LAST"


def parsed(sql: str) -> exp.Query:
    return sqlglot.parse_one(sql).assert_is(exp.Query)


def written(query: exp.Query) -> str:
    return StandardSql(pretty=True, max_text_width=120).generate(query, copy=False)


def edited(sql: str) -> str:
    query = parsed(_standard_dates(sql))
    for name in query.find_all(exp.Identifier):
        plain = re.sub(r"\W+", "_", name.name.lower().replace(">", "over ")).strip("_")
        name.set("this", f"_{plain}" if plain in RESERVED or plain[0].isdigit() else plain)
        name.set("quoted", False)
    unnamed = [t for t in query.find_all(exp.Subquery) if isinstance(t.parent, exp.From | exp.Join) and not t.alias]
    for number, table in enumerate(unnamed, 1):
        table.set("alias", exp.TableAlias(this=exp.to_identifier(f"derived{number}")))
    _settle_names(query)
    _settle_arithmetic(query)
    _spell_out_sort_keys(query)
    return written(query)


def _standard_dates(sql: str) -> str:
    sql = re.sub(r"(?<=\s)([+-])\s*(\d+)\s+days\b", r"\1 interval '\2' day", sql, flags=re.IGNORECASE)
    sql = re.sub(r"(\bd_date\s*\+)\s*(\d+)\b", r"\1 interval '\2' day", sql)
    return re.sub(
        r"(cast\s*\(\s*)?'(\d{4})-(\d\d?)-(\d\d?)'(?(1)\s+as\s+date\s*\))",
        lambda date: f"cast('{date[2]}-{date[3]:0>2}-{date[4]:0>2}' as date)",
        sql,
        flags=re.IGNORECASE,
    )


def _settle_names(query: exp.Query) -> None:
    """Some engines keep a column's table in its name, or let an alias hide the column that it is computed from."""
    for select in (table.this for table in query.ctes):
        for output in [each for each in select.selects if isinstance(each, exp.Column) and each.table]:
            output.replace(exp.alias_(output.copy(), output.name))
    source = query.args.get("from_")
    if source and source.this.alias and not query.args.get("joins"):
        aliases = {output.alias for output in query.selects}
        for column in (column for output in query.selects for column in output.find_all(exp.Column)):
            if column.name in aliases and not column.table and column.find_ancestor(exp.AggFunc):
                column.set("table", exp.to_identifier(source.this.alias))


def _settle_arithmetic(query: exp.Query) -> None:
    """SQL leaves it to each engine how many places a quotient has, and whether a cast rounds."""
    for node in list(query.find_all(exp.Div, exp.Round, exp.Cast)):
        if isinstance(node, exp.Div):
            node.set("this", exp.Cast(this=node.this, to=exp.DataType.build("double")))
            if not isinstance(node.expression, exp.Literal):
                node.set("expression", exp.Nullif(this=node.expression, expression=exp.Literal.number(0)))
        elif isinstance(node, exp.Round):
            node.set("this", exp.Cast(this=node.this, to=exp.DataType.build("decimal(18, 8)")))
        elif node.is_type("int"):
            node.set("this", exp.Floor(this=node.this))


def _spell_out_sort_keys(query: exp.Query) -> None:
    """Engines disagree on an alias inside a key's expression, and on a name that two of the tables have."""
    order = query.args.get("order")
    if not order or not isinstance(query, exp.Select):
        return
    outputs = {output.alias_or_name: output for output in query.selects}
    for column in list(order.find_all(exp.Column)):
        if not column.table and (output := outputs.get(column.name)):
            meant = output.unalias()
            if isinstance(output, exp.Column):
                column.replace(meant.copy())
            elif not isinstance(column.parent, exp.Ordered):
                column.replace(meant.copy() if isinstance(meant, exp.Column) else exp.paren(meant))
