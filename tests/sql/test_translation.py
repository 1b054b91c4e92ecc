"""A translation gives the answer of the query's own engine, drops nothing, and says what it rewrote."""

from contextlib import ExitStack
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache

import meanings
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sqlglot.errors import UnsupportedError

from benchgate.contracts.errors import BenchgateError
from benchgate.contracts.tables import Column, Table
from benchgate.contracts.workload import Query
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.sql.bounds.estimates import exact
from benchgate.sql.parameters import uses
from benchgate.sql.resolution import resolve
from benchgate.sql.translation import differences, translate
from benchgate.storage.names import plugins
from benchgate.workloads.query_files import QueryText
from benchgate.workloads.screening import runnable

TIMES = [datetime(2021, 1, 3, 17, 47, 9, 500_000), datetime(2021, 2, 1), datetime(2021, 3, 9, 8)]
COLUMNS = {
    Column("id", "int32"): pa.array([1, 2, 3], pa.int32()),
    Column("name", "text"): ["Zoë", "kim", "Kim"],
    Column("ts", "timestamp"): TIMES,
    Column("tz", "timestamptz"): [each.replace(tzinfo=UTC) for each in (datetime(2021, 1, 3, 2, 47, 9), *TIMES[1:])],
    Column("d", "date"): [each.date() for each in TIMES],
    Column("n", "int32", nullable=True): pa.array([-7, None, 2], pa.int32()),
    Column("price", "decimal", 10, 2): pa.array(map(Decimal, ["10.50", "0.25", "3.05"]), pa.decimal128(10, 2)),
    Column("f", "float64"): [2.5, 1.0, 8.0],
    Column("path", "text"): ["/a_b/p/12", "/", ""],
    Column("grp", "int32"): pa.array([1, 1, 2], pa.int32()),
}
TABLE = Table("t", tuple(COLUMNS), ("id",))
DIALECTS = {"duckdb": "duckdb", "datafusion": "postgres", "clickhouse": "clickhouse", "postgresql": "postgres"}
CASES = [
    pytest.param(platform, dialect, sql, answer, id=f"{dialect} to {platform}: {sql}")
    for platform in DIALECTS
    for dialect in ("postgres", "mysql", "clickhouse", "duckdb")
    if not platform.startswith(dialect)
    for sql, answer in getattr(meanings, dialect.upper()).items()
]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    """Gives a platform's loaded engine, which is started once."""

    @cache
    def loaded(platform):
        try:
            plugins.load("platform", platform).check_installed()
        except BenchgateError as error:
            pytest.skip(error.message)
        folder, target = tmp_path_factory.mktemp(platform), plugins.find("platform", platform).value
        pq.write_table(pa.table(list(COLUMNS.values()), TABLE.column_names), folder / "t.parquet")
        worker = held.enter_context(Worker(target, Setup(folder / "engine"), folder / "log", 300))
        worker.load(TABLE, [folder / "t.parquet"])
        return worker

    with ExitStack() as held:
        yield loaded


def arguments(sql, dialect, platform):
    whole = sql if sql.startswith(("select", "with")) else f"select {sql} from t where id = 1"
    statement = resolve("q", whole, dialect, [TABLE])
    return statement, statement.resolved, DIALECTS.get(platform, "postgres"), platform


def shown(value):
    if isinstance(value, date):
        return str(value.replace(tzinfo=None) if isinstance(value, datetime) else value).removesuffix(" 00:00:00")
    if isinstance(value, int | float | Decimal):
        return f"{float(value):.13g}"
    return "NULL" if value is None else value


@pytest.mark.parametrize(("platform", "dialect", "sql", "expected"), CASES)
def test_a_translation_gives_the_answer_of_the_querys_own_engine(engine, platform, dialect, sql, expected):
    sent = translate(*arguments(sql, dialect, platform))
    answers = engine(platform).answer_or_error(Query("q", (), (sent,)))
    assert isinstance(answers, list), f"{sent}: {answers.message}"
    is_time = expected[4:5] == "-"  # ClickHouse sends a DateTime as a number of seconds
    columns = [c.cast("int64").cast("timestamp[s]") if c.type == pa.uint32() and is_time else c for c in answers[0]]
    rows = zip(*(column.to_pylist() for column in columns), strict=True)
    assert "; ".join(", ".join(map(shown, row)) for row in rows) == expected, sent


@pytest.mark.parametrize(
    ("dialect", "sql", "name"),
    [
        ("clickhouse", "select id from t final", "FINAL"),
        ("clickhouse", "select id from t sample 0.5", "SAMPLE"),
        ("clickhouse", "select grp from t group by grp with totals", "WITH TOTALS"),
        ("clickhouse", "select id from t order by id with fill", "WITH FILL"),
        ("clickhouse", "select distinct grp, n from t order by n limit 1 by grp", "LIMIT BY"),
        ("clickhouse", "select a.id from t a any left join t b on a.id = b.n", "ANY JOIN"),
        ("clickhouse", "select a.id from t a global join t b on a.id = b.n", "GLOBAL JOIN"),
        ("clickhouse", "leadInFrame(id) over (order by id)", "leadInFrame"),
        ("mysql", "select id from t force index (primary)", "FORCE INDEX"),
        ("mysql", "select sql_no_cache id from t", "SQL_NO_CACHE"),
        ("mysql", "select a.id from t a straight_join t b on a.id = b.n", "STRAIGHT_JOIN"),
        ("mysql", "date_format(d, '%D')", "%D"),
        ("postgres", "to_char(price, '990.0')", "TO_CHAR of a number"),
        ("clickhouse", "dateDiff('day', ts, tz, 'Asia/Tokyo')", "zone"),
    ],
)
def test_what_has_no_equivalent_is_refused_by_name_and_never_dropped(dialect, sql, name):
    with pytest.raises(UnsupportedError, match=name):
        translate(*arguments(sql, dialect, "duckdb"))


@pytest.mark.parametrize(
    ("dialect", "platform", "sql"),
    [
        ("postgres", "duckdb", "select id from t a where not exists (select 1 from t b where b.id = a.n)"),
        ("duckdb", "datafusion", "select count(*) from t where id not in (select n from t)"),
        ("postgres", "polars", "select count(*) from t where id not in (select n from t)"),
        ("duckdb", "clickhouse", "select name, avg(id) from t where d > date '2021-01-01' group by 1 order by 2 desc"),
        ("postgres", "postgresql", "to_char(ts, 'IW') || n / 2"),
    ],
)
def test_plain_sql_and_the_source_engine_have_no_differences(dialect, platform, sql):
    assert differences(*arguments(sql, dialect, platform)) == []


@pytest.mark.parametrize(
    ("dialect", "platform", "sql", "words"),
    [
        ("postgres", "duckdb", r"path like 'secret\_%'", "an escape in LIKE"),
        ("postgres", "datafusion", "price::int", "a cast"),
        ("duckdb", "clickhouse", "id not in (select n from t)", "NOT IN with NULLs"),
        ("clickhouse", "duckdb", "toYYYYMM(d)", "parts of dates (toYYYYMM)"),
        ("clickhouse", "duckdb", "sipHash64('secret')", "the function siphash64"),
        ("mysql", "duckdb", "name = path", "text that is compared without case or accents"),
    ],
)
def test_a_rewritten_or_doubtful_construct_is_named_without_the_querys_values(dialect, platform, sql, words):
    found = differences(*arguments(sql, dialect, platform))
    assert words in found
    assert "secret" not in " ".join(found)


@pytest.mark.parametrize(("side", "needs_both"), [("inner", False), ("left", False), ("right", True), ("full", True)])
def test_a_column_of_using_stays_one_that_an_index_serves(side, needs_both):
    sql = f"select coalesce(a.n, 0) from t a {side} join t b using (id) where id = 1"
    assert translate(*arguments(sql, "postgres", "duckdb")).count("COALESCE") == 1 + needs_both


@pytest.mark.parametrize("platform", DIALECTS)
def test_every_engine_can_give_the_exact_value_of_an_approximate_quantile(engine, platform):
    statement, query, *target = arguments("select approx_quantile(f, 0.75) from t", "duckdb", platform)
    written_out = arguments(exact(query).sql("duckdb").replace("SELECT", "select", 1), "duckdb", platform)
    texts = translate(statement, exact(query), *target), translate(*written_out)
    assert [answer[0].to_pylist() for answer in engine(platform).answer(Query("q", (), texts))] == [[5.25], [5.25]]


def test_the_source_engine_gets_no_cast():
    assert "DOUBLE" not in translate(*arguments("(d - date '2021-01-01') / 7 + price / 3", "postgres", "postgresql"))


NOW, VALUES = datetime(2021, 3, 9, 22, 30, 5, tzinfo=UTC), {"ids": (1, 2), "1": ("it's", "Zoë"), "n": 1}
DASHBOARDS = {
    "postgres": {
        "pg_catalog.now() - interval '1 day'": "2021-03-08 22:30:05",
        "extract(hour from current_timestamp(3)) + extract(year from age(d - 800))": "24",
        "current_date - d as current_date": "65",
        "now() at time zone 'Asia/Tokyo'": "2021-03-10 07:30:05",
        "('now'::text)::date, timestamp 'tomorrow', d < 'today', name = 'today'": "2021-03-09, 2021-03-10, 1, 0",
        "id = any(:ids), id <> all(:ids), id = any(:ids::int[]), name not in ($1), $$ $1 ? $$": "1, 0, 1, 0,  $1 ? ",
    },
    "mysql": {
        "sysdate(), curdate() - interval 1 day, unix_timestamp(), name in (?)": (
            "2021-03-09 22:30:05, 2021-03-08, 1615329005, 1"
        )
    },
    "clickhouse": {
        "yesterday(), toDate(now('Asia/Tokyo')), now64(3)": "2021-03-08, 2021-03-10, 2021-03-09 22:30:05",
        "select uniq(id, grp), quantileIf(0.5)(f, id = 2) from t where id in {ids:Array(UInt8)} format JSON": "2, 1",
    },
    "duckdb": {"today() - 1, ago(interval 1 hour), list_contains(:ids, id)": "2021-03-08, 2021-03-09 21:30:05, 1"},
    "sqlite": {
        "date('now', '-7 days'), datetime('now', 'localtime'), date()": ("2021-03-02, 2021-03-09 22:30:05, 2021-03-09")
    },
}


@pytest.mark.parametrize("platform", DIALECTS)
@pytest.mark.parametrize(("dialect", "sql"), [(dialect, sql) for dialect, own in DASHBOARDS.items() for sql in own])
def test_the_clock_and_lists_mean_the_same_on_every_engine(engine, platform, dialect, sql):
    text = runnable(
        QueryText("q", sql if "from t" in sql else f"select {sql} from t where id = 1", dialect), VALUES, NOW, [TABLE]
    )
    test_a_translation_gives_the_answer_of_the_querys_own_engine(
        engine, platform, dialect, text, DASHBOARDS[dialect][sql]
    )


def test_an_operator_is_no_parameter():
    assert [use.name for use in uses("select j ? 'k', j ?| array[?], (j) ? ? from t limit ?", "postgres", ())] == [
        *"123"
    ]
    assert [use.name for use in uses("select $2, $1, '$3' from t limit $1", "clickhouse", ())] == [*"211"]
    assert not list(uses("select a > 1 ? 'x' : 'y', {'k': 1}", "clickhouse", ()))
