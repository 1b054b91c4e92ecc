import json
import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from helpers import cli, cli_json

from benchgate.interfaces.cli import main


@pytest.fixture
def call(monkeypatch, capsys):
    """The command line in this process, for commands that start nothing."""

    def called(line, *more):
        monkeypatch.setattr(sys, "argv", ["benchgate", *line.split(), *map(str, more)])
        monkeypatch.setattr("signal.signal", lambda *_: None)
        return main(), *capsys.readouterr()

    return called


@pytest.mark.parametrize(
    ("line", "code", "advice"),
    [
        ("run --platform duckbd", "UNKNOWN_PLATFORM", "Did you mean duckdb?"),
        ("run tpcz", "UNKNOWN_BENCHMARK", "tpch"),
        ("run --scale ten", "INVALID_SCALE", "0.001 to 10000"),
        ("run --scale -1", "INVALID_SCALE", "0.001 to 10000"),
        ("run --scale nan", "INVALID_SCALE", "0.001 to 10000"),
        ("run --scale 1.5", "INVALID_SCALE", "Use 1 or 2"),
        ("run --scale 0.002", "INVALID_SCALE", "Use 0.008"),
        ("run --scale 0.0105", "INVALID_SCALE", "Use 0.01"),
        ("run --queries 1,Q23", "UNKNOWN_QUERY", "Q22"),
        ("run --queries Q1.1", "UNKNOWN_QUERY", "Q22"),
        ("run --queries ,", "INVALID_QUERIES", "Omit it"),
        ("run --phases powr", "UNKNOWN_PHASE", "Did you mean power?"),
        ("run --iterations 0", "INVALID_ITERATIONS", "1 to 100"),
        ("run --seed 2147483647", "INVALID_SEED", "2000000000"),
        ("run --streams 1", "INVALID_STREAMS", "Use 2 or more"),
        ("run --set thread=2", "UNKNOWN_SETTING", "Did you mean threads?"),
        ("run --set threads=many", "INVALID_SETTINGS", "whole number"),
        ("run --set threads", "INVALID_SETTINGS", "threads=2"),
        ("run --platform duckdb@latest", "INVALID_PLATFORM_VERSION", "1.5.6"),
        ("run --connection warehouse", "INVALID_CONNECTION", "platform"),
        ("run --python no-such-python", "INVALID_PYTHON", "path of a Python"),
        ("run --skip-validation", "INVALID_ARGUMENT", "benchgate run --help"),
        ("rnu", "INVALID_ARGUMENT", "benchgate --help"),
        ("query tpch 23", "UNKNOWN_QUERY", "Q22"),
        ("data export tpch --format xml --out x", "INVALID_ARGUMENT", "--help"),
    ],
)
def test_bad_input_gets_the_structured_error_before_any_work(call, empty_home, line, code, advice):
    exit_code, output, _ = call(line, "--json")
    error = json.loads(output)["error"]
    assert (exit_code, error["category"], error["code"]) == (2, "CLIENT", f"VALIDATION_{code}")
    assert list(error) == ["code", "category", "message", "likely_cause", "action", "details"]
    assert advice in error["action"]
    assert not empty_home.exists()


@pytest.mark.parametrize("line", ["--help", "run --help", "run --queries 23", "plan", "list platforms", "query tpch 1"])
def test_help_errors_and_listings_load_no_heavy_library(line):
    script = "import sys; from benchgate.interfaces.cli import main; main(); sys.exit(' '.join(sys.modules))"
    loaded = subprocess.run(
        [sys.executable, "-Pc", script, *line.split()], capture_output=True, text=True
    ).stderr.split()
    assert "benchgate.interfaces.cli" in loaded
    assert not {"prefect", "polars", "pandera", "pyarrow", "duckdb", "numpy", "mcp", "pyspark"} & set(loaded)


def test_for_people_an_error_goes_to_standard_error_and_a_traceback_only_with_debug(call):
    _, output, errors = call("run --platform [bold]x")
    assert (output, "Traceback" in errors) == ("", False)
    assert "Unknown platform '[bold]x'" in errors
    assert "Traceback" in call("run --platform x --debug")[2]


def test_plan_understands_any_spelling_and_runs_nothing(call, empty_home):
    plan = json.loads(call("plan TPC-H --platform DuckDB --queries q06,1 --phases Power --json")[1])
    assert (plan["status"], plan["queries"], plan["streams"]) == ("trial", ["Q1", "Q6"], 0)
    assert plan["stages"][-3:] == ["audit", "score", "report"]
    assert "qualified, if every gate passes" in call("plan")[1]
    assert json.loads(call("plan --scale 10000 --json")[1])["obstacle"]["code"] == "INSUFFICIENT_RESOURCES"
    assert not list(empty_home.iterdir())


def test_query_prints_the_sql_and_its_parameters(call):
    query = json.loads(call("query tpch Q6 --seed 1 --json")[1])
    assert query["parameters"] == ["1993-01-01", "0.07", "25"]
    assert "between 0.07 - 0.01 and 0.07 + 0.01" in query["sql"]


@pytest.mark.parametrize(
    "line", ["list platforms", "list benchmarks", "list runs", "system", "server status", "server stop"]
)
@pytest.mark.prefect
def test_each_command_answers_people_and_programs(call, line):
    exit_code, output, _ = call(line)
    assert (exit_code, output.startswith("{"), bool(output)) == (0, False, True)
    assert "error" not in json.loads(call(line, "--json")[1])


def test_a_home_that_cannot_be_made_is_named(call, monkeypatch):
    monkeypatch.setenv("BENCHGATE_HOME", f"{__file__}/home")
    exit_code, _, errors = call("system")
    assert (exit_code, "BENCHGATE_HOME" in errors) == (3, True)


def test_a_result_file_is_shown_on_a_terminal_that_has_only_ascii():
    shown = cli(
        "show", Path(__file__).parents[1] / "fixtures" / "format_1.json", env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert (shown.returncode, "QphH@Size" in shown.stdout) == (0, True)


def test_export_writes_each_table_and_overwrites_nothing(home, tmp_path):
    export = ("data", "export", "tpch", "--scale", 0.01, "--out", tmp_path / "out", "--format")
    as_csv, as_parquet = (cli_json(*export, kind)["files"] for kind in ("csv", "parquet"))
    rows = pl.read_parquet(as_parquet["customer"])
    assert (len(as_csv), rows.height) == (8, 1500)
    assert pl.read_csv(as_csv["customer"], schema=rows.schema).equals(rows)
    assert "already exists" in cli_json(*export, "csv", exit_code=2)["error"]["message"]


def test_clean_frees_the_caches_and_keeps_the_results(run, home):
    result = run(phases=["generate"])
    assert cli_json("data", "clean")["freed_bytes"] > 3_000_000
    assert not (home / "data").exists()
    assert result.run.id in cli("list", "runs").stdout


def test_bash_completes_commands_and_options():
    script = cli("completion", "bash").stdout
    function = re.search(r"complete .*-F (\S+)", script)[1]
    for typed, offered in (("reg", "regress"), ("regress --tol", "--tolerance")):
        words = f"COMP_WORDS=(benchgate {typed}); COMP_CWORD={len(typed.split())}"
        ask = f"{script}\n{words}; {function}; echo ${{COMPREPLY[*]}}"
        assert subprocess.run(["bash"], input=ask, capture_output=True, text=True).stdout.split() == [offered]
