"""Only the official data gets as far as an engine."""

import base64
import hashlib
import json
import os
import random
import shutil
from datetime import date
from decimal import Decimal

import polars as pl
import pytest
from helpers import assert_rejected, cli_json, eventually, of_flow_run, prefect_http

from benchgate.contracts.errors import ExecutionError
from benchgate.reference.inspection import inspect_file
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


def test_random_rows_that_fit_the_schema_are_rejected_though_the_manifest_vouches_for_them(run, home):
    draw, file = random.Random(1), file_of(home, "lineitem")
    invented = {
        "l_quantity": lambda: Decimal(draw.randint(1, 50)),
        "l_shipdate": lambda: date(draw.randint(1993, 1997), draw.randint(1, 12), 1),
        "l_shipmode": lambda: draw.choice(["AIR", "MAIL", "SHIP"]),
    }
    rows = pl.read_parquet(file)
    columns = [pl.Series(name, [make() for _ in range(rows.height)]) for name, make in invented.items()]
    rows.with_columns(columns).cast(rows.schema).write_parquet(file)
    manifest = json.loads((path := file.parents[1] / "manifest.json").read_text())
    manifest["note"]["files"]["lineitem"][file.name] = hashlib.sha256(file.read_bytes()).hexdigest()
    path.write_text(json.dumps(manifest))
    result = run()
    assert_names(result, "lineitem")
    assert "fingerprint" in result.error.message


def test_a_changed_value_in_a_file_of_unchanged_size_and_age_is_caught_and_the_next_run_heals(run, home):
    file = file_of(home, "nation")
    pl.read_parquet(file).write_parquet(file, compression="uncompressed", statistics=False)
    assert run(phases=["generate"]).phases["verify_data"].evidence["method"] == "read in full"
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(b"haggle", b"gaggle", 1))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size
    assert_names(run(), "nation")
    assert run(phases=["generate"]).status == "trial"


def test_two_swapped_values_are_caught(run, home):
    swapped = pl.col("o_totalprice").gather([1, 0, *range(2, 15000)])
    rewrite(file_of(home, "orders"), lambda rows: rows.with_columns(swapped))
    assert_names(run(), "orders")


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.unlink(),
        lambda file: file.write_bytes(file.read_bytes()[:-500]),
        lambda file: shutil.copy(file, file.with_name("part.2.parquet")),
    ],
    ids=["missing", "cut short", "an extra part"],
)
def test_a_damaged_part_is_caught(run, home, damage):
    damage(file_of(home, "part"))
    assert_names(run(), "part")


def test_data_of_another_scale_in_the_folder_is_caught(run, home):
    shutil.copytree(home / "data/tpch/sf0.01", home / "data/tpch/sf0.1")
    assert_rejected(run(scale_factor=0.1, phases=["load"]), "DATA_VERIFICATION_FAILED")


def test_at_an_unpinned_scale_the_generator_proves_itself_and_later_changes_are_still_caught(run, home):
    result = run(scale_factor=0.071, phases=["generate"])
    evidence = result.phases["verify_data"].evidence
    assert (evidence["pinned"], evidence["control_scale"], evidence["tables"]["supplier"]["rows"]) == (False, 0.01, 710)
    assert "reproduced the official ones at scale 0.01" in result.verdicts[0].text
    file = home / "data/tpch/sf0.071/supplier/supplier.1.parquet"
    rewrite(file, lambda rows: rows.with_columns(pl.col("s_acctbal").reverse()))
    assert_names(run(scale_factor=0.071, phases=["load"]), "supplier")


def test_data_made_in_parts_by_mapped_tasks_has_the_same_fingerprints(run, home, monkeypatch):
    shutil.rmtree(home / "data")
    monkeypatch.setattr("benchgate.reference.tpch.benchmark.SCALE_PER_PART", 0.005)
    result, api = run(phases=["generate"]), prefect_http()
    assert result.phases["verify_data"].evidence["pinned"] is True
    assert len(list(home.glob("data/tpch/sf0.01/lineitem/*.parquet"))) == 2
    mapped = {"generate part 1", "generate part 2", "verify part 14"}
    assert eventually(
        lambda: mapped <= {task["name"] for task in of_flow_run(api, "task_runs", result.run.flow_run_id)}
    )


def test_pandera_cannot_be_switched_off(home):
    rewrite(file_of(home, "part"), lambda rows: rows.with_columns(pl.col("p_size") + 1))
    off = {"PANDERA_VALIDATION_ENABLED": "False", "PANDERA_VALIDATION_DEPTH": "SCHEMA_ONLY"}
    error = cli_json("run", "--scale", 0.01, exit_code=4, env=os.environ | off)["error"]
    assert "p_size = 51 breaks the rule in_range(1, 50)" in error["message"]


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
    monkeypatch.setattr("benchgate.reference.inspection.BATCH_ROWS", 3)
    pl.read_parquet(file_of(first_home, "lineitem"))[[0, 1, 2, 0]].write_parquet(tmp_path / "rows.parquet")
    with pytest.raises(ExecutionError, match="not unique"):
        inspect_file(TPCH, 0.01, TPCH.tables[-1], tmp_path / "rows.parquet")


@pytest.mark.parametrize(
    ("script", "recorded", "code"),
    [
        (None, b"the real one", "GENERATOR_MISSING"),
        (b"#!/bin/sh\necho made-up rows", b"the real one", "GENERATOR_NOT_GENUINE"),
        (b"#!/bin/sh\nexit 9", None, "GENERATOR_FAILED"),
        (b"#!/bin/sh\nexit 0", None, "DATA_VERIFICATION_FAILED"),
    ],
)
def test_nothing_stands_in_for_the_generator(run, tmp_path, monkeypatch, script, recorded, code):
    (package := tmp_path / "site" / "tpcgen_cli-4.0.0.dist-info").mkdir(parents=True)
    digest = base64.urlsafe_b64encode(hashlib.sha256(recorded or script).digest()).decode().rstrip("=")
    (package / "METADATA").write_text("Name: tpcgen-cli\nVersion: 4.0.0\n")
    (package / "RECORD").write_text(f"tpcgen-cli,sha256={digest},1\n")
    if script:
        (package.parent / "tpcgen-cli").write_bytes(script)
        (package.parent / "tpcgen-cli").chmod(0o755)
    monkeypatch.syspath_prepend(package.parent)
    assert_rejected(run(scale_factor=0.1, phases=["load"]), code)
