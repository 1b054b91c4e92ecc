"""What Prefect shows of runs that were triggered through its API: names, tags and artifacts."""

import json
import re

import httpx
import pytest
from helpers import cli_json, ended, eventually, prefect_http, serving, trigger

from benchgate.results import store

pytestmark = pytest.mark.prefect

SMALL = {"scale_factor": 0.01, "queries": ["Q6"]}


@pytest.fixture
def query(home, tmp_path):
    """The file of the only query of the registered workload `shop`."""
    (folder := tmp_path / "shop").mkdir()
    (folder / "sales.csv").write_text("city,amount\n" + "".join(f"{c},{n}\n" for n, c in enumerate("abcdef" * 3)))
    (folder / "workload.toml").write_text('parameters.city = "select city from sales"')
    (query := folder / "total.sql").write_text("select sum(amount) from sales where city = :city")
    cli_json("workload", "add", "shop", folder)
    return query


@pytest.mark.slow
def test_a_qualified_run_shows_its_metric_and_a_comparison_its_ranks(query):
    api, slow = prefect_http(), "faulty:fault=slow_q6_since_2"
    with serving("pages"):
        qualified = trigger(api, "benchmark/pages", {"benchmark": "shop"})
        request = {**SMALL, "platforms": f"{slow}\nduckdb", "phases": ["power"]}
        comparison = trigger(api, "comparison/pages", request)
        (run, of_run), (compared, of_comparison) = ended(api, qualified), ended(api, comparison)
        run_id, logs = of_run["result"]["run"]["id"], {"logs": {"flow_run_id": {"any_": [qualified]}}}
        eventually(lambda: f"benchgate show {run_id}" in api.post("/logs/filter", json=logs).text)
    assert run["name"].startswith("qualified | shop") and set(run["tags"]) == {"platform:duckdb", "status:qualified"}
    assert of_run["verdicts"].startswith("## Qualified: shop on duckdb") and "Geometric mean" in of_run["metric"]
    assert [row["query"] for row in json.loads(of_run["queries"])] == ["total"]

    ranks = {each["name"]: each["rank"] for each in of_comparison["result"]["summary"]["standings"]}
    assert (compared["state_type"], ranks) == ("COMPLETED", {"duckdb": 1, slow: 2})
    assert compared["name"].startswith("trial: fastest: duckdb | comparison-tpch-sf0.01-faulty-duckdb-")
    assert {"platform:duckdb", "platform:faulty", "status:trial"} == set(compared["tags"])
    assert of_comparison["report"].count("| 1 | duckdb |") > 1  # the wide table is in parts


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_retry_keeps_the_typed_name_and_shows_only_its_own_outcome(query):
    query.write_text(query.read_text().replace("amount", "amuont"))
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
def test_the_regression_deployment_names_its_finding_and_links_to_the_dashboard(home):
    api = prefect_http()
    with serving("kinds"):
        sides = {"baseline": "duckdb", "candidate": "faulty:fault=slow_q6_since_2"}
        regression = trigger(api, "regression/kinds", {**SMALL, **sides, "rounds": 3})
        regressed, of_regression = ended(api, regression)
        site, run_id = re.fullmatch(r"\[.+\]\((.+)index.html#run\?id=(\w+)\)", of_regression["dashboard"]).groups()
        assert run_id == of_regression["result"]["run"]["id"]
        eventually(lambda: httpx.get(f"{site}dashboard/runs/{run_id}.html", trust_env=False).is_success)
    assert regressed["state_type"] == "FAILED" and "error:REGRESSION_CONFIRMED" in regressed["tags"]
    assert regressed["name"].startswith("trial: slower | regression-tpch-sf0.01-duckdb-faulty-")
    assert "Q6" in of_regression["report"]
