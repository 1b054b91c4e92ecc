"""What the MySQL platform does without a server: sizing text, reading URLs and plans, and finding the program."""

import pytest

from benchgate.contracts.errors import ClientError, PlatformError
from benchgate.contracts.tables import Column, Table
from benchgate.platforms.engine import Setup
from benchgate.platforms.mysql import MySQL, explain_analyze, server, tables
from benchgate.platforms.mysql.connection import login_from


def test_a_key_of_long_text_gets_an_index_on_its_beginning_and_short_text_a_length():
    table = Table("pages", (Column("url", "text"), Column("title", "text")), ("url",))
    sized = tables.sized(table, lambda column: {"url": 2000, "title": 10}[column.name])
    assert "(url longtext not null, title varchar(21) not null)" in tables.create_table(sized)
    assert [step.sql for step in tables.add_indexes(sized)] == ["alter table pages add index (url(100))"]


def test_a_url_gives_the_login():
    login = login_from("mariadb://m%40e:p%C3%A9%2F@db:3307/shop?ssl-mode=VERIFY_IDENTITY&connect_timeout=9")
    assert (login["user"], login["password"], login["host"], login["port"]) == ("m@e", "pé/".encode(), "db", 3307)
    assert (login["ssl"].check_hostname, login["connect_timeout"]) == (True, 9)
    assert "local_infile" not in login and "database" not in login


@pytest.mark.parametrize("rest", ["sesame/x@db", "12/sesame@db", "sesame@db?sslmode=x", "sesame@db?ssl-mode=on"])
def test_a_url_that_could_be_misread_is_refused_without_its_password(rest):
    with pytest.raises(ClientError, match="VALIDATION_INVALID_CONNECTION") as refused:
        login_from(f"mysql://me:{rest}")
    assert "sesame" not in str(refused.value.as_dict())


@pytest.mark.parametrize("setting", [{"memory_limit": "1gb"}, {"server": "mariadb"}])
def test_a_setting_of_the_private_server_is_refused_with_a_connection(tmp_path, setting):
    with pytest.raises(ClientError, match=r"VALIDATION_INVALID_SETTINGS.*private server"):
        MySQL(Setup(tmp_path, setting, f"mysql://me@localhost?socket={tmp_path}/none"))


def test_mariadbs_link_is_not_taken_for_mysql(tmp_path, monkeypatch):
    debian, conda = tmp_path / "debian", tmp_path / "conda"
    monkeypatch.setenv("PATH", f"{debian}:{conda}")
    monkeypatch.setattr(server, "USUAL_PLACES", ())
    MySQL.check_installed("mysql://db")
    with pytest.raises(PlatformError, match=r"PLATFORM_NOT_INSTALLED.*apt-get install mariadb-server.*mysql-server"):
        MySQL.check_installed()

    debian.mkdir()
    (debian / "mariadbd").touch(0o755)
    (debian / "mysqld").symlink_to("mariadbd")
    assert server.find_server() == debian / "mariadbd"
    with pytest.raises(PlatformError, match=r"PLATFORM_NOT_INSTALLED.*conda-forge mysql-server"):
        server.find_server("mysql")

    conda.mkdir()
    (conda / "mysqld").touch(0o755)
    assert (server.find_server(), server.find_server("mariadb")) == (conda / "mysqld", debian / "mariadbd")


def test_an_operators_time_leaves_out_its_inputs_and_counts_every_loop():
    tree = """-> Nested loop inner join  (cost=9 rows=1) (actual time=1..50 rows=1e+6 loops=1)
    -> Filter: (t.a = 'secret')  (cost=1 rows=1) (actual time=1..10 rows=4 loops=1)
        -> Table scan on t  (cost=1 rows=1) (actual time=1..8 rows=9 loops=1)
    -> Index lookup on u using k (a = 'secret')  (cost=1 rows=1) (actual time=1..5 rows=2.5 loops=4)
    -> Hash  (never executed)"""
    found = [
        (o.name, o.depth, o.seconds and round(o.seconds, 6), o.rows, o.detail) for o in explain_analyze.of_mysql(tree)
    ]
    assert found == [
        ("Nested loop inner join", 0, 0.02, 10**6, ""),
        ("Filter", 1, 0.002, 4, ""),
        ("Table scan", 2, 0.008, 9, "t"),
        ("Index lookup", 1, 0.02, 10, "u"),
        ("Hash", 1, None, None, ""),
    ]
