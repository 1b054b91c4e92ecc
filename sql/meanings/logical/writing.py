"""Say the operations in each engine's own words. These go out as text, since sqlglot would change several."""

import json
import re
from collections.abc import Callable

from sqlglot import exp
from sqlglot.errors import UnsupportedError

from ..patterns import Translation
from .operations import GIVES, name_of, shape
from .reading_containers import is_json

KINDS = ("object", "array", "string", "boolean", "null", "number")  # as jsonb_typeof names them


# Uncast, its collation would clash with the binary one of the literals that it is compared with.
MYSQL_TYPE = "cast(json_type(json_extract({0}, {1})) as char)"


def _kind(own: str, names: str) -> str:
    """`names` are the engine's, in the order of KINDS. Any other is a number."""
    cases = (
        f"when '{each}' then '{kind}'"
        for name, kind in zip(names.split(), KINDS, strict=False)
        for each in name.split("|")
    )
    return f"case when {own} is not null then case {own} {' '.join(cases)} else 'number' end end"


def _found(pattern: str) -> str:
    return f"toInt64OrZero(extract({{0}}, '{pattern}'))"


# The numbers are the operation's arguments. For a part of JSON, these are the document and the path.
WORDS = {
    "duckdb": {
        "document": "to_json({0})",
        "object": "json_object({all})",
        "json": "json_extract({0}, {1})",
        "text": "json_extract_string({0}, {1})",
        "number": "case when json_type({0}, {1}) in ('BIGINT', 'UBIGINT', 'DOUBLE') "
        "then json_extract({0}, {1})::double end",
        "kind": _kind("json_type({0}, {1})", "OBJECT ARRAY VARCHAR BOOLEAN NULL"),
        "exists": "json_exists({0}, {1})",
        "length": "json_array_length({0}, {1})",
        "any": "(len(list_filter(json_extract({0}, '$[*]'), lambda {1}: {2})) > 0)",
        "json_rows": "unnest(json_extract({0}, '$[*]')) as {1}_of ({1})",
        "rows": "unnest({0}) as {1}_of ({1})",
        "has": "list_contains({0}, {1})",
        "has_key": "map_contains({0}, {1})",
        "size": "len({0})",
        **dict.fromkeys(("element", "field", "value"), "({0})[{1}]"),
        "label": "cast({0} as text)",
        "bytes": "unhex({0})",
        "interval": "to_microseconds(cast({0} as bigint))",
        "microseconds": "epoch_us({0})",
    },
    "postgres": {
        "document": "to_jsonb({0})",
        "object": "jsonb_build_object({all})",
        "json": "(({0})::jsonb #> {1})",
        "text": "(({0})::jsonb #>> {1})",
        "number": "case jsonb_typeof(({0})::jsonb #> {1}) when 'number' then (({0})::jsonb #> {1})::float8 end",
        "kind": "jsonb_typeof(({0})::jsonb #> {1})",
        "exists": "(({0})::jsonb #> {1} is not null)",
        "length": "jsonb_array_length(({0})::jsonb #> {1})",
        "contains": "(({0})::jsonb @> ({1})::jsonb)",
        "any": "exists (select from jsonb_path_query({0}, 'strict $[*]', silent => true) as {1} where {2})",
        "json_rows": "jsonb_path_query({0}, 'strict $[*]', silent => true) as {1}",
        "rows": "unnest({0}) as {1}",
        "has": "({1} = any({0}))",
        "size": "cardinality({0})",
        "element": "({0})[case when {1} < 0 then cardinality({0}) + 1 else 0 end + {1}]",
        "field": "({0}).{name}",
        "label": "cast({0} as text)",
        "bytes": "decode({0}, 'hex')",
    },
    "clickhouse": {
        "nth": "arrayElement(arraySort(groupArray({0})), {1})",
        "document": "toJSONString({0})",
        "object": "concat('{{', concatWithSeparator(',', {all}), '}}')",
        "json": "nullIf(JSONExtractRaw({0}{1}), '')",
        "text": "JSONExtract({0}{1}, 'Nullable(String)')",
        "number": "if(JSONType({0}{1}) in ('Int64', 'UInt64', 'Double'), JSONExtractFloat({0}{1}), null)",
        "kind": _kind(
            "if(JSONExtractRaw({0}{1}) <> '', toString(JSONType({0}{1})), null)", "Object Array String Bool Null"
        ),
        "exists": "JSONHas({0}{1})",
        "length": "if(JSONExtractRaw({0}{1}) <> '', JSONLength({0}{1}), null)",
        "any": "arrayExists({1} -> ifNull({2}, 0), JSONExtractArrayRaw(ifNull({0}, '')))",
        "json_rows": "JSONExtractArrayRaw(ifNull({0}, '')) as {1}",
        "rows": "{0} as {1}",
        "has": "has({0}, {1})",
        "has_key": "mapContains({0}, {1})",
        "size": "length({0})",
        **dict.fromkeys(("element", "value"), "arrayElement({0}, {1})"),
        "field": "tupleElement({0}, {1})",
        "label": "toString({0})",
        "bytes": "unhex({0})",
        "interval": "concat(toString(toInt64(round({0}))), ' microseconds')",
        "microseconds": f"((30 * {_found('(-?[0-9]+) mon')} + {_found('(-?[0-9]+) day')}) * 86400000000"
        f" + if(match({{0}}, '-[0-9]+:'), -1, 1) * ({_found('([0-9]+):')} * 3600000000 + {_found(':(..):')} * 60000000"
        " + toInt64(toDecimal64OrZero(extract({0}, ':..:(.*)'), 6) * 1000000)))",
    },
    "mysql": {
        "json": "json_extract({0}, {1})",
        "text": f"case when {MYSQL_TYPE} <> 'NULL' then cast(json_unquote(json_extract({{0}}, {{1}})) as char) end",
        "number": f"case when {MYSQL_TYPE} in ('INTEGER', 'UNSIGNED INTEGER', 'DOUBLE', 'DECIMAL') "
        "then json_unquote(json_extract({0}, {1})) + 0e0 end",
        "kind": _kind(MYSQL_TYPE, "OBJECT ARRAY STRING BOOLEAN NULL"),
        "exists": "json_contains_path({0}, 'one', {1})",
        "length": "json_length({0}, {1})",
        "contains": "json_contains({0}, {1})",
        "any": "exists (select 1 from json_table({0}, '$[*]' columns ({1} json path '$')) as {1}_of where {2})",
        "json_rows": "json_table({0}, '$[*]' columns ({1} json path '$')) as {1}_of",
        "has": "json_contains({0}, json_array({1}))",
        "bytes": "unhex({0})",
    },
    "sqlite": {
        "json": "({0} -> {1})",
        "text": "case when json_type({0}, {1}) in ('true', 'false') then json_type({0}, {1}) "
        "else cast({0} ->> {1} as text) end",
        "number": "case when json_type({0}, {1}) in ('integer', 'real') then {0} ->> {1} end",
        "kind": _kind("json_type({0}, {1})", "object array text true|false null"),
        "exists": "(json_type({0}, {1}) is not null)",
        "length": "json_array_length({0}, {1})",
        "any": "exists (select 1 from json_each({0}) as {1} where typeof({1}.key) = 'integer' and {2})",
        "json_rows": "json_each({0}) as {1}",
        "bytes": "x{0}",
    },
    "datafusion": {"nth": "array_sort(array_agg({0}) filter (where {0} is not null))[{1}]"},
    "spark": {"nth": "element_at(array_sort(collect_list({0})), {1})"},
}
EVERYWHERE = {"same": "{0}", "label": "{0}", "object": "json_object({all})"}
EVERYWHERE["nth"] = "(array_agg({0} order by {0} nulls last))[{1}]"
SQLITE_ELEMENT = (
    "case when {0}.type in ('true', 'false') then {0}.type when {0}.type in ('object', 'array') then {0}.value "
    "else json_quote({0}.value) end"
)


def write_operations(work: Translation, written: Callable[[exp.Expr], str]) -> None:
    """`written` gives the engine's SQL for a part of the query."""
    words = EVERYWHERE | WORDS.get(work.target, {})
    for node in reversed(list(work.statement.resolved.dfs())):
        if not (name := name_of(node)):
            continue
        if name not in words:
            raise UnsupportedError(f"it has no such operation on a list, a struct or a map ({name})")
        arguments = [written(each) for each in node.expressions]
        if name in GIVES:
            document, *path = node.expressions
            if isinstance(document, exp.Var) and document.name.isidentifier() and work.target == "sqlite":
                arguments[0] = SQLITE_ELEMENT.format(document.name)
            elif isinstance(document, exp.Column) and shape(document).parts and not is_json(document, work):
                arguments[0] = words["document"].format(arguments[0])
            arguments[1:] = [_path(path, work.target, written)]
        elif name == "object" and work.target == "clickhouse":
            keys, values = node.expressions[::2], node.expressions[1::2]
            arguments = [_member(key, value, written) for key, value in zip(keys, values, strict=True)]
        last = written(exp.to_identifier(node.expressions[-1].name)) if name == "field" else ""
        sql = words[name].format(*arguments, all=", ".join(arguments), name=last)
        if isinstance(node.parent, exp.Join) and name.endswith("rows"):
            node.parent.set("kind", "ARRAY" if work.target == "clickhouse" else "CROSS")
        node.replace(raw := exp.Var(this=sql))
        raw.type = node.type


def _member(key: exp.Expr, value: exp.Expr, written: Callable[[exp.Expr], str]) -> str:
    """Of an object in ClickHouse, which has no function to build one."""
    text = written(value) if shape(value).logical == "json" else f"toJSONString({written(value)})"
    return f"concat({written(exp.convert(json.dumps(key.name) + ':'))}, ifNull({text}, 'null'))"


def _path(steps: list[exp.Expr], target: str, written: Callable[[exp.Expr], str]) -> str:
    def step(key: str | int) -> str:
        if isinstance(key, str):
            return f".{key if re.fullmatch(r'[A-Za-z_][A-Za-z_0-9]*', key) else json.dumps(key, ensure_ascii=False)}"
        return f"[{key}]" if key >= 0 else f"[last{key + 1 or ''}]" if target == "mysql" else f"[#{key}]"

    keys = [each.name if each.is_string else int(each.to_py()) for each in steps]
    if target == "clickhouse":
        return "".join(f", {written(exp.convert(k if isinstance(k, str) else k + (k >= 0)))}" for k in keys)
    if target == "postgres":
        return f"array[{', '.join(written(exp.convert(str(key))) for key in keys)}]::text[]"
    return written(exp.convert("$" + "".join(map(step, keys))))
