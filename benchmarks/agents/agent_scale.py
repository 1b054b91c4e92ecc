"""Check that an agent benchmark takes time and memory in proportion to its cases, from the run to its verification.

    .venv/bin/python -P benchmarks/agents/agent_scale.py [FEW MANY]

The cases are like MMLU-Pro's, and an instant agent gets a third of them wrong. The default is 2,000 against 20,000.
Exits 1 if any step takes over 1.5 times as long for each case on the larger set.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

SIZES = [int(each) for each in sys.argv[1:]] or [2_000, 20_000]
BENCHGATE = [sys.executable, "-P", "-m", "benchgate"]  # with no warm process, so that its memory is a child's
AGENT = "def answer(question):\n    return f'The answer is ({\"ABC\"[int(question.split()[1]) % 3]}).'\n"
STEPS = {
    "run": ["agent", "run", "cases.jsonl", "--agent", "guesser:answer"],
    "show": ["show", "latest"],
    "report": ["report", "latest", "--format", "html"],
    "verify": ["verify", "latest"],
}


def measured(arguments, folder, environment):
    """Seconds, and the most memory of its largest process in MB."""
    start = perf_counter()
    process = subprocess.Popen([*BENCHGATE, *arguments], cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return perf_counter() - start, usage.ru_maxrss / 1024


def write_cases(folder, count):
    with (folder / "cases.jsonl").open("w") as file:
        for number in range(count):
            options = [f"option {each} of question {number}" for each in range(10)]
            question = f"Question {number} asks which of the following statements about its subject is true."
            print(json.dumps({"question": question, "options": options, "answer": "ABJ"[number % 3]}), file=file)


with tempfile.TemporaryDirectory() as temporary:
    folder, per_case = Path(temporary), {step: [] for step in STEPS}
    environment = {**os.environ, "BENCHGATE_HOME": str(folder / "home")}
    (folder / "guesser.py").write_text(AGENT)
    try:
        write_cases(folder, 3)
        measured(STEPS["run"], folder, environment)  # starts the Prefect server
        for size in SIZES:
            write_cases(folder, size)
            for step, arguments in STEPS.items():
                seconds, megabytes = measured(arguments, folder, environment)
                per_case[step].append(seconds / size)
                print(f"{size:>7,} cases  {step:6} {seconds:6.1f} s {megabytes:6,.0f} MB", flush=True)
            stored = max((folder / "home" / "results").glob("2*.json"))
            print(f"{size:>7,} cases  stored {stored.stat().st_size / 1e6:6.1f} MB")
    finally:
        subprocess.run([*BENCHGATE, "server", "stop"], env=environment, capture_output=True)
sys.exit(any(times[-1] > 1.5 * times[0] for times in per_case.values()))
