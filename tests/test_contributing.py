"""The benchmark in CONTRIBUTING.md works as the page says."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PAGE = (Path(__file__).parents[1] / "CONTRIBUTING.md").read_text("utf-8")
USE = """
from prefect_stand_in import without_prefect

from benchgate.contracts.request import RunRequest
from benchgate.contracts.sample import Sample
from benchgate.deployments.local import run_benchmark
from benchgate.gates.data import Dataset
from benchgate.reference.benchmark import RunSpec
from benchgate.reference.outline import find_outline
from benchgate.runtime.plans.benchmark import make_plan

make_plan(RunRequest(benchmark="sensors"))
benchmark = find_outline("sensors").load()
dataset = Dataset(benchmark, 1)
assert dataset.verify(dataset.generate()).pinned
[answer] = benchmark.reference_answers(benchmark.query("Q1", 1, None))
assert answer.num_rows == 47

passes = benchmark.passes(RunSpec(1, ("power",), ("Q1", "Q2"), iterations=3, warmup=0, streams=0, seed=1), None)
timed = [(each.iteration, query) for each in passes for query in each.waves[0][0].operations]
assert len({query.statements for _, query in timed}) == 6
fields = {"phase": "power", "stream": 0, "start": 0, "rows": 47}
samples = [Sample(iteration=n, query=query.id, parameters=query.parameters, seconds=n, **fields) for n, query in timed]
score = benchmark.score(1, samples, 0)
assert score.reported == 3 and score.iterations[0].keys() == benchmark.outline.metrics.keys()

with without_prefect():  # above scale 1, an engine qualifies on a second database, which has the reference answers
    larger = {"benchmark": "sensors", "scale_factor": 2, "iterations": 1, "warmup": 0}
    first, second = (run_benchmark(larger).phases["qualify"].evidence for _ in range(2))
    assert (first["scale_factor"], first["reused"], second["reused"]) == (1, False, True)
    wrong = run_benchmark(larger | {"platform": "faulty", "settings": {"fault": "wrong_sum"}}).error.details
    assert (wrong["gate"], wrong["expected"]) == ("qualify", str(answer["n"][0]))
"""


def test_the_example_benchmark_is_pinned_verified_scored_and_qualified_apart(tmp_path):
    (tmp_path / "sensors").mkdir()
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / name).write_text(code)
    [toml] = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
    [(group, entries)] = tomllib.loads(toml)["project"]["entry-points"].items()
    (installed := tmp_path / "sensors-1.0.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: sensors\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\nsensors = {entries['sensors']}\n")
    [pin] = [code for code in re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL) if "ground_truth" in code]

    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": f"{tmp_path}:{Path(__file__).with_name('harness')}:{os.environ['PYTHONPATH']}",
    }
    subprocess.run(["sh", "-ec", pin], cwd=tmp_path, env=environment, check=True)
    subprocess.run([sys.executable, "-Pc", USE], env=environment, check=True)
