"""Only the official data gets as far as an engine."""

import shutil

import polars as pl
import pytest
from helpers import assert_rejected, eventually, of_flow_run, prefect_http

from benchgate.contracts.errors import ExecutionError
from benchgate.gates.data.inspection import inspect_file
from benchgate.reference.outline import find_outline

TPCH = find_outline("tpch").load()


def file_of(home, table):
    return home / "data" / "tpch" / "sf0.01" / table / f"{table}.1.parquet"


def rewrite(file, change):
    change(pl.read_parquet(file)).write_parquet(file)


def assert_names(result, table):
    assert_rejected(result, "DATA_VERIFICATION_FAILED")
    assert f"Table {table} " in result.error.message
    assert "load" not in result.phases
    assert not result.verdicts[0].passed


@pytest.mark.slow
def test_at_an_unpinned_scale_the_generator_proves_itself_and_later_changes_are_still_caught(run, home):
    result = run(scale_factor=0.071, phases=["generate"])
    evidence = result.phases["verify_data"].evidence
    assert (evidence["pinned"], evidence["control_scale"], evidence["tables"]["supplier"]["rows"]) == (False, 0.01, 710)
    assert "reproduced the official ones at scale 0.01" in result.verdicts[0].text
    file = home / "data/tpch/sf0.071/supplier/supplier.1.parquet"
    rewrite(file, lambda rows: rows.with_columns(pl.col("s_acctbal").reverse()))
    assert_names(run(scale_factor=0.071, phases=["load"]), "supplier")


@pytest.mark.prefect
def test_data_made_in_parts_by_mapped_tasks_has_the_same_fingerprints(run, home, monkeypatch):
    shutil.rmtree(home / "data")
    monkeypatch.setattr("benchgate.reference.tpch.benchmark.TpcH.scale_per_part", 0.005)
    result, api = run(phases=["generate"]), prefect_http()
    assert result.phases["verify_data"].evidence["pinned"] is True
    assert len(list(home.glob("data/tpch/sf0.01/lineitem/*.parquet"))) == 2
    mapped = {"generate part 1", "generate part 2", "verify part 6"}  # the first part was read while at hand
    assert eventually(
        lambda: mapped <= {task["name"] for task in of_flow_run(api, "task_runs", result.run.flow_run_id)}
    )


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda rows: rows.with_columns(pl.col("l_tax").cast(pl.Float64)), "to have type Decimal"),
        (lambda rows: rows.with_columns(pl.col("l_tax").shift()), "null"),
        (lambda rows: rows.with_columns(l_shipmode=pl.lit("BARGE")), "BARGE"),
        (lambda rows: rows.with_columns(l_comment=pl.lit("x" * 45)), "at most 44 characters"),
        (lambda rows: rows.with_columns(pl.col("l_linenumber").clip(1, 6)), "not unique"),
        (lambda rows: rows.with_columns(pl.col("l_orderkey").replace(7, 8)), "is a key of orders"),
        (lambda rows: rows.with_columns(pl.col("l_suppkey") % 100 + 1), "partsupp"),
        (lambda rows: rows.reverse(), "ascends"),
        (lambda rows: rows.drop("l_comment"), "l_comment"),
    ],
)
def test_the_schema_holds_types_domains_keys_and_foreign_keys(first_home, tmp_path, change, complaint):
    change(pl.read_parquet(file_of(first_home, "lineitem"), n_rows=500)).write_parquet(tmp_path / "rows.parquet")
    with pytest.raises(ExecutionError, match=complaint):
        inspect_file(TPCH, 0.01, TPCH.tables[-1], tmp_path / "rows.parquet")


def test_a_repeated_key_is_caught_across_batches(first_home, tmp_path, monkeypatch):
    monkeypatch.setattr("benchgate.gates.data.inspection.BATCH_ROWS", 3)
    pl.read_parquet(file_of(first_home, "lineitem"))[[0, 1, 2, 0]].write_parquet(tmp_path / "rows.parquet")
    with pytest.raises(ExecutionError, match="not unique"):
        inspect_file(TPCH, 0.01, TPCH.tables[-1], tmp_path / "rows.parquet")
