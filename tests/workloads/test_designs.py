"""What each engine is told to build for a workload. tests/promises/data has the engines really build it."""

import pytest
from workload_folders import outline_of, write

from benchgate.contracts.design import DesignFile, Index
from benchgate.contracts.errors import ClientError
from benchgate.reference.outline import Target
from benchgate.storage.names import plugins

PLAIN = "create table t (id int primary key, a int, b text, d date);"
PG_DUMP = """
\\restrict abc
SET client_encoding = 'UTF8';
SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION public.f() RETURNS int LANGUAGE sql AS $$ select 1; $$;
CREATE TABLE public.t (
    id integer DEFAULT nextval('public.t_id_seq'::regclass) NOT NULL,
    a integer CONSTRAINT positive CHECK ((a > 0)),
    "B" text COLLATE pg_catalog."C",
    d date NOT NULL
) PARTITION BY RANGE (d);
ALTER TABLE public.t OWNER TO me;
CREATE TABLE public.t_2024 (id integer NOT NULL, a integer, "B" text, d date NOT NULL);
ALTER TABLE ONLY public.t ATTACH PARTITION public.t_2024 FOR VALUES FROM ('2024-01-01') TO ('2025-01-01');
ALTER TABLE ONLY public.t ADD CONSTRAINT t_pkey PRIMARY KEY (id, d);
ALTER TABLE ONLY public.t_2024 ADD CONSTRAINT t_2024_pkey PRIMARY KEY (id, d);
CREATE INDEX by_a ON ONLY public.t USING btree (a DESC) INCLUDE ("B");
CREATE INDEX t_2024_a_idx ON public.t_2024 USING btree (a DESC) INCLUDE ("B");
CREATE INDEX fuzzy ON ONLY public.t USING gin ("B" public.gin_trgm_ops);
ALTER INDEX public.by_a ATTACH PARTITION public.t_2024_a_idx;
CREATE VIEW public.v AS SELECT id FROM public.t WHERE "B" = 'ann@example.org';
"""
MYSQLDUMP = """
/*!40101 SET NAMES utf8 */;
DROP TABLE IF EXISTS `t`;
CREATE TABLE `t` (
  `id` int NOT NULL AUTO_INCREMENT, `a` int DEFAULT NULL COMMENT 'it\\'s; not null', `b` varchar(9), `d` date,
  PRIMARY KEY (`id`), UNIQUE KEY `one` (`id`,`a`), KEY `by_b` (`b`(4),`a`) USING BTREE, FULLTEXT KEY `words` (`b`)
) ENGINE=InnoDB AUTO_INCREMENT=5 DEFAULT CHARSET=utf8mb4 /*!50100 PARTITION BY HASH (`id`) PARTITIONS 4 */;
"""
CLICKHOUSE = """create table db.t on cluster c (id Int64, A Int32 codec(Delta, ZSTD(3)), b String default '', d Date,
    index by_b b type bloom_filter(0.01) granularity 4, projection by_id (select * order by id))
    engine = ReplicatedMergeTree('/ch/t', '{replica}') partition by toYYYYMM(d) order by (A, d)
    ttl d + interval 1 day settings index_granularity = 1024"""


@pytest.fixture
def design(tmp_path):
    def design(platform, dialect, schema, files=(), **target):
        settings = {"workload.toml": f'dialect = "{dialect}"', "q.sql": "select count(*) from t"}
        files = {"t.csv": "id,a,b,d\n1,2,x,2024-01-01\n", **({"schema.sql": schema} if schema else {}), **dict(files)}
        outline, engine = outline_of(write(tmp_path, settings | files)), plugins.load("platform", platform)
        outline.check_design(Target(engine, **target))
        return outline.design_on(Target(engine, **target))

    return design


def statements(design):
    layout = design.layouts["t"]
    return [*filter(None, [layout.create]), *layout.before, *(step.sql for step in layout.after)]


def test_a_pg_dump_is_built_in_our_schema_without_what_else_it_holds(design):
    built = design("postgresql", "postgres", PG_DUMP)
    assert statements(built) == [
        'create table t (id integer NOT NULL, a integer, b text COLLATE pg_catalog."C", d date NOT NULL) '
        "PARTITION BY RANGE (d)",
        "create table t_2024 partition of t FOR VALUES FROM ('2024-01-01') TO ('2025-01-01')",
        "alter table t add primary key (id, d)",
        'create index by_a on t USING btree (a DESC) INCLUDE ("b")',
    ]
    assert [each.partition(":")[0] for each in built.left_out] == [
        "CREATE INDEX fuzzy ON ONLY t USING gin",
        "CHECK constraints",
        "the function public.f",
    ]


def test_a_mysqldump_has_its_indexes_built_after_the_rows(design):
    assert statements(design("mysql", "mysql", MYSQLDUMP)) == [
        "create table t (id int NOT NULL, a int, b varchar(9), d date, primary key (`id`)) ENGINE=InnoDB "
        "DEFAULT CHARSET=utf8mb4 PARTITION BY HASH (`id`) PARTITIONS 4",
        "create unique index one on t (`id`,`a`)",
        "alter table t add index by_b (`b`(4),`a`) USING BTREE",
        "alter table t add FULLTEXT index words (`b`)",
    ]


def test_a_clickhouse_table_loses_only_its_cluster_and_what_would_delete_rows(design):
    built = design("clickhouse", "clickhouse", CLICKHOUSE)
    assert statements(built) == [
        "create table t (id Int64, a Int32 codec(Delta, ZSTD(3)), b String, d Date) engine = MergeTree "
        "partition by toYYYYMM(d) order by (a, d) settings index_granularity = 1024",
        "alter table t add index by_b b type bloom_filter(0.01) granularity 4",
        "alter table t materialize index by_b",
        "alter table t add projection by_id (select * order by id)",
        "alter table t materialize projection by_id",
    ]
    assert [each.partition(":")[0] for each in built.left_out] == ["ttl d + interval 1 day on t"]


def test_other_engines_get_the_nearest_equivalent_and_the_rest_is_named(design):
    rows, columns, frames = (design(name, "clickhouse", CLICKHOUSE) for name in ("sqlite", "duckdb", "polars"))
    assert [index.columns for index in rows.layouts["t"].indexes] == [("b",), ("id",), ("a", "d"), ("d",)]
    assert (columns.layouts["t"].sort, frames.layouts["t"].sort) == (("a", "d"), ())
    assert (rows.beyond_keys, columns.beyond_keys, frames.beyond_keys) == (True, True, False)
    assert all(any("codec(Delta" in what for what in each.left_out) for each in (rows, columns, frames))
    assert "the index by_b on t: here a table has only one order, and no index" in columns.left_out
    assert any(what.startswith("the sort key of t") for what in frames.left_out)


@pytest.mark.parametrize("platform", ["duckdb", "clickhouse", "postgresql", "sqlite", "mysql", "spark", "trino"])
def test_a_workload_that_declares_nothing_gets_no_index_and_no_order_anywhere(design, platform):
    layout = design(platform, "duckdb", "").layouts["t"]
    assert not any([layout.create, layout.sort, layout.indexes, layout.after])


@pytest.mark.parametrize(("dialect", "is_indexed"), [("duckdb", True), ("mysql", True), ("postgres", False)])
def test_a_foreign_key_is_indexed_only_if_the_source_engine_would(design, dialect, is_indexed):
    schema = "create table t (id int primary key, a int references t (id), b text, d date)"
    assert design("sqlite", dialect, schema).layouts["t"].indexes == (Index(("a",), "t_a_fkey"),) * is_indexed


def test_a_design_file_replaces_the_indexes_and_a_layer_goes_on_top(design):
    files = {"fkindexes.sql": "create index by_a on t(a);\nanalyze;"}
    assert statements(design("sqlite", "sqlite", PLAIN, files))[1:] == ["create index by_a on t (a)"]
    files["design/sqlite.sql"] = "create index by_b on t (b); create index by_d on t (d) where a > 0"
    layer = DesignFile("mine.sql", "drop index by_b; create index on t (lower(b))")
    assert statements(design("sqlite", "sqlite", PLAIN, files, layers=[layer])) == [
        "create table t (id int, a int, b text, d date, primary key (id))",
        "create index by_d on t (d) where a > 0",
        "create index t_b_idx on t (lower(b))",
    ]
    without = design("duckdb", "sqlite", PLAIN, layers=[DesignFile("mine.sql", "drop index by_a")])
    assert (design("duckdb", "sqlite", PLAIN).layouts["t"].sort, without.layouts["t"].sort) == (("a",), ("id",))


def test_a_comment_ends_with_its_line_however_lines_end(design):
    files = {"design/sqlite.sql": "-- by a\rcreate index by_a on t (a);\r".encode("utf-16")}
    assert statements(design("sqlite", "sqlite", PLAIN, files))[1:] == ["create index by_a on t (a)"]


def test_a_design_file_for_no_platform_is_named(design):
    built = design("sqlite", "sqlite", PLAIN, {"design/postgres.sql": "create index on t (a)"})
    assert built.left_out == ("design/postgres.sql: no platform has that name",)


CH_COLUMNS = "create table t (id Int32, a Int32, b String, d Date"
REFUSED = {
    "postgresql": [
        "create materialized view m as select a, count(*) from t group by a",
        "create table m as select a, count(*) from t group by a",
        "create table other (n int)",
        "delete from t where a = 2",
        "create index on t (a); drop table t",
        "set enable_seqscan = off",
        "create index on public.t (a)",
        'create index on "public"."t" (a)',
        "create index on orders (a)",
        "create index on t (public.f(a))",
        "create index on t (a) tablespace fast",
        "drop index public.theirs",
        "alter table t set schema public",
        "alter table t add column total int generated always as (a * 2) stored",
        "alter table t alter column a type int using 0",
        "alter table t inherit orders",
        "alter table t attach partition public.theirs default",
        "create table public.p partition of t default",
        "create table t (id int, a int generated always as (id * 2) stored, b text, d date)",
        "create table t (id int, a int, b text, d date) inherits (orders)",
        "create table t (id int, a int, b text)",
        "create trigger x before insert on t execute function f()",
        "cluster",
        "create index on t (a) where b = 'open",
    ],
    "clickhouse": [
        "alter table t add projection p (select a, count() group by a)",
        "alter table t add projection p (select sum(a) order by a)",
        f"{CH_COLUMNS}, projection p (select a, max(d) group by a)) engine = MergeTree order by a",
        f"{CH_COLUMNS}) engine = SummingMergeTree order by a",
        f"{CH_COLUMNS}) engine = Distributed(c, db, theirs)",
        f"{CH_COLUMNS}) engine = MergeTree order by a settings storage_policy = 's3'",
        f"{CH_COLUMNS}) engine = MergeTree order by a as select * from theirs",
        "alter table t modify ttl d + interval 1 day",
        "alter table t delete where a = 2",
        "optimize table t final deduplicate",
    ],
    "mysql": [
        "create index i on t (a) /*!50100 ; drop database shop */",
        "create table t (id int, a int, b text, d date) engine = federated",
        "alter table t partition by range (a) (partition p values less than (9) data directory = '/x')",
        "alter table t rename to shop.t",
    ],
    "sqlite": ["attach 'theirs.db' as theirs", "pragma case_sensitive_like = on", "alter table t order by a"],
    "duckdb": ["create or replace table t as select * from t where a > 2 order by a", "install httpfs"],
    "spark": ["create table t (id int, a int, b string, d date) using parquet location '/theirs'"],
    "trino": ["create table t (id int, a int, b varchar, d date) with (location = 's3://theirs')"],
    "polars": ["create index on t (a)"],
}


@pytest.mark.parametrize("platform", REFUSED)
def test_what_does_more_than_lay_out_the_tables_is_refused(design, platform):
    for sql in REFUSED[platform]:
        with pytest.raises(ClientError, match=r"WORKLOAD_DESIGN_INVALID|does not end"):
            design(platform, "duckdb", PLAIN, {f"design/{platform}.sql": sql})
            pytest.fail(sql)


def test_nothing_in_the_schema_that_answers_ahead_is_built(design):
    schema = f"{CH_COLUMNS}, projection p (select a, count() group by a)) engine = MergeTree order by a;"
    built = design("clickhouse", "clickhouse", f"{schema} create materialized view m as select count() from t")
    assert statements(built) == [f"{CH_COLUMNS}) engine = MergeTree order by a"]
    assert built.left_out == ("projection p: it computes answers ahead, off the clock",)
