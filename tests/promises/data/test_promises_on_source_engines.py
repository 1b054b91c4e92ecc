"""The engine of a workload's dialect keeps its own semantics and the declared types, and our checks stay exact."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from workload_folders import outline_of, write

from benchgate.contracts.errors import ExecutionError
from benchgate.contracts.workload import Folder
from benchgate.gates.answers import compare
from benchgate.gates.load import read_back
from benchgate.platforms.auditors import AUDITORS

NAMES = ["Ann", "ann", "Zoë", "bob", "ann "]
CSV = "ID,Who,code,small,ratio,amount,order,day,seen\n" + "".join(
    f'{n},"{NAMES[n % 5]}","{"ab  " if n % 2 else "c"}",{n % 100},0.1,{n}.{n % 8 * 125},{n % 7 or ""},'
    f"2024-01-{1 + n % 28:02},2024-01-01 10:{n % 60:02}:00\n"
    for n in range(1, 201)
)
SCHEMAS = {
    "clickhouse": """create table db.t (ID UInt32, Who LowCardinality(String), code FixedString(4), small UInt8,
        ratio Float32, amount Decimal(9, 3), `order` Nullable(Int16), day Date, seen DateTime('Asia/Tokyo'))
        engine = MergeTree order by Who""",
    "duckdb": """create table t ("ID" usmallint primary key, who text collate nocase, code char(4), small tinyint,
        ratio float, amount numeric, "order" int, day date, seen timestamp_s)""",
    "mysql": """create table `t` (`ID` int unsigned not null auto_increment, Who varchar(9), code char(4),
        small tinyint(1) unsigned, ratio float, amount decimal(9,3), `order` int default null, day date, seen datetime,
        primary key (`ID`)) engine=InnoDB auto_increment=7 default charset=latin1""",
    "postgres": """create table public.t ("ID" serial primary key, who text, code char(4), small smallint not null,
        ratio real, amount numeric, "order" int, day date, seen timestamp(0) without time zone default now())""",
    "spark": """create table t (ID int, who string, code char(4), small tinyint, ratio float, amount decimal(9,3),
        `order` int, day date, seen timestamp_ntz) using parquet partitioned by (code)""",
    "sqlite": """create table t (id integer primary key autoincrement, who text collate nocase, code char(4),
        small smallint, ratio real, amount decimal(9,3), "order" int, day date, seen datetime)""",
    "trino": """create table t (id integer, who varchar, code varchar, small integer, ratio real, amount decimal(9,3),
        "order" integer, day date, seen timestamp(6)) with (sorted_by = array['who'], partitioning = array['code'])""",
}
MEANINGS = {
    "clickhouse": {
        "select u.small from t left join t as u on u.id = t.id + 1000 limit 1": 0,
        "select sum(small) from t where id > 1000": 0,
        "select toTypeName(small + small) from t limit 1": "UInt16",
        "select toHour(seen) from t limit 1": 19,
        "select min(day) from t": date(2024, 1, 1),
    },
    "duckdb": {
        "select count(*) from t where who = 'ANN'": 80,
        "select typeof(small + small) from t limit 1": "TINYINT",
        "select count(*) from t where ratio = 0.1": 200,
    },
    "mysql": {
        'select count(*) from t where who = "BOB"': 40,
        "select 'a' = 'A'": 1,
        "select 1 / 3": Decimal("0.3333"),
        "select 0 || 1": 1,
        "select small from t where id = 42": 42,
    },
    "postgres": {
        "select octet_length(code) from t where id = 2": 4,
        "select count(*) from t where code = 'ab '": 100,
        "select pg_typeof(small + small)::text from t limit 1": "smallint",
        "select count(*) from t where ratio = 0.1": 0,
        "select max(amount) + 0.0001 from t": Decimal("200.0001"),
        "select min(seen) from t": datetime(2024, 1, 1, 10),
    },
    "spark": {'select count(*) from t where who = "bob"': 40, "select typeof(small) from t limit 1": "tinyint"},
    "sqlite": {
        "select count(*) from t where code like 'AB%'": 100,
        "select amount / 16 from t where id = 8": 0,
        "select count(*) from t where who = 'ANN'": 80,
    },
    "trino": {"select typeof(ratio) from t limit 1": "real"},
}
CHANGE_OF_CASE = {
    "duckdb": "update t set who = 'ANN' where who = 'ann'",
    "mysql": "update t set who = 'ANN' where binary who = 'Ann'",
    "sqlite": "update t set who = 'ANN' where who = 'Ann' collate binary",
}
SOURCES = [
    "duckdb",
    "sqlite",
    *(pytest.param(name, marks=pytest.mark.slow) for name in ("clickhouse", "mysql", "postgres")),
    *(pytest.param(name, marks=pytest.mark.exhaustive) for name in ("spark", "trino")),
]


def workload(folder, dialect, csv=CSV):
    files = {"t.csv": csv, "schema.sql": SCHEMAS[dialect], "workload.toml": f'dialect = "{dialect}"'}
    return write(folder, {**files, "n.sql": "select count(*) from t"})


@pytest.mark.parametrize("dialect", SOURCES)
def test_116_the_source_engine_answers_as_for_the_user_and_is_still_checked_exactly(
    loaded, tmp_path, monkeypatch, dialect
):
    engine = loaded(workload(tmp_path / "w", dialect), {"postgres": "postgresql"}.get(dialect, dialect))
    assert {sql: engine.rows(sql)[0][0] for sql in MEANINGS[dialect]} == MEANINGS[dialect]
    with monkeypatch.context() as sampled:
        sampled.setattr(read_back, "MOST_ROWS", 50)
        sampled.setattr(read_back, "ROWS_AT_EACH", 1)
        engine.check()
    if dialect in CHANGE_OF_CASE:  # which the column's own collation cannot see
        engine.rows(CHANGE_OF_CASE[dialect])
        with pytest.raises(ExecutionError, match="LOAD_VERIFICATION_FAILED"):
            engine.check()


def test_116_the_built_in_duckdb_auditor_has_the_declared_types_too(loaded, tmp_path):
    engine = loaded(workload(tmp_path / "w", "duckdb"), "duckdb", target=AUDITORS["duckdb"])
    assert {sql: engine.rows(sql)[0][0] for sql in MEANINGS["duckdb"]} == MEANINGS["duckdb"]


def test_116_an_engine_that_gets_a_translation_keeps_the_standard_semantics(loaded, tmp_path):
    engine = loaded(workload(tmp_path / "w", "postgres"), "sqlite")
    assert engine.rows("select count(*) from t where code like 'AB%'") == [(0,)]
    assert engine.rows("select count(*), max(ratio) > 0.1 from t where code = 'ab'") == [(100, 1)]  # as PostgreSQL has


@pytest.mark.slow
def test_116_cached_answers_do_not_outlast_a_change_of_collation(any_run, tmp_path):
    def run(collation):
        files = {"schema.sql": f"create table t (who text {collation})", "t.csv": "who\nann\nAnn\n"}
        folder = write(tmp_path / "w", {**files, "n.sql": "select count(*) as n from t where who = 'ann'"})
        return any_run(benchmark=Folder(folder), scale_factor=1, platform="sqlite")

    assert not run("").error
    assert run("collate nocase").error.code == "BENCHMARK_VALIDATION_FAILED"  # DuckDB now counts two


def test_116_only_the_padding_of_a_char_column_does_not_count_in_an_answer(tmp_path):
    folder = write(
        workload(tmp_path / "w", "postgres"), {"q.sql": "select c, who from (select code as c, who from t) u"}
    )
    benchmark, due = outline_of(folder).load(), pa.table({"c": ["ab"], "who": ["ann"]})
    [rules] = benchmark.answer_rules(benchmark.query("q", 1, None))
    assert not compare(pa.table({"c": ["ab  "], "who": ["ann"]}), due, rules)
    assert compare(pa.table({"c": [" ab"], "who": ["ann"]}), due, rules)
    assert compare(pa.table({"c": ["ab"], "who": ["ann "]}), due, rules)


def test_116_a_numeric_without_a_precision_keeps_every_digit(tmp_path):
    csv = CSV.replace(",1.125,", ",12345678901234567890.0000000001,")
    data = outline_of(workload(tmp_path / "w", "postgres", csv)).load().data
    assert data.tables[0].columns[5].sql_type == "decimal(31,10)"
    assert "t: Column code lost its trailing blanks, as its declared type demands." in data.notes


def test_116_a_value_that_the_declared_type_changes_stops_the_load(loaded, tmp_path):
    folder = workload(tmp_path / "w", "duckdb", CSV.replace("10:07:00", "10:07:00.25"))
    with pytest.raises(ExecutionError, match="LOAD_VERIFICATION_FAILED") as raised:
        loaded(folder, "duckdb")
    assert raised.value.likely_cause.startswith("A declared type cannot hold")
