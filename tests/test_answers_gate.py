"""Wrong answers, wherever they occur, keep a run from reporting."""

from helpers import assert_rejected


def faulty(fault):
    return {"platform": "faulty", "settings": {"fault": fault}}


def test_float_bounds_in_q6_fail_qualification_and_both_values_are_shown(run):
    result = run(**faulty("float_bounds"), queries=[6])
    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    details = result.error.details
    assert (details["query"], details["row"], details["expected"]) == ("Q6", 1, "1193053.2253")
    assert f"is {details['found']} instead of 1193053.2253" in result.error.message
    assert "measure" not in result.phases
