"""What a pull refuses or leaves out, and what becomes of odd names, keys and values."""

import sqlite3
from contextlib import closing

import duckdb
import pyarrow.parquet as pq
import pytest
from helpers import cli, cli_json

from benchgate.workloads.pull import clickhouse
from benchgate.workloads.pull.source import engine_problem


def database(folder, script):
    with closing(sqlite3.connect(file := folder / "my shop?#%.db")) as connection:
        connection.executescript(script)
    return file


def pull(folder, file, *options, exit_code=0):
    return cli_json("workload", "pull", folder / "shop[1]", "--from", file, *options, exit_code=exit_code)


def checked(found):
    return {
        table["name"]: table
        for table in cli_json("workload", "check", found["folder"], "--platforms", "sqlite")["tables"]
    }


def test_bad_input_is_refused_and_leaves_nothing(tmp_path):
    good = database(tmp_path, "create table orders (id int); create virtual table search using fts5 (body)")
    (text := tmp_path / "dump.sql").write_text("create table orders (id int);")
    (damaged := tmp_path / "damaged.db").write_bytes(good.read_bytes()[:16] + b"\xff" * 5000)
    (log := tmp_path / "slow.log").write_text("# Query_time: 0.5\nselect id from orders;\n")
    before = set(tmp_path.iterdir()) - {tmp_path / "it's home"}
    for arguments, words in {
        (tmp_path / "absent.db",): "is not a file",
        ("production",): "Unknown connection",
        ("postgresql://me:open-sesame@db/shop",): "takes no URL",
        (text,): "neither a DuckDB nor a SQLite",
        (good, "--tables", "order"): "Did you mean orders",
        (good, "--tables", "orders,search"): "virtual table",
        (good, "--top", "0"): "top",
        (good, "--log", tmp_path / "absent.log"): "absent.log",
        (good, "--log", log): "Leave --log out",
        (damaged,): "not a database",
    }.items():
        finished = cli("workload", "pull", tmp_path / "shop", "--from", *arguments)
        assert (finished.returncode, words in finished.stderr) == (2, True), finished.stderr
        assert "open-sesame" not in finished.stderr and "Pulling" not in finished.stderr
    assert set(tmp_path.iterdir()) - {tmp_path / "it's home"} == before


def test_only_a_new_or_empty_folder_is_written(tmp_path):
    file = database(tmp_path, "create table orders (id int)")
    (tmp_path / "link").symlink_to(tmp_path / "nowhere")
    for taken in (tmp_path, file, tmp_path / "link"):
        assert (
            "overwrites nothing" in cli_json("workload", "pull", taken, "--from", file, exit_code=2)["error"]["message"]
        )
    (tmp_path / "shop[1]").mkdir()
    assert pull(tmp_path, file)["tables"][0]["rows"] == 0
    assert (tmp_path / "shop[1]").stat().st_mode & 0o077 == 0


def test_too_many_tables_are_refused_until_some_are_named(tmp_path):
    file = database(tmp_path, "begin;" + "".join(f"create table t{n} (id int);" for n in range(201)) + "commit")
    assert pull(tmp_path, file, exit_code=2)["error"]["code"] == "VALIDATION_DATA_LIMIT"
    assert [table["name"] for table in pull(tmp_path, file, "--tables", "T7, t8")["tables"]] == ["t7", "t8"]


def test_a_name_never_reaches_outside_the_folder_and_one_that_no_workload_can_have_is_named(tmp_path):
    fine = ["it's; drop", "a*b", "k=v", "_x", "größe", "queries", "select", "a--b"]
    odd = ["../../outside", "a.b", "x" * 64, "bell\a"]
    tables = "".join(f'create table "{n}" ("a""b" int); insert into "{n}" values (1), (2), (3);' for n in fine + odd)
    found = pull(tmp_path, database(tmp_path, f'{tables} create table clash ("a b" int, "a  B" int)'))
    assert set(found["left_out"]) == {*odd, "clash"}
    assert {name: table["rows"] for name, table in checked(found).items()} == dict.fromkeys(fine, 3)
    assert {each.name for each in tmp_path.iterdir()} <= {"shop[1]", "my shop?#%.db", "it's home"}


def test_keys_stay_in_the_schema_only_if_the_rows_obey_them(tmp_path):
    file = database(
        tmp_path,
        """create table parent (id integer primary key); insert into parent values (1), (2), (3);
        create table other (id integer primary key); insert into other values (1);
        create table pair (a int, b int, primary key (a, b desc)); insert into pair values (1, null);
        create table child (id integer primary key references other, good int references parent,
            bad int not null references parent on delete cascade, worse text, elsewhere int references absent,
            constraint named foreign key (worse) references parent (id));
        insert into child values (1, null, 1, 'one', 1), (2, 2, 9, null, 1)""",
    )
    found = pull(tmp_path, file)
    schema = (tmp_path / "shop[1]" / "schema.sql").read_text().lower()
    assert "good int references parent" in schema and "bad int not null," in schema and "named" not in schema
    assert schema.count("primary key") == 3
    assert sum("has rows that break" in note for note in found["notes"]) == 4
    assert checked(found)["child"]["rows"] == 2


def test_in_sqlite_the_values_decide_the_type(tmp_path):
    columns = {
        "big int": ("5000000000, 1", "bigint"),
        "fractions integer": ("1.5, 2", "double precision"),
        "long varchar(2)": ("'abc', ''", "varchar"),
        "day date": ("'2024-02-29', null", "date"),
        "no_day date": ("'2023-02-29', null", "varchar"),
        "seconds datetime": ("1700000000, 0", "bigint"),
        "cents decimal(4, 2)": ("19.99, 5", "decimal(4,2)"),
        "finer decimal(4, 2)": ("19.999, 5", "double precision"),
        "flag boolean": ("1, 0", "boolean"),
        "mixed": ("9007199254740993, 0.1", "varchar"),
    }
    first, second = zip(*(values.split(", ") for values, _ in columns.values()), strict=True)
    script = f"create table t ({', '.join(columns)}); insert into t values ({', '.join(first)}), ({', '.join(second)})"
    found = pull(tmp_path, database(tmp_path, f"pragma encoding = 'UTF-16le'; {script}"))
    assert list(checked(found)["t"]["columns"].values()) == [kind for _, kind in columns.values()]
    assert pq.read_table(tmp_path / "shop[1]/data/t.parquet")["mixed"].to_pylist() == ["9007199254740993", "0.1"]
    assert any(note.startswith("t.mixed mixes") for note in found["notes"])


def test_a_thousand_columns_and_extreme_numbers_pass_the_check(tmp_path):
    with duckdb.connect(file := tmp_path / "shop.duckdb") as connection:
        connection.execute(f"create table wide as select {', '.join(f'{n} as c{n}' for n in range(1000))}")
        connection.execute(
            f"create table extremes as select '{'9' * 38}'::decimal(38) as d, 9223372036854775807 as i, f::double as f "
            "from unnest(['nan', 'inf', '-inf', '1.7e308', '1.7e308', '5e-324']) as t (f)"
        )
    assert [table["rows"] for table in pull(tmp_path, file)["tables"]] == [6, 1]


@pytest.mark.parametrize("rows", [0, 30])
def test_a_file_gets_starter_queries_that_say_what_they_are(tmp_path, rows):
    values = "".join(f"insert into t values ({n});" for n in range(rows))
    found = pull(tmp_path, database(tmp_path, f"begin; create table t (n int); {values} commit"))
    assert found["queries"] == ["starter_1"] and any("delete the starters" in note for note in found["notes"])
    assert (tmp_path / "shop[1]/queries/starter_1.sql").read_text().startswith("-- A starter")
    [query] = cli_json("workload", "check", found["folder"], "--platforms", "sqlite")["queries"]
    assert list(query["parameters"].values()) == [30] * bool(rows)


def test_no_table_is_read_whose_engine_gives_each_row_only_once():
    engines = ["ReplicatedMergeTree", "Log", "TinyLog", "StripeLog", "View", "FileLog", "Kafka", "S3Queue"]
    assert [each for each in engines if engine_problem(each, clickhouse.LOCAL_ENGINES)] == engines[-3:]
