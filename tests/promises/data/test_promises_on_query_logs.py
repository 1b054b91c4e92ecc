"""The queries that `workload pull` takes from a log, and those that `workload vary` gives parameters."""

import json
import tomllib

import duckdb
import pytest
from helpers import cli_json
from logged import csvlog, draws_in, ran, written
from shops import SHOPS
from workload_folders import outline_of, shop, write

from benchgate.contracts.workload import Folder
from benchgate.workloads.pull import pull

SPENT = "select count(*), sum(total) from orders where status = '{}' and customer_id in ({})"
SEEN = [["paid", [1, 2, 3]], ["open", [4, 5, 6, 7, 8]], ["paid", [9, 10]]]


def test_147_the_reads_that_took_most_time_are_kept_with_their_calls_and_their_values_as_seen(tmp_path):
    sql = "select city, count(*) from sales where day >= '{}' and city in ({}) group by 1 order by {} limit 3"
    seen = [["2024-01-05", ["Oslo", "Lima"]], ["2024-02-01", ["Pune"]]]
    heavy = [ran(sql.format(day, ", ".join(map(repr, cities)), 2), 10) for day, cities in seen * 3]
    rest = [ran(sql.format("2024-01-01", "'Oslo'", 1), 5), ran("delete from sales", 20), ran("select a from gone", 70)]
    folder, found = written(tmp_path, csvlog(*heavy, *rest, ran("select * from pg_class", 45)), top=1)
    [query] = found.queries
    text = "select city, count(*) from sales where day >= :day_from and city in (:city) group by 1 order by 2 limit 3\n"
    assert (folder / "queries" / f"{query}.sql").read_text() == text
    assert draws_in(folder) == {query: seen} and outline_of(folder).contents.weights == {query: 6}
    assert found.share == pytest.approx(0.3)
    assert {reason: round(each.share, 3) for reason, each in found.left_out.items()} == {
        "reads of tables that were not pulled": 0.35,
        "reads of the catalog, or of no table": 0.225,
        "writes and other commands": 0.1,
        "reads that took less time": 0.025,
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    "source", ["postgresql", "mysql", pytest.param("mariadb", marks=pytest.mark.exhaustive), "clickhouse"]
)
def test_147_a_real_servers_own_log_gives_the_query_and_its_calls(tmp_path, source):
    schema = "public" if source == "postgresql" else "shop"
    with SHOPS[source](tmp_path) as server:
        server.run(";\n".join(SPENT.format(status, str(ids)[1:-1]) for status, ids in SEEN))
        server.run("select max(total) from archive.orders where id > 3")
        if source == "clickhouse":
            server.run("system flush logs")
        pulled = pull(tmp_path / "shop", server.origin, [f"{schema}.orders"], None, 5, lambda _: None, lambda *_: None)
    assert "reads of tables that were not pulled" in pulled.log.left_out
    [query] = [each for each in pulled.queries if ":customer_id" in (pulled.folder / f"queries/{each}.sql").read_text()]
    assert tomllib.loads((pulled.folder / "workload.toml").read_text())["weights"][query] == 3
    draws = draws_in(pulled.folder)[query]
    assert len(draws) >= 3 and (source != "clickhouse" or sorted(draws) == sorted(SEEN))


def test_148_a_logs_text_is_data_and_a_password_in_it_goes_nowhere(tmp_path):
    odd = ["x'; drop table sales; --", '"]\n[weights]\u2028\x1b[2J\\', ":note $1 /*"]
    statements = [
        *("select count(*) from sales where note = '{}'".format(each.replace("'", "''")) for each in odd),
        "create role app password 'hunter2'",
        "select id from sales where note = crypt('hunter2', note)",
        "select id from sales where note = md5(city || 'hunter2')",
        "select pgp_sym_decrypt_bytea(note, 'hunter2') from sales",
        "select id from sales where city = 'postgresql://app:hunter2@db/shop'",
        "select id from (select id, note as password from sales) s where password = 'hunter2'",
        "select max(id) /* password hunter2 */ from sales",
        "select id from sales; drop table sales",
        "with gone as (delete from sales returning id) select * from gone",
        "select pg_read_file('hunter2') from sales",
        "select hunter2 from sales",
        "select 'hunter2 from sales",
    ]
    folder, found = written(tmp_path, csvlog(*map(ran, statements)))
    files = [file for file in folder.rglob("*") if file.suffix in (".sql", ".toml")]
    assert "hunter2" not in json.dumps([found.model_dump(), *(file.read_text() for file in files)])
    assert len(found.queries) == 2 and found.left_out["may hold a password"].calls == 5
    assert [[value for (value,) in rows] for rows in outline_of(folder).load().values.values()] == [odd]


def test_149_placeholders_get_values_that_select_rows_and_the_rest_is_set_aside(tmp_path):
    statements = [
        "select s.id from sales s join cities c on c.city = s.city where s.id = $1 and s.day = $2 and c.country = $3",
        "select count(*) from sales where day >= date $1 and $2 > day and note like $3",
        "select id from sales where day > now() - interval $1 and id = any($2) order by id limit $3",
        "select to_char(day, $1), count(*) from sales group by 1",
    ]
    folder, found = written(tmp_path, csvlog(*(ran(sql, 9 - n) for n, sql in enumerate(statements))))
    assert [each.guessed for each in found.kept] == [[], [], ["$1 = :span", "$3 = 100"]]
    [unfinished] = found.unfinished
    assert unfinished.unknown == ["$1"] and statements[3] in (folder / f"unfinished/{unfinished.query}.sql").read_text()
    assert all(since < until for since, until, _ in draws_in(folder)[found.queries[1]])
    workload = outline_of(folder).load()
    with duckdb.connect() as connection:
        connection.execute(f"create view sales as from '{folder}/Sales.parquet'")
        connection.execute(f"create view cities as from '{folder}/cities.csv'")
        for query in (workload.query(name, 1, seed) for name in found.queries for seed in range(16)):
            assert connection.execute(query.statements[0]).fetchall() not in ([], [(0,)])


PASTED = {
    "workload.toml": "# Ours.\n",
    "notes.txt": "x" * 1_000_000,
    "queries.sql": """-- joined
select min(s.note) from (select city as town, note, day from sales) s join cities c on c.city = s.town
where c.country = 'NO' and s.day between date '2024-01-10' and date '2024-01-31' and s.note not like '%nothing%';
-- twice
select id < 150 as early, count(*) from sales where city in ('Oslo', 'Lima') group by id < 150;
-- stated
select 'Oslo' as city, count(*) from sales where city = 'Oslo' and id > 100;
-- tied
select count(*) from sales where id >= 100;
-- all
select count(*) from sales;
-- empty
select min(id) from sales where city = 'Atlantis';
""",
    "queries/stated.sqlite.sql": "select 'Oslo', count(id) from sales where 100 < id and lower(city) = 'oslo'",
    "variants/other/stated.sql": "select 'Oslo', sum(1) from sales where city = 'Oslo' and id > 100",
    "variants/other/tied.sql": "select count(*) from sales where id > 99",
}


@pytest.mark.slow
def test_150_a_varied_copy_keeps_about_as_many_rows_qualifies_and_says_what_it_came_from(tmp_path, any_run):
    source, out = shop(tmp_path / "pasted", PASTED), tmp_path / "varied"

    def count(condition):
        return duckdb.sql(f"select count(*) from '{source}/Sales.parquet' where {condition}").fetchall()[0][0]

    def files(folder):
        return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    before = files(write(source, {"answers/stated.csv": f"city,n\nOslo,{count('city = $$Oslo$$ and id > 100')}\n"}))
    found = cli_json("workload", "vary", source, "--out", out)
    assert {query: own["parameters"] for query, own in found["varied"].items()} == {
        "joined": ["country", "day_from", "day_to"],
        "twice": ["id_to", "city"],
        "stated": ["id_from"],
    }
    assert found["not_varied"] == {
        "tied": "it shares no comparison with variants/other/tied.sql",
        "all": "it compares no column with a literal",
        "empty": "it selects no rows as it is",
    }
    original, *others = draws = draws_in(out)["joined"]
    first, *rest = (count(f"day between '{since}' and '{until}'") for _, since, until in draws)
    assert original == ["NO", "2024-01-10", "2024-01-31"] and others and all(0.5 <= n / first <= 2 for n in rest)
    assert ":id_from < id" in (out / "queries/stated.sqlite.sql").read_text()
    assert ":id_from" in (out / "variants/other/stated.sql").read_text()

    cli_json("workload", "vary", source, "--out", tmp_path / "again")
    cli_json("workload", "vary", source, "--out", out, exit_code=2)
    cli_json("workload", "vary", source, "--out", source / "inside", exit_code=2)
    assert files(source) == before and files(out) == files(tmp_path / "again")
    assert (out / "notes.txt").stat().st_nlink == 1  # or an edit would change both
    assert cli_json("workload", "vary", out, "--out", tmp_path / "none", exit_code=1)["folder"] is None

    (out / "queries.sql").write_text((out / "queries.sql").read_text().partition("-- tied")[0])
    result = any_run(benchmark=Folder(out), scale_factor=1, iterations=3, warmup=1)
    assert result.status == "qualified" and any("a copy of pasted" in each for each in result.deviations)
