"""Reading a log's records, and adding them up."""

import gzip
import json

import pytest
from logged import csvlog, draws_in, log_of, ran, written

from benchgate.contracts.errors import ClientError
from benchgate.workloads.logs import tally
from benchgate.workloads.logs.servers import read_mysql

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
