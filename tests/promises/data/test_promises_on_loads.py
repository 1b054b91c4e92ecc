"""An engine is timed only on the verified data, and only if its refreshes do what they should."""

import duckdb
import pytest
from helpers import assert_rejected, faulty


@pytest.mark.parametrize(
    ("sabotage", "complaint"),
    [
        ("update {facts} set {price} = 1000", " of {price}: "),
        ("delete from {facts} where rowid % 10 = 0", "Table {facts} in the engine differs from its files. Rows"),
    ],
    ids=["prices overwritten", "a tenth deleted"],
)
def test_7_a_stored_database_that_was_altered_is_caught_before_timing(run, subject, home, sabotage, complaint):
    assert run(phases=["load"]).status == "trial"
    [file] = home.glob(f"databases/{subject.name}/sf0.01/*/benchmark.duckdb")
    with duckdb.connect(file, config={"autoinstall_known_extensions": False}) as database:
        database.execute(sabotage.format(**vars(subject)))
    result = run()
    assert_rejected(result, "LOAD_VERIFICATION_FAILED")
    assert complaint.format(**vars(subject)) in result.error.message
    assert "qualify" not in result.phases
    assert not file.exists()


def test_8_blank_padded_text_is_caught_before_timing(run):
    result = run(**faulty("pads_text"))
    assert_rejected(result, "LOAD_VERIFICATION_FAILED")
    assert "Table customer" in result.error.message
    assert "qualify" not in result.phases


@pytest.mark.parametrize("subject", ["tpch", pytest.param("tpcds", marks=pytest.mark.slow)], indirect=True)
@pytest.mark.parametrize("fault", ["deletes_nothing", "deletes_everything"])
def test_9_a_refresh_that_deletes_too_much_or_nothing_is_rejected(run, subject, fault):
    untouched = {"tpch": {"queries": [2]}, "tpcds": {"queries": [41], "phases": []}}[subject.name]
    assert_rejected(run(**faulty(fault), **untouched), "REFRESH_VERIFICATION_FAILED")
