"""Text-to-SQL on SQLite files, as Spider and BIRD keep them."""

import sqlite3
from contextlib import closing

import pytest
from scripted import case

from benchgate.agents.evaluators.sql import query_in
from benchgate.agents.evaluators.sqlite_files import with_databases
from benchgate.contracts.errors import ClientError
from benchgate.gates.sql_answers import grade

FLEET = """
pragma journal_mode = wal;
create table Barge (Id integer primary key, Name text not null, "Home Port" text, Tons int not null, Note);
create table trip (id int primary key, barge text references barge, day date, gone int references nowhere (id));
create view heavy as select * from barge where tons > 5;
insert into barge values (1, 'Tern', 'Oban', 9, 1), (2, 'Skua', 'Leith', 5, 'n/a'), (3, 'Auk', 'Leith', 5, 2.5),
    (4, 'Gull', cast(x'4de16c616761' as text), 5, x'ff'), (5, 'Wren', 'Wick', 1, null);
insert into trip values (1, 1, '2020-01-01', 0), (2, 1, '2021-01-01', 0), (3, 2, '2021-05-01', 0);
"""
LARGEST, MOST = (
    "select name from barge order by tons desc",
    "select name from barge where tons = (select max(tons) from barge)",
)
TRIPS = "select b.name, count(*) from barge b join trip t on t.barge = b.id group by"


def fleet(file):
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(FLEET)
    return file


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return fleet(tmp_path_factory.mktemp("a b?#") / "fleet.sqlite")


@pytest.mark.parametrize(
    ("reference", "query", "on_generated"),
    [
        (
            'SELECT Name FROM barge WHERE `Home Port` = "Oban"',
            "select name from barge where \"home port\" = 'Oban'",
            True,
        ),
        ('SELECT Name FROM barge WHERE `Home Port` = "Oban"', "select name from barge where id = 1", False),
        ("select name from barge where tons > 5", "select name from barge where tons >= 6", True),
        ("select name from barge where tons > 5", "select name from barge where tons > 6", False),
        ("select name from barge where tons > 50", "select name from barge where tons < 0", False),
        ('select note, "home port" from barge', "select note, [home port] from barge order by name", True),
        ("select avg(tons) from barge", "select total(tons) / count(*) from barge", True),
        (f"{TRIPS} b.id, b.name", f"{TRIPS} t.barge", True),
        (f"{TRIPS} b.id", f"{TRIPS} b.name", False),
        ("select count(barge) from trip", "select count(*) from trip join barge on barge = barge.id", True),
        (
            "select id from trip where day >= '2021-01-01'",
            "select id from trip where strftime('%Y', day) > '2020'",
            True,
        ),
        (LARGEST, f"{LARGEST}, name desc", True),
        (f"{LARGEST} limit 2", f"{LARGEST}, name limit 2", True),
        (f"{LARGEST} limit 1 offset 2", f"{LARGEST}, name limit 2, 1", True),
        (f"{LARGEST} limit 1", MOST, True),
        (MOST, f"{LARGEST} limit 1", True),
        (f"select upper(name) from ({LARGEST} limit 2)", f"select upper(name) from ({LARGEST}, name limit 2)", True),
        (f"{LARGEST} limit 1", "select name from barge order by id limit 1", False),
        ("select name from heavy", MOST, None),
        ("select 1", "select value from json_each('[1]')", None),
    ],
)
def test_a_query_with_the_references_result_is_also_tried_on_generated_databases(file, reference, query, on_generated):
    graded = grade(str(file), 30, [reference], query)
    assert (graded["outcome"], graded["on_generated"]) == ("passed", on_generated), graded


@pytest.mark.parametrize(
    ("reference", "query"),
    [
        (LARGEST, "select name from barge order by tons"),
        (f"{LARGEST} limit 2", "values ('Tern'), ('Wren')"),
        ('select "home port" from barge', 'select distinct "home port" from barge'),
        ("select note from barge", "select tons from barge"),
        ('select "home port" from barge where id = 4', "select cast(x'4de26c616761' as text)"),
    ],
)
def test_another_result_fails(file, reference, query):
    assert grade(str(file), 30, [reference], query)["failure"] == "wrong result"


def test_a_query_can_only_read_its_own_database_for_a_limited_time(file, tmp_path):
    other, before = fleet(tmp_path / "other.sqlite"), file.read_bytes()
    for query in [
        "delete from barge returning name",
        "with b as (select 1) insert into trip (id) values (9)",
        "create temp table t as select 1",
        f"attach '{other}' as other",
        f"vacuum into '{tmp_path}/copy.sqlite'",
        "pragma query_only = off",
        "select file from pragma_database_list",
        "select load_extension('none')",
        "select 1; select 2",
        "-- nothing",
        "select zeroblob(900000000)",
        "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n",
    ]:
        assert grade(str(file), 0.2, [LARGEST], query)["failure"] == "sql error", query
    assert (file.read_bytes(), list(file.parent.iterdir())) == (before, [file])
    assert not (tmp_path / "copy.sqlite").exists()


def test_a_quoted_name_may_end_a_query():
    assert query_in("select `a b`") == query_in("SQL: `select `a b``") == "select `a b`"


@pytest.mark.parametrize(
    ("place", "data"),
    [
        ("database/fleet/fleet.sqlite", "."),
        ("dev_databases/fleet/fleet.sqlite", "."),
        ("dev_databases/dev_databases/fleet/fleet.sqlite", "."),
        ("database/fleet/fleet.sqlite", "database"),
        ("fleet.db", "."),
        ("fleet.db", "fleet.db"),
    ],
)
def test_each_case_gets_its_database_and_the_agent_its_schema(tmp_path, place, data):
    file, left_out = fleet(tmp_path / "set" / place), []
    fleet(tmp_path / "outside.sqlite")
    names = ["fleet", "../outside", str(tmp_path / "outside"), "lost", "x" * 999]
    cases = [case(database=name, passage="A hint.", place=name) for name in names]
    [found], files = with_databases(cases, tmp_path / "set" / data, left_out, tell_schema=True)
    assert (files, [each.place for each in left_out]) == ({"fleet": file}, names[1:])
    assert found.prompt.startswith("CREATE TABLE Barge (Id") and found.prompt.endswith(
        "> 5;\n\nA hint.\n\n" + found.question
    )


def test_a_folder_without_the_databases_is_refused(tmp_path):
    with pytest.raises(ClientError, match="no SQLite file has that name"):
        with_databases([case(database="fleet")], tmp_path, [], tell_schema=True)
