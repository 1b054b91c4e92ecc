"""The types that a schema file defines, with CREATE TYPE or CREATE DOMAIN, and those that only one engine has."""

import re
from collections.abc import Iterable

from sqlglot import exp

from ...contracts.tables import sql_name
from ..ddl import GROUP, NAME, QUALIFIED, Clause
from ..ddl.create_table import ATTRIBUTES
from . import DEEPEST, as_column, expanded, parse_type

CREATE_TYPE = rf"create (?:or replace )?(type|domain) (?:if not exists )?({QUALIFIED}) (?:as\b ?)?(?!range\b)(.+)"
ADD_LABEL = rf"alter type ({QUALIFIED}) add value (?:if not exists )?('~*')(?: (before|after) ('~*'))?"
SHAPES = r"geometry(collection)?|(multi)?(point|linestring|polygon)"
# An engine has these without any extension. Each pattern matches the start of a type's code.
BUILT_IN = {
    "postgres": r"inet|cidr|macaddr8?|tsvector|tsquery|time|timetz|money|bit|varbit|xml|point|line|lseg|box|path|"
    r'polygon|circle|(int[48]|num|ts|tstz|date)(multi)?range|name|oid|xid8?|"~~~~"|pg_lsn|jsonpath|reg\w+|numeric',
    "mysql": rf"{SHAPES}|geomcollection|bit|inet[46]|vector",
    "clickhouse": rf"{SHAPES}|ring|ipv[46]|time64|dynamic|variant|nested|bfloat16|interval\w+|nullable|array|map|tuple",
    "duckdb": r"bit|bitstring|time|timetz|time_ns|varint|union|variant|geometry|struct|map",
}


class UserTypes:
    def __init__(self, statements: Iterable[Clause], dialect: str) -> None:
        self.dialect = dialect
        self.written: dict[str, tuple[str, Clause]] = {}  # "type" or "domain", and what follows AS
        for statement in statements:
            if found := statement.match(CREATE_TYPE):
                self.written[found[2].name] = found[1].code, found[3].split_before(ATTRIBUTES)[0]
            elif (found := statement.match(ADD_LABEL)) and found[1].name in self.written:
                self._add_label(*found[1:])
        self.parsed: dict[str, exp.DataType] = {}
        for name, (_, definition) in self.written.items():
            if parsed := self._parsed(definition):
                self.parsed[name] = expanded(parsed, self.parsed)

    def resolved(self, written: Clause) -> exp.DataType | None:
        return (parsed := parse_type(written.sql, self.dialect)) and expanded(parsed, self.parsed)

    def is_available(self, written: Clause, depth: int = 0) -> bool:
        """Whether the engine has that type without any extension, once these definitions have run."""
        named = written.match(rf"({QUALIFIED})(?![\w$]).*")
        if not (named and named[1].name in self.written and depth < DEEPEST):
            is_usual = (parsed := parse_type(written.sql, self.dialect)) and as_column("", parsed)
            return bool(is_usual or re.match(rf"({BUILT_IN.get(self.dialect, '$.')})(?![\w.])", written.code))
        body = self.written[named[1].name][1]
        parts = [kind for _, kind in _fields(body)] if body.match(GROUP) else [body]
        return bool(body.match(rf"enum{GROUP}")) or all(self.is_available(each, depth + 1) for each in parts)

    def statements(self) -> list[str]:
        """To create them in benchgate's own schema. A domain's constraints are not built."""
        return [
            f"create {kind} {sql_name(name)} as {self.unqualified(body)}"
            for name, (kind, body) in self.written.items()
            if self.is_available(Clause(*_quoted(name)))
        ]

    def unqualified(self, clause: Clause, before: str = "") -> Clause:
        """Without the schemas of these types' names, where they come after the pattern `before`."""
        for found in reversed(list(re.finditer(rf"{before}({QUALIFIED})", clause.code))):
            word = clause.cut(*found.span(1))
            if word.name in self.written or (found[1][0] == '"' and word.match(NAME) and not before):
                (name, seen), (start, end) = _quoted(word.name), found.span(1)
                clause = Clause(
                    clause.sql[:start] + name + clause.sql[end:], clause.code[:start] + seen + clause.code[end:]
                )
        return clause

    def _parsed(self, definition: Clause) -> exp.DataType | None:
        if not definition.match(GROUP):
            is_enum = definition.match(rf"enum{GROUP}")
            return parse_type(definition.sql, "duckdb" if is_enum else self.dialect)
        kinds = ((name.name, parse_type(kind.sql, self.dialect)) for name, kind in _fields(definition))
        parts = [exp.ColumnDef(this=exp.to_identifier(name), kind=kind) for name, kind in kinds]
        return exp.DataType(this=exp.DType.STRUCT, expressions=parts, nested=True)

    def _add_label(self, name: Clause, label: Clause, side: Clause, other: Clause) -> None:
        labels = self.written[name.name][1].cut(len("enum")).inside().items()
        if label not in labels:
            labels.insert(labels.index(other) + (side.code == "after") if other in labels else len(labels), label)
        listed = (", ".join(getattr(each, part) for each in labels) for part in ("sql", "code"))
        self.written[name.name] = "type", Clause(*(f"enum ({each})" for each in listed))


def _fields(composite: Clause) -> list[tuple[Clause, Clause]]:
    found = (item.match(rf"({NAME}) (.*?)(?: collate .*)?") for item in composite.inside().items())
    return [(each[1], each[2]) for each in found if each]


def _quoted(name: str) -> tuple[str, str]:
    """As SQL, and as a clause's code."""
    sql = sql_name(name)
    return sql, sql if sql == name else f'"{"~" * (len(sql) - 2)}"'
