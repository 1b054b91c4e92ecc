"""A check is shortened or reused only where that proves the same thing."""

import json
import os
import shutil

import duckdb
import polars as pl
import pytest
from helpers import assert_rejected, cli, cli_json, faulty

from benchgate.contracts.errors import ExecutionError
from benchgate.gates.data import Dataset, inspection, part_files
from benchgate.gates.data.pinned_files import pinned_files
from benchgate.reference.outline import find_outline
from benchgate.reference.schema import Domains, between
from benchgate.results import store
from benchgate.results.verification import verify
from benchgate.storage.files import sha256

TPCH = find_outline("tpch").load()
ONLY_TPCH = pytest.mark.parametrize("subject", ["tpch"], indirect=True)


def reused(result):
    assert result.status == "trial", result.error
    return [stage for stage in ("load", "verify_load", "qualify") if result.phases[stage].evidence["reused"]]


@pytest.fixture
def unverified(home):
    """The genuine files, of which no manifest knows."""
    (dataset := Dataset(TPCH, 0.01)).folder.joinpath("manifest.json").unlink()
    return dataset


@pytest.mark.parametrize(
    ("name", "scale"),
    [
        ("tpch", 0.01),
        pytest.param("tpcds", 0.01, marks=pytest.mark.slow),
        *(pytest.param(*each, marks=pytest.mark.exhaustive) for each in [("tpch", 0.1), ("tpch", 1), ("tpcds", 1)]),
    ],
)
def test_85_the_pinned_files_are_what_the_generator_writes_on_one_core_and_the_full_gate_finds(name, scale):
    source, cores = find_outline(name).load(), os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        folder = Dataset(source, scale).generate().folder
    finally:
        os.sched_setaffinity(0, cores)
    found = {
        sha256(file): inspection.inspect_file(source, scale, table, file)
        for table in source.tables
        for file in part_files(folder, table)
    }
    assert json.loads(json.dumps(found)) == pinned_files(source, scale)


def test_85_only_a_file_that_differs_from_its_pinned_digest_is_read_in_full(unverified, monkeypatch):
    read, genuine = [], inspection.inspect_file
    monkeypatch.setattr(inspection, "inspect_file", lambda *given: read.append(given[3].name) or genuine(*given))
    pinned = unverified.verify(unverified.generate())
    assert (pinned.method, read) == ("matched the pinned digests", [])
    pl.read_parquet(file := unverified.folder / "orders/orders.1.parquet").write_parquet(file)
    again = unverified.verify(unverified.generate())
    assert (again.method, read, again.tables) == ("read in full", ["orders.1.parquet"], pinned.tables)


def test_85_a_pinned_file_cannot_stand_for_another_table(unverified):
    shutil.copy(unverified.folder / "region/region.1.parquet", unverified.folder / "nation/nation.1.parquet")
    with pytest.raises(ExecutionError, match="Table nation is not the official data"):
        unverified.verify(unverified.generate())


def test_85_a_pinned_file_is_still_held_to_the_schema(unverified, monkeypatch):
    stricter = Domains({"r_regionkey": between(1, 4)})
    monkeypatch.setattr(TPCH, "domains", lambda table, _: stricter if table == "region" else Domains())
    with pytest.raises(ExecutionError, match="r_regionkey = 0 breaks the rule"):
        unverified.verify(unverified.generate())


@ONLY_TPCH
@pytest.mark.slow
def test_86_the_checks_of_an_unchanged_database_are_reused_and_the_result_says_so(run, home):
    assert reused(first := run(warmup=1)) == ["load"]
    assert reused(second := run(warmup=1, seed=8)) == ["load", "verify_load", "qualify"]
    assert second.verdicts[1].text.endswith("The load check and the qualification were reused from an earlier run.")
    assert "reused" not in first.verdicts[1].text
    assert second.summary.queries.audited == 1 and verify(store.find(second.run.id)).verified
    assert reused(run(warmup=0)) == ["load"]
    assert reused(run(warmup=1, queries=[4])) == ["load", "verify_load"]

    [file] = home.glob("databases/tpch/sf0.01/*/benchmark.duckdb")
    with duckdb.connect(file, config={"autoinstall_known_extensions": False}) as database:
        database.execute("update lineitem set l_tax = 0")
    assert_rejected(run(warmup=1), "LOAD_VERIFICATION_FAILED")


@pytest.mark.slow
@ONLY_TPCH
def test_86_an_edited_entry_another_benchgate_or_other_settings_get_the_checks_again(run, home, monkeypatch):
    run(warmup=1)
    for entry in home.glob("qualifications/tpch/*.json"):
        entry.write_text(entry.read_text().replace('"reused": false', '"reused": true'))
    assert reused(run(warmup=1)) == ["load"]
    assert reused(run(warmup=1, settings={"threads": 1})) == []
    monkeypatch.setattr("benchgate.runtime.execution.passed_checks.benchgate_build", lambda: "another")
    assert reused(run(warmup=1)) == ["load"]


@pytest.mark.slow
@ONLY_TPCH
def test_86_a_qualification_that_failed_is_not_reused(run):
    for _ in range(2):
        result = run(**faulty("wrong_sum"), warmup=1)
        assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
        assert result.phases["qualify"].status == "failed"


@pytest.mark.slow
def test_86_a_users_own_answer_that_was_edited_is_checked_again(home, tmp_path):
    (folder := tmp_path / "shop").mkdir()
    (folder / "answers").mkdir()
    (folder / "sales.csv").write_text("amount\n1\n2\n")
    (folder / "total.sql").write_text("select sum(amount) as total from sales")
    (folder / "answers/total.csv").write_text("total\n3\n")
    assert [cli_json("run", folder)["phases"]["qualify"]["evidence"]["reused"] for _ in range(2)] == [False, True]
    (folder / "answers/total.csv").write_text("total\n4\n")
    assert cli("run", folder).returncode == 4
    (folder / "answers/total.csv").rename(folder / "answers/total.parquet")
    assert "answers/total.parquet cannot be read" in cli_json("run", folder, exit_code=2)["error"]["message"]


@ONLY_TPCH
def test_86_looking_for_an_earlier_check_runs_none_of_the_adapters_rewriting_outside_its_worker(run, monkeypatch):
    monkeypatch.setattr("benchgate.platforms.duckdb.DuckDB.rewrite", classmethod(lambda *_: 1 / 0))
    assert reused(run()) == ["load"]
