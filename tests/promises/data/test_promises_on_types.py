"""JSON, lists, enums and the other types of real schemas, on real engines."""

from contextlib import ExitStack
from datetime import time, timedelta
from functools import cache
from uuid import UUID

import polars as pl
import pyarrow as pa
import pytest
from typed_folders import COLUMNS, INTERVALS, ONE, QUERIES, typed_folder
from workload_folders import outline_of, write

from benchgate.contracts.errors import ClientError, ExecutionError
from benchgate.contracts.evidence import TableEvidence, VerifiedData
from benchgate.contracts.workload import Folder, Query
from benchgate.gates.aggregates import profile_frame
from benchgate.gates.answers import compare
from benchgate.gates.load import check_tables, load_tables, read_back
from benchgate.platforms.contract import require_installed
from benchgate.platforms.engine import SOURCE_ENGINES, Setup
from benchgate.platforms.table_sql import table_scripts
from benchgate.platforms.worker import Worker
from benchgate.reference.outline import Target
from benchgate.storage.names import plugins

IN_CI = {"postgres": ("duckdb", "clickhouse", "sqlite"), "duckdb": ("clickhouse",)}
PAIRS = [
    pytest.param(dialect, platform, marks=pytest.mark.slow if is_usual else pytest.mark.exhaustive)
    for dialect in QUERIES
    for platform in ("duckdb", "postgresql", "clickhouse", "mysql", "sqlite")
    if (is_usual := platform in IN_CI.get(dialect, ("duckdb",))) or platform != SOURCE_ENGINES[dialect]
]


class Loaded:
    def __init__(self, held, folder, outline, platform):
        require_installed(platform)
        self.workload, self.kind = outline.load(), plugins.load("platform", platform)
        self.design, [self.table] = outline.design_on(Target(self.kind)), self.workload.tables
        self.rows = pl.read_parquet(file := self.workload.data.files["t"])
        profile = profile_frame(self.table, self.rows)
        evidence = TableEvidence(rows=len(self.rows), fingerprint="", files=[file], profile=profile)
        self.data = VerifiedData.model_construct(tables={"t": evidence})
        target, setup = plugins.find("platform", platform).value, Setup(folder / "engine", design=self.design)
        self.worker = held.enter_context(Worker(target, setup, folder / "log", 300))
        load_tables(self.worker, [self.table], self.data)

    def check(self):
        check_tables(self.worker, [self.table], self.data, lambda *_: None)

    def run(self, *statements):
        self.worker.answer(Query("change", (), statements, as_written=True))


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    @cache
    def outline(dialect):
        queries = [*QUERIES[dialect], *[INTERVALS] * ("took" in COLUMNS[dialect])]
        return outline_of(typed_folder(tmp_path_factory.mktemp(dialect), dialect, queries))

    with ExitStack() as held:
        yield cache(lambda dialect, name: Loaded(held, tmp_path_factory.mktemp(name), outline(dialect), name))


@pytest.mark.parametrize(("dialect", "platform"), PAIRS)
def test_130_each_type_loads_and_each_query_gets_the_source_engines_answer(loaded, dialect, platform):
    source, other = loaded(dialect, SOURCE_ENGINES[dialect]), loaded(dialect, platform)
    source.check()
    other.check()
    workload = source.workload
    for name, text in workload.contents.queries.items():
        query = workload.query(name, 1, None)
        if "extract(epoch from took)" in text.sql and platform in ("mysql", "sqlite"):
            with pytest.raises(ClientError, match="holds the column took, of the type interval, only as text"):
                query.for_engine(other.kind)
            continue
        [expected], [found] = source.worker.answer(workload.with_sort_keys(query)), other.worker.answer(query)
        assert (expected.num_rows > 0, compare(found, expected, workload.answer_rules(query)[0])) == (True, None), text


@pytest.mark.parametrize(
    ("dialect", "platform"), [*PAIRS[:1], pytest.param("postgres", "postgresql", marks=pytest.mark.slow)]
)
def test_130_a_script_makes_the_same_table(loaded, dialect, platform):
    engine = loaded(dialect, platform)
    [script] = table_scripts(engine.kind.table_script, [(engine.table.with_layout(engine.design), engine.rows.rows())])
    engine.run("delete from t", *(sql for sql in script if sql.startswith("insert")))
    engine.check()


def test_130_parquet_and_json_lines_give_their_types_and_the_rows_of_a_csv_file(tmp_path):
    columns = {
        "tags": [["a", None]],
        "home": [{"zip": 1}],
        "uid": pa.array([UUID(ONE).bytes], pa.uuid()),
        "opens": [time(9, 30)],
        "took": [timedelta(days=1, microseconds=5)],
        "raw": [b"\xff"],
    }
    types = (
        'tags = "text[]", home = "struct(zip bigint)", uid = "uuid", opens = "time", took = "interval", raw = "blob"'
    )
    files = {
        "a.parquet": pa.table(columns),
        "b.csv": f'{",".join(columns)}\n"{{a,NULL}}",(1),{ONE.upper()},9:30,PT24H0.000005S,\\xff',
        "c.jsonl": '{"tags": ["a", null], "doc": {"b": 1}}',
        "workload.toml": f'dialect = "postgres"\n[tables.b]\ntypes = {{ {types} }}',
        "q.sql": "select 1 from a",
    }
    data = outline_of(write(tmp_path, files)).load().data
    a, b, c = ([column.full_type for column in table.columns] for table in data.tables)
    assert a == b == ["varchar[]", "struct(zip bigint)", "uuid", "time", "interval", "blob"]
    assert c == ["varchar[]", "json"]
    assert pl.read_parquet(data.files["a"]).equals(pl.read_parquet(data.files["b"]))


def test_130_json_lines_keep_every_digit_of_a_numeric_and_within_json(tmp_path):
    long, line = "12345678901234567.891", '{{"id": {0}, "n": {1}, "doc": {{"x":{1}}}, "ns": [{1}], "price": {2}}}\n'
    files = {
        "t/part=a/1.jsonl": line.format(1, "1.5", 1) + line.format(2, long, 1),
        "t/part=b/1.jsonl": line.format(3, "19.90", 1) + '{"id": 4, "price": 19.989999999999998}',
        "schema.sql": "create table t (id int, n numeric, doc jsonb, ns numeric[], price decimal(9,2), part text)",
        "workload.toml": 'dialect = "postgres"',
        "q.sql": "select id from t",
    }
    rows = pl.read_parquet(outline_of(write(tmp_path, files)).load().data.files["t"]).sort("id").cast(pl.String)
    assert rows["n"].to_list() == ["1.500", long, "19.900", None]
    assert rows["doc"].to_list() == ['{"x":1.5}', f'{{"x":{long}}}', '{"x":19.90}', None]
    assert long in rows["ns"][1]
    assert rows.select("price", "part").row(3) == ("19.99", "b")


@pytest.mark.parametrize(
    ("sql_type", "value"),
    [
        *(("jsonb", text) for text in ("{a: 1}", "NaN", "[1,]")),
        *(("int[]", text) for text in ("{1.5}", "{3000000000}", "7", "{1,x}")),
        *(("uuid", "12"), ("time", "10:00:00+02"), ("interval", "00:00:00.1234567"), ("interval", "soon")),
        *(("mood", "Sad"), ("place", "(a,1,2)")),
    ],
)
def test_130_a_value_that_its_type_would_change_is_named(tmp_path, sql_type, value):
    schema = (
        f"create type mood as enum ('sad'); create type place as (a text, b int); create table t (n int, v {sql_type})"
    )
    files = {"t.csv": f'n,v\n1,"{value}"', "schema.sql": schema, "workload.toml": 'dialect = "postgres"'}
    with pytest.raises(ClientError, match=r"column v has .*, which does not fit"):
        outline_of(write(tmp_path, {**files, "q.sql": "select n from t"})).load()


DAMAGES = {
    "doc": """json_merge_patch(doc, '{"n": 2.0000001}')""",
    "mood": "'ok'",
    "tags": "list_reverse(tags)",
    "ns": "[1, 3]",
    "home": "{'city': 'oslo', 'zip': 1}",
    "uid": f"'{ONE[:-1]}2'",
    "took": "took + interval 1 microsecond",
    "opens": "opens + interval 1 microsecond",
    "raw": "unhex('00fe')",
    "counts": "map {'a': 2, 'b': 1}",
    "visits": "[{'day': date '2024-01-02', 'score': 0.1}]",
}


@pytest.mark.parametrize("column", DAMAGES)
def test_131_a_load_that_damages_one_value_is_caught(loaded, column):
    engine = loaded("duckdb", "duckdb")
    engine.run("create table kept as from t", f"update t set {column} = {DAMAGES[column]} where id = 1")
    try:
        with pytest.raises(ExecutionError, match=column) as caught:
            engine.check()
    finally:
        engine.run("create or replace table t as from kept", "drop table kept")
    assert caught.value.code == "LOAD_VERIFICATION_FAILED"


def test_131_a_lost_key_is_caught_without_reading_its_row(loaded, monkeypatch):
    engine = loaded("duckdb", "duckdb")
    monkeypatch.setattr(read_back, "read_back", lambda *_: (0, None))
    engine.run(
        "create table kept as from t", """update t set doc = json_merge_patch(doc, '{"on": null}') where id = 1"""
    )
    try:
        with pytest.raises(ExecutionError, match="commas in doc"):
            engine.check()
    finally:
        engine.run("create or replace table t as from kept", "drop table kept")


@pytest.mark.parametrize(
    ("column", "found", "passes"),
    [
        ("doc", '{ "b":[1.0,null],\n"a":"\\u00e9" }', True),
        ("doc", '{"a": "é", "b": [null, 1]}', False),
        ("doc", '{"a": "é", "b": ["1", null]}', False),
        ("doc", '{"a": "é", "b": [1.00000000000000000001, null]}', False),
        ("doc", '{"A": "é", "b": [1, null]}', False),
        ("doc", '{"a": "é", "b": [1, null], "c": null}', False),
        ("doc -> 'x'", '{"b": [1, null], "a": "é"}', True),
        ("doc -> 'x'", '{"b": [1.0000000000001, null], "a": "é"}', False),
        ("doc ->> 'x'", '{"b": [1, null], "a": "é"}', False),
        ("note", '{"b": [1, null], "a": "é"}', False),
    ],
)
def test_132_json_is_compared_by_value_and_text_as_text(tmp_path, column, found, passes):
    files = {"t.csv": "doc,note\n{},x", "schema.sql": "create table t (doc json, note text)"}
    workload = outline_of(write(tmp_path, {**files, "q.sql": f"select {column} from t"})).load()
    [rules] = workload.answer_rules(workload.query("q", 1, None))
    assert (compare(pa.table({"x": [found]}), pa.table({"x": ['{"a": "é", "b": [1, null]}']}), rules) is None) == passes


def test_133_a_column_that_an_engine_cannot_hold_stops_only_the_queries_that_use_it(tmp_path, any_run):
    rows = pa.table({"id": [1, 2], "ratio": [float("nan"), 1.0], "tags": [["a"], []]})
    queries = {"fine.sql": "select id, tags from t where 'a' in tags", "star.sql": "select * from t"}
    folder = Folder(write(tmp_path, {"t.parquet": rows, **queries}))
    result = any_run(benchmark=folder, platform="sqlite", scale_factor=1, keep_going=True)
    assert (result.status, [each.query for each in result.failed_queries]) == ("trial", ["star"])
    assert "SQLite cannot hold NaN (t.ratio), which star uses" in result.failed_queries[0].error.message
