"""Reading a log's records, and adding them up."""

import gzip
import json

import duckdb
import pytest
from logged import csvlog, draws_in, log_of, ran, written

from benchgate.contracts.errors import ClientError
from benchgate.sql.literals import template_of
from benchgate.sql.parameters import filled
from benchgate.workloads import logs
from benchgate.workloads.logs import read_log, tally
from benchgate.workloads.logs.servers import CLIENTS_ENDING, read_mysql
from benchgate.workloads.parameterize import parameterized

READ = "select count(*) from sales where id = {}"


def totals(log):
    kept = [(list(shape.samples), shape.calls, round(shape.seconds, 6)) for _, shape in log.tally.heaviest()]
    return kept, {reason: total.calls for reason, total in log.tally.left_out.items()}


def test_a_call_is_counted_once_however_postgresql_logs_it(tmp_path):
    bound, asked = "parameters: $1 = 'a'', $2 = ''b'", READ.format("$1")
    content = csvlog(
        f"duration: 100 ms  parse <unnamed>: {asked}",
        {"message": f"duration: 100 ms  bind <unnamed>: {asked}", "detail": bound},
        {"message": f"duration: 1 ms  execute <unnamed>: {asked}", "detail": bound},
        {"message": f"duration: 2 ms  execute fetch from S_1/C_2: {asked}", "detail": bound},
        f"statement: {READ.format(2)}",
        {"message": "duration: 100 ms", "session": "another"},
        "duration: 4 ms",
        "duration: 100 ms  plan:\nQuery Text: select 1 from sales",
        f"statement: {READ.format('1/0')}",
        {"message": "division by zero", "severity": "ERROR"},
        {"message": ran(READ.format(3)), "database": "other"},
        ran(READ.format(4)),
    )
    kept, left_out = totals(log_of(tmp_path, content[:-30]))
    assert kept == [([READ.format("'a'', $2 = ''b'"), READ.format(2)], 2, 0.007)]
    assert left_out == {"failed": 1, "in other databases": 1, "damaged or cut-off records": 1}


def test_a_compressed_jsonlog_that_is_cut_off_gives_what_it_has(tmp_path):
    records = ({"error_severity": "LOG", "dbname": "copy", "message": ran(READ.format(n))} for n in range(5000))
    log = log_of(tmp_path, gzip.compress("\n".join(map(json.dumps, records)).encode())[:-500])
    [(samples, calls, _)], left_out = totals(log)
    assert (
        3000 < calls < 5000 and len(samples) == tally.MOST_SAMPLES and list(left_out) == ["damaged or cut-off records"]
    )
    assert "those of copy were taken" in log.notes[0]


def test_a_slow_log_keeps_its_database_and_its_statements_lines(tmp_path):
    def record(sql, use=""):
        return f"# User@Host: a[a] @ b []\n# Query_time: 0.5  Lock_time: 0.0\n{use}SET timestamp=1;\n{sql}\n"

    banner, long = (
        "mysqld, Version: 9. started with:\nTcp port: 0\nTime  Id Command\n",
        "select '\n# Time: 1\n'\nfrom t",
    )
    records = [
        record("select a from t;", "use other;\n"),
        record("select a from t;"),
        record(f"{long};", "use `shop`;\n"),
    ]
    content = banner + "".join(records) + banner + record("select a from shop.t;", "use other;\n") + record("select a")
    kept, left_out = totals(log_of(tmp_path, content, "mysql"))
    assert sorted(kept) == [([long], 1, 0.5), (["select a from shop.t"], 1, 0.5)]
    assert left_out == {"in other databases": 2, "cut off in the log": 1}


def test_a_digest_without_a_whole_sample_is_used_unless_it_may_be_cut_too():
    digest = "SELECT COUNT ( * ) , `date_format` ( `t` . `d` , ? ) FROM `t` WHERE `d` > ? - INTERVAL ? SQL_TSI_DAY"

    def rows(sql):
        digests = [("shop", "a", digest, 3, 1, 2e12, 1024), ("shop", "b", digest + " OR a" * 170, 1, 0, 1e12, 1024)]
        return digests if "digest_text" in sql else [("shop", "b", "select 1 from t where a = 1...")]

    read_mysql(rows, found := tally.Tally("mysql", "shop"))
    [(_, shape)] = found.heaviest()
    assert list(shape.samples) == ["SELECT COUNT(*), date_format(`t`.`d`, ?) FROM `t` WHERE `d` > ? - INTERVAL ? DAY"]
    assert shape.calls == 2 and list(found.left_out) == ["cut off in the log"]


@pytest.mark.parametrize(
    ("content", "dialect"),
    [
        ("", "postgres"),
        ("2024-06-01 12:00:00 UTC [7] LOG:  x", "postgres"),
        (b"\x1f\x8b\0", "mysql"),
        (csvlog("x"), "mysql"),
    ],
)
def test_a_file_that_is_no_log_of_the_source_is_refused_with_the_settings_for_one(tmp_path, content, dialect):
    with pytest.raises(ClientError) as refusal:
        log_of(tmp_path, content, dialect)
    assert refusal.value.code == "VALIDATION_INVALID_LOG" and "_log" in refusal.value.action.replace("log_", "_log")


def test_a_log_without_reads_gets_the_settings_that_would_log_them(tmp_path):
    assert "log_min_duration_statement" in log_of(tmp_path, csvlog("checkpoint starting: time")).notes[0]


def test_past_the_limit_on_shapes_the_heaviest_stay_and_no_call_is_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(tally, "MOST_SHAPES", 10)
    statements = (ran(sql) for n in range(200) for sql in (READ.format(1), f"select c{n} from sales"))
    kept, left_out = totals(log_of(tmp_path, csvlog(*statements)))
    assert len(kept) <= 10 and kept[0] == ([READ.format(1)], 200, 0.2)
    assert sum(calls for _, calls, _ in kept) + left_out[tally.RARE] == 400


def test_bound_values_get_the_types_of_their_places_and_a_log_without_times_is_ranked_by_calls(tmp_path):
    sql = "select id from sales where id = any($1) and note <> $2 and paid = $3 order by id limit $4::integer"
    details = ["$1 = '{1,2}', $2 = '007', $3 = 't', $4 = '5'", "$1 = '{3}', $2 = '1', $3 = 'f', $4 = '6'"]
    records = [{"message": f"execute S_1: {sql}", "detail": f"parameters: {each}"} for each in details]
    folder, found = written(tmp_path, csvlog(*records, f"statement: {READ.format(1)}"), top=1)
    assert list(draws_in(folder).values()) == [[[[1, 2], "007", True, 5], [[3], "1", False, 6]]]
    assert found.share == pytest.approx(2 / 3) and "of the calls" in found.notes[0]


def test_a_connection_that_names_no_database_gets_the_reads_of_the_busiest():
    def rows(sql):
        digests = [(name, "a", "SELECT a FROM `t` . `u`", 3, 0, time, 1024) for name, time in (("x", 1), ("shop", 2))]
        return [[None]] if "database()" in sql else digests if "digest_text" in sql else []

    log = read_log("mysql", rows, None, lambda *_: None)
    assert [shape.calls for shape in log.tally.shapes.values()] == [3] and "those of shop" in log.notes[0]


@pytest.mark.parametrize(
    ("ending", "stays"),
    [
        ("\n FORMAT Native", ""),
        (" SETTINGS max_threads = 4, log_comment='a, b'\nFORMAT JSON;", ""),
        (" format JSON settings max_execution_time=1.5 ", ""),
        (" settings max_threads = 4, final = 1 format CSV", " settings max_threads = 4, final = 1"),
        (" order by a, format desc", " order by a, format desc"),
    ],
)
def test_a_clickhouse_read_loses_only_an_ending_that_cannot_change_its_answer(ending, stays):
    assert CLIENTS_ENDING.sub("", f"select a from t{ending}") == f"select a from t{stays}"


def test_a_read_that_always_had_the_same_values_gets_others_so_that_its_run_is_no_trial(tmp_path):
    folder, found = written(tmp_path, csvlog(ran("select count(*) from sales where id < '100'")))
    [(first, *others)] = draws_in(folder).values()
    assert first == 100 and others and found.kept[0].values == "like those seen"


def test_fewer_draws_are_kept_if_workload_toml_would_be_too_large_to_read(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "LARGEST_FILE", 500)
    folder, _ = written(tmp_path, csvlog(*(ran(READ.format(n)) for n in range(100))))
    assert 100 < (folder / "workload.toml").stat().st_size < 500


def test_a_decimal_stays_a_decimal_as_a_parameter():
    sql = "select 3 * {0}, 0.1::float = {0}, 2e0 * {1}"
    draws = [{2: 0.1, 1: 0.1, 3: 0.1, 5: 0.5}, {2: 0.1, 1: 12.25, 3: 12.25, 5: 1.5}]
    made = parameterized(template_of(sql.format("0.1", "5e-1"), "duckdb"), "duckdb", draws, {})
    assert (
        duckdb.sql(filled(made.sql, "duckdb", made.draws[0])).fetchall()
        == duckdb.sql(sql.format("0.1", "5e-1")).fetchall()
    )
