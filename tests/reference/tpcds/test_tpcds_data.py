"""TPC-DS's tables, sizes and refresh sets are those of the official tools."""

import gzip
import json
import shutil
from decimal import Decimal

import duckdb
import polars as pl
import pytest
from helpers import cli_json

from benchgate.contracts.errors import ExecutionError
from benchgate.contracts.workload import Query
from benchgate.gates.data import Dataset
from benchgate.gates.data.inspection import combine, inspect_file
from benchgate.platforms.auditors import AUDITORS
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.reference import tpcgen
from benchgate.reference.tpcds import sizes
from benchgate.reference.tpcds.kit.programs import output_of
from benchgate.reference.tpcds.kit.refresh import refresh_run, source_file
from benchgate.reference.tpcds.tables import SOURCES, TABLES
from benchgate.storage.files import sha256


def oracle(oracles, name):
    return json.loads((oracles / "tpcds" / f"{name}.json").read_text())


def test_the_tables_are_the_specifications(oracles):
    schema = oracle(oracles, "schema")
    assert {table.name for table in TABLES} == set(schema["tables"])
    for table in TABLES:
        official = schema["tables"][table.name]
        ours = [
            (c.name, c.sql_type.replace("bigint", "integer").removeprefix("var"), c.nullable) for c in table.columns
        ]
        assert ours == [(name, kind.removeprefix("var"), nullable) for name, kind, nullable in official["columns"]]
        assert set(table.key) == set(official["primary_key"])
    staged = {table.name: table.column_names for table in SOURCES}
    for name, official in schema["refresh_tables"].items():
        assert staged[name] == [column for column, *_ in official["columns"]]


def test_row_counts_are_exact(oracles):
    assert sizes.row_counts(1) == {name: table["rows"] for name, table in oracle(oracles, "tables")["tables"].items()}
    at_ten = sizes.row_counts(10)
    assert (at_ten["store_sales"], at_ten["web_returns"], at_ten["inventory"]) == (28_800_991, 719_217, 133_110_000)


@pytest.mark.parametrize("scale", [0.07, 0.57, 4, 30, 650])
def test_dimensions_between_the_listed_scales_have_the_generators_sizes(tmp_path, scale):
    names = ("promotion", "warehouse", "store", "call_center", "web_page", "web_site", "catalog_page")
    tpcgen.run("tpcds", "parquet", "--scale-factor", scale, "--tables", ",".join(names), "--output-dir", tmp_path)
    for name in names:
        assert pl.read_parquet(tmp_path / f"{name}.parquet").height == sizes.dimension_rows(scale)[name], name


def test_below_scale_one_the_number_of_orders_is_rounded_as_the_generator_rounds_it(tmp_path):
    tpcgen.run("tpcds", "parquet", "--scale-factor", 0.075, "--tables", "web_sales", "--output-dir", tmp_path)
    assert pl.read_parquet(tmp_path / "web_sales.parquet").height == sizes.row_counts(0.075)["web_sales"]


def test_parts_may_meet_within_a_day_of_inventory_but_not_overlap(tpcds, tpcds_home, tmp_path):
    [table] = [table for table in TABLES if table.name == "inventory"]
    rows = pl.read_parquet(tpcds_home / "data/tpcds/sf0.01/inventory")
    tpcds.tables = (table,)

    def verify(*parts):
        for number, part in enumerate(parts):
            part.write_parquet(tmp_path / str(number))
        return combine(tpcds, 0.01, [inspect_file(tpcds, 0.01, table, tmp_path / name) for name in "01"])

    assert verify(rows[:1500], rows[1500:])["inventory"]["profile"]["rows"] == rows.height
    with pytest.raises(ExecutionError, match="two of its parts hold the same keys"):
        verify(rows[:1500], rows[1499:-1])


def test_a_refresh_inserts_the_amounts_that_the_specification_defines(tpcds, tpcds_home, tmp_path):
    database, refresh = duckdb.connect(), refresh_run(tpcds.kit, 0.01, 1, tpcds_home / "refresh/tpcds/sf0.01")
    files = {t.name: tpcds_home / f"data/tpcds/sf0.01/{t.name}/*.parquet" for t in TABLES}
    for name, file in (files | {each.table.name: each.file for each in refresh.staged}).items():
        database.read_parquet(str(file)).create_view(name)
    inserts = {change.table: change.select for change in refresh.changes if not hasattr(change, "columns")}
    sale = database.sql(f"from ({inserts['web_sales']}) where ws_web_site_sk is not null and ws_coupon_amt > 0").pl()
    sale = {name.removeprefix("ws_"): value for name, value in sale.row(0, named=True).items()}
    [(listed, cost)] = database.sql(
        f"select i_current_price, i_wholesale_cost from item where i_item_sk = {sale['item_sk']}"
    ).fetchall()
    [(rate,)] = database.sql(
        f"select web_tax_percentage from web_site where web_site_sk = {sale['web_site_sk']}"
    ).fetchall()
    quantity, paid = sale["quantity"], sale["sales_price"] * sale["quantity"] - sale["coupon_amt"]
    due = {
        "ext_discount_amt": (listed - sale["sales_price"]) * quantity,
        "ext_tax": listed * rate,
        "net_paid_inc_tax": paid * (1 + rate),
        "net_paid_inc_ship": paid - cost * quantity,
        "net_paid_inc_ship_tax": paid + sale["ext_ship_cost"] + listed * rate,
    }
    assert {name: sale[name] for name in due} == pytest.approx(due, abs=Decimal("0.005"))
    times = database.sql(f"select sr_ticket_number, sr_return_time_sk from ({inserts['store_returns']})").fetchall()
    source = database.sql("select sret_ticket_number, epoch(sret_return_time::time) from s_store_returns").fetchall()
    assert times
    assert set(times) <= set(source)


@pytest.mark.exhaustive
def test_data_check_knows_the_generators_text_in_any_packaging(tmp_path):
    tpcgen.run("tpcds", "dat", "--scale-factor", 0.01, "--output-dir", folder := tmp_path / "dat")
    with (folder / "item.dat").open("rb") as plain, gzip.open(folder / "item.dat.gz", "wb") as packed:
        packed.write(plain.read().replace(b"|\n", b"\r\n"))
    (folder / "item.dat").unlink()
    lines = (folder / "web_sales.dat").read_text().splitlines(keepends=True)
    (folder / "web_sales.dat").write_text("".join(lines[1:]))
    checked = cli_json("data", "check", "tpcds", folder, exit_code=1)
    assert checked["scale_factor"] == 0.01
    assert [name for name, table in checked["tables"].items() if not table["official"]] == ["web_sales"]


@pytest.mark.slow
@pytest.mark.exhaustive
def test_at_scale_one_the_text_and_the_effect_of_each_refresh_are_the_official_ones(oracles, tpcds, tmp_path):
    files = cli_json("data", "export", "tpcds", "--format", "tbl", "--out", tmp_path / "out")["files"]
    digests = {name: sha256(tmp_path / "out" / f"{name}.tbl") for name in files}
    shutil.rmtree(tmp_path / "out")
    assert digests == {name: table["sha256"] for name, table in oracle(oracles, "tables")["tables"].items()}

    official, dataset = oracle(oracles, "refresh"), Dataset(tpcds, 1)
    with output_of(tpcds.kit, "dsdgen", "-SCALE", 1, "-UPDATE", 1, "-DIR", ".") as folder:
        for file in (source_file(folder, table, 1) for table in SOURCES):
            assert sha256(file) == official["files"][file.name]["sha256"]
    with Worker(AUDITORS["duckdb"], Setup(tmp_path / "engine"), tmp_path / "log", 300) as engine:
        for table in TABLES:
            engine.load(table, list((dataset.folder / table.name).iterdir()))
        for number, effects in official["effects"].items():
            engine.answer(refresh_run(tpcds.kit, 1, int(number), tmp_path / "sets"))
            counts = engine.answer(Query("", (), tuple(f"select count(*) from {t}" for t in effects["rows_after"])))
            assert [count[0][0].as_py() for count in counts] == list(effects["rows_after"].values())
    shutil.rmtree(dataset.folder)
