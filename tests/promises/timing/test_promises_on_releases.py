"""Promise 39: the release that is named is the one that runs."""

import pytest

from benchgate.contracts.errors import ClientError
from benchgate.contracts.evidence import PlatformInfo
from benchgate.contracts.request import RunRequest
from benchgate.deployments.local import run_comparison, run_regression
from benchgate.gates.builds import check_builds_differ
from benchgate.platforms.clickhouse import ClickHouse
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.runtime.environments import python_with

WORK = {"scale_factor": 0.01, "queries": [6]}


@pytest.mark.exhaustive
def test_39_a_release_of_chdb_runs_the_engine_that_it_came_with(tmp_path):
    python = python_with(ClickHouse, "4.3.0", print)
    with Worker(
        "benchgate.platforms.clickhouse:ClickHouse", Setup(tmp_path / "e"), tmp_path / "log", 60, python
    ) as old:
        assert (old.info.release, old.info.version[:5]) == ("4.3.0", "26.7.")


@pytest.mark.slow
def test_39_two_releases_that_report_one_build_are_refused(home):
    checked = run_regression({**WORK, "baseline": "one-build@1.5.6", "candidate": "one-build"})
    compared = run_comparison({**WORK, "platforms": ["one-build@1.5.6", "one-build"], "phases": ["power"]})
    for result in (checked, compared):
        assert (result.status, result.error.code) == ("rejected", "VALIDATION_SAME_BUILD")
        assert "one-build@1.5.6" in result.error.message and "c0ffee" in result.error.message


def side(named, release, version="26.1", build="c0ffee"):
    request = RunRequest(platform="clickhouse", platform_version=named)
    return request, PlatformInfo(name="clickhouse", release=release, version=version, build=build)


def test_39_one_release_may_meet_itself_and_two_builds_each_other():
    check_builds_differ([side("4.1", "4.1.0"), side("4.1.0", "4.1.0"), side(None, "4.1.0")])
    check_builds_differ([side("4.1.0", "4.1.0"), side("4.1.1", "4.1.1", build="decade")])
    with pytest.raises(ClientError, match="VALIDATION_SAME_BUILD"):
        check_builds_differ([side("4.1.0", "4.1.0"), side("4.3.0", "4.3.0", "26.7"), side("4.1.1", "4.1.1")])
