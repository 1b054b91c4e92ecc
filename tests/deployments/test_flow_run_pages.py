"""What Prefect shows of runs that were triggered through its API: names, tags and artifacts."""

import re

import httpx
import pytest
from helpers import cli_json, ended, eventually, prefect_http, serving, trigger

from benchgate.results import store

pytestmark = pytest.mark.prefect

SMALL = {"scale_factor": 0.01, "queries": ["Q6"]}


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_retry_keeps_the_typed_name_and_shows_only_its_own_outcome(home, tmp_path):
    (folder := tmp_path / "shop").mkdir()
    (folder / "sales.csv").write_text("city,amount\n" + "".join(f"{c},{n}\n" for n, c in enumerate("abcdef" * 3)))
    (folder / "workload.toml").write_text('parameters.city = "select city from sales"')
    (query := folder / "total.sql").write_text("select sum(amuont) from sales where city = :city")
    cli_json("workload", "add", "shop", folder)
    api = prefect_http()
    with serving("retry"):
        flow_run = trigger(api, "benchmark/retry", {"benchmark": "shop"}, name="friday-check", tags=["mine"])
        failed, first = ended(api, flow_run)
        query.write_text(query.read_text().replace("amuont", "amount"))
        retry = {"state": {"type": "SCHEDULED", "name": "AwaitingRetry"}}
        api.post(f"/flow_runs/{flow_run}/set_state", json=retry).raise_for_status()
        passed, second = ended(api, flow_run, attempts=2)
    assert {"status:rejected", f"error:{first['result']['error']['code']}"} < set(failed["tags"])
    assert (passed["name"], set(passed["tags"])) == ("friday-check", {"mine", "platform:duckdb", "status:qualified"})
    assert "error" not in second
    assert "Geometric mean" in second["metric"]
    assert store.read(store.find(first["result"]["run"]["id"])).status == "rejected"


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_comparison_and_regression_deployments_name_their_platforms_and_findings(home):
    api = prefect_http()
    with serving("kinds"):
        request = {**SMALL, "platforms": ["duckdb", "polars"], "phases": ["power"], "iterations": 1, "budget": 0}
        comparison = trigger(api, "comparison/kinds", request)
        sides = {"baseline": "duckdb", "candidate": "faulty:fault=slow_q6_since_2"}
        regression = trigger(api, "regression/kinds", {**SMALL, **sides, "rounds": 3})
        (compared, of_comparison), (regressed, of_regression) = ended(api, comparison), ended(api, regression)
        site, run_id = re.fullmatch(r"\[.+\]\((.+)index.html#run\?id=(\w+)\)", of_regression["dashboard"]).groups()
        assert run_id == of_regression["result"]["run"]["id"]
        eventually(lambda: httpx.get(f"{site}dashboard/runs/{run_id}.html", trust_env=False).is_success)
    assert (compared["state_type"], regressed["state_type"]) == ("COMPLETED", "FAILED")
    assert {"platform:duckdb", "platform:polars", "status:trial"} == set(compared["tags"])
    assert compared["name"].endswith(f"comparison-tpch-sf0.01-duckdb-polars-{of_comparison['result']['run']['id']}")
    assert "polars" in of_comparison["report"]
    assert regressed["name"].startswith("trial: slower | regression-tpch-sf0.01-duckdb-faulty-")
    assert "Q6" in of_regression["report"]
