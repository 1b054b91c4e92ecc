"""A table with the types of real schemas in five dialects, as each engine's own tools write it, and queries on it."""

from workload_folders import write

DOCS = [
    r"""{"plan": "pro", "n": 2, "on": true, "tags": ["x", "y"], "geo": {"Big City": "O'Hare \"é\""}}""",
    r"""{"n": 10.5, "plan": "free", "on": false, "tags": [], "items": [{"sku": "a", "qty": 1}, {"sku": "b"}]}""",
    r"""{"plan": null, "n": -1}""",
]
ONE, TWO = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "00000000-0000-4000-f000-0000000000ff"
COMMON = {"id": [1, 2, 3, 4], "doc": [*DOCS, None], "mood": ["happy", "sad", "ok", "sad"]}
SCHEMAS = {
    "postgres": """
        create type public."Mood" as enum ('sad', 'happy');
        alter type public."Mood" add value 'ok' before 'happy';
        create domain public.positive as numeric constraint above check (value > 0);
        create type public.place as (city text, zip integer);
        create table public.t (
            id int primary key, doc jsonb, mood public."Mood" not null, tags text[], ns int[] not null,
            home public.place, uid uuid, took interval, opens time, raw bytea, amount public.positive, odd numeric,
            until date, ip inet, words tsvector, flags bit varying(5), nick public.citext);
        create index on public.t using gin (doc jsonb_path_ops);
        create index on public.t (id) where mood = 'sad'::public."Mood";
        create index on public.t (nick)""",
    "duckdb": """
        create type mood as enum ('sad', 'ok', 'happy');
        create table t (
            id int, doc json, mood mood, tags text[], ns int[], home struct(city text, zip int), uid uuid,
            took interval, opens time, raw blob, counts map(text, int), visits struct(day date, score float)[])""",
    "mysql": """create table t (
        id int, doc json, mood enum('sad', 'ok', 'happy'), perms set('r', 'w'), opens time(6), raw blob,
        big bigint unsigned, yes bit(1))""",
    "clickhouse": """create table t (
        id Int32, doc Nullable(String), mood Enum8('ok' = 0, 'sad' = -5, 'happy' = 7), tags Array(String),
        home Tuple(city String, zip Int32), uid Nullable(UUID), counts Map(String, UInt64), big UInt64, ip IPv4,
        props JSON) engine = MergeTree order by id""",
    "sqlite": "create table t (id integer, doc json, mood text, raw blob, anything)",
}
SCALARS = {
    "uid": [ONE.upper(), TWO, ONE, None],
    "opens": ["09:30", "23:59:59.5", "00:00:00", None],
    "took": ["1 mon -3 days +04:05:06.5", "00:30:00", "P1DT2H", None],
}
BIG = [2**64 - 1, 0, 5, 5]
COLUMNS = {
    "postgres": {
        "tags": [r'{a,"b, \"c\"",NULL,"NULL"}', "{}", '["a"]', None],
        "ns": ["{1,2}", "{}", "{3}", "{2,2}"],
        "home": ['("Oslo ""S""",1)', "(,2)", "(it's,)", None],
        **SCALARS,
        "raw": [r"\x00ff", r"\x", r"\x61", None],
        "amount": ["1.5", "0.001", "100", None],
        "odd": ["NaN", "1" * 45, "0.5", None],
        "until": ["infinity", "2024-01-01", "2020-01-01", None],
        "ip": ["10.0.0.1", "::1", "10.0.0.1", None],
        "words": ["b a", "c", "", None],
        "flags": ["101", "1", "0", None],
        "nick": ["Kim", "kim", "Zoë", None],
    },
    "duckdb": {
        "tags": ["[a, 'b, \\'c', NULL]", "[]", '["a"]', None],
        "ns": ["[1, 2]", "[]", "[3]", "[2, 2]"],
        "home": ["{'city': Oslo, 'zip': 1}", '{"zip": 2}', "{'city': 'a: b', 'zip': NULL}", "{'city': x, 'zip': 4}"],
        **SCALARS,
        "raw": [r"\x00\xFF", "", "a", None],
        "counts": ["{a=1, b=2}", "{}", '{"a": 3}', "{c=NULL}"],
        "visits": ["[{'day': 2024-01-01, 'score': 0.1}]", "[]", "[{'day': NULL, 'score': nan}]", "[]"],
    },
    "mysql": {
        "perms": ["r,w", "", "w", None],
        "opens": SCALARS["opens"],
        "raw": ["0x00ff", "0x", "0x61", None],
        "big": BIG,
        "yes": ["0x01", "0x00", "0x01", None],
    },
    "clickhouse": {
        "tags": ["['a','b, \\'c']", "[]", "['a']", "['z']"],
        "home": ["('Oslo',1)", "('',2)", "('a,b',3)", "('x',4)"],
        "uid": SCALARS["uid"],
        "counts": ["{'a':1,'b':2}", "{}", "{'a':18446744073709551615}", "{}"],
        "big": BIG,
        "ip": ["10.0.0.1"] * 4,
        "props": ['{"Plan": "pro", "n": 2}', "{}", '{"n": 3}', "{}"],
    },
    "sqlite": {"raw": ["0x00ff", "0x", "0x61", None], "anything": [1, 2, 30, None]},
}
ENUMS = [
    "select id from t order by mood, id",
    "select mood, count(*) from t group by mood order by mood desc limit 2",
    "select min(mood), max(mood) from t",
    "select id from t where mood > 'ok' or mood = 'sad'",
]
QUERIES = {
    "postgres": [
        *ENUMS,
        "select id, doc, mood, tags, ns, home, uid, took, opens, raw, amount, odd, until, ip from t",
        """select id from t where mood between 'ok'::public."Mood" and 'happy' and mood::text like 'h%'""",
        "select doc->>'plan', doc->'geo', doc#>>'{geo,Big City}', doc->'tags'->>1, doc->'items'->0->>'sku' from t",
        "select sum((doc->>'n')::numeric), sum(case when (doc->>'on')::boolean then 1 end) from t",
        """select id, doc @> '{"plan": "pro", "tags": ["y"]}', doc @> '{"items": [{"qty": 1.0}]}' from t""",
        "select id, doc ? 'geo', doc->'tags' ? 'x', doc ?| array['on', 'no'], doc->'plan' = '\"pro\"' from t",
        "select id, jsonb_array_length(doc->'tags'), jsonb_typeof(doc->'plan'), jsonb_typeof(doc->'n') from t",
        "select jsonb_build_object('id', id, 'of', jsonb_build_object('n', doc->'n', 'id', id)) from t",
        "select e->>'sku', count(*) from t cross join lateral jsonb_array_elements(doc->'items') e group by 1",
        "select v from t, jsonb_array_elements_text(t.doc->'tags') as e(v) order by v",
        "select id from t where 'a' = any(tags) and ns && array[1, 3] and ns @> '{1}' and 5 <> all(ns)",
        "select id, cardinality(tags), array_length(ns, 1), tags[2], ns[1] + 1, (home).city, (home).zip from t",
        "select n, count(*) from t, unnest(ns) as n group by n order by n",
        "select unnest(tags) as tag, count(*) from t group by 1",
        f"select id from t where uid = '{ONE.upper()}'::uuid and opens > '9:00' and raw = '\\x00ff'",
        "select id from t order by uid, id",
        "select sum(amount), count(distinct ip), max(extract(hour from opens)) from t",
    ],
    "duckdb": [
        *ENUMS,
        "select * from t",
        "select doc->>'$.geo.\"Big City\"', doc->'tags', json_array_length(doc, '$.tags'), doc.plan from t",
        "select id, home.city, t.home.zip, counts['a'], visits[1].day, len(tags), ns[1] from t",
        "select id from t where list_contains(tags, 'a') and list_has_any(ns, [3, 9]) and 3 in ns",
        "select v.day from t, unnest(visits) as u(v)",
    ],
    "mysql": [
        *ENUMS,
        "select id, doc, mood, opens, raw, yes from t where raw = x'00ff' or perms like '%w'",
        "select json_unquote(json_extract(doc, '$.plan')), json_extract(doc, '$.tags') from t",
        "select json_length(doc, '$.tags'), json_value(doc, '$.n') from t",
        """select id from t where json_contains(doc, '"x"', '$.tags') and json_extract(doc, '$.n') > 1""",
        "select id, json_contains_path(doc, 'one', '$.geo', '$.items') from t where id < 4",
    ],
    "clickhouse": [
        *ENUMS,
        "select id, mood, tags, home, uid, counts from t",
        "select JSONExtractString(doc, 'plan'), JSONExtractInt(doc, 'items', 1, 'qty') from t where id < 3",
        "select id from t where JSONHas(doc, 'geo')",
        "select id, has(tags, 'a'), length(tags), tags[2], home.city, home.2, counts['b'], notEmpty(tags) from t",
        "select tag, count() from t array join tags as tag group by tag",
        "select id from t order by uid, id",
        "select id from t where props.Plan = 'pro'",
    ],
    "sqlite": [
        "select * from t",
        "select json_extract(doc, '$.plan'), doc -> '$.geo', doc ->> 'on', json_array_length(doc, '$.tags') from t",
        "select sum(doc ->> 'n'), sum(anything) from t where json_extract(doc, '$.on') = 1",
        "select e.value from t, json_each(t.doc, '$.tags') as e",
    ],
}
# Not on MySQL or SQLite, which hold an interval only as text.
INTERVALS = "select avg(took), max(extract(epoch from took)) from t where took > interval '1 hour'"


def typed_folder(folder, dialect, queries=("select id from t",)):
    columns = COMMON | COLUMNS[dialect]
    cells = [["" if v is None else '"' + str(v).replace('"', '""') + '"' for v in own] for own in columns.values()]
    lines = [",".join(row) for row in (columns, *zip(*cells, strict=True))]
    files = {f"queries/q{number}.sql": sql for number, sql in enumerate(queries)}
    settings = f'dialect = "{dialect}"\n[tables.t]\nbackslash_escapes = false'
    return write(
        folder, {"t.csv": "\n".join(lines), "schema.sql": SCHEMAS[dialect], "workload.toml": settings, **files}
    )
