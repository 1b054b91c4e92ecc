"""The search on every arrangement of a few releases, and the command on real ones."""

import os
import re
import subprocess
import sys
from itertools import product
from pathlib import Path
from zipfile import ZipFile

import pytest
from helpers import cli_json
from stored_results import FIXTURES

from benchgate.contracts.errors import ClientError, PlatformError
from benchgate.results import store
from benchgate.results.bisect.derive import narrowed, next_release
from benchgate.results.bisect.judge import Slowdown
from benchgate.results.bisect.record import Trial
from benchgate.runtime.environments import releases_between
from benchgate.runtime.plans.bisect import plan_bisect


def searched(verdicts):
    releases, trials = list(map(str, range(len(verdicts)))), []
    while release := next_release(releases, trials):
        trials.append(Trial(release=release, verdict=verdicts[int(release)], reason="", run_id=None))
    return narrowed(releases, trials), len(trials)


def test_the_search_ends_at_the_nearest_releases_that_can_be_tested():
    for first_bad, skips in product(range(1, 7), product((False, True), repeat=5)):
        verdicts = ["skipped" if skip else "good" if n < first_bad else "bad" for n, skip in enumerate((0, *skips, 0))]
        good, bad = max(n for n, each in enumerate(verdicts) if each == "good"), verdicts.index("bad")
        found = searched(verdicts)[0]
        assert (found.last_good, found.first_bad, len(found.skipped)) == (str(good), str(bad), bad - good - 1)
    assert max(searched(["good"] * n + ["bad"] * (33 - n))[1] for n in range(1, 33)) == 5


@pytest.mark.parametrize(
    ("finding", "ratio", "high", "verdict"),
    [
        ("slower", 3.5, 4, "bad"),
        ("slower", 1.2, 1.3, "good"),
        ("inconclusive", 1.5, 2.5, "skipped"),
        ("inconclusive", 1.1, 1.3, "good"),
        ("no change", 1, 1.05, "good"),
    ],
)
def test_a_release_is_slow_only_with_half_of_the_slowdown(finding, ratio, high, verdict):
    real = store.read(FIXTURES / "format_2_regression.json")
    query = real.summary.queries[0].model_copy(update={"ratio": ratio, "high": high})
    result = real.model_copy(
        update={"summary": real.summary.model_copy(update={"verdict": finding, "queries": [query]})}
    )
    assert Slowdown(query.query, 4, [query.query]).judge("1.1", result).verdict == verdict


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"bad": "1.5"}, "are the same"),
        ({"bad": "main"}, "VALIDATION_INVALID_BAD"),
        ({"platform": "duckdb@1.5.0"}, "has a version"),
        ({"platform": "postgresql"}, "cannot be chosen"),
        ({"queries": "99"}, "VALIDATION_UNKNOWN_QUERY"),
    ],
)
def test_a_request_that_cannot_be_bisected_is_refused_at_once(change, words):
    with pytest.raises(ClientError, match=words):
        plan_bisect({"platform": "duckdb", "good": "1.5.0", "bad": "2.0.0"} | change)


def test_releases_come_from_the_index_that_uv_is_set_to_use(tmp_path, monkeypatch):
    for release in ("1.0", "1.2", "1.3rc1", "1.3", "1.10", "2.0"):
        with ZipFile(tmp_path / f"engine-{release}-py3-none-any.whl", "w") as wheel:
            metadata = f"Metadata-Version: 2.1\nName: engine\nVersion: {release}\n"
            wheel.writestr(f"engine-{release}.dist-info/METADATA", metadata)
    (tmp_path / "engine-1.5.tar.gz").touch()
    (tmp_path / "uv.toml").write_text(f"no-index = true\nfind-links = ['{tmp_path}']\n")
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    assert releases_between("engine", "1.0", "2.0") == ["1.2", "1.3", "1.10"]
    assert releases_between("engine", "2.0", "1.2") == ["1.10", "1.3"]
    assert releases_between("engine", "1.0", "1.2") == []
    (tmp_path / "uv.toml").write_text(f"no-index = true\nfind-links = ['{tmp_path}/gone']\n")
    with pytest.raises(PlatformError, match="Could not list"):
        releases_between("engine", "1.0", "2.0")


@pytest.mark.slow
def test_the_release_that_broke_a_query_is_found_past_one_that_does_not_start(home):
    found = cli_json("bisect", "--platform", "breaks-in-2", "--good", "1.5.5", "--bad", "2.0.0", "--queries", "1,6")
    assert found["summary"] == {"last_good": "1.5.5", "first_bad": "2.0.0", "skipped": ["1.5.6"]}
    assert (found["search"]["symptom"], found["search"]["queries"]) == ("wrong", ["Q6"])
    assert cli_json("verify")["verified"]


@pytest.mark.exhaustive
def test_the_release_that_slowed_a_query_is_found(home):
    asked = ("bisect", "--platform", "faulty:fault=slow_q6_since_2", "--queries", 6, "--scale", 0.01)
    found = cli_json(*asked, "--good", "1.5.6", "--bad", "2.0.1")
    assert (found["search"]["symptom"], found["summary"]["first_bad"]) == ("slow", "2.0.0")
    refused = cli_json(*asked, "--good", "1.5.6", "--bad", "2.0.1", "--find", "wrong", exit_code=2)
    assert refused["error"]["code"] == "VALIDATION_NOTHING_TO_BISECT"


@pytest.mark.exhaustive
@pytest.mark.prefect
def test_the_recipe_for_git_finds_the_commit(home, tmp_path):
    page = (Path(__file__).parents[2] / "docs/guides/regressions.md").read_text()
    blocks = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    [script] = [block for block in blocks if block.startswith("#!/bin/sh")]
    [commands] = [block for block in blocks if "git bisect start" in block]
    (tmp_path / "try.sh").write_text(script)
    (repository := tmp_path / "engine").mkdir()
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"

    def shell(line):
        options = {"cwd": repository, "env": os.environ | {"PATH": path, "UV_PYTHON": sys.executable}, "text": True}
        return subprocess.check_output(["sh", "-ec", line], **options)

    shell("git init -q; git config user.name test; git config user.email test@example.org")
    for number, release in enumerate(("1.5.5", "1.0.999", "1.5.6", "1.5.5", "2.0.0", "2.0.1")):
        project = f'[project]\nname = "engine"\nversion = "{number}"\ndependencies = ["duckdb=={release}"]\n'
        (repository / "pyproject.toml").write_text(project)
        shell(f"git add pyproject.toml; git commit -qm 'Use {release}'")
    shell(
        commands.replace("BAD GOOD", "HEAD HEAD~5").replace("duckdb", "breaks-in-2").replace("queries 9", "queries 6")
    )
    assert shell("git log -1 --format=%s refs/bisect/bad") == "Use 2.0.0\n"
