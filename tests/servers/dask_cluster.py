"""A real Dask scheduler and worker processes on loopback. Each has a folder of its own, and knows of no other."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from helpers import eventually

PRELOAD = Path(__file__).with_name("dask_preload.py")
ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@dataclass(frozen=True)
class Process:
    folder: Path
    process: subprocess.Popen

    def begun(self):
        """The parts of TPC-H that this worker began to generate."""
        file = self.folder / "begun"
        return list(map(int, file.read_text().split())) if file.exists() else []

    def kill(self):
        self.process.kill()
        self.process.wait()


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        self.scheduler = self._start("dask_scheduler", "--port", "0", "--scheduler-file", "address.json")

    def connect(self):
        from distributed import Client

        def address():
            assert self.scheduler.process.poll() is None, self.logs()
            with suppress(FileNotFoundError, ValueError):
                return json.loads((self.scheduler.folder / "address.json").read_text())["address"]

        self.address = eventually(address, 240)  # for `connection add`
        self.client = Client(self.address, set_as_default=False, timeout=240)

    def add_workers(self, count, site=None):
        """`site` is a folder of packages that hide the installed ones."""
        options = ["--no-nanny", "--nthreads", "1", "--memory-limit", "0", "--local-directory", "."]
        options += [] if site else ["--preload", str(PRELOAD)]
        self.workers += [self._start("dask_worker", self.address, *options, site=site) for _ in range(count)]
        self._wait_until_known()

    def kill(self, *workers):
        for worker in workers:
            worker.kill()
            self.workers.remove(worker)
        self._wait_until_known()

    def reset(self):
        """Two sound workers."""
        for worker in self.workers:
            for name in ("hold", "begun", "full_disk", "scale_per_part"):
                (worker.folder / name).unlink(missing_ok=True)
        self.kill(*(worker for worker in self.workers if "--preload" not in worker.process.args))
        self.add_workers(2 - len(self.workers))

    def tell_workers(self, name, text=""):
        """See dask_preload.py."""
        for worker in self.workers:
            (worker.folder / name).write_text(text)

    def logs(self):
        return "".join(file.read_text() for file in self.folder.glob("*/log"))

    def _wait_until_known(self):
        def known():
            assert all(worker.process.poll() is None for worker in self.workers), self.logs()
            return len(self.client.nthreads()) == len(self.workers)

        eventually(known, 240)

    def _start(self, program, *arguments, site=None):
        folder = Path(mkdtemp(prefix=f"{program}-", dir=self.folder))
        environment = {"PATH": os.defpath, "HOME": str(folder / "home"), "TMPDIR": str(folder)}
        environment |= {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(site or "")}
        environment["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "False"
        command = [sys.executable, "-P", "-m", f"distributed.cli.{program}", *arguments, *ON_LOOPBACK]
        with (folder / "log").open("w") as log:
            return Process(folder, subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log))


@contextmanager
def dask_cluster(folder):
    """It has no workers until `reset`."""
    cluster = Cluster(folder)
    try:
        cluster.connect()
        with closing(cluster.client):
            yield cluster
    finally:
        for process in (*cluster.workers, cluster.scheduler):
            process.kill()
