"""Time `benchgate agent run` on 1,000 cases x 3 repeats against an instant agent. Target: under 10 s.

    .venv/bin/python -P benchmarks/agents/agent_speed.py

The first run starts the Prefect server in a new home, and is shown apart. Exits 1 if the median of the rest misses.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

CASES, REPEATS, RUNS, TARGET_SECONDS = 1000, 3, 3, 10
BENCHGATE = Path(sys.executable).with_name("benchgate")
AGENT = "def answer(question):\n    return f'It is {2 * int(question.split()[-1])}.'\n"


def timed_run(folder, environment):
    command = [BENCHGATE, "agent", "run", "cases.csv", "--agent", "doubler:answer", "--repeats", str(REPEATS), "--json"]
    start = perf_counter()
    finished = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    seconds, result = perf_counter() - start, json.loads(finished.stdout)
    assert (result["status"], result["summary"]["passed"]) == ("qualified", CASES * REPEATS)
    return seconds, {name: round(stage["duration_ms"] / 1000, 2) for name, stage in result["phases"].items()}


with tempfile.TemporaryDirectory() as temporary:
    folder = Path(temporary)
    environment = {**os.environ, "BENCHGATE_HOME": str(folder / "home")}
    rows = [f"Double {number},{2 * number},{2 * number + 1}" for number in range(CASES)]
    (folder / "cases.csv").write_text("\n".join(["question,expected,wrong", *rows]))
    (folder / "doubler.py").write_text(AGENT)
    try:
        print(f"first run, with the server's first start: {timed_run(folder, environment)[0]:.1f} s")
        runs = [timed_run(folder, environment) for _ in range(RUNS)]
    finally:
        subprocess.run([BENCHGATE, "server", "stop"], env=environment, capture_output=True)
for seconds, stages in runs:
    print(f"{seconds:.1f} s, of which stages {stages}")
median = statistics.median(seconds for seconds, _ in runs)
print(f"median {median:.1f} s for {CASES * REPEATS:,} answers (target: under {TARGET_SECONDS} s)")
sys.exit(median >= TARGET_SECONDS)
