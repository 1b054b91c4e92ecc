"""Loaded by a Dask worker of the tests, which steer its real TPC-H generator through files in its folder."""

import time
from pathlib import Path

from benchgate.reference.tpch import benchmark
from benchgate.runtime.data import dask_worker

genuine, USUAL_SCALE_PER_PART = benchmark.TpcH.generate, benchmark.TpcH.scale_per_part


def generate(self, scale, part, folder):
    setting = Path("scale_per_part")
    benchmark.TpcH.scale_per_part = float(setting.read_text()) if setting.exists() else USUAL_SCALE_PER_PART
    with Path("begun").open("a") as begun:
        print(part, file=begun)
    while Path("hold").exists():
        time.sleep(0.05)
    genuine(self, scale, part, folder)
    if Path("full_disk").exists():
        Path("/dev/full").write_text("x")


def dask_setup(worker):
    benchmark.TpcH.generate = generate
    dask_worker.CHUNK_BYTES = 2**18  # so that small files, too, come in pieces and fill the queue
