"""An engine is timed only on the verified data, and only if its refreshes do what they should."""

import duckdb
import polars as pl
import pytest
from helpers import assert_rejected, faulty


@pytest.mark.parametrize(
    ("sabotage", "complaint"),
    [
        ("update lineitem set l_extendedprice = 1000", "Sum of l_extendedprice"),
        ("delete from orders where o_custkey % 10 = 0", "Table orders in the engine differs from its files. Rows"),
        ("update nation set n_comment = replace(n_comment, 'ly', 'xy')", "stored database has changed"),
    ],
)
def test_a_stored_database_that_was_altered_is_caught_before_timing_and_then_replaced(run, home, sabotage, complaint):
    [file] = home.glob("databases/tpch/sf0.01/*/benchmark.duckdb")
    with duckdb.connect(file, config={"autoinstall_known_extensions": False}) as database:
        database.execute(sabotage)
    result = run()
    assert_rejected(result, "LOAD_VERIFICATION_FAILED")
    assert complaint in result.error.message
    assert "qualify" not in result.phases
    assert run(phases=["load"]).phases["load"].evidence["reused"] is False


def test_a_reused_database_is_verified_like_a_new_one(run):
    phases = run(phases=["load"]).phases
    assert phases["load"].evidence["reused"] is True
    assert phases["verify_load"].evidence["rows"] == 86_805


def test_blank_padded_text_is_caught_before_timing(run):
    result = run(**faulty("pads_text"))
    assert_rejected(result, "LOAD_VERIFICATION_FAILED")
    assert "c_mktsegment" in result.error.message


@pytest.mark.parametrize("fault", ["deletes_nothing", "deletes_everything", "inserts_other_values"])
def test_a_refresh_that_changes_the_wrong_rows_is_rejected(run, fault):
    assert_rejected(run(**faulty(fault), queries=[2], phases=["power"]), "REFRESH_VERIFICATION_FAILED")


def test_a_refresh_set_that_was_made_smaller_is_made_again(run, home):
    file = home / "refresh/tpch/sf0.01/new_lineitem.1.parquet"
    pl.read_parquet(file).head(1).write_parquet(file)
    result = run(queries=[6], phases=["power"])
    assert [sample.rows for sample in result.samples if sample.query == "RF1"] == [10 + 37]
