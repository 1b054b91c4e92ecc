"""Peak memory and disk of a whole run from cold caches, beside the estimates of `benchgate plan`. Linux only.

    python benchmarks/memory.py [--cap GB] [ARGUMENTS OF benchgate run]
    python benchmarks/memory.py --cap 4 --scale 10 --set memory_limit=1500MB --phases power --iterations 1 --warmup 0

Memory is the proportional set size, summed over every process that the run starts, and sampled four times a second.
The script exits with 1 if that sum ever passes the cap, or an estimate is off by more than 30%. The run is not stopped
at the cap, so that its figures show by how much. The factors in `Engine` and runtime/plans/capacity.py come from here.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil

from benchgate.storage.files import size_on_disk

BENCHGATE = [sys.executable, "-P", "-m", "benchgate"]
KINDS = ("harness", "engine", "auditor", "all")
SAMPLE_SECONDS, SAMPLES_PER_DISK_SAMPLE = 0.25, 4
MOST_ERROR = 0.3


def kind_of(process, home):
    for ancestor in (process, *process.parents()):
        if ancestor.pid == os.getpid() or ancestor.ppid() == 0:
            break
        if (folder := Path(ancestor.cwd())).is_relative_to(home / "work"):
            return "auditor" if any(part.startswith("auditor-") for part in folder.parts) else "engine"
    return "harness"


def sample(run, home):
    """Bytes by stage and kind of process. The harness is the flow's process, the generator and the Prefect server."""
    processes, used = {run, *run.children(recursive=True)}, Counter()
    with suppress(OSError, ValueError, psutil.Error):
        processes.add(psutil.Process(json.loads((home / "prefect" / "address.json").read_text())["pid"]))
    for process in processes:
        with suppress(psutil.Error, OSError, IndexError):
            rollup = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
            used[kind_of(process, home)] += 1024 * int(rollup.partition("Pss:")[2].split()[0])
    used["all"] = used.total()
    stages = [json.loads(file.read_text())["stage"] for file in home.glob("active/*/progress.json")]
    return Counter({(stage, kind): size for stage in ("whole run", *stages) for kind, size in used.items()})


def watch(run, home):
    """The peaks of memory, and of disk."""
    peaks, disk = Counter(), 0
    for number in count():
        with suppress(psutil.Error, OSError):
            peaks |= sample(run, home)
            disk = disk if number % SAMPLES_PER_DISK_SAMPLE else max(disk, size_on_disk(home))
        if run.poll() is not None:
            return peaks, disk
        time.sleep(SAMPLE_SECONDS)


def measure(arguments):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        environment = os.environ | {"BENCHGATE_HOME": folder}
        planned = subprocess.run([*BENCHGATE, "plan", "--json", *arguments], env=environment, capture_output=True)
        start = time.monotonic()
        run = psutil.Popen(
            [*BENCHGATE, "run", "--json", *arguments], stdout=output, stderr=subprocess.DEVNULL, env=environment
        )
        peaks, disk = watch(run, Path(folder))
        seconds = time.monotonic() - start
        subprocess.run([*BENCHGATE, "server", "stop"], env=environment, capture_output=True)
        output.seek(0)
        return json.loads(planned.stdout), json.load(output), peaks, disk, seconds


def main():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--cap", type=float, default=float("inf"), help="GB of memory for all processes together")
    own, arguments = parser.parse_known_args()
    planned, result, peaks, disk, seconds = measure(arguments)
    stages = {name: stage["duration_ms"] / 1000 for name, stage in result.get("phases", {}).items()}
    print(f"{'Peak memory, MB':<18}{'seconds':>8}" + "".join(f"{kind:>15}" for kind in KINDS))
    for stage, taken in (stages | {"whole run": seconds}).items():
        print(f"{stage:<18}{taken:>8.0f}" + "".join(f"{peaks[stage, kind] / 1e6:>15,.0f}" for kind in KINDS))
    if result["error"]:
        raise SystemExit(result["error"])
    audit = result["phases"].get("audit", {}).get("evidence")
    audited = f"; {audit['against']} checked {audit['checked']} of {audit['total']} answers" if audit else ""
    print(f"{result['status']}{audited}")
    failures, memory = [], peaks["whole run", "all"]
    for what, measured in (("memory", memory), ("disk", disk)):
        error = planned[f"{what}_bytes"] / measured - 1
        print(
            f"{what}: {measured / 1e9:.2f} GB at the peak, {planned[f'{what}_bytes'] / 1e9:.2f} planned ({error:+.0%})"
        )
        failures += [f"The estimate of {what} is off by more than {MOST_ERROR:.0%}."] * (abs(error) > MOST_ERROR)
    failures += [f"Memory passed the cap of {own.cap:g} GB."] * (memory > own.cap * 1e9)
    sys.exit(" ".join(failures) or None)


if __name__ == "__main__":
    main()
