"""A real pg_dump is a workload's schema, and its views and schemas mean what they mean on the server."""

import subprocess

import pytest
from workload_folders import outline_of, write

from benchgate.contracts.errors import ClientError
from benchgate.contracts.workload import Folder
from benchgate.platforms.postgresql.cluster import find_programs
from benchgate.storage.names import plugins

pytestmark = pytest.mark.slow

DATABASE = """
create schema sales; create schema archive; create extension pg_trgm;
create function touch() returns trigger language plpgsql as $f$ begin create temp table orders (x text default '
\\echo;'); return new; end $f$;
create function two() returns int begin atomic select 1; select case when true then 2 end; end;
create table "Customers" ("Id" int generated always as identity primary key, "City" varchar(9));
create table sales.orders (id serial primary key, customer int references "Customers" deferrable, total numeric(8, 2),
    day date, note text, twice numeric(9, 2) generated always as (total * 2) stored);
create table archive.orders (id int primary key, total int, exclude using btree (total with =));
create index by_total on sales.orders (total); create index by_total on archive.orders (total desc);
create index fuzzy on sales.orders using gin (note gin_trgm_ops); cluster archive.orders using by_total;
create table events (id int, kind text) partition by range (id);
create table z partition of events for values from (0) to (50) partition by list (kind);
create table a partition of z default; create table archive.a partition of events default;
create index on events (kind);
create table places (id int not null); create table cities (name text) inherits (places);
create table audit (at point, customer int references "Customers");
create trigger touched before insert on audit for each row execute function touch();
create rule kept as on delete to audit do instead (delete from events; delete from places);
create policy own on sales.orders using (true); grant select on sales.orders to public;
comment on table audit is 'a; b';
create view sold as select o.id, o.total, o.day, c."City" from sales.orders o join "Customers" c on c."Id" = o.customer
    where c."City" not in ('Oslo', 'Pune') and o.day > date '2024-01-01' + interval '1 day';
create materialized view sales.monthly (month, n) as
    select date_trunc('month', day)::date, count(*) from sold group by 1;
insert into "Customers" ("City") values ('Oslo'), ('Lima'), ('Kyiv');
insert into sales.orders (customer, total, day)
    select n % 3 + 1, n, date '2024-01-01' + n % 90 from generate_series(1, 5000) n;
insert into archive.orders select n * 2, n from generate_series(1, 40) n;
insert into events select n, 'k' || n % 2 from generate_series(1, 99) n; insert into cities values (1, 'Lima');
"""
TABLES = ('"Customers"', "sales.orders", "archive.orders", "events", "cities")
QUERIES = {
    "one": "select * from sold where total = 77",
    "monthly": "select * from sales.monthly",
    "both": "select sales.orders.total, archive.orders.total from sales.orders join archive.orders using (id)",
    "rest": "select kind, name, count(*) from events, cities group by 1, 2",
}


@pytest.fixture(scope="module")
def dumped(tmp_path_factory, postgresql_server):
    """The folder, and a session on the server that it came from."""
    url, server = postgresql_server
    server.execute(f"{DATABASE} refresh materialized view sales.monthly; analyze")
    dump = subprocess.check_output([find_programs() / "pg_dump", "--schema-only", url])
    files = {"schema.sql": dump, "workload.toml": 'dialect = "postgres"'}
    for table in TABLES:
        with server.cursor().copy(f"copy (select * from {table}) to stdout csv header") as rows:
            files["data/" + table.strip('"') + ".csv"] = b"".join(rows)
    return write(tmp_path_factory.mktemp("dumped"), files | {f"{n}.sql": sql for n, sql in QUERIES.items()}), server


def test_134_a_dumps_views_and_schemas_give_the_servers_answers_and_plans(dumped, loaded):
    folder, server = dumped
    engine, workload = loaded(folder, "postgresql"), outline_of(folder).load()
    postgresql = plugins.load("platform", "postgresql")
    for name, sql in QUERIES.items():
        [sent] = workload.query(name, 1, None).for_engine(postgresql).statements
        assert sorted(engine.rows(sent)) == sorted(server.execute(sql).fetchall()) != []
    [sent] = workload.query("one", 1, None).for_engine(postgresql).statements
    ours, theirs = engine.rows(f"explain {sent}"), server.execute(f"explain {QUERIES['one']}").fetchall()
    assert all(any("Index Scan using" in line and "by_total" in line for (line,) in plan) for plan in (ours, theirs))


def test_135_a_materialized_view_is_computed_on_the_clock_and_the_result_says_so(dumped, any_run):
    result = any_run(benchmark=Folder(dumped[0]), scale_factor=1, platform="duckdb", queries=["monthly"])
    assert result.status == "trial" and not result.unconfirmed
    assert any(
        each.startswith("monthly: The materialized view sales.monthly is not stored") for each in result.deviations
    )


def test_136_a_query_never_reads_another_schemas_table(dumped, tmp_path):
    files = {name: (dumped[0] / name).read_bytes() for name in ("schema.sql", "workload.toml")}
    files |= {
        "sales.orders.csv": "",
        "new.sql": "select * from sales.orders",
        "old.sql": "select * from archive.orders",
    }
    outline = outline_of(write(tmp_path, files))
    outline.check_queries(["new"])
    with pytest.raises(ClientError, match=r"'archive\.orders', which has no file"):
        outline.check_queries(["old"])
