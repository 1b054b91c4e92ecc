"""How a folder's files become tables: formats, parts, partitions, schema.sql, `select`, the cache and the limits."""

import shutil
from datetime import date, datetime

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from user_data import kinds, read, refusal, rows, write

from benchgate.contracts.tables import Column, ForeignKey, Table

ONE = pa.table({"a": [1]})


def test_parts_and_partitions_make_one_table_each(tmp_path):
    files = {
        "parts/part-2.csv": "a,b\n1,x\n",
        "parts/part-10.csv": "B,A\ny,2\n",
        "parts/part-11.csv": "",
        "parts/_SUCCESS": "",
        "data/hive/Year=2024/city=a%2Fb/0.parquet": ONE,
        "data/hive/Year=2025/city=__HIVE_DEFAULT_PARTITION__/0.parquet": pa.table({"a": pa.array([2], pa.int16())}),
        "raw/x-1.txt": "a\n7\n",
        "answers/late.csv": "a\n1\n",
        "stray.csv": "not, a\ntable",
        "book.xlsx": "",
    }
    options = {"Named": {"files": "raw/x-*.txt", "format": "csv"}, "stray": {"ignore": True}}
    data = read(write(tmp_path / "month=1" / "w", files), options)
    assert {name: rows(data, name) for name in data.rows} == {
        "hive": [(1, 2024, "a/b"), (2, 2025, None)],
        "named": [(7,)],
        "parts": [(1, "x"), (2, "y")],
    }
    assert [column.nullable for column in data.tables[0].columns] == [False, False, True]
    assert "'book.xlsx' was not read" in data.notes[0]


@pytest.mark.slow
def test_a_delta_table_is_what_its_log_says(tmp_path):
    table = tmp_path / "w" / "t"
    write_deltalake(table, pa.table({"a": [1, 2], "p": ["x y", "z"]}), partition_by=["p"])
    DeltaTable(table).delete("a = 2")
    write_deltalake(table, pa.table({"a": [3], "p": ["z"], "new": [True]}), mode="append", schema_mode="merge")
    assert rows(read(table.parent)) == [(1, "x y", None), (3, "z", True)]
    assert "may also hold deleted rows" in refusal(table.parent, {"t": {"files": "t/*/*.parquet"}})


def test_the_schema_file_gives_names_types_and_keys(tmp_path):
    schema = """
        drop table if exists T;
        create table public.p (x int, y text not null);
        alter table only public.p add constraint k primary key (x);
        create table T ("Id" bigint primary key, zip varchar(5), cost numeric(6,2) null, x int references p (x));
        create index i on t (zip);
    """
    files = {"schema.sql": schema, "t.csv": "1;00123;1,50;NA\n", "p.csv": "y,X\n7,1\n"}
    data = read(write(tmp_path / "w", files), dialect="postgres")
    columns = (
        Column("zip", "text", 5, 0, True),
        Column("cost", "decimal", 6, 2, True),
        Column("x", "int32", 0, 0, True),
    )
    assert data.tables == (
        Table("p", (Column("x", "int32"), Column("y", "text")), ("x",)),
        Table("t", (Column("id", "int64"), *columns), ("id",), (ForeignKey(("x",), "p"),)),
    )
    assert (rows(data), rows(data, "p")) == ([(1, "00123", 1.5, None)], [(1, "7")])


@pytest.mark.slow
def test_a_folder_shaped_like_clickbench(tmp_path):
    numbers = [f"Metric{n}" for n in range(100)]
    declared = "WatchID BIGINT, Title TEXT, HitColor CHAR, EventDate Date, EventTime TIMESTAMP".split(", ")  # noqa: SIM905
    create = ",\n".join(f"{each} NOT NULL" for each in [*declared, *(f"{name} SMALLINT" for name in numbers)])
    own = {"WatchID": [2**63 - 1], "Title": ["Тест".encode()], "HitColor": [b"5"], "EventTime": [1373846400]}
    own |= {"EventDate": pa.array([15901], pa.uint16()), **{name: pa.array([-1], pa.int16()) for name in numbers}}
    files = {"create.sql": f"CREATE TABLE hits ({create});", "hits.parquet": pa.table(own), "results/c6a.json": "{}"}
    folder = write(tmp_path / "w", files)
    assert "column eventtime is BIGINT in the files, and declared as timestamp" in refusal(folder)
    select = "select * replace (make_date(EventDate) as EventDate, epoch_ms(EventTime * 1000) as EventTime) from source"
    [row] = rows(read(folder, {"hits": {"select": select}}), "hits")
    assert row == (2**63 - 1, "Тест", "5", date(2013, 7, 15), datetime(2013, 7, 15), *[-1] * 100)


@pytest.mark.slow
def test_a_folder_shaped_like_the_join_order_benchmark(tmp_path):
    names = ["name", "title", *(f"info_{n}" for n in range(19))]
    columns = "id integer NOT NULL PRIMARY KEY, note text, code character varying(5), year integer"
    files = {"schema.sql": "".join(f"CREATE TABLE {name} ({columns});\n" for name in names), "1a.sql": "select 1"}
    files |= {f"{name}.csv": '9,"a \\"b\\", c\\\\",NA,\n2,a|b;c\\d,,1999\n' for name in names}
    data = read(write(tmp_path / "w", files), {"*": {"escape": "\\", "header": False}}, "postgres")
    assert list(data.rows.values()) == [2] * 21
    assert rows(data, "title") == [(9, 'a "b", c\\', "NA", None), (2, "a|b;c\\d", None, 1999)]


def test_parquet_types_are_widened_only_where_no_value_changes(tmp_path):
    own = {
        "u": pa.array([5], pa.uint64()),
        "f": pa.array([0.5], pa.float32()),
        "n": pa.array([1000], pa.timestamp("ns")),
    }
    data = read(write(tmp_path / "w", {"t.parquet": pa.table(own | {"b": [b"x"], "none": [None]})}))
    assert kinds(data).items() >= {"u": "int64", "f": "float64", "n": "timestamp", "b": "text"}.items()
    assert rows(data) == [(5, 0.5, datetime(1970, 1, 1, 0, 0, 0, 1), "x", None)]


def one_value(value, arrow_type=None):
    return {"t.parquet": pa.table({"a": pa.array([value], arrow_type)})}


REFUSED = {
    "65 bits": (one_value(2**63, pa.uint64()), "does not fit bigint"),
    "nanoseconds": (one_value(1, pa.timestamp("ns")), "does not fit timestamp"),
    "bytes": (one_value(b"\xff") | {"schema.sql": "create table t (a text)"}, "does not fit varchar"),
    "list": (one_value([1]) | {"schema.sql": "create table t (a int)"}, "is BIGINT[] in the files"),
    "fraction": (one_value(1.5) | {"schema.sql": "create table t (a int)"}, "'1.5', which does not fit integer"),
    "part of another type": ({"t/1.parquet": ONE, "t/2.parquet": pa.table({"a": ["1"]})}, "VARCHAR in 2.parquet"),
    "part of other columns": ({"t/1.csv": "a\n1\n", "t/2.csv": "a,b\n1,2\n"}, "has the column 'b'"),
    "part of no format": ({"t/1.csv": "a\n1\n", "t/2.csv.bak": "a\n1\n"}, "differ in format"),
    "two sources": ({"t.csv": "a\n1\n", "t.parquet": ONE}, "both t.csv and t.parquet"),
    "not Parquet": ({"t.parquet": "a,b\n"}, "are parquet files"),
    "no table": ({"t.xlsx": ""}, "holds no table. 't.xlsx' was not read"),
    "undeclared column": ({"t.csv": "a,b,c\n1,2,3\n", "schema.sql": "create table t (a int, b int)"}, "column 'c'"),
    "database": ({"shop.duckdb": ""}, "w-pulled --from "),
    "either schema": (
        {"t.csv": "a\n1\n", "schema.sql": "create table x.t (a int); create table y.t (a int)"},
        "x.t or y.t",
    ),
    "misspelt type": ({"t.parquet": ONE, "schema.sql": "create table t (a intt)"}, "gives t.a the type"),
    "broken schema": ({"t.parquet": ONE, "schema.sql": "create table t (a int"}, "line 1"),
    "tables": ({f"t{n}.csv": "" for n in range(201)}, "more than 200 tables"),
    "columns": ({"t.csv": ",".join(f"c{n}" for n in range(1001))}, "more than 1,000 columns"),
    "long name": ({"t.csv": "é" * 32 + "\n1\n"}, "longer than 63 bytes"),
}


@pytest.mark.parametrize(("files", "named"), REFUSED.values(), ids=REFUSED)
def test_a_folder_that_cannot_be_read_whole_is_refused(tmp_path, files, named):
    assert named in refusal(write(tmp_path / "w", files))


@pytest.mark.parametrize(
    "select",
    [
        "from source, 'OTHER'",
        "select (from read_text('OTHER') select content) from source",
        "from source where exists (with \"OTHER\" as (select 1) select 1) union all from 'OTHER'",
        "from source; copy source to 'OTHER'",
        "copy source to 'OTHER'",
        "select 1",
        "select random() from source",
    ],
)
def test_select_is_one_repeatable_query_over_source(tmp_path, select):
    other = write(tmp_path, {"other.csv": "a\n5\n"}) / "other.csv"
    options = {"t": {"select": select.replace("OTHER", str(other))}}
    assert refusal(write(tmp_path / "w", {"t.parquet": ONE}), options).startswith("VALIDATION_INVALID_SELECT")
    assert other.read_text() == "a\n5\n"


def test_select_may_unpack_nested_values(tmp_path):
    select = "with s as (from source) select a.b as b, unnest(l) as item from s; -- flat"
    folder = write(tmp_path / "w", {"t.jsonl": '{"a":{"b":1},"l":["x","y"]}\n'})
    assert rows(read(folder, {"t": {"select": select}})) == [(1, "x"), (1, "y")]


def test_files_are_converted_once_for_their_content_and_never_touched(tmp_path, monkeypatch):
    folder = write(tmp_path / "w", {"t.csv": "Title\na,b\n1,é\n".encode("cp1252")})
    before = [(path, path.stat().st_mtime_ns) for path in (folder, *folder.rglob("*"))]
    first = read(folder)
    assert [(path, path.stat().st_mtime_ns) for path in (folder, *folder.rglob("*"))] == before
    with monkeypatch.context() as patch:
        patch.delattr("benchgate.workloads.data.conversion.convert")
        assert read(shutil.copytree(folder, tmp_path / "copy")) == first
    assert rows(read(folder, {"t": {"types": {"a": "text"}}})) == [("1", "é")]
    assert rows(read(write(folder, {"t.csv": "a,b\n2,é\n"}))) == [(2, "é")]
