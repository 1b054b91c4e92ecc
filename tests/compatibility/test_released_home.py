"""What a user registered with a release still works. Its results, plans and signers are read in the other tests."""

import pkgutil

import public_interfaces
import pytest
from pinned import RELEASES, benchgate_json, differences

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=str)


@pytest.mark.slow
def test_a_registered_agent_answers_registered_cases_and_the_old_key_signs_the_result(release, home):
    release.restore_home(home)
    listed = benchgate_json("agent", "list")
    described = {each["name"]: each["is"] for each in (*listed["agents"], *listed["cases"])}
    assert "bot:answer" in described["ferry-bot"]
    assert str(home / "bots" / "cases.csv") in described["ferry-cases"]

    result = benchgate_json("agent", "run", "ferry-cases", "--agent", "ferry-bot", "--concurrency", "1")
    assert (result["status"], result["summary"]["accuracy"]) == ("qualified", pytest.approx(2 / 3))
    earlier = benchgate_json("show", release.folder / release.pinned("results")["agent-qualified"])
    assert result["signature"]["public_key"] == earlier["signature"]["public_key"]
    compared = benchgate_json("compare", earlier["run"]["id"], result["run"]["id"])
    assert [each["verdict"] for each in compared["differences"]] == ["no change"]


@pytest.mark.slow
def test_a_registered_workload_runs_on_a_registered_platform_and_joins_its_series(release, home):
    if "workload-tuned" not in release.pinned("results"):
        pytest.skip("that release had neither")
    release.restore_home(home)
    result = benchgate_json("run", "crossings", "--platform", "tuned", "--seed", "7")
    earlier = benchgate_json("show", release.folder / release.pinned("results")["workload-tuned"])
    assert (result["status"], result["platform"]["settings"]["threads"]) == ("qualified", "1")
    assert result["benchmark"]["workload"]["identity"] == earlier["benchmark"]["workload"]["identity"]
    assert result["platform"]["registered"]["digest"] == earlier["platform"]["registered"]["digest"]


@pytest.mark.prefect
def test_the_flows_and_the_schedule_are_deployed_as_before(release, home):
    release.restore_home(home)
    found = public_interfaces.deployments()
    assert differences(release.pinned("deployments"), found) == []
    for name, deployment in found.items():
        assert pkgutil.resolve_name(deployment["entry point"]).name == name.partition("/")[0]


@pytest.mark.prefect
def test_a_stored_connection_is_listed(release, home):
    from prefect.blocks.system import Secret

    [(name, block)] = release.pinned("blocks").items()
    assert block["type"] == Secret.get_block_type_slug()
    with public_interfaces.prefect_client():
        Secret(**block["data"]).save(name)
        try:
            listed = {each["name"]: each for each in benchgate_json("connection", "list")["connections"]}
        finally:
            Secret.delete(name)
    assert differences({"warehouse": {"platform": "postgresql", "host": "warehouse.invalid:5432"}}, listed) == []
