"""The gate on generated databases, as plain functions on real engines. Rows 121, 122 and 124 of the promises."""

import sqlite3
from dataclasses import replace

import pytest
from rewrite_pairs import EQUIVALENT, SCHEMA, compared, declared, engines_for

from benchgate.gates.equivalence import Engines
from benchgate.gates.equivalence.databases import size
from benchgate.gates.equivalence.engines import ScratchEngine
from benchgate.workloads.draws import spread

SHOP = declared(SCHEMA)
LATEST = "select id from (select *, {}() over (partition by status order by day desc) as n from orders) o where n = 1"
ABOVE_MEAN = "select id from orders where amount {} (select avg(amount) from orders)"
# The original, a wrong rewrite, the fewest rows that show it, and the constraint that rules it out.
WRONG = {
    "not in": (
        "select id from orders where id not in (select order_id from returns)",
        "select id from orders o where not exists (select 1 from returns where order_id = o.id)",
        2,
        "returns.order_id NOT NULL",
    ),
    "in as a join": (
        "select sum(amount) from orders where id in (select order_id from returns)",
        "select sum(amount) from orders join returns on order_id = id",
        3,
        "returns UNIQUE (order_id)",
    ),
    "a dropped join": (
        "select count(*) from returns join orders on order_id = id",
        "select count(order_id) from returns",
        1,
        "returns FOREIGN KEY (order_id) REFERENCES orders (id)",
    ),
    "count of a column": (
        "select count(amount) from orders",
        "select count(*) from orders",
        1,
        "orders.amount NOT NULL",
    ),
    "between": (
        "select count(*) from orders where year(day) = 2024",
        "select count(*) from orders where day between date '2024-01-01' and date '2025-01-01'",
        1,
        None,
    ),
    "the last second": (
        "select id from orders where placed >= timestamp '2024-03-01' and placed < timestamp '2024-03-02'",
        "select id from orders where placed between timestamp '2024-03-01' and timestamp '2024-03-01 23:59:59'",
        1,
        None,
    ),
    "a pattern": (
        "select id from orders where status like '%paid%late%'",
        "select id from orders where status like '%paid%' and status like '%late%'",
        1,
        None,
    ),
    "case": (
        "select id from orders where lower(status) = 'new'",
        "select id from orders where status = 'new'",
        1,
        None,
    ),
    "a threshold": (
        "select status from orders group by 1 having count(*) > 7",
        "select status from orders group by 1 having count(*) >= 7",
        7,
        None,
    ),
    "a limit": ("select id from orders order by id limit 5", "select id from orders order by id limit 6", 6, None),
    "equal to the mean": (ABOVE_MEAN.format(">"), ABOVE_MEAN.format(">="), 1, None),
    "rank for row_number": (LATEST.format("row_number"), LATEST.format("rank"), 2, "orders UNIQUE (day)"),
    "the place of NULLs": (
        "select amount from orders order by amount",
        "select amount from orders order by amount nulls first",
        2,
        "orders.amount NOT NULL",
    ),
    "only the rewrite fails": (
        "select id, (select max(reason) from returns where order_id = o.id) from orders o",
        "select id, (select reason from returns where order_id = o.id) from orders o",
        3,
        "returns UNIQUE (order_id)",
    ),
}


@pytest.fixture(scope="module")
def duckdb():
    with engines_for("duckdb", SHOP) as engines:
        yield engines


@pytest.fixture(scope="module")
def sqlite():
    with engines_for("sqlite", SHOP) as engines:
        yield engines


@pytest.mark.parametrize("case", WRONG)
def test_121_a_wrong_rewrite_is_shown_on_the_fewest_rows(duckdb, sqlite, case):
    original, rewrite, rows, constraint = WRONG[case]
    engines = duckdb if case == "only the rewrite fails" else sqlite
    found = compared(SHOP, engines, (original, rewrite), databases=150).counterexample
    assert found and (size(found.rows), found.constraint) == (rows, constraint)


@pytest.mark.parametrize("databases", [12, pytest.param(500, marks=pytest.mark.exhaustive)])
@pytest.mark.slow
def test_122_no_equivalent_rewrite_is_rejected(duckdb, databases):
    outcomes = {name: compared(SHOP, duckdb, texts, databases=databases) for name, texts in EQUIVALENT.items()}
    assert len(outcomes) >= 60
    assert {name: own.counterexample for name, own in outcomes.items() if own.counterexample or not own.not_empty} == {}


@pytest.mark.parametrize("case", ["floats: a fifth of the mean", "floats: threshold on a scaled value"])
def test_122_a_floats_last_digit_is_no_difference_in_a_comparison(sqlite, monkeypatch, case):
    assert not compared(SHOP, sqlite, EQUIVALENT[case], databases=300).counterexample
    if "threshold" in case:  # so that the databases are known to reach that digit
        monkeypatch.setattr("benchgate.gates.equivalence.differences.steadied", lambda _: None)
        assert compared(SHOP, sqlite, EQUIVALENT[case], databases=300, explain=False).counterexample


def test_121_a_rewrite_that_is_wrong_for_one_parameter_is_found(sqlite):
    original = "select id from orders where month(day) = {}"
    rewrite = "select id from orders where month(day) % 12 = {}"
    found = compared(SHOP, sqlite, *([original.format(n), rewrite.format(n)] for n in range(1, 13))).counterexample
    assert found and found.pair.original.query.statements == (original.format(12),)


def test_a_spread_of_parameters_has_the_first_and_last_value_of_each():
    drawn = spread("q", {"month": 12, "customer": 500})
    assert {each["month"] for each in drawn} == set(range(12))
    assert {0, 499} <= {each["customer"] for each in drawn}


def test_122_the_databases_obey_every_declared_rule_and_no_other(monkeypatch):
    ddl = """
        create table teams (id int primary key, code varchar(2) not null unique, size tinyint check (size >= 0));
        create table people (
            id int primary key, team varchar(2) references teams (code), boss int references people (id), email text,
            active int not null, born int, died int, check (born < died), unique (team, born)
        );
        create unique index one_address on people (lower(email)) where active = 1;
    """
    schema, seen, answers = declared(ddl, "sqlite"), [], ScratchEngine.answers

    def recording(self, rows, queries):
        found = answers(self, rows, queries)
        seen.extend([rows] * all(each.num_rows == 0 for each in found[:-2]))
        return found

    monkeypatch.setattr(ScratchEngine, "answers", recording)
    sql = "select * from people p left join teams on team = code where size < 300 or code like 'abc%' or born > 5"
    with engines_for("sqlite", schema) as engines:
        outcome = compared(schema, engines, (sql, sql), databases=200)
    assert (outcome.databases, len(seen)) == (200, 200) and outcome.not_empty > 100
    for rows in seen:
        database = sqlite3.connect(":memory:")
        database.executescript(ddl)
        for table, own in rows.items():
            database.executemany(
                f"insert into {table} values ({', '.join('?' * len(schema.tables[table].columns))})", own
            )
        assert database.execute("pragma foreign_key_check").fetchall() == []
        assert all(len(code) <= 2 and (size or 0) <= 127 for _, code, size in rows["teams"])
        database.close()
    people = [rows["people"] for rows in seen]
    assert all(any(row[column] is None for own in people for row in own) for column in (1, 2, 3, 5, 6))
    assert [] in people and any(len({row[3] for row in own}) < len(own) for own in people)


@pytest.mark.parametrize(
    ("dialect", "ddl"),
    [
        (
            "mysql",
            "create table `T` (a int, b int unsigned, unique key `u` (`a`), key k (b), "
            "constraint c check ((`a` > 0))) engine=InnoDB",
        ),
        (
            "postgres",
            "create table public.t (a int, b smallint); "
            "alter table only public.t add constraint u unique (a); "
            "alter table public.t add constraint c check ((a > 0)) not valid",
        ),
        (
            "postgres",
            "create table t (a int constraint c check (a > 0), b smallint); "
            "create unique index u on public.t using btree (a)",
        ),
    ],
)
def test_constraints_are_read_as_dumps_write_them(dialect, ddl):
    schema = declared(ddl, dialect)
    assert ([key.columns for key in schema.unique], len(schema.checks), len(schema.limits)) == ([("a",)], 1, 1)


def test_a_recursive_query_gets_no_cycle():
    schema = declared("create table people (id int primary key, boss int)", "sqlite")
    sql = """with recursive under as (
        select id from people where id = 1 union all select p.id from people p join under on p.boss = under.id
    ) select count(*) from under"""
    with engines_for("sqlite", schema) as engines:
        outcome = compared(schema, engines, (sql, sql), databases=60)
        assert (outcome.databases, engines.source.hangs) == (60, 0) and outcome.not_empty


def test_124_a_slow_engine_decides_although_duckdb_searches_for_it(duckdb, monkeypatch):
    """Dividing integers drops the remainder on SQLite. The planted translation for DuckDB forgets that."""
    schema = replace(SHOP, dialect="sqlite")
    monkeypatch.setattr("benchgate.gates.equivalence.differences.translate", lambda _, tree, to, *__: tree.sql(to))
    monkeypatch.setattr(ScratchEngine, "is_quick", property(lambda self: self is duckdb.source))
    original = "select id from customers where tier / 2 = 1"
    with engines_for("sqlite", schema) as own:
        engines = Engines(own.source, own.target, duckdb.source)
        same = compared(schema, engines, (original, "select id from customers where tier in (2, 3)"), databases=30)
        wrong = compared(schema, engines, (original, "select id from customers where tier >= 1"), databases=30)
    assert (same.databases, same.counterexample) == (30, None)
    assert wrong.counterexample and [row[3] for row in wrong.counterexample.rows["customers"]] == [1]


@pytest.mark.parametrize(
    ("rewrite", "differs"),
    [
        ("approx_quantile(amount, 0.9)", False),
        ("quantile_disc(amount, 0.9)", False),
        ("approx_quantile(amount, 0.88)", True),
    ],
)
def test_a_rewrite_of_an_estimate_must_ask_for_the_same_exact_value(duckdb, rewrite, differs):
    texts = "select approx_quantile(amount, 0.9) from orders", f"select {rewrite} from orders where id = id"
    assert bool(compared(SHOP, duckdb, texts, databases=40, explain=False).counterexample) == differs


TYPED = """create table t (
    id uuid primary key, doc json not null, tags text[], home struct(zip int), mood enum('sad', 'ok', 'happy'),
    took interval not null, raw blob not null)"""


def test_columns_of_json_lists_structs_and_enums_get_values_that_tell_two_texts_apart():
    schema, country = declared(TYPED), "(doc -> 'geo' ->> 'cc')"
    different = [
        (f"{country} = 'NO'", f"{country} >= 'NO' and {country} < 'O'"),
        ("list_contains(tags, 'x')", "tags[1] = 'x'"),
        ("home.zip > 40", "home.zip >= 40"),
        ("mood <> 'sad'", "mood = 'ok'"),
    ]
    with engines_for("duckdb", schema) as engines:

        def outcome(*conditions):
            return compared(schema, engines, [f"select * from t where {each}" for each in conditions], databases=60)

        assert [pair for pair in different if not outcome(*pair).counterexample] == []
        same = outcome(f"{country} = 'NO'", "(doc ->> '$.geo.cc') = 'NO'")
    assert (same.counterexample, same.not_empty > 10) == (None, True)
