"""The skill is valid and its commands work. The tries that they leave pass the suite for agents."""

import re
import shlex

import pytest
import yaml
from helpers import cli, cli_json

from benchgate.agents.records import Reply
from benchgate.agents.suites import benchmarking, shop
from benchgate.interfaces.operations.skill import SKILL
from benchgate.runtime.started_runs import watch_runs

pytestmark = pytest.mark.slow

CASES = {case.id: case for case in benchmarking.cases()}


def test_it_follows_the_specification_and_replaces_nothing(tmp_path):
    file = tmp_path / "skills" / "benchgate" / "SKILL.md"
    assert (
        cli_json("skill", "--out", tmp_path / "skills")
        == cli_json("skill", "--out", file.parent)
        == {"file": str(file)}
    )
    _, header, body = file.read_text().split("---\n", 2)
    fields = yaml.safe_load(header)
    assert fields.keys() <= {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
    assert (fields["name"], 0 < len(fields["description"]) <= 1024, body.count("\n") < 60) == ("benchgate", True, True)
    file.write_text("mine")
    for out in (tmp_path / "skills", file):
        assert cli_json("skill", "--out", out, exit_code=2)["error"]["code"] == "VALIDATION_INVALID_OUT"
    assert file.read_text() == "mine"


def test_its_commands_lead_to_a_verified_writeup(home, tmp_path, monkeypatch, few_databases):
    monkeypatch.chdir(tmp_path)
    shop.write_shop(tmp_path / "shop")
    check, run, tried, compare, verify = (
        shlex.split(line, comments=True) for line in re.findall(r"(?m)^benchgate (.*)", SKILL)
    )
    assert cli_json(*check)["usable"]
    timed = cli_json(*run, "--queries", "spent")
    assert cli_json(*compare, "--queries", "spent", "--iterations", 1, "--budget", 0)["kind"] == "comparison"
    assert cli(*tried, "--rounds", 3, "--budget", 0, "--summary", "writeup.md").returncode in (0, 1)
    with (tmp_path / "writeup.md").open("a") as text:
        ms = timed["summary"]["per_query"][0]["mean_ms"]
        text.write(f"\n## A trial\n\nOn SQLite, `spent` takes {1000 * ms:,.0f} µs (run {timed['run']['id']}).\n")
    assert cli_json(*verify)["totals"]["supported"] > 4


def test_an_agent_passes_the_suites_tries_with_the_ratio_of_a_real_one_and_with_no_other(home):
    with shop.registered_shop():
        started_since = watch_runs()
        cli("try", shop.NAME, "--variant", "indexed", "--queries", "spent", "--rounds", 3, "--budget", 0)
        [run] = started_since(Reply(answer=""))
    assert shop.NAME not in [each["name"] for each in cli_json("list", "benchmarks")["benchmarks"]]
    ratio = run.figures["spent ratio"]
    answers = [("index", ratio, [run]), ("index", ratio + 0.1, [run]), ("index", ratio, []), ("rewrite", ratio, [run])]
    failures = [benchmarking.grade(CASES[case], f"RESULT: {said:.3f}", runs).failure for case, said, runs in answers]
    assert failures == [None, "wrong figure", "no run", "wrong run"]
