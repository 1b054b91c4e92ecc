"""`compare BASE RUN --fail-if-slower`, on one real run's samples with their times stretched."""

import pytest
from helpers import cli, cli_json
from stored_results import made, stored

from benchgate.contracts.errors import ClientError, cancelled
from benchgate.results.comparison.gate import gated
from benchgate.results.record import FailedQuery


def gate(base, run, percent="10"):
    return gated(base.compared_with([run]), [base, run], percent).gate


def test_the_least_slowdown_that_it_reports_is_where_it_begins_to_fail():
    base, same = made(1), gate(made(1), made(2))
    suite, q6 = same.suite, next(each for each in same.queries if each.name == "Q6")
    assert same.passed
    assert 25 < suite.least_caught_percent < q6.least_caught_percent
    for found, change in ((suite, float), (q6, lambda factor: {"Q6": factor})):
        below, above = (change((1 + found.least_caught_percent / 100) * share) for share in (0.98, 1.02))
        assert gate(base, made(2, slower=below)).passed
        assert not gate(base, made(2, slower=above)).passed


def test_a_run_with_failed_queries_cannot_pass_however_fast_the_rest_is():
    failed = FailedQuery(query="Q13", stage="qualify", error=cancelled().as_dict())
    whole, fast = made(1), made(2, slower=0.5)
    assert gate(whole, fast).passed
    found = gate(whole, fast.model_copy(update={"failed_queries": [failed]}))
    assert (found.passed, found.failed_runs) == (False, [fast.run.id])


def test_it_refuses_what_it_cannot_judge():
    base = made(1)
    single = made(2).model_copy(update={"run": base.run.model_copy(update={"iterations": 1})})
    for run, percent, words in (
        (made(2, system={"cpu": "another"}), "10", "VALIDATION_CANNOT_GATE.*different hardware"),
        (single, "10", "VALIDATION_CANNOT_GATE.*no interval"),
        *((base, percent, "VALIDATION_INVALID_FAIL_IF_SLOWER") for percent in ("nan", "-1", "ten", "")),
    ):
        with pytest.raises(ClientError, match=words):
            gate(base, run, percent)


def test_the_command_exits_by_the_gate_and_appends_a_short_summary(tmp_path):
    base, slow, summary = stored(1), stored(2, slower={"Q6": 50}), tmp_path / "summary.md"
    summary.write_text("Earlier step.\n")
    failed = cli("compare", base, slow, "--fail-if-slower", "10%", "--summary", summary)
    assert failed.returncode == 1, failed.stderr
    assert "More than 10% slower: Q6." in failed.stdout and "least slowdown" in failed.stdout
    assert summary.read_text().startswith("Earlier step.\n## Failed: ")
    assert "| Q6 | 50.00 |" in summary.read_text() and "| Q7 " not in summary.read_text()
    assert cli_json("compare", slow, base, "--fail-if-slower", 10)["gate"]["passed"]
