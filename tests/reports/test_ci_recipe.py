"""`regress --strict`, its summary, and the commands of the workflow in docs/guides/regressions.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from helpers import cli, cli_json
from stored_results import FIXTURES

from benchgate.interfaces.cli.commands.regress import regress
from benchgate.results import store

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/guides/regressions.md").read_text()
JOB = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1])["jobs"]["regress"]


@pytest.mark.parametrize(
    ("verdict", "lenient", "strict"), [("no change", 0, 0), ("faster", 0, 0), ("inconclusive", 0, 1), ("slower", 1, 1)]
)
def test_strict_also_fails_an_inconclusive_check(monkeypatch, tmp_path, verdict, lenient, strict):
    """No real timings give a chosen verdict every time, so a stored check stands in for the flow."""
    real = store.read(FIXTURES / "format_2_regression.json")
    result = real.model_copy(update={"summary": real.summary.model_copy(update={"verdict": verdict})})
    monkeypatch.setattr("benchgate.deployments.local.run_flow", lambda *_: result)
    for is_strict, code in ((False, lenient), (True, strict)):
        summary = tmp_path / f"{is_strict}.md"
        assert regress(baseline="duckdb", candidate="duckdb", strict=is_strict, summary=summary) == code
        assert summary.read_text().startswith("## Failed" if code else "## Passed")


@pytest.mark.prefect
@pytest.mark.parametrize(
    "installs", [pytest.param(False, marks=pytest.mark.slow), pytest.param(True, marks=pytest.mark.exhaustive)]
)
def test_the_workflow_fails_a_pull_request_that_makes_a_query_slower(home, tmp_path, installs):
    for side, duckdb in (("baseline", "==1.5.6"), ("candidate", ">=2")):
        (tmp_path / side).mkdir()
        project = f'[project]\nname = "engine"\nversion = "1"\ndependencies = ["duckdb{duckdb}"]\n'
        (tmp_path / side / "pyproject.toml").write_text(project)
    steps = {step["name"]: step["run"] for step in JOB["steps"] if "run" in step}
    if not installs:
        del steps["Install benchgate"]
        (tmp_path / "tools").symlink_to(sys.prefix)
    chosen = {"BENCHGATE": str(ROOT), "PLATFORM": "faulty:fault=slow_q6_since_2", "SCALE": "0.01", "QUERIES": "6"}
    assert {*chosen, "BENCHGATE_HOME"} == set(JOB["env"])
    github = {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"), "UV_PYTHON": sys.executable}
    environment = os.environ | chosen | github | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = [
        subprocess.run(["bash", "-e", "-c", step], cwd=tmp_path, env=environment, capture_output=True, text=True)
        for step in steps.values()
    ]
    assert [step.returncode for step in done] == [0] * (len(done) - 1) + [1], [step.stderr for step in done]

    summary = (tmp_path / "summary.md").read_text()
    assert summary.startswith("## Failed: TPC-H at scale 0.01")
    assert "Confirmed slower: Q6" in summary and "- Q6: " in summary
    cached = next(step["with"]["path"] for step in JOB["steps"] if step.get("uses", "").startswith("actions/cache"))
    assert all((home / path.removeprefix("home/")).exists() for path in cached.split())

    kept = cli_json("show", "--profile", 6)
    assert all("lineitem" in [each["detail"] for each in kept[side]["operators"]] for side in ("baseline", "candidate"))
    assert "Q6 on the candidate" in cli("show", "--profile", 6).stdout
