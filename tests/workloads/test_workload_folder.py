"""What a folder says before any engine starts: its queries, their rules and parameters, and what is refused."""

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st
from workload_folders import outline_of, shop, write

from benchgate.contracts.errors import ClientError
from benchgate.platforms.clickhouse import ClickHouse
from benchgate.platforms.duckdb import DuckDB
from benchgate.runtime.plans.benchmark import make_plan
from benchgate.sql.parameters import filled
from benchgate.sql.statements import parse
from benchgate.storage.names.workload_names import WORKLOADS
from benchgate.workloads.draws import positions


def refusal(folder, files, **request):
    with pytest.raises(ClientError) as caught:
        make_plan({"benchmark": write(folder, {"t.csv": "a,b\n1,2\n", **files}), **request})
    return caught.value


def test_queries_are_named_by_file_or_comment_or_number(tmp_path):
    listed = (
        "\ufeff-- Our report\r\n-- late\r\nselect ';' from t; -- not a name\r\nselect 2;;\r\n/* By month */ select 3"
    )
    files = {"t.csv": "a\n1\n", "queries.sql": listed, "queries/10a.sql": "select 4", "queries/2 b.SQL": "select 5;"}
    outline = outline_of(write(tmp_path, files))
    assert outline.queries == ("late", "Q2", "By_month", "2_b", "10a")
    assert [outline.query_id(name) for name in ("LATE", "2", "10A")] == ["late", "Q2", "10a"]
    assert outline.contents.queries["late"].sql == "select ';' from t"


@pytest.mark.parametrize(
    ("dialect", "sql", "code"),
    [
        ("duckdb", "delete from t", "QUERY_REFUSED"),
        ("duckdb", "select 1; drop table t", "QUERY_REFUSED"),
        ("duckdb", "copy t to 'out.csv'", "QUERY_REFUSED"),
        ("duckdb", "attach 'other.db'", "QUERY_REFUSED"),
        ("duckdb", "set threads = 1", "QUERY_REFUSED"),
        ("duckdb", "select * from read_csv('t.csv')", "QUERY_REFUSED"),
        ("duckdb", "select (select count(*) from glob('*'))", "QUERY_REFUSED"),
        ("duckdb", "select * from t, lateral read_text('t.csv')", "QUERY_REFUSED"),
        ("duckdb", "select * from 't.csv'", "UNKNOWN_TABLE"),
        ("duckdb", "select * from information_schema.tables", "UNKNOWN_TABLE"),
        ("duckdb", "select * from (with u as (select 1) from u), u", "UNKNOWN_TABLE"),
        ("postgres", "select * into u from t", "QUERY_REFUSED"),
        ("postgres", "with gone as (delete from t returning *) select * from gone", "QUERY_REFUSED"),
        ("postgres", "select pg_read_file('t.csv')", "QUERY_REFUSED"),
        ("postgres", "select * from t for update", "QUERY_REFUSED"),
        ("clickhouse", "select file('t.csv')", "QUERY_REFUSED"),
        ("clickhouse", "select * from t settings use_query_cache = 1", "QUERY_REFUSED"),
        ("spark", "select * from csv.`t.csv`", "UNKNOWN_TABLE"),
        ("duckdb", "select * form t", "QUERY_INVALID"),
        ("duckdb", "select 'open", "QUERY_INVALID"),
        ("duckdb", "select * from t where a = :undeclared", "QUERY_INVALID"),
        pytest.param("duckdb", f"select {'(' * 3000}1{')' * 3000}", "QUERY_INVALID", id="deep"),
        pytest.param("duckdb", f"select 1{' + 1' * 3000}", "QUERY_INVALID", id="long chain"),
        pytest.param("duckdb", f"select '{'x' * 100_000}'", "QUERY_INVALID", id="long"),
        pytest.param("duckdb", "select 1;" * 1001, "INVALID", id="many"),
        ("duckdb", "select random()", "QUERY_UNCHECKABLE"),
        ("postgres", "select * from t where now() > date '2020-01-01'", "QUERY_UNCHECKABLE"),
        ("duckdb", "select approx_top_k(a, 2) from t", "QUERY_UNCHECKABLE"),
        ("duckdb", "select * from t using sample 5", "QUERY_UNCHECKABLE"),
        ("duckdb", "select string_agg(a, ',') from t", "QUERY_UNCHECKABLE"),
        ("duckdb", "select sum(a) from (from t limit 1)", "QUERY_UNCHECKABLE"),
    ],
)
def test_what_is_not_a_checkable_query_is_refused_before_any_work(tmp_path, empty_home, dialect, sql, code):
    error = refusal(tmp_path / "w", {"mine.sql": sql, "workload.toml": f'dialect = "{dialect}"'})
    assert (error.code, "mine" in error.message or code == "INVALID") == (f"WORKLOAD_{code}", True)
    assert not (empty_home / "data").exists()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"workload.toml": "dialet = 'duckdb'"}, "Did you mean dialect?"),
        ({"workload.toml": "dialect = 'postgress'"}, "Did you mean postgres?"),
        ({"workload.toml": "dialect = duckdb"}, "not valid TOML"),
        ({"workload.toml": "a." * 20_000 + "a = 1"}, "more than 120 dots"),
        ({"workload.toml": "[parameters]\nx = []"}, "parameter x"),
        ({"workload.toml": "[parameters]\nx = \"from read_csv('t.csv')\""}, "table function"),
        ({"queries/Q.sql": "select 2"}, "Two queries are named"),
        ({"other.duckdb.sql": "select 2"}, "no query other"),
        ({"q.duckdb.sql": "drop table t"}, "is not a query"),
        ({"answers/p.csv": "a\n1\n"}, "named for no query"),
        ({"p.sql": "select :x", "answers/p.csv": "a\n1\n", "workload.toml": "parameters.x = [1]"}, "[answers]"),
    ],
)
def test_a_mistake_in_the_folder_is_named_with_its_fix(tmp_path, files, words):
    assert words in str(refusal(tmp_path / "w", {"q.sql": "select 1", **files}))


def test_the_other_queries_can_run_beside_an_uncheckable_one(tmp_path):
    error = refusal(tmp_path / "w", {"a.sql": "select 1", "b.sql": "select now()"})
    assert make_plan({"benchmark": tmp_path / "w", "queries": error.details["valid"]}).queries == ("a",)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select * from sales", {"order": (), "limit": None, "inexact": set()}),
        ("select city, id from sales order by 2, city limit 3 offset 4", {"order": (2, 1), "limit": 3, "offset": 4}),
        ("select city from sales order by weight * 2, city", {"order": (2, 1), "hidden": 1, "inexact": {2}}),
        ("select city c, count(*) from sales group by c order by count(*), c nulls first", {"open_nulls": (2,)}),
        ('select sum("unit price"), sum(weight), avg(id), max(weight), sum(id) from sales', {"inexact": {2, 3}}),
        ("select s from (select avg(id) s from sales) union all select 1", {"inexact": {1}}),
        ("select id from sales order by day fetch first 2 rows with ties", {"limit": None}),
    ],
)
def test_answer_rules_are_read_from_the_sql(tmp_path, sql, expected):
    workload = outline_of(shop(tmp_path / "w", {"q.sql": sql})).load()
    [rules] = workload.answer_rules(workload.query("q", 1, None))
    assert {name: (vars(rules) | {"inexact": set(rules.inexact)})[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("sql", "words"),
    [("select wieght from sales", "Did you mean weight"), ("select distinct city from sales order by id", "is open")],
)
def test_a_query_that_does_not_fit_the_tables_is_named(tmp_path, sql, words):
    with pytest.raises(ClientError, match=words):
        outline_of(shop(tmp_path / "w", {"q.sql": sql})).load().check_engine(DuckDB, ["q"])


def test_a_file_for_one_engine_replaces_its_translation_but_never_the_query_that_judges(tmp_path):
    files = {
        "q.sql": "select count(distinct id) from sales",
        "queries/q.clickhouse.sql": "select uniqExact(ID) from Sales",
        "queries/q.duckdb.sql": "select count(*) from (select distinct id from sales)",
    }
    workload = outline_of(shop(tmp_path / "w", files)).load()
    query = workload.query("q", 1, None)
    assert query.for_engine(ClickHouse).statements == ("select uniqExact(id) from sales",)
    judged = workload.with_sort_keys(query)
    assert judged.for_engine(ClickHouse).statements == ("select uniqExact(id) from sales",)
    assert judged.for_engine(DuckDB).statements == (files["q.sql"],)
    assert "queries/q.clickhouse.sql" in workload.deviations_on(ClickHouse, ["q"])[-1]
    assert "queries/q.clickhouse.sql" not in str(workload.deviations_on(DuckDB, ["q"]))


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")) | st.text("'\\\"-;:x%\n$"))
def test_a_text_parameter_stays_text(text):
    for dialect in ("duckdb", "postgres", "clickhouse", "spark", "mysql"):
        sql = parse("q", filled("select :x, ':x' /* :x */", dialect, {"x": text}), dialect).sql("duckdb")
        assert duckdb.sql(sql).fetchall() == [(text, ":x")]


@given(st.lists(st.integers(1, 12), min_size=1, max_size=3), st.integers(1, 2_000_000_000))
def test_consecutive_seeds_draw_different_parameters(counts, seed):
    named = {f"p{number}": count for number, count in enumerate(counts)}
    drawn = {tuple(positions("q", named, seed + n).values()) for n in range(3)}
    assert len(drawn) >= min(3, max(counts))


def test_a_run_is_a_trial_unless_every_query_has_parameters_that_vary(tmp_path):
    files = {"t.csv": "a\n1\n", "p.sql": "select :x", "q.sql": "select :y", "workload.toml": "parameters.x = [1, 2]\n"}
    write(tmp_path / "w", {**files, "workload.toml": files["workload.toml"] + "parameters.y = [1, 1]"})
    [reason] = make_plan({"benchmark": tmp_path / "w"}).trial_reasons
    assert "varies in q (" in reason
    write(tmp_path / "w", {"workload.toml": files["workload.toml"] + "parameters.y = [1, 3]"})
    assert make_plan({"benchmark": tmp_path / "w"}).trial_reasons == []


def test_a_request_names_a_folder_only_once_it_is_registered(tmp_path):
    folder = write(tmp_path / "tpch", {"t.csv": "a\n1\n", "q.sql": "select 1"})
    with pytest.raises(ClientError, match="workload add"):
        make_plan({"benchmark": str(folder)})
    assert make_plan({"benchmark": folder}).name == "tpch-workload-duckdb"
    with pytest.raises(ClientError, match="VALIDATION_NAME_TAKEN"):
        WORKLOADS.check_new("tpc-h", replace=True)
    WORKLOADS.write("mine", str(folder.resolve()))
    assert make_plan({"benchmark": "Mine"}).name == "mine-duckdb"
    with pytest.raises(ClientError, match="has no scale"):
        make_plan({"benchmark": "mine", "scale_factor": 2})
