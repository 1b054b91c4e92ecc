"""The flow of a regression check, on real engines."""

import pytest
from helpers import cli_json, eventually, prefect_http, state_of, workers_in

from benchgate.contracts.errors import PlatformError
from benchgate.deployments.local import run_regression
from benchgate.machine.hardware import this_system
from benchgate.results import store
from benchgate.runtime.plans.regression import plan_regression

SMALL = {"scale_factor": 0.01, "queries": [6], "rounds": 3, "baseline": "duckdb"}


def test_both_engines_must_fit_in_memory_at_once(monkeypatch):
    plan = plan_regression({"baseline": "duckdb", "candidate": "polars", "scale_factor": 10})
    for_one = {"memory_bytes": max(each.needs.memory_bytes for each in plan.runs), "free_disk_bytes": 10**15}
    for module in ("benchmark", "regression"):
        monkeypatch.setattr(
            f"benchgate.runtime.plans.{module}.this_system", lambda: this_system().model_copy(update=for_one)
        )
    for each in plan.runs:
        each.check_runnable()
    with pytest.raises(PlatformError, match=r"INSUFFICIENT_RESOURCES.*two engines need about .* GB of memory"):
        plan.check_runnable()


def test_the_default_budget_grows_with_slow_rounds_and_a_given_one_does_not():
    default, given = (plan_regression({**SMALL, "candidate": "duckdb", "budget": each}).request for each in (None, 20))
    assert [default.budget_after(6), default.budget_after(300), given.budget_after(300)] == [180, 1500, 20]


@pytest.mark.prefect
@pytest.mark.slow
def test_a_slower_query_is_confirmed_with_both_plans_and_fails_the_flow(home):
    sides = ("--baseline", "duckdb", "--candidate", "faulty:fault=slow_q6_since_2")
    result = cli_json("regress", *sides, "--scale", 0.01, "--queries", 6, "--rounds", 3, "--seed", 7, exit_code=1)
    assert (result["status"], result["summary"]["verdict"]) == ("trial", "slower")
    assert [pair["step"] for pair in result["pairs"]][:8] == 3 * ["screen"] + 5 * ["confirm"]
    assert result["phases"]["confirm"]["evidence"]["ended"] == "settled"
    assert {pair["first"] for pair in result["pairs"]} == {"baseline", "candidate"}
    stored = store.read(store.find(result["run"]["id"]))
    for pairs in (
        stored.pairs[:-1],
        [*stored.pairs, stored.pairs[-1].model_copy(update={"round": len(stored.pairs) - 2})],
    ):
        assert not stored.model_copy(update={"pairs": pairs}).checks()[1].passed  # one round too few, or too many
    assert result["phases"]["interleave"]["evidence"]["restarted"] == ["baseline", "candidate"]
    assert [side for side, plan in result["plans"]["Q6"].items() if "lineitem" in plan] == ["baseline", "candidate"]
    assert cli_json("verify")["verified"]
    assert not workers_in(home)

    api, wanted = prefect_http(), {"resource": {"id": [f"benchgate.run.{result['run']['id']}"]}}
    assert state_of(api, result["run"]["flow_run_id"]) == "FAILED"
    [event] = eventually(lambda: api.post("/events/filter", json={"filter": wanted}).json()["events"])
    assert event["event"] == "benchgate.regression.confirmed"


@pytest.mark.parametrize(
    ("fault", "stage"),
    [
        ("float_bounds", "the candidate's qualify"),
        pytest.param("zero_when_timed", "audit pairs", marks=pytest.mark.slow),
    ],
)
def test_a_candidate_with_a_wrong_answer_gets_no_verdict(home, fault, stage):
    result = run_regression({**SMALL, "candidate": f"faulty:fault={fault}", "budget": 0})
    assert (result.status, result.error.code) == ("rejected", "BENCHMARK_VALIDATION_FAILED")
    assert (result.summary, result.pairs) == (None, [])
    assert stage in result.verdicts[1].text
