"""Which settings and start-up SQL may go through a pooler, and in what form."""

import pyarrow as pa
import pytest

from benchgate.contracts.errors import BenchgateError
from benchgate.platforms.postgresql.settings import local_form, settings_for


def settings(chosen=None, startup_sql=(), direct=False):
    server = pa.table({"direct": [direct], "known": [["TimeZone"]]})
    return settings_for(lambda _: server, "benchgate_1", chosen or {}, startup_sql)


@pytest.mark.parametrize(
    ("sql", "local"),
    [
        ("SET jit TO off", "set local jit TO off"),
        ("set\n session  work_mem = '1GB'", "set local work_mem = '1GB'"),
        ("set local jit = off", "set local jit = off"),
        ("set session authorization reader", "set local session authorization reader"),
        ("set time zone 'UTC'", "set local time zone 'UTC'"),
        ("set app.note = 'a; b'", "set local app.note = 'a; b'"),
        ("set allow_in_place_tablespaces = on", "set local allow_in_place_tablespaces = on"),
        ("reset jit", "set local jit to default"),
        ("SELECT pg_catalog.set_config('jit','off',FALSE)", "select set_config('jit', 'off', true)"),
    ],
)
def test_a_setting_is_made_to_last_for_one_transaction(sql, local):
    assert local_form(sql) == local
    assert settings(startup_sql=[sql]).pooled


@pytest.mark.parametrize(
    "sql",
    [
        *("set jit = off; set work_mem = '1GB'", "reset all", "discard all", "load 'auto_explain'", "listen news"),
        *("set session characteristics as transaction read only", "set default_transaction_read_only = on"),
        *("select set_config(name, 'off', false) from pg_settings", "select pg_advisory_lock(1)", "begin"),
        *("do $$ begin set jit = off; end $$", "call tune()", "prepare mine as select 1"),
        *("create temp table mine (n int)", "create or replace temporary view mine as select 1"),
        *("create function pg_temp.one() returns int return 1", "select 1 into temp mine"),
    ],
)
def test_what_could_stay_in_the_session_is_refused_only_behind_a_pooler(sql):
    with pytest.raises(BenchgateError, match="Start-up statement 2 could outlast"):
        settings(startup_sql=["create extension if not exists pg_trgm", sql])
    assert not settings(startup_sql=[sql], direct=True).pooled


def test_a_setting_that_a_transaction_cannot_apply_to_itself_is_refused():
    with pytest.raises(BenchgateError, match="The setting default_transaction_isolation"):
        settings({"default_transaction_isolation": "serializable"})
