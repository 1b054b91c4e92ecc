"""What a name in a query or a schema means, and how dumps are read. tests/promises/data has real servers do it."""

import sqlite3

import duckdb
import pytest
from workload_folders import outline_of, write

from benchgate.contracts.design import DesignFile
from benchgate.contracts.errors import ClientError
from benchgate.gates.equivalence.constraints import Key, read_schema
from benchgate.reference.outline import Change, Target
from benchgate.sql.as_written import as_written
from benchgate.storage.names import plugins

TWO = {"sales.orders.csv": "id,n\n1,10\n2,20\n3,30\n", "data/archive.orders/part.csv": "id,n\n2,7\n", "t.csv": "a\n1\n"}
TABLES = """
create schema sales; create schema archive; create table t (a int);
create table sales.orders (id int primary key, n int); create table archive.orders (id int, n int);
"""
VIEWS = """
create view big (key, amount) as select id, n from sales.orders where n > 10;
create view sales.of_big as select sum(amount) as total from main.big;
create view archive.own as (select n from orders) union all (select a from t);
create view "Mixed Case" as with t as (select 5 as a) select a from t;
create recursive view upto (n) as select 1 union all select n + 1 from upto where n < 3;
create view of_t as select a from t;
"""
QUERIES = [
    "select * from big",
    "select b.x, big.amount from big b(x, y) join big on big.key = b.x",
    "select main.big.key from main.big where amount > :n and date :day < date '2030-01-01'",
    "select total from sales.of_big",
    "select * from archive.own",
    'select * from "mixed case", upto',
    "with t as (select 9 as a) select * from t, of_t",
    "with t as (select 9 as a) select t.a, u.a from t, main.t as u",
    "with big as (select 9 as key) select * from big",
    "select orders.n from sales.orders union all select orders.n from archive.orders",
    "select sales.orders.n, archive.orders.n from sales.orders join archive.orders using (id)",
    "select n from sales.orders where exists (from archive.orders where orders.id = sales.orders.id)",
]


def workload(tmp_path, schema, *queries, dialect="duckdb", files=TWO, settings=""):
    texts = {f"queries/q{number}.sql": sql for number, sql in enumerate(queries or ["select 1"])}
    return outline_of(
        write(tmp_path, {"schema.sql": schema, "workload.toml": f'dialect = "{dialect}"\n{settings}', **texts, **files})
    )


def problems(outline):
    contents = outline.contents
    return [
        contents.unusable[text].message if text in contents.unusable else None for text in contents.queries.values()
    ]


def test_a_query_gives_what_it_gives_in_a_database_with_those_views_and_schemas(tmp_path):
    loaded = workload(tmp_path, TABLES + VIEWS, *QUERIES, settings="parameters = {n = [20], day = [2024-01-01]}").load()
    real, ours = duckdb.connect(), duckdb.connect()
    real.execute(TABLES + VIEWS.replace("from orders", "from archive.orders"))
    for name, file in loaded.data.files.items():
        real.read_parquet(str(file)).insert_into(name)
        ours.execute(f'create table "{name}" as from read_parquet(?)', [str(file)])
    for number, sql in enumerate(QUERIES):
        [sent] = loaded.query(f"q{number}", 1, None).for_engine(plugins.load("platform", "duckdb")).statements
        expected = real.sql(sql.replace(":n", "20").replace(":day", "'2024-01-01'")).fetchall()
        assert sorted(ours.sql(sent).fetchall()) == sorted(expected) != [], sql


def test_a_view_or_a_table_that_cannot_be_read_costs_only_its_queries(tmp_path):
    doubling = "".join(f"create view d{n + 1} as from d{n} a, d{n} b, d{n} c;" for n in range(15))
    schema = f"""{TABLES} create table lost (a nonsense); create view d0 as from t; {doubling}
        create view broken as select from where; create view reaching as select getenv('x');
        create view writing as delete from t returning a; create view of_lost as from lost;
        create view ping as from pong; create view pong as from ping;
        create view "T2" as from t; create view t2 as from t
    """
    expected = {
        "t": None,
        "broken": "the view broken cannot be read",
        "reaching": "calls getenv",
        "writing": "is not a query",
        "of_lost": "reads 'lost', which has no file",
        "ping": "reads itself",
        "d15": "is longer than 100,000",
        "t2": "creates twice",
        "orders": "is in several schemas",
        "other.orders": "not a table",
        "sales.t": "not a table",
    }
    found = problems(workload(tmp_path, schema, *(f"from {name}" for name in expected)))
    for problem, words in zip(found, expected.values(), strict=True):
        assert words in problem if words else not problem


@pytest.mark.parametrize(
    ("schema", "files", "name", "stored"),
    [
        ("create table public.o (a int); create table x.o (a int)", ["o", "x.o"], "o", "o"),
        ("create table public.o (a int); create table x.o (a int)", ["public.o", "x.o"], "o", "public.o"),
        ("create table public.o (a int); create table x.o (a int)", ["o"], "x.o", None),
        ("create table public.o (a int); create table x.o (a int)", ["x.o"], "o", None),
        ("create table o (a int); create table x.o (a int)", ["public.o", "x.o"], "public.o", "public.o"),
        ("set search_path = x, pg_catalog; create table o (a int)", ["o"], "y.o", None),
        ("create table x.o (a int)", ["o"], "o", "o"),
        ("", ["o", "x.o"], "y.o", None),
        ("", ["o", "x.p"], "x.o", None),
        ("", ["x.o"], "o", "x.o"),
        ("", ["x.o"], '"x.o"', "x.o"),
        ("", ["o"], "x.o", "o"),
        ("", ["o"], "x.o a, y.o b", None),
        ("", ["o"], "x.o a, o b", None),
    ],
)
def test_a_name_means_one_file_or_is_refused(tmp_path, schema, files, name, stored):
    files = {f"{each}.csv": "a\n1\n" for each in files}
    outline = workload(tmp_path, schema, f"select 1 from {name}", dialect="postgres", files=files)
    if stored:
        assert as_written(outline.contents.queries["q0"].sql, "postgres").split()[3].strip('"') == stored
    assert bool(problems(outline)[0]) != bool(stored)


def test_keys_indexes_and_designs_follow_their_own_table(tmp_path):
    schema = f"""{TABLES} create table lost (id int primary key);
        alter table t add foreign key (a) references sales.orders; alter table t add foreign key (a) references lost;
        alter table archive.orders add foreign key (id) references sales.orders not valid;
        create unique index one on archive.orders (n); create index one on sales.orders (id, n);
    """
    outline = workload(tmp_path, schema, dialect="postgres")
    tables = outline.load().tables
    assert [(t.name, t.key, [key.references for key in t.foreign_keys]) for t in tables] == [
        ("archive.orders", (), []),
        ("sales.orders", ("id",), []),
        ("t", (), ["sales.orders"]),
    ]
    assert read_schema(tables, schema, "postgres").unique == (
        Key("sales.orders", ("id",)),
        Key("archive.orders", ("n",)),
    )

    def indexes(sql):
        design = outline.design_on(Target(plugins.load("platform", "postgresql"), layers=[DesignFile("mine.sql", sql)]))
        return [step.sql for each in design.layouts.values() for step in each.after if "index" in step.sql]

    assert indexes("drop index sales.one; create index two on sales.orders (n)") == [
        'create unique index "archive.one" on "archive.orders" (n)',
        'create index "sales.two" on "sales.orders" (n)',
    ]
    for sql in ("drop index one", "create index on orders (n)", "create index on other.orders (n)"):
        with pytest.raises(ClientError, match="WORKLOAD_DESIGN_INVALID"):
            indexes(sql)


def test_only_a_view_that_is_read_is_part_of_the_identity(tmp_path):
    files = {
        **TWO,
        "q0.sqlite.sql": "select a from replaced where a = :a",
        "variants/v/q0.sql": "from rewritten where a = :a",
    }

    def digests(changed):
        names = ("queried", "drawn", "replaced", "rewritten", "idle")
        views = "".join(f"create view {name} as select a from t where a < {9 + (name == changed)};" for name in names)
        outline = workload(
            tmp_path, views, "from queried where a = :a", files=files, settings='parameters.a = "from drawn"'
        )
        varied = outline.with_change(Change(variant="v"), Target(plugins.load("platform", "duckdb")))
        return outline.record(None).definition, varied.variant.digest

    before = digests("")
    assert digests("idle") == before
    assert all(digests(name)[0] != before[0] for name in ("queried", "drawn", "replaced"))
    assert digests("rewritten")[1] != before[1]


def test_a_replacement_gets_the_view_with_the_meaning_of_its_own_dialect(tmp_path):
    files = {**TWO, "q0.sqlite.sql": "select [half] from halves"}
    loaded = workload(tmp_path, "create view halves as select a / 2 as half from t", "from halves", files=files).load()
    [sent] = loaded.query("q0", 1, None).for_engine(plugins.load("platform", "sqlite")).statements
    assert sqlite3.connect(":memory:").execute(f"with t (a) as (select 1) {sent}").fetchall() == [(0.5,)]


MYSQLDUMP = """\ufeff/*!999999\\- enable the sandbox mode */
-- Host: localhost    Database: shop
CREATE TABLE `t` (`a` int COMMENT 'it''s /*! x */; y', PRIMARY KEY (`a`)) ENGINE=InnoDB;
DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=`root`@`%`*/ /*!50003 TRIGGER `tr` BEFORE INSERT ON `t` FOR EACH ROW
begin /* it's */ if new.a < 0 then set new.a = 0; end if; end */;;
CREATE DEFINER=`root`@`%` PROCEDURE `p`() begin select 1; create table t (b int); end ;;
DELIMITER ;
/*!50001 CREATE TABLE `v` (`b` tinyint NOT NULL) ENGINE=MyISAM */;
/*!50001 DROP TABLE IF EXISTS `v`*/;
/*!50001 CREATE VIEW `v` AS SELECT 1 AS `b`*/;
/*!50001 DROP VIEW IF EXISTS `v`*/;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=`root`@`%` SQL SECURITY DEFINER */
/*!50001 VIEW `v` AS select `t`.`a` AS `b` from `shop`.`t` where ('*/' <> '') */
/*!50002 WITH CASCADED CHECK OPTION */;
""".replace("\n", "\r\n")
SQLITE = """
CREATE TABLE IF NOT EXISTS "t" ([a] integer primary key autoincrement);
CREATE TABLE sqlite_sequence(name,seq);
CREATE VIRTUAL TABLE words USING fts5(body)
/* words(body) */;
CREATE TABLE IF NOT EXISTS 'words_data'(id INTEGER PRIMARY KEY, block BLOB);
CREATE TRIGGER tr after insert on t begin update t set a = case when a then 1 end; delete from t; end;
CREATE VIEW v as select a as b from t
/* v(b) */;
"""
CLICKHOUSE = """
CREATE TABLE shop.t (`a` Int32) ENGINE = MergeTree ORDER BY a;
CREATE MATERIALIZED VIEW shop.m (`b` Int32) ENGINE = MergeTree ORDER BY b AS SELECT a AS b FROM shop.t;
CREATE VIEW shop.v (`b` Int32) DEFINER = default SQL SECURITY DEFINER AS (SELECT b FROM shop.m) COMMENT 'as is'
"""
DUCKDB = "CREATE MACRO f(x) AS (x + 1);; CREATE TABLE t(a INTEGER);; CREATE VIEW v (b) AS SELECT a FROM memory.main.t;;"


@pytest.mark.parametrize(
    ("dialect", "dump"), [("mysql", MYSQLDUMP), ("sqlite", SQLITE), ("clickhouse", CLICKHOUSE), ("duckdb", DUCKDB)]
)
def test_each_engines_own_description_of_its_schema_is_read(tmp_path, dialect, dump):
    outline = workload(tmp_path, dump, "select b + 1 from v", dialect=dialect, files={"t.csv": "a\n41\n"})
    assert outline.contents.tables.schema.tables["t"].column_names == ["a"]
    outline.check_design(Target(plugins.load("platform", dialect)))
    [sent] = outline.load().query("q0", 1, None).for_engine(plugins.load("platform", "duckdb")).statements
    assert duckdb.sql(f"with t (a) as (select 41) {sent}").fetchall() == [(42,)]
