"""Kill runs at random moments, start several at once, and kill the Prefect server under a run.

    python benchmarks/trials/survival.py [--kills 50] [--at-once 5] [--server-kills 5] [--seed 1]

After each accident, no stored result may be lost or damaged and no process left; and the next run must pass.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from benchgate.deployments import server
from benchgate.deployments.server import warm
from benchgate.results import store
from benchgate.results.verification import verify
from benchgate.storage.caches import CACHES

RUN = [Path(sys.executable).with_name("benchgate"), "run", "--scale", "0.01", "--queries", "1,6,13", "--json"]


class Home:
    def __init__(self, path):
        self.path, self.results = path, {}
        os.environ["BENCHGATE_HOME"] = str(path)

    def start(self):
        return subprocess.Popen(RUN, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def finish(self, process):
        output, errors = process.communicate(timeout=120)
        require("Traceback" not in errors, f"a traceback reached the user:\n{errors}")
        outcome = json.loads(output)
        return outcome["error"]["code"] if outcome["error"] else outcome["status"]

    def run(self):
        """Returns the seconds that it took."""
        start = time.monotonic()
        require((outcome := self.finish(self.start())) == "trial", f"the next run ended with {outcome}")
        seconds = time.monotonic() - start
        self.check()
        return seconds

    def empty_caches(self):
        for cache in CACHES:
            shutil.rmtree(self.path / cache, ignore_errors=True)

    def processes(self):
        """All that this script started, however indirectly, since they inherit its home."""
        return [
            process
            for process in psutil.process_iter(["environ", "cmdline"])
            if (process.info["environ"] or {}).get("BENCHGATE_HOME") == str(self.path) and process.pid != os.getpid()
        ]

    def stragglers(self):
        """The server and the warm process stay until they are idle. No fork of the latter may."""
        modules = Counter(command[-1] for process in self.processes() if (command := process.info["cmdline"]))
        return list(modules - Counter(["benchgate.deployments.server.process", warm.PROCESS]))

    def check(self):
        deadline = time.monotonic() + 30
        while left := self.stragglers():
            require(time.monotonic() < deadline, f"processes were left: {left}")
            time.sleep(0.1)
        for path, content in self.results.items():
            require(path.exists() and path.read_bytes() == content, f"{path.name} was lost or changed")
        for path in set(store.stored()) - self.results.keys():
            require(verify(path).verified, f"{path.name} is damaged")
            self.results[path] = path.read_bytes()

    def stages(self):
        stages = set()
        for file in self.path.glob("active/*/progress.json"):
            with suppress(FileNotFoundError):
                stages.add(json.loads(file.read_text())["stage"])
        return stages


def require(condition, complaint):
    if not condition:
        sys.exit(f"FAILED: {complaint}")


def kill_runs(home, count, luck):
    """Half of the runs start on whatever the last kill left behind, and half on empty caches."""
    home.empty_caches()
    cold, warm, stages = home.run(), home.run(), Counter()
    while (kills := stages.total()) < count:
        if is_cold := kills % 2 == 0:
            home.empty_caches()
        process = home.start()
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=luck.uniform(0.05, cold if is_cold else (cold + warm) / 2))
            require(process.returncode == 0, f"a run after a kill ended with exit code {process.returncode}")
            continue
        stages.update([min(home.stages(), default="outside the flow")])
        process.kill()
        process.communicate()
        home.check()
        if kills % 10 == 8:
            home.run()
    home.run()
    require(not home.stages(), "a killed run still counts as under way")
    print(f"{count} kills survived:", ", ".join(f"{stage} {n}" for stage, n in stages.most_common()))


def start_at_once(home, count):
    for state in ("no server and no data", "both there"):
        outcomes = [home.finish(process) for process in [home.start() for _ in range(count)]]
        require(outcomes == ["trial"] * count, f"{count} runs at once, with {state}, ended with {outcomes}")
        home.check()
        print(f"{count} runs at once, with {state}: all passed")


def kill_the_first_server(home, luck):
    """While it creates its database."""
    server.launch()
    while not server.server_file("prefect.db").exists():
        time.sleep(0.05)
    time.sleep(luck.uniform(0.5, 3))
    for process in home.processes():
        process.kill()
    home.run()
    print("The server was killed during its first start: the next run passed")
    server.stop()
    shutil.rmtree(server.server_file("."))
    home.empty_caches()


def kill_the_server(home, count, luck):
    for _ in range(count):
        seconds, process = home.run(), home.start()
        while not home.stages() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(luck.uniform(0, seconds / 2))
        stage, killed = min(home.stages(), default="outside the flow"), time.monotonic()
        psutil.Process(server.running().pid).kill()
        outcome = home.finish(process)
        require(outcome == "trial", f"a run that lost its server in {stage} ended with {outcome}")
        print(f"The server was killed in {stage}: the run passed {time.monotonic() - killed:.0f} s later")
        home.check()
    home.run()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option, default in {"--kills": 50, "--at-once": 5, "--server-kills": 5, "--seed": 1}.items():
        parser.add_argument(option, type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home, luck = Home(Path(scratch)), random.Random(options.seed)
        try:
            kill_the_first_server(home, luck)
            start_at_once(home, options.at_once)
            kill_runs(home, options.kills, luck)
            kill_the_server(home, options.server_kills, luck)
        finally:
            for process in home.processes():
                process.terminate()
            server.stop()
        print(f"All {len(home.results)} stored results verify, and no process is left.")


if __name__ == "__main__":
    main()
